package postgres

import (
	"context"
	"database/sql/driver"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// connector stops all connection attempts after a server has rejected the credentials. By default, pgx stops
// only at SQLSTATE 28P01. After a rejection by PgBouncer, LDAP or PAM it retries the login: without TLS if sslmode
// is "prefer", and at every other address of the DSN.
type connector struct {
	config  *pgx.ConnConfig
	options []stdlib.OptionOpenDB
}

func (connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	var rejectionErr atomic.Pointer[pgconn.PgError]
	config := c.config.Copy()
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if isCredentialRejection(err) {
			rejectionErr.Store(err)
		}
		return c.config.OnPgError(conn, err)
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := rejectionErr.Load(); err != nil {
			return nil, err
		}
		return c.config.DialFunc(ctx, network, address)
	}
	conn, err := stdlib.GetConnector(*config, c.options...).Connect(ctx)
	if err != nil && rejectionErr.Load() != nil {
		return nil, rejectionErr.Load() // the errors of earlier addresses would be classified first
	}
	return conn, err
}

// pgBouncerLoginMessages are substrings of the messages with which PgBouncer rejects a login, or reports that
// PostgreSQL has rejected it. The SQLSTATE is the same as for an unreachable server or too many clients.
var pgBouncerLoginMessages = []string{
	"authentication failed", "no such user", "login rejected", "empty password", "password too long",
	"no authentication method", "server login failed",
}

// isCredentialRejection reports whether a server has checked the user or password and rejected it. A missing
// pg_hba.conf entry is not such a rejection: no password was sent, and an entry may match without TLS.
func isCredentialRejection(err *pgconn.PgError) bool {
	if isPgBouncerError(err) {
		return slices.ContainsFunc(pgBouncerLoginMessages, func(message string) bool {
			return strings.Contains(err.Message, message)
		})
	}
	return err.Code == "28P01" || err.Code == "28000" && err.Routine == "auth_failed"
}

// isPgBouncerError reports whether err was built by PgBouncer, which then closes the connection. It omits the
// unlocalized severity, and its SQLSTATE is 08P01 unless it passes on that of a failed login to PostgreSQL.
func isPgBouncerError(err *pgconn.PgError) bool {
	return err.SeverityUnlocalized == "" && (err.Code == "08P01" || err.Severity == "FATAL")
}
