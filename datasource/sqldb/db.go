// Package sqldb provides connection pools, transactions with timeouts, catalog queries and parameter binding. It is
// independent of engines and of databases: each database is a subpackage that implements Driver, Dialect and any of
// the optional interfaces, which DB detects on the Dialect.
package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"bpmtop/datasource"
)

// DefaultTimeout is the default of Options.Timeout.
const DefaultTimeout = 2 * time.Minute

const maxConnections = 4

// Options configures Open.
type Options struct {
	DSN      string
	Password string // overrides the password in DSN
	Writable bool   // if false, Write returns ErrReadOnly
	Timeout  time.Duration
	// Observe, if non-nil, is called after each Read or Count with its SQL, duration and error.
	Observe func(datasource.Statement)
	// BeforeRead, if non-nil, is called before each Read or Count, which returns its error.
	BeforeRead func(context.Context) error
	// Address, if not empty, replaces the address from DSN in messages.
	Address string
}

// DB holds the read and write connection pools and the Dialect of a database. It is safe for concurrent use.
type DB struct {
	Dialect
	backend             Backend
	options             Options
	login               *loginGuard
	readPool, writePool *sql.DB

	requiresCompleteView bool
}

// Open validates options.DSN with driver. It does not connect until the first statement.
func Open(driver Driver, options Options) (*DB, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	backend, err := driver.NewBackend(options)
	if err != nil {
		return nil, err
	}
	db := &DB{Dialect: backend.Dialect, backend: backend, options: options, login: newLoginGuard(backend.ClassifyError)}
	db.readPool = sql.OpenDB(db.login.wrapConnector(backend.ReadConnector))
	db.readPool.SetMaxOpenConns(maxConnections)
	db.writePool = sql.OpenDB(db.login.wrapConnector(backend.WriteConnector))
	db.closeIdleConns()
	return db, nil
}

func (db *DB) closeIdleConns() {
	for _, pool := range []*sql.DB{db.readPool, db.writePool} {
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(maxConnections)
	}
}

// Address identifies the database in messages. It never contains a password.
func (db *DB) Address() string { return cmp.Or(db.options.Address, db.backend.Address) }

// HasDynamicTyping reports whether a column can hold values of any type, regardless of its declared type.
func (db *DB) HasDynamicTyping() bool { return db.backend.HasDynamicTyping }

// Close closes the read and write connection pools.
func (db *DB) Close() error {
	if db.backend.AfterClose != nil {
		defer db.backend.AfterClose()
	}
	return errors.Join(db.readPool.Close(), db.writePool.Close())
}

// Read executes query in a read-only transaction, and calls scanRow for each result row.
func (db *DB) Read(ctx context.Context, query SQL, scanRow func(Row) error) error {
	return db.runQuery(ctx, PurposeRead, query, scanRow)
}

// Count executes query like Read, with planner settings for an aggregation into few groups without ORDER BY.
func (db *DB) Count(ctx context.Context, query SQL, scanRow func(Row) error) error {
	return db.runQuery(ctx, PurposeCount, query, scanRow)
}

// HasRows runs query like Read, and reports whether it selects any row.
func (db *DB) HasRows(ctx context.Context, query SQL) (found bool, err error) {
	err = db.Read(ctx, query, func(Row) error { found = true; return nil })
	return found, err
}

func (db *DB) runQuery(ctx context.Context, purpose Purpose, query SQL, scanRow func(Row) error) error {
	if db.options.BeforeRead != nil {
		if err := db.options.BeforeRead(ctx); err != nil {
			return err
		}
	}
	var startedAt time.Time // set once connected: the wait for a connection is not database load
	err := db.runTransaction(ctx, purpose, func(ctx context.Context, tx *Tx) error {
		startedAt = time.Now()
		return tx.Query(ctx, query, scanRow)
	})
	if db.options.Observe != nil && !startedAt.IsZero() {
		sqlText, _, _ := Render(db.Dialect, query) // err already includes any error of Render
		db.options.Observe(datasource.Statement{SQL: sqlText, Duration: time.Since(startedAt), Err: err})
	}
	return err
}

// ErrReadOnly is returned by Write if Options.Writable is false.
var ErrReadOnly = errors.New("the database was opened read-only")

// ErrCommitUnknown means that a commit was sent and no response was received.
var ErrCommitUnknown = errors.New("the commit was not acknowledged")

// Write calls runStatements in one transaction, and commits if it returns nil. It never retries.
func (db *DB) Write(ctx context.Context, runStatements func(context.Context, *Tx) error) error {
	if !db.options.Writable {
		return ErrReadOnly
	}
	return db.runTransaction(ctx, PurposeWrite, runStatements)
}
