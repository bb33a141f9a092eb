package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"time"

	goora "github.com/sijms/go-ora/v2"
)

const (
	// breakGracePeriod is the time for go-ora's break packet to reach the server, which otherwise keeps running the
	// query.
	breakGracePeriod = 300 * time.Millisecond
	// maxBindCount is Oracle's limit of bind parameters per statement. Some releases end the session if it is exceeded.
	maxBindCount = 65535
)

// safeConn makes a go-ora connection safe to pool. go-ora does not enforce context cancellation, and after a timeout it
// would return the pending response to the next query. So safeConn disconnects unless a complete response arrives in
// time.
type safeConn struct {
	driverConn      *goora.Connection
	lifetimeCtx     context.Context // canceled by disconnect, which closes the sockets
	closeConnection context.CancelFunc
}

// callDriver calls callFunc, and disconnects after any go-ora error that is not a complete server response.
func (c *safeConn) callDriver(callFunc func() error) error {
	if !c.IsValid() {
		return errConnClosed
	}
	err := convertError(recoverPanic(callFunc))
	if err != nil && !classifyError(err).IsServerResponse() {
		c.closeConnection()
	}
	return err
}

// enforceContext disconnects if ctx is canceled before stopWatching is called.
func (c *safeConn) enforceContext(ctx context.Context) (stopWatching func()) {
	stopCallback := context.AfterFunc(ctx, func() { time.AfterFunc(breakGracePeriod, c.closeConnection) })
	return func() {
		stopCallback()
		if ctx.Err() != nil { // a pending break packet would cancel the next statement
			c.closeConnection()
		}
	}
}

func (c *safeConn) callWithContext(ctx context.Context, callFunc func() error) error {
	defer c.enforceContext(ctx)()
	return c.callDriver(callFunc)
}

// IsValid implements driver.Validator.
func (c *safeConn) IsValid() bool { return c.lifetimeCtx.Err() == nil }

// Close waits at most breakGracePeriod for the logoff response.
func (c *safeConn) Close() error {
	defer c.closeConnection()
	defer time.AfterFunc(breakGracePeriod, c.closeConnection).Stop()
	_ = c.callDriver(c.driverConn.Close) // the server also ends a session whose socket closes
	return nil
}

func (c *safeConn) CheckNamedValue(namedValue *driver.NamedValue) error {
	if namedValue.Ordinal > maxBindCount {
		return fmt.Errorf("an Oracle statement is limited to %d bind values: select fewer ids at a time", maxBindCount)
	}
	return c.driverConn.CheckNamedValue(namedValue)
}

func (c *safeConn) ExecContext(
	ctx context.Context, statement string, args []driver.NamedValue,
) (result driver.Result, err error) {
	err = c.callWithContext(ctx, func() (err error) {
		result, err = c.driverConn.ExecContext(ctx, statement, args)
		return err
	})
	return result, err
}

func (c *safeConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows := &safeRows{conn: c, stopWatching: c.enforceContext(ctx)}
	err := c.callDriver(func() error {
		driverRows, err := c.driverConn.QueryContext(ctx, query, args)
		if err == nil {
			rows.DataSet = driverRows.(*goora.DataSet)
			rows.columns = rows.DataSet.Columns()
		}
		return err
	})
	if err != nil {
		rows.stopWatching()
		return nil, err
	}
	return rows, nil
}

func (c *safeConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	tx := &safeTx{conn: c, ctx: ctx}
	return tx, c.callDriver(func() (err error) { tx.driverTx, err = c.driverConn.Begin(); return err })
}

// Begin returns errors.ErrUnsupported. database/sql calls BeginTx instead.
func (c *safeConn) Begin() (driver.Tx, error) { return nil, errors.ErrUnsupported }

// Prepare is unsupported, since prepared statements would bypass callDriver.
func (c *safeConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }

type safeTx struct {
	conn     *safeConn
	driverTx driver.Tx
	ctx      context.Context
}

func (tx *safeTx) Commit() error { return tx.conn.callWithContext(tx.ctx, tx.driverTx.Commit) }

func (tx *safeTx) Rollback() error { return tx.conn.callWithContext(tx.ctx, tx.driverTx.Rollback) }

type safeRows struct {
	*goora.DataSet
	conn         *safeConn
	columns      []string
	stopWatching func()
}

func (r *safeRows) Columns() []string { return r.columns }

func (r *safeRows) Next(dest []driver.Value) error {
	isEOF := false
	err := r.conn.callDriver(func() error {
		err := r.DataSet.Next(dest)
		isEOF = err == io.EOF //nolint:errorlint // a socket's EOF comes wrapped, or as ErrBadConn
		if isEOF {
			return nil
		}
		return err
	})
	if isEOF {
		return io.EOF
	}
	return err
}

func (r *safeRows) Close() error {
	defer r.stopWatching()
	return r.conn.callDriver(r.DataSet.Close)
}
