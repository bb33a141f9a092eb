package postgres

import (
	"context"
	"database/sql"
	"hash/fnv"
)

// lockKeepAliveSQL fails if the transaction has ended. It also drops the snapshot of a preceding query, which would
// delay vacuuming.
const lockKeepAliveSQL = "SET LOCAL idle_in_transaction_session_timeout = 0"

// AcquireLock acquires a transaction-scoped lock. PgBouncer would retain a session lock after the client disconnects.
func (dialect) AcquireLock(ctx context.Context, tx *sql.Tx, name string) (acquired bool, err error) {
	nameHash := fnv.New64a()
	nameHash.Write([]byte(name))
	_, err = tx.ExecContext(ctx, requirePrimary+"; SET TRANSACTION READ ONLY") // a standby has separate locks
	if err == nil {
		err = tx.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock($1)", int64(nameHash.Sum64())).Scan(&acquired)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, lockKeepAliveSQL)
	}
	return acquired, err
}

func (dialect) VerifyLock(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, lockKeepAliveSQL)
	return err
}
