// Package mirror is a private SQLite copy of a file or a service. An engine imports the data, and its mapping then
// queries it like any other database.
package mirror

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver

	"bpmtop/internal/wait"
)

// Store is a SQLite database in a temporary directory that only the current user can read.
type Store struct {
	dir        string
	db         *sql.DB
	closeStore func() error

	mu      sync.Mutex
	lastErr error
}

// openStores is the set of open stores, for CloseAll.
var openStores sync.Map

// NewStore creates an empty SQLite database in a new temporary directory.
func NewStore() (*Store, error) {
	dir, err := os.MkdirTemp("", "bpmtop-feed-")
	if err != nil {
		return nil, fmt.Errorf("create a temporary directory (set $TMPDIR to a writable path): %w", err)
	}
	store := &Store{dir: dir}
	// SQLite creates its journal files with the permissions of this file.
	if err := os.WriteFile(store.Path(), nil, 0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	// The database is temporary, so fsync is disabled.
	const dsnParameters = "?mode=rw&_pragma=page_size(16384)&_pragma=synchronous(off)" +
		"&_pragma=journal_mode(memory)&_pragma=cache_size(-65536)&_pragma=busy_timeout(10000)"
	store.db, err = sql.Open("sqlite", "file:"+(&url.URL{Path: store.Path()}).EscapedPath()+dsnParameters)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	store.db.SetMaxOpenConns(1)
	store.closeStore = sync.OnceValue(func() error {
		defer openStores.Delete(store)
		return errors.Join(store.db.Close(), os.RemoveAll(dir))
	})
	openStores.Store(store, nil)
	return store, nil
}

// Path returns the path of the SQLite database file.
func (s *Store) Path() string { return filepath.Join(s.dir, "feed.db") }

// Close closes the database and deletes its temporary directory. It is idempotent.
func (s *Store) Close() error { return s.closeStore() }

// CloseAll closes every open Store. Call it just before the program exits.
func CloseAll() {
	for store := range openStores.Range {
		_ = store.(*Store).Close() // best effort at exit
	}
}

// Write calls writeRows in one transaction, and commits if it returns nil. It is safe for concurrent use.
func (s *Store) Write(ctx context.Context, writeRows func(*Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err = writeRows(&Tx{tx: tx, ctx: ctx}); err == nil {
		err = tx.Commit()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// EnableWAL lets reads run concurrently with writes. Call it after the initial load, which WAL mode would slow down.
func (s *Store) EnableWAL(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = wal")
	return err
}

// LastError returns the error of the last sync in Poll, or nil. Reads fail with it, so that stale data is never shown
// as current.
func (s *Store) LastError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastErr
}

// Poll calls syncStore every interval until ctx is done, and stores its result for LastError.
func (s *Store) Poll(ctx context.Context, interval time.Duration, syncStore func(context.Context) error) {
	for wait.Sleep(ctx, interval) {
		err := syncStore(ctx)
		s.mu.Lock()
		s.lastErr = err
		s.mu.Unlock()
	}
}
