package testenv

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	databaseCount     atomic.Int64
	startSharedServer = sync.OnceValues(func() (*PostgresServer, error) {
		return StartPostgres(context.Background(), PostgresOptions{Settings: NewFastSettings()})
	})
)

// NewFastSettings returns server parameters that disable durability.
func NewFastSettings() map[string]string {
	return map[string]string{
		"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off", "max_connections": "200",
	}
}

// NewPostgresDatabase creates an empty database that is dropped when t ends, and returns its DSN.
// Its user is a superuser with no password.
func NewPostgresDatabase(t testing.TB) (dsn string) {
	t.Helper()
	server := GetSharedPostgres(t)
	name := fmt.Sprintf("test%d", databaseCount.Add(1))
	dsn, err := server.CreateDatabase(t.Context(), name)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, server.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)"))
	})
	return dsn
}

// GetSharedPostgres returns the server that all tests of this process share. Callers must not stop it.
func GetSharedPostgres(t testing.TB) *PostgresServer {
	t.Helper()
	SkipIfShort(t)
	requireUnix(t)
	server, err := startSharedServer()
	requirePostgres(t, err)
	return server
}

// StartDedicatedPostgres starts a server with options for the exclusive use of t, which may stop and restart it.
func StartDedicatedPostgres(t testing.TB, options PostgresOptions) *PostgresServer {
	t.Helper()
	SkipIfShort(t)
	requireUnix(t)
	server, err := StartPostgres(t.Context(), options)
	requirePostgres(t, err)
	t.Cleanup(server.Stop)
	return server
}

func requirePostgres(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, errNoPostgres) {
		Skip(t, "%v", err)
	}
	require.NoError(t, err)
}
