// Package activiti contains the code common to Camunda 7 and Flowable, which are both forks of Activiti:
// the mappings of their shared tables, and write operations through a REST API.
package activiti

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Suspended is the SUSPENSION_STATE_ value of a suspended execution, job or definition.
const Suspended = "2"

// Schema holds one installation's tables, and records which tables a mapping has looked up.
type Schema struct {
	sqlsource.Schema
	Executions, Definitions *sqldb.Table
	// History is ACT_HI_PROCINST, or nil if the engine runs without history tables.
	History *sqldb.Table

	accessibleTables      []*sqldb.Table
	missingRequiredTables []string
	inaccessibleTables    []string
}

// Family identifies one of the two Activiti forks, whose tables have the same names.
type Family int

// Camunda and Flowable are the values of Family.
const (
	Camunda Family = iota
	Flowable
)

// detectFamily returns Camunda if schemaVersion is "fox", that product's former name, and otherwise Flowable.
func detectFamily(schemaVersion string) Family {
	if schemaVersion == "fox" {
		return Camunda
	}
	return Flowable
}

// Open looks up the common tables in dbSchema. It returns sqlsource.ErrNotThisEngine if they do not belong to family.
func Open(ctx context.Context, dbSchema sqlsource.Schema, family Family) (*Schema, error) {
	schema := &Schema{Schema: dbSchema}
	version, err := schema.ReadProperty(ctx, "schema.version")
	if err != nil {
		return nil, err
	}
	if detectFamily(version) != family {
		return nil, sqlsource.ErrNotThisEngine
	}
	schema.Executions = schema.RequireTable("act_ru_execution")
	schema.Definitions = schema.RequireTable("act_re_procdef")
	schema.History = schema.FindTable("act_hi_procinst")
	return schema, schema.CheckRequiredTables()
}

// ReadProperty returns the value of name in ACT_GE_PROPERTY, or "" if it is not set.
func (s *Schema) ReadProperty(ctx context.Context, name string) (string, error) {
	table := s.RequireTable("act_ge_property")
	if table == nil {
		return "", s.CheckRequiredTables()
	}
	return s.ReadValue(ctx, "SELECT VALUE_ FROM "+table.FromClause()+" p WHERE NAME_ = "+s.Literal(name))
}

// ReadValue returns the single column of the first row of query, or "" if there is no row.
func (s *Schema) ReadValue(ctx context.Context, query sqldb.SQL) (value string, err error) {
	err = s.Read(ctx, s.LimitRows(query, 1), func(row sqldb.Row) error { return row.Scan(sqldb.ScanText(&value)) })
	return value, err
}

// FindTable returns the table called name, or nil if it is not accessible, and records the lookup.
func (s *Schema) FindTable(name string) *sqldb.Table {
	table := s.Table(name)
	if table != nil && !slices.Contains(s.accessibleTables, table) {
		s.accessibleTables = append(s.accessibleTables, table)
	} else if table == nil && !slices.Contains(s.inaccessibleTables, name) {
		s.inaccessibleTables = append(s.inaccessibleTables, name)
	}
	return table
}

// RequireTable returns the mandatory table called name, or nil. Call CheckRequiredTables before using the result.
func (s *Schema) RequireTable(name string) *sqldb.Table {
	table := s.FindTable(name)
	if table == nil {
		s.missingRequiredTables = append(s.missingRequiredTables, strings.ToUpper(s.Prefix+name))
	}
	return table
}

// CheckRequiredTables returns an error that lists the tables for which RequireTable returned nil, if any.
func (s *Schema) CheckRequiredTables() error {
	if len(s.missingRequiredTables) == 0 {
		return nil
	}
	return fmt.Errorf("required tables are missing or not granted: %s: grant SELECT on them to the database user",
		strings.Join(s.missingRequiredTables, ", "))
}

// RecordTables stores the table lookups in mapping, and adds a note for each table that may not be granted.
func (s *Schema) RecordTables(mapping *sqlsource.Mapping) {
	mapping.Tables = s.accessibleTables
	mapping.InaccessibleTables = s.inaccessibleTables
	for _, name := range s.inaccessibleTables {
		if s.UngrantedTable(name) == nil && !s.CatalogFiltersByPrivilege() {
			continue // the table does not exist in this installation
		}
		note := strings.ToUpper(s.Prefix+name) + " is missing or not granted, so its data is omitted"
		mapping.Notes = append(mapping.Notes, note)
		mapping.AuditTrailLimitation = strings.TrimPrefix(mapping.AuditTrailLimitation+"; "+note, "; ")
	}
}
