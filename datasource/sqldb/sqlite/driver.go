// Package sqlite is the sqldb driver and dialect for SQLite.
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"bpmtop/datasource/sqldb"
)

// BuildDSN returns the DSN of the database file at path.
func BuildDSN(path string) string { return "sqlite:" + path }

// ParseDSN returns the PATH of sqlite:PATH or sqlite://PATH.
func ParseDSN(dsn string) (path string, isSQLite bool) {
	scheme, path, _ := strings.Cut(dsn, ":")
	if !strings.EqualFold(scheme, "sqlite") {
		return "", false
	}
	return strings.TrimPrefix(path, "//"), true
}

// Driver is the sqldb.Driver for sqlite: DSNs. The database file must already exist.
var Driver = sqldb.Driver{Prefixes: []string{"sqlite:"}, NewBackend: newBackend}

func newBackend(options sqldb.Options) (sqldb.Backend, error) {
	path, _ := ParseDSN(options.DSN)
	if path == "" {
		return sqldb.Backend{}, fmt.Errorf("%w: write sqlite:PATH", sqldb.ErrInvalidDSN)
	}
	escapedPath := (&url.URL{Path: path}).EscapedPath()
	uri := fmt.Sprintf("file:%s?_pragma=busy_timeout(%d)", escapedPath, sqldb.LockTimeout.Milliseconds())
	return sqldb.Backend{
		Dialect:          dialect{},
		Address:          BuildDSN(path),
		ReadConnector:    connector(uri + "&mode=ro"), // so transactions need no BeginSQL
		WriteConnector:   connector(uri + "&mode=rw&_txlock=immediate&_pragma=foreign_keys(1)"),
		ClassifyError:    classifyError,
		HasDynamicTyping: true,
	}, nil
}

var getDriver = sync.OnceValue(func() *sqlite.Driver {
	sqliteDriver := &sqlite.Driver{}
	sqliteDriver.MustRegisterDeterministicScalarFunction("capture", 2, captureGroup)
	sqliteDriver.MustRegisterDeterministicScalarFunction("unicode_lower", 1, lowerUnicode)
	return sqliteDriver
})

type connector string

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return c.Driver().Open(string(c))
}

func (connector) Driver() driver.Driver { return getDriver() }

// patternCache maps the patterns of the engine mappings to their compiled form.
var patternCache sync.Map

func captureGroup(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	inputText, _ := args[0].(string) // null matches nothing
	compiledPattern, isCached := patternCache.Load(args[1])
	if !isCached {
		compiledPattern = regexp.MustCompile(args[1].(string))
		patternCache.Store(args[1], compiledPattern)
	}
	groups := compiledPattern.(*regexp.Regexp).FindStringSubmatch(inputText)
	if len(groups) > 1 {
		return groups[1], nil
	}
	return nil, nil
}

func lowerUnicode(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	inputText, _ := args[0].(string) // NULL contains no substring
	return strings.ToLower(inputText), nil
}

func classifyError(err error) sqldb.ErrorKind {
	sqliteErr, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return sqldb.KindOther
	}
	switch sqliteErr.Code() & 0xff {
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOTADB:
		return sqldb.KindConnection
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
		return sqldb.KindLocked
	case sqlite3.SQLITE_INTERRUPT:
		return sqldb.KindTimeout
	default:
		return sqldb.KindStatement
	}
}
