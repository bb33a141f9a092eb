package sqldb

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ServerInspector is the optional interface of a Dialect whose database is a server.
type ServerInspector interface {
	// ServerInfoSQL selects the server version and the current time in UTC.
	ServerInfoSQL() SQL
}

// GrantInspector is the optional interface of a Dialect whose database has users and privileges.
type GrantInspector interface {
	// CanModifySQL selects a row if the current user can modify the rows of table.
	CanModifySQL(schema string, table *Table) SQL
	// GrantAccessSQL returns the GRANT that user requires besides SELECT on the tables of schema. It is never executed.
	GrantAccessSQL(schema, user string) string
}

// FilteredCatalog is the optional interface of a Dialect whose catalog lists only the tables that the user can read.
type FilteredCatalog interface {
	// CanSeeAllTablesSQL selects a row if the catalog lists every table of schema for the current user.
	CanSeeAllTablesSQL(schema string) SQL
}

// ReadServerInfo returns the server's version and current time, or errors.ErrUnsupported without a ServerInspector.
func (db *DB) ReadServerInfo(ctx context.Context) (version string, now time.Time, err error) {
	inspector, ok := db.Dialect.(ServerInspector)
	if !ok {
		return "", now, errors.ErrUnsupported
	}
	var serverTime LocalTimestamp
	err = db.Read(ctx, inspector.ServerInfoSQL(),
		func(row Row) error { return row.Scan(ScanText(&version), &serverTime) })
	return version, serverTime.Time, err
}

// CanModify queries the catalog and reports whether the current user has a privilege to modify table in schema.
func (db *DB) CanModify(ctx context.Context, schema string, table *Table) (bool, error) {
	inspector, ok := db.Dialect.(GrantInspector)
	if !ok {
		return false, errors.ErrUnsupported
	}
	return db.HasRows(ctx, inspector.CanModifySQL(schema, table))
}

// CatalogFiltersByPrivilege reports whether the catalog lists only the tables that the current user can read.
func (db *DB) CatalogFiltersByPrivilege() bool {
	_, ok := db.Dialect.(FilteredCatalog)
	return ok
}

func (db *DB) checkAllTablesVisible(ctx context.Context, schema string) error {
	catalog, ok := db.Dialect.(FilteredCatalog)
	if !ok {
		return nil
	}
	allVisible, err := db.HasRows(ctx, catalog.CanSeeAllTablesSQL(schema))
	if err != nil || allVisible {
		return err
	}
	return &Error{Kind: KindPrivilege, message: fmt.Sprintf("this account may not see every table of %s, "+
		"and a hidden one could lose rows through its foreign key: "+
		"log in as %[1]s, or with the privilege to select any table", schema)}
}

// BuildGrants returns the minimal grants with which user can read tables, or nil without a GrantInspector.
func (db *DB) BuildGrants(user, schema string, tables []string) []string {
	inspector, ok := db.Dialect.(GrantInspector)
	if !ok {
		return nil
	}
	statements := []string{inspector.GrantAccessSQL(schema, user)}
	for _, table := range tables {
		statements = append(statements, "GRANT SELECT ON "+table+" TO "+user)
	}
	return statements
}
