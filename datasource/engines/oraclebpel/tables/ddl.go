// Package tables generates a minimal version of the Oracle BPEL and SOA Suite schema for the demo, tests and
// benchmarks. It has only the columns that bpmtop reads and the vendor's default indexes.
//
// Names are unquoted and unqualified. On SQLite, write timestamps as text in sqldb.TimestampLayout.
package tables

import (
	"fmt"
	"strings"
)

// Layout identifies the schema of one major product version.
type Layout string

// These are the supported values of Layout. The schema of 14c is assumed to equal V12c.
const (
	V10g Layout = "10g"
	V11g Layout = "11g"
	V12c Layout = "12c"
)

// Layouts lists every Layout, oldest first.
var Layouts = []Layout{V10g, V11g, V12c}

// Table is a database-independent table definition.
type Table struct {
	Name    string
	Columns []Column
	Key     string   // the primary key's columns, if it has one
	Indexes []string // the column list of each index
	// Parent is the "table (key)" that the first column references, or "".
	Parent  string
	Cascade bool
}

// Column is a column definition. Every column outside the primary key is nullable.
type Column struct {
	Name string
	Type Type
	Size int // the maximum length of a text column
}

// Type is a column's type, named as on Oracle.
type Type int

// These are the values of Type. typeNames maps them to the SQL types of each dialect.
const (
	Integer Type = iota
	Text
	NationalText
	Timestamp
	Date // whole seconds on Oracle
	CLOB
	BLOB
)

var typeNames = map[string][]string{
	"oracle":   {"INTEGER", "VARCHAR2(%d)", "NVARCHAR2(%d)", "TIMESTAMP", "DATE", "CLOB", "BLOB"},
	"postgres": {"bigint", "varchar(%d)", "varchar(%d)", "timestamp", "timestamp", "text", "bytea"},
	"sqlite":   {"integer", "varchar(%d)", "varchar(%d)", "text", "text", "text", "blob"},
}

// Tables returns the layout's tables, each parent before its children.
func (l Layout) Tables() []Table {
	if l == V10g {
		return append(define10gTables(), defineTaskTables(l)...)
	}
	return append(defineSOATables(l), defineTaskTables(l)...)
}

// BuildTableDDL returns the CREATE TABLE statements, keys included, for the sqldb dialect named dialect.
func (l Layout) BuildTableDDL(dialect string) []string {
	var statements []string
	for _, table := range l.Tables() {
		statements = append(statements, table.buildCreateStatement(dialect))
	}
	return statements
}

// BuildIndexDDL returns the CREATE INDEX statements of the default indexes. Run them after a bulk load, which is
// faster.
func (l Layout) BuildIndexDDL() []string {
	var statements []string
	for _, table := range l.Tables() {
		for i, columns := range table.Indexes {
			statement := fmt.Sprintf("CREATE INDEX %s_i%d ON %s (%s)", table.Name, i+1, table.Name, columns)
			statements = append(statements, statement)
		}
	}
	return statements
}

// DDL returns the statements of BuildTableDDL for dialect, followed by those of BuildIndexDDL.
func (l Layout) DDL(dialect string) []string {
	return append(l.BuildTableDDL(dialect), l.BuildIndexDDL()...)
}

func (t Table) buildCreateStatement(dialect string) string {
	var definitions []string
	for _, column := range t.Columns {
		columnType := typeNames[dialect][column.Type]
		if column.Size > 0 {
			columnType = fmt.Sprintf(columnType, column.Size)
		}
		definitions = append(definitions, column.Name+" "+columnType)
	}
	if t.Key != "" {
		definitions = append(definitions, "PRIMARY KEY ("+t.Key+")")
	}
	if t.Parent != "" {
		foreignKey := "FOREIGN KEY (" + t.Columns[0].Name + ") REFERENCES " + t.Parent
		if t.Cascade {
			foreignKey += " ON DELETE CASCADE"
		}
		definitions = append(definitions, foreignKey)
	}
	return "CREATE TABLE " + t.Name + " (" + strings.Join(definitions, ", ") + ")"
}

// defineColumns returns a column of columnType for each space-separated name in names.
func defineColumns(columnType Type, names string) []Column {
	return defineSizedColumns(columnType, 0, names)
}

func defineVarchars(maxLength int, names string) []Column {
	return defineSizedColumns(Text, maxLength, names)
}

func defineSizedColumns(columnType Type, maxLength int, names string) []Column {
	var columns []Column
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, Column{Name: name, Type: columnType, Size: maxLength})
	}
	return columns
}
