package sqldb

import "context"

// CommitLog is the optional interface of a Dialect that can look up the outcome of a transaction.
type CommitLog interface {
	// TransactionIDSQL selects the nonzero id of the current transaction.
	TransactionIDSQL() SQL
	// TransactionStatusSQL selects 'aborted' if transaction id is known to be aborted, and any other value otherwise.
	TransactionStatusSQL(id int64) SQL
}

// ReadID returns the transaction id of tx for IsAborted, or 0 if the database has no commit log.
func (tx *Tx) ReadID(ctx context.Context) (id int64, err error) {
	if commitLog, ok := tx.db.Dialect.(CommitLog); ok {
		err = tx.Query(ctx, commitLog.TransactionIDSQL(), func(row Row) error { return row.Scan(&id) })
	}
	return id, err
}

// IsAborted reports whether the commit log records transaction id as aborted. It is false for an id that the log no
// longer has, or that exceeds the newest id after a crash or failover.
func (db *DB) IsAborted(ctx context.Context, id int64) (isAborted bool, err error) {
	commitLog, ok := db.Dialect.(CommitLog)
	if !ok || id == 0 {
		return false, nil
	}
	err = db.Read(ctx, commitLog.TransactionStatusSQL(id), func(row Row) error {
		var status string
		err := row.Scan(ScanText(&status))
		isAborted = status == "aborted"
		return err
	})
	return isAborted, err
}
