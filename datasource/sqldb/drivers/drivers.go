// Package drivers is the registry of databases. It selects a sqldb.Driver by the scheme of a DSN.
package drivers

import (
	"fmt"
	"net/url"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/oracle"
	"bpmtop/datasource/sqldb/postgres"
	"bpmtop/datasource/sqldb/sqlite"
)

var registry = []sqldb.Driver{
	sqlite.Driver,
	postgres.Driver,
	oracle.Driver,
}

// Open calls sqldb.Open with the driver for options.DSN. An unknown scheme returns sqldb.ErrInvalidDSN.
func Open(options sqldb.Options) (*sqldb.DB, error) {
	if driver, ok := findDriver(options.DSN); ok {
		return sqldb.Open(driver, options)
	}
	var prefixes []string
	for _, driver := range registry {
		prefixes = append(prefixes, driver.Prefixes[0])
	}
	lastIndex := len(prefixes) - 1
	return nil, fmt.Errorf("%w: the scheme must be %s or %s",
		sqldb.ErrInvalidDSN, strings.Join(prefixes[:lastIndex], ", "), prefixes[lastIndex])
}

// HasPassword reports whether dsn contains a password.
func HasPassword(dsn string) bool {
	driver, _ := findDriver(dsn)
	if driver.ExtractURL != nil {
		dsn = driver.ExtractURL(dsn)
	}
	parsedURL, err := url.Parse(dsn)
	if err != nil {
		return false
	}
	_, inUserInfo := parsedURL.User.Password()
	return inUserInfo || parsedURL.Query().Has("password")
}

func findDriver(dsn string) (sqldb.Driver, bool) {
	scheme, _, _ := strings.Cut(strings.ToLower(dsn), ":")
	for _, driver := range registry {
		for _, prefix := range driver.Prefixes {
			if strings.HasPrefix(prefix, scheme+":") {
				return driver, true
			}
		}
	}
	return sqldb.Driver{}, false
}
