// Package fakeoracle is a fake Oracle server for tests: a loopback listener that go-ora connects to, backed by SQLite.
// It is written from the source of go-ora, so it verifies the driver and bpmtop, and not the behaviour of Oracle.
package fakeoracle

import (
	"crypto/tls"
	"database/sql"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// User and Password are the only valid credentials. Schema is the owner of every table.
const (
	User     = "monitor"
	Password = "p@ss/w:rd #?%+"
	Schema   = "MAIN"
)

// Fault is a server failure that a test injects.
type Fault int

// NoHandshake and TruncatedAccept apply to a new connection, NoLogoff to a logoff, and other faults to a statement.
const (
	NoHandshake     Fault = iota + 1 // the listener never responds
	TruncatedAccept                  // the accept packet is truncated, which makes go-ora panic
	Stall                            // no response until the client sends a break
	LateResponse                     // a break is ignored, and the response is sent after the next request
	Disconnect
	MalformedResponse // a response that makes go-ora panic
	Warning           // a warning that go-ora prints
	StallInFetch      // only the first batch of rows is sent
	DisconnectInFetch
	NoLogoff // no response to a logoff
)

// Stats holds the connections, logins and statements that the server has received.
type Stats struct {
	Addresses   []string // the descriptor of each connection
	Statements  []string
	LoginCount  int // including rejected logins
	BreakCount  int
	SocketCount int // currently open
}

// Server is a fake Oracle server with one database.
type Server struct {
	listener net.Listener
	db       *sql.DB

	mu            sync.Mutex
	stats         Stats
	fault         Fault
	rejectionCode int
	sockets       map[net.Conn]bool
}

// Start starts a server that stops when t ends. If tlsConfig is non-nil, the server uses TCPS.
func Start(t testing.TB, tlsConfig *tls.Config) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if tlsConfig != nil {
		listener = tls.NewListener(listener, tlsConfig)
	}
	db := openStore(filepath.Join(t.TempDir(), "oracle.db"))
	server := &Server{listener: listener, db: db, sockets: map[net.Conn]bool{}}
	var goroutines sync.WaitGroup
	goroutines.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			server.withLock(func() { server.sockets[socket] = true })
			goroutines.Go(func() { server.serveConn(socket) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		server.Restart()
		goroutines.Wait()
		require.NoError(t, server.db.Close())
	})
	return server
}

// Address returns the listener's address as HOST:PORT.
func (s *Server) Address() string { return s.listener.Addr().String() }

// DSN returns a DSN that includes Password.
func (s *Server) DSN() string {
	return (&url.URL{Scheme: "oracle", User: url.UserPassword(User, Password), Host: s.Address(), Path: "SOA"}).String()
}

// ExecSQLite runs statements directly on the backing SQLite database, for example to fill all_synonyms.
func (s *Server) ExecSQLite(t testing.TB, statements ...string) {
	for _, statement := range statements {
		_, err := s.db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

// InjectFault triggers fault once, at the next operation to which it applies.
func (s *Server) InjectFault(fault Fault) { s.withLock(func() { s.fault = fault }) }

// RejectLogins makes every login fail with the ORA error errorCode. An errorCode of 0 restores the password check.
func (s *Server) RejectLogins(errorCode int) { s.withLock(func() { s.rejectionCode = errorCode }) }

// Restart closes every client connection, to simulate a server restart.
func (s *Server) Restart() {
	s.withLock(func() {
		for socket := range s.sockets {
			_ = socket.Close()
		}
	})
}

// Stats returns a copy of the current statistics.
func (s *Server) Stats() (stats Stats) {
	s.withLock(func() {
		stats = s.stats
		stats.Addresses, stats.Statements = slices.Clone(stats.Addresses), slices.Clone(stats.Statements)
		stats.SocketCount = len(s.sockets)
	})
	return stats
}

// consumeFault returns and clears the injected fault if it is between minFault and maxFault, inclusive.
func (s *Server) consumeFault(minFault, maxFault Fault) (fault Fault) {
	s.withLock(func() {
		if s.fault >= minFault && s.fault <= maxFault {
			fault, s.fault = s.fault, 0
		}
	})
	return fault
}

func (s *Server) withLock(callback func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	callback()
}
