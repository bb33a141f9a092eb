// Package postgres is the sqldb driver and dialect for PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"bpmtop/datasource/sqldb"
)

const timeoutGrace = 3 * time.Second

// Driver is the sqldb.Driver for postgres:// DSNs. It connects with pgx, directly or through PgBouncer.
var Driver = sqldb.Driver{Prefixes: []string{"postgres://", "postgresql://"}, NewBackend: newBackend}

func newBackend(options sqldb.Options) (sqldb.Backend, error) {
	config, err := pgx.ParseConfig(options.DSN)
	if err != nil || hasUnescapedPassword(options.DSN) {
		return sqldb.Backend{}, fmt.Errorf("%w: write postgres://USER@HOST:PORT/DATABASE, "+
			"and percent-encode @ : / ? # and %% in a password", sqldb.ErrInvalidDSN)
	}
	config.Password = cmp.Or(options.Password, config.Password)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, sqldb.ConnectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "bpmtop")
	// Named statements would get generic plans, which ignore the time range, and fail behind PgBouncer.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	// A timestamptz column is then read, compared and bucketed in UTC.
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool { return strings.EqualFold(name, "timezone") })
	config.RuntimeParams["timezone"] = "UTC"
	config.DialFunc = (&net.Dialer{KeepAliveConfig: sqldb.TCPKeepAlive}).DialContext
	server := &serverState{}
	// BEGIN already tests the connection, with a short timeout.
	disablePingOption := stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false })
	pgxConnector := connector{config,
		[]stdlib.OptionOpenDB{stdlib.OptionAfterConnect(server.registerConn), disablePingOption}}
	hostPort := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	return sqldb.Backend{
		Dialect:        dialect{},
		Address:        fmt.Sprintf("postgres://%s@%s/%s", config.User, hostPort, config.Database),
		ReadConnector:  pgxConnector,
		WriteConnector: pgxConnector,
		ClassifyError:  classifyError,
		BeginSQL:       buildBeginSQL,
		BucketKey:      server.buildBucketKey,
		TimeoutGrace:   timeoutGrace,
		AfterClose:     server.waitForCleanup,
	}, nil
}

// hasUnescapedPassword reports whether the password in dsn has a raw "/", "?" or "#", and would be printed as the host.
func hasUnescapedPassword(dsn string) bool {
	_, remainingDSN, _ := strings.Cut(dsn, "://")
	delimiterIndex := strings.IndexAny(remainingDSN, "/?#")
	if delimiterIndex < 0 {
		return false
	}
	path, query, _ := strings.Cut(remainingDSN[delimiterIndex:], "?")
	firstParameterName, _, _ := strings.Cut(query, "=") // a value may hold an "@"
	return strings.Contains(path+firstParameterName, "@")
}

func classifyError(err error) sqldb.ErrorKind {
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch sqlState := serverErr.Code; {
		case strings.HasPrefix(sqlState, "28"), isCredentialRejection(serverErr):
			return sqldb.KindLogin
		case sqlState == "57014":
			return sqldb.KindTimeout
		case sqlState == "55P03":
			return sqldb.KindLocked
		case sqlState == "0A000" && serverErr.Routine == "call_bool_check_hook": // requirePrimary failed
			return sqldb.KindStandby
		case sqlState == "42501" && serverErr.Routine == "check_enable_rls":
			return sqldb.KindRowPolicy
		case sqlState == "42501":
			return sqldb.KindPrivilege
		case serverErr.SeverityUnlocalized == "FATAL", isPgBouncerError(serverErr):
			return sqldb.KindConnection
		default:
			return sqldb.KindStatement
		}
	}
	_, isConnectError := errors.AsType[*pgconn.ConnectError](err)
	_, isNetworkError := errors.AsType[*net.OpError](err)
	isClosed := errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
	if isConnectError || isNetworkError || isClosed || errors.Is(err, io.ErrUnexpectedEOF) {
		return sqldb.KindConnection
	}
	return sqldb.KindOther
}
