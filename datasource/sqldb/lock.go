package sqldb

import (
	"context"
	"database/sql"
	"sync"
)

// Locker is the optional interface of a Dialect with named locks. A lock must end with tx, which is read-only.
type Locker interface {
	// AcquireLock acquires the lock identified by name in tx without blocking. It returns an error on a standby.
	AcquireLock(ctx context.Context, tx *sql.Tx, name string) (acquired bool, err error)
	// VerifyLock returns an error if tx no longer holds its lock.
	VerifyLock(ctx context.Context, tx *sql.Tx) error
}

// AdvisoryLock is a named lock that is shared by all clients of the database. It is held until Release or until its
// connection closes. A nil AdvisoryLock represents a database without advisory locks, and is always held.
type AdvisoryLock struct {
	locker Locker
	cancel context.CancelFunc

	mu sync.Mutex
	tx *sql.Tx
}

// TryLock acquires the lock identified by name without blocking. It writes no data and requires no grant. If the
// Dialect is not a Locker, it returns a nil lock and acquired = true.
func (db *DB) TryLock(parentCtx context.Context, name string) (lock *AdvisoryLock, acquired bool, err error) {
	locker, ok := db.Dialect.(Locker)
	if !ok {
		return nil, true, nil
	}
	ctx, cancel := context.WithTimeout(parentCtx, ConnectTimeout)
	defer cancel()
	lockCtx, cancelLock := context.WithCancel(context.WithoutCancel(parentCtx))
	defer context.AfterFunc(ctx, cancelLock)()

	tx, err := db.writePool.BeginTx(lockCtx, &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true})
	if err != nil {
		cancelLock()
		return nil, false, db.translateError(parentCtx, ctx, err)
	}
	lock = &AdvisoryLock{locker: locker, cancel: cancelLock, tx: tx}
	acquired, err = locker.AcquireLock(ctx, tx, name)
	if err != nil || !acquired {
		lock.Release()
		return nil, false, db.translateError(parentCtx, ctx, err)
	}
	return lock, true, nil
}

// Verify returns an error unless the server confirms, within ConnectTimeout, that the lock is still held.
func (l *AdvisoryLock) Verify() error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), ConnectTimeout)
	defer cancel()
	return l.locker.VerifyLock(ctx, l.tx)
}

// Release rolls back the transaction that holds the lock. It is a no-op if l is nil.
func (l *AdvisoryLock) Release() {
	if l != nil {
		_ = l.tx.Rollback() // fails only if the connection is closed, which also releases the lock
		l.cancel()
	}
}
