package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

// Purpose selects the connection pool and the session settings of a transaction.
type Purpose int

// These constants are the Purpose values that DB.Read, DB.Count and DB.Write use, respectively.
const (
	PurposeRead Purpose = iota
	PurposeCount
	PurposeWrite
)

// TxSettings is the argument of Backend.BeginSQL.
type TxSettings struct {
	Purpose              Purpose
	Timeout              time.Duration // Options.Timeout
	RequiresCompleteView bool          // see DB.WithCompleteView
}

// TxFunc is the body of a transaction.
type TxFunc = func(context.Context, *Tx) error

func (db *DB) runTransaction(parentCtx context.Context, purpose Purpose, runStatements TxFunc) (err error) {
	ctx, cancel := context.WithTimeout(parentCtx, db.options.Timeout+db.backend.TimeoutGrace)
	defer cancel()
	defer func() {
		if errors.Is(err, errNoResponse) {
			db.closeIdleConns() // otherwise each idle connection would also time out
		}
		err = db.translateError(parentCtx, ctx, err)
	}()

	conn, tx, err := db.beginTx(ctx, cancel, purpose)
	if err != nil {
		return err
	}
	defer func() {
		rollbackErr := db.callWithTimeout(cancel, tx.Rollback)
		db.releaseConn(conn, rollbackErr, cmp.Or(ctx.Err(), err))
		if err == nil && purpose != PurposeWrite && errors.Is(rollbackErr, errNoResponse) {
			err = errNoResponse // so that the wait is not recorded as query cost
		}
	}()
	if err := runStatements(ctx, &Tx{tx: tx, conn: conn, db: db}); err != nil || purpose != PurposeWrite {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return nil
}

// callWithTimeout calls callFunc. After min(ConnectTimeout, Options.Timeout) it calls cancel and returns errNoResponse.
func (db *DB) callWithTimeout(cancel context.CancelFunc, callFunc func() error) error {
	timer := time.AfterFunc(min(ConnectTimeout, db.options.Timeout), cancel)
	err := callFunc()
	if !timer.Stop() {
		return errNoResponse
	}
	return err
}

// beginTx discards pooled connections that were closed while idle, as after a server restart. No statement has run on
// them, so the retry is safe.
func (db *DB) beginTx(ctx context.Context, cancel context.CancelFunc, purpose Purpose) (*sql.Conn, *sql.Tx, error) {
	pool := db.readPool
	if purpose == PurposeWrite {
		pool = db.writePool
	}
	for attempt := 0; ; attempt++ {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, nil, err
		}
		var tx *sql.Tx
		err = db.callWithTimeout(cancel, func() (err error) {
			tx, err = db.beginOnConn(ctx, conn, purpose)
			return err
		})
		if err == nil {
			return conn, tx, nil
		}
		discardConn(conn)
		if attempt == maxConnections || ctx.Err() != nil || db.backend.ClassifyError(err) != KindConnection {
			return nil, nil, err
		}
	}
}

func (db *DB) beginOnConn(ctx context.Context, conn *sql.Conn, purpose Purpose) (*sql.Tx, error) {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil || db.backend.BeginSQL == nil {
		return tx, err
	}
	settings := TxSettings{purpose, db.options.Timeout, db.requiresCompleteView}
	for _, statement := range db.backend.BeginSQL(settings) {
		if _, err := tx.ExecContext(ctx, string(statement)); err != nil {
			_ = tx.Rollback() // the connection is discarded
			return nil, err
		}
	}
	return tx, nil
}

// releaseConn returns conn to the pool only if no response is pending: the next query would read it as its own.
func (db *DB) releaseConn(conn *sql.Conn, rollbackErr, cause error) {
	rollbackFailed := rollbackErr != nil && !errors.Is(rollbackErr, sql.ErrTxDone)
	if rollbackFailed || cause != nil && !db.backend.ClassifyError(cause).IsServerResponse() {
		discardConn(conn)
		return
	}
	_ = conn.Close() // returns conn to the pool without closing the socket
}

func discardConn(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // returns that same error
}

// Tx is an open transaction. Its methods pass each statement through Render.
type Tx struct {
	tx   *sql.Tx
	conn *sql.Conn
	db   *DB
}

// Dialect returns the dialect of the database.
func (tx *Tx) Dialect() Dialect { return tx.db.Dialect }

// UseDriverConn calls useConn with the driver's connection of tx, for operations that database/sql does not support.
func (tx *Tx) UseDriverConn(useConn func(conn any) error) error { return tx.conn.Raw(useConn) }

// detectNoResponse returns errNoResponse if a server that enforces the timeout itself has not reported it in time.
func (tx *Tx) detectNoResponse(sentAt time.Time, err error) error {
	isOverdue := errors.Is(err, context.DeadlineExceeded) && time.Since(sentAt) > tx.db.options.Timeout
	if isOverdue && tx.db.backend.TimeoutGrace > 0 {
		return errNoResponse
	}
	return err
}

// Query executes query in tx and calls scanRow for each result row.
func (tx *Tx) Query(ctx context.Context, query SQL, scanRow func(Row) error) (err error) {
	sqlText, args, err := Render(tx.db.Dialect, query)
	if err != nil {
		return err
	}
	sentAt := time.Now()
	rows, err := tx.tx.QueryContext(ctx, sqlText, args...)
	if err != nil {
		return tx.detectNoResponse(sentAt, err)
	}
	defer func() { err = cmp.Or(err, rows.Close()) }()
	row, err := tx.db.wrapRows(rows)
	if err != nil {
		return err
	}
	for rows.Next() {
		if err := scanRow(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Exec runs statement and returns the number of affected rows. args are for values that Bind cannot encode, such as
// LOBs: statement must then have a Dialect.FormatPlaceholder for each, and no bound values.
func (tx *Tx) Exec(ctx context.Context, statement SQL, args ...any) (int64, error) {
	sqlText, boundArgs, err := Render(tx.db.Dialect, statement)
	if err != nil {
		return 0, err
	}
	if len(args) == 0 {
		args = boundArgs
	} else if len(boundArgs) > 0 {
		return 0, errors.New("Tx.Exec: args cannot be combined with bound values in statement")
	}
	sentAt := time.Now()
	result, err := tx.tx.ExecContext(ctx, sqlText, args...)
	if err != nil {
		return 0, tx.detectNoResponse(sentAt, err)
	}
	return result.RowsAffected()
}
