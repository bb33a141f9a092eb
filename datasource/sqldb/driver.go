package sqldb

import (
	"database/sql/driver"
	"net"
	"time"
)

// Driver is the entry point of one database package. Package drivers lists them all.
type Driver struct {
	// Prefixes are the DSN prefixes that select the driver, such as "postgres://". Only their schemes are compared,
	// case-insensitively. Error messages show the first prefix.
	Prefixes []string
	// NewBackend parses options.DSN without connecting. Its error wraps ErrInvalidDSN and never contains a password.
	NewBackend func(options Options) (Backend, error)
	// ExtractURL, if non-nil, removes the parts of dsn that url.Parse rejects.
	ExtractURL func(dsn string) string
}

// Backend holds the connectors and callbacks for one DSN. A field is required unless its comment has a condition.
type Backend struct {
	Dialect Dialect
	// Address identifies the database in messages. It never contains a password.
	Address string
	// ReadConnector and WriteConnector open the connections of the two pools.
	ReadConnector, WriteConnector driver.Connector
	// ClassifyError returns the kind of an error from a connector or a connection.
	ClassifyError func(error) ErrorKind
	// BeginSQL, if non-nil, returns the first statements of each transaction.
	BeginSQL func(TxSettings) []SQL
	// BucketKey, if non-nil, returns a cheaper grouping key than Dialect.BucketIndex, or "" if the server has none.
	BucketKey func(expr SQL, width time.Duration) SQL
	// TimeoutGrace, if positive, is added to the client's deadline, because the server enforces Options.Timeout.
	TimeoutGrace time.Duration
	// AfterClose, if non-nil, waits for the driver's background work after all connections are closed.
	AfterClose func()
	// HasDynamicTyping is true if the declared type of a column does not restrict its values.
	HasDynamicTyping bool
}

// ConnectTimeout is the timeout of a login and of control statements such as BEGIN and ROLLBACK.
const ConnectTimeout = 10 * time.Second

// TCPKeepAlive detects a host that becomes unreachable during a statement, long before Options.Timeout.
var TCPKeepAlive = net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 4}
