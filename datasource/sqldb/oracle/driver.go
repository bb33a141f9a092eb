// Package oracle is the sqldb driver and dialect for Oracle Database 10.2 and later.
package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/configurations"

	"bpmtop/datasource/sqldb"
)

const dsnSyntaxHint = "write oracle://USER@HOST:PORT/SERVICE, oracle://USER@HOST:PORT?sid=SID " +
	"or oracle://USER@(DESCRIPTION=...), and percent-encode @ : / ? # and % in a password"

// defaultOptions are go-ora options that a DSN may override.
var defaultOptions = map[string]string{
	"PROGRAM":         "bpmtop",
	"CONNECT TIMEOUT": strconv.Itoa(int(sqldb.ConnectTimeout / time.Second)),
	"PREFETCH_ROWS":   "500",    // the default depends on column widths, and fetches few rows per round trip
	"LOB FETCH":       "STREAM", // inline LOBs have failed on 19c
}

// Driver is the sqldb.Driver for oracle:// DSNs. It uses the go-ora library.
var Driver = sqldb.Driver{Prefixes: []string{"oracle://"}, NewBackend: newBackend, ExtractURL: removeDescriptor}

func newBackend(options sqldb.Options) (sqldb.Backend, error) {
	dsn, config, err := parseConfig(options)
	if err != nil {
		return sqldb.Backend{}, fmt.Errorf("%w: %w", sqldb.ErrInvalidDSN, err)
	}
	connector := safeConnector{dsn: dsn, config: config}
	return sqldb.Backend{
		Dialect: dialect{},
		Address: fmt.Sprintf("oracle://%s@%s/%s",
			config.UserID, config.Servers[0].NetworkAddr(), cmp.Or(config.SID, config.ServiceName)),
		ReadConnector:  connector,
		WriteConnector: connector,
		ClassifyError:  classifyError,
		BeginSQL:       buildBeginSQL,
	}, nil
}

// parseConfig returns options.DSN in go-ora's syntax, and the configuration that go-ora parses from it.
func parseConfig(options sqldb.Options) (dsn string, config *configurations.ConnectionConfig, err error) {
	parsedURL, err := parseURL(options.DSN)
	if err != nil {
		return "", nil, err
	}
	if options.Password != "" {
		parsedURL.User = url.UserPassword(parsedURL.User.Username(), options.Password)
	}
	// The URL is valid, so go-ora's errors do not contain the password.
	err = recoverPanic(func() (err error) { config, err = goora.ParseConfig(parsedURL.String()); return err })
	if err != nil {
		return "", nil, err
	}
	hasPlainTCP := slices.ContainsFunc(config.Servers, func(s configurations.ServerAddr) bool {
		return strings.EqualFold(s.Protocol, "tcp")
	})
	switch {
	case config.DBAPrivilege != configurations.NONE:
		return "", nil, errors.New("read-only transactions do not restrict SYS or SYSDBA: use an unprivileged account")
	case config.SSL && hasPlainTCP:
		return "", nil, errors.New("the descriptor's PROTOCOL=TCP would override ssl=true: set PROTOCOL=TCPS")
	case config.AuthType == configurations.OS && !parsedURL.Query().Has("AUTH TYPE") && config.UserID == "":
		return "", nil, errors.New("user name is missing: " + dsnSyntaxHint)
	}
	return parsedURL.String(), config, nil
}

var descriptorDSNPattern = regexp.MustCompile(`(?is)^(.*@)\s*(\(\s*DESCRIPTION.*\))\s*(\?.*)?$`)

// cutDescriptor removes the (DESCRIPTION=...) from dsn, since it is not a valid URL host.
func cutDescriptor(dsn string) (remainingDSN, descriptor string) {
	submatches := descriptorDSNPattern.FindStringSubmatch(dsn)
	if submatches != nil {
		return submatches[1] + submatches[3], submatches[2]
	}
	return dsn, ""
}

func removeDescriptor(dsn string) string {
	remainingDSN, _ := cutDescriptor(dsn)
	return remainingDSN
}

func parseURL(dsn string) (*url.URL, error) {
	dsn, descriptor := cutDescriptor(dsn)
	parsedURL, err := url.Parse(dsn)
	// An @ after the host ends an unescaped password, part of which would be parsed and printed as the host.
	if err != nil || parsedURL.Opaque != "" || parsedURL.Fragment != "" ||
		strings.Contains(parsedURL.Path+parsedURL.RawQuery, "@") {
		return nil, errors.New(dsnSyntaxHint)
	}
	dsnOptions, err := url.ParseQuery(parsedURL.RawQuery)
	if err != nil {
		return nil, errors.New(dsnSyntaxHint)
	}
	query := url.Values{}
	for name, defaultValue := range defaultOptions {
		query.Set(name, defaultValue)
	}
	for name, values := range dsnOptions {
		query[normalizeOption(name)] = values
	}
	if descriptor != "" {
		query.Set("connStr", descriptor)
	}
	// In a zone with daylight saving time, go-ora would shift timestamps that are in the skipped hour.
	query.Set("SERVER LOCATION", "UTC")
	parsedURL.RawQuery = query.Encode()
	parsedURL.Host = net.JoinHostPort(parsedURL.Hostname(), cmp.Or(parsedURL.Port(), "1521"))
	return parsedURL, nil
}

// normalizeOption converts name to go-ora's spelling, so that wallet_password needs no %20.
func normalizeOption(name string) string {
	name = strings.ToUpper(name)
	switch name {
	case "CONNSTR":
		return "connStr"
	case "PREFETCH_ROWS", "USE_OOB", "ENABLE_OOB":
		return name
	default:
		return strings.ReplaceAll(name, "_", " ")
	}
}
