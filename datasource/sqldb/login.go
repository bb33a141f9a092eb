package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
)

// loginGuard serializes logins and blocks all of them after one is rejected, because databases lock an account after a
// few wrong passwords.
type loginGuard struct {
	semaphore     chan struct{}
	rejectionErr  atomic.Pointer[error]
	classifyError func(error) ErrorKind
}

func newLoginGuard(classifyError func(error) ErrorKind) *loginGuard {
	return &loginGuard{semaphore: make(chan struct{}, 1), classifyError: classifyError}
}

func (g *loginGuard) wrapConnector(connector driver.Connector) driver.Connector {
	return guardedConnector{Connector: connector, loginGuard: g}
}

type guardedConnector struct {
	driver.Connector
	*loginGuard
}

func (c guardedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	select {
	case c.semaphore <- struct{}{}:
		defer func() { <-c.semaphore }()
	case <-ctx.Done():
		return nil, translateDeadline(ctx.Err())
	}
	if err := c.rejectionErr.Load(); err != nil {
		return nil, *err
	}
	conn, err := c.Connector.Connect(ctx)
	if err != nil && c.classifyError(err) == KindLogin {
		c.rejectionErr.Store(&err)
	}
	return conn, translateDeadline(err)
}

// LoginError returns the error with which the database rejected a login of db, or nil. It does no I/O.
func (db *DB) LoginError() error {
	rejectionErr := db.login.rejectionErr.Load()
	if rejectionErr == nil {
		return nil
	}
	return db.translateError(context.Background(), context.Background(), *rejectionErr)
}

func translateDeadline(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errNoResponse
	}
	return err
}
