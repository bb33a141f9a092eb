package datasource

import (
	"context"
	"time"
)

// Engine opens connections to the installations of one workflow engine.
type Engine interface {
	// Name returns the value of --engine and of the config key engine, such as "oracle-bpel".
	Name() string
	// Open connects to one installation. It returns a SetupError if options are invalid for this engine.
	Open(ctx context.Context, options OpenOptions) (*Connection, error)
}

// ConfigurableEngine is an Engine with its own table in a target's config.
type ConfigurableEngine interface {
	Engine
	// NewConfigSection returns a zero-valued ConfigSection for the TOML decoder to populate.
	NewConfigSection() ConfigSection
}

// ConfigSection is a pointer to the struct, with toml tags, that [targets.NAME.KEY] is decoded into.
type ConfigSection interface {
	// Key returns the name of the table, such as "audit_table".
	Key() string
	// Validate checks the decoded values. It does no I/O.
	Validate() error
}

// OpenOptions are a target's settings and the caller's callbacks. The engine ignores those that do not apply to it.
type OpenOptions struct {
	// At most one of DSN and File is set. If neither is, the engine reads API.
	DSN, File string
	Schema    string
	API       API           // its Password is empty: call ReadAPIPassword
	Section   ConfigSection // nil if the target has none
	// ReadPassword and ReadAPIPassword may run a command. They return "" if no password is configured.
	ReadPassword, ReadAPIPassword func(context.Context) (string, error)

	Writable     bool
	Zone         *time.Location // nil if not configured
	MinAge       MinAge
	TaskTables   []string      // additional tables whose rows a purge deletes with their task
	QueryTimeout time.Duration // zero selects the default
	Refresh      time.Duration // polling interval
	Budget       float64       // maximum fraction of time spent in requests; zero selects the default

	// Follow keeps a local copy of a file or a service up to date until Close.
	Follow bool
	// Listen, if set, is the HOST:PORT for event callbacks. ListenURL, if set, is its URL as seen from the engine.
	Listen, ListenURL string
	// BeginListening must succeed before a listener is registered. Call end with the registration error or nil.
	BeginListening func(address string) (end func(error) error, err error)

	// Observe must be called after each read, which is then charged to the polling budget.
	Observe func(Statement)
	// ReportProgress receives the progress of an import. It is safe for concurrent use.
	ReportProgress func(Progress)
}

// Statement is one finished read. SQL has placeholders, never values, and is empty for a request to a service.
type Statement struct {
	SQL      string
	Duration time.Duration
	Err      error
}

// Progress is the status of an import.
type Progress struct {
	Description string // such as "Reading audit.csv"
	Done, Total int64  // in any one unit; Total is zero if unknown
}

// Connection is an open installation. Reader and Address are required; the other fields may be nil.
type Connection struct {
	Reader Reader
	// Address identifies the installation in plans and in the journal. It contains no password.
	Address string
	// CompleteView replaces Reader for planning and rechecking writes. It fails rather than omit rows.
	CompleteView Reader
	// NewWriter returns the write operations. It does no I/O, and api may be empty.
	NewWriter func(api API) Writer
	// TryLock acquires the named lock, which is visible to other machines, without blocking.
	TryLock func(ctx context.Context, name string) (lock Lock, acquired bool, err error)
	// LoginError returns the error of a login that was rejected after Open, or nil.
	LoginError func() error
	Close      func() error
}

// Lock is an acquired lock.
type Lock interface {
	// Verify returns an error unless the lock is still held. It is safe for concurrent use.
	Verify() error
	Release()
}

// SetupError is an error in the config or the flags, so a retry cannot succeed.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }

func (e SetupError) Unwrap() error { return e.Err }
