package sqldb

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// CatalogReader is the optional interface of a Dialect that can query the system catalog. Without it, LocateTables,
// LoadCatalog and ListForeignKeys return errors.ErrUnsupported.
type CatalogReader interface {
	// LocateSQL selects schema and name of each table or view whose name ends in suffix, case-insensitively.
	LocateSQL(suffix string) SQL
	// ColumnsSQL selects table, column and type, in column order.
	ColumnsSQL(schema string) SQL
	// IndexesSQL selects table, index, column (NULL for an expression) and kind, in key order. The kind is
	// 'primary', 'partial' or 'plain'.
	IndexesSQL(schema string) SQL
	// ForeignKeysSQL selects child schema, child table, constraint, child column, parent table, parent column and
	// delete rule ('CASCADE' or any other text), in key order, for every key whose parent is in schema.
	ForeignKeysSQL(schema string) SQL
}

// SynonymResolver is the optional interface of a Dialect whose database has synonyms.
type SynonymResolver interface {
	// SynonymSQL selects the target schema of the synonym for table in schema.
	SynonymSQL(schema, table string) SQL
}

// UngrantedLister is the optional interface of a CatalogReader whose ColumnsSQL includes unreadable tables.
type UngrantedLister interface {
	// UngrantedSQL selects the tables of schema that the current user cannot read.
	UngrantedSQL(schema string) SQL
}

// ColumnNameMapper is the optional interface of a Dialect in which some column names resolve only if quoted.
type ColumnNameMapper interface {
	// FoldColumnNames returns a subquery of table with column names that need no quotes, or "" if none do.
	FoldColumnNames(table *Table) SQL
}

// Location is the schema and the table name prefix of a set of tables.
type Location struct {
	Schema, Prefix string
}

// LocateTables returns the location of each visible table whose name is table, with or without a prefix.
func (db *DB) LocateTables(ctx context.Context, table string) ([]Location, error) {
	reader, ok := db.Dialect.(CatalogReader)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	var locations []Location
	err := db.Read(ctx, reader.LocateSQL(table), func(row Row) error {
		var schema, name string
		err := row.Scan(&schema, &name)
		if prefix, ok := strings.CutSuffix(strings.ToLower(name), strings.ToLower(table)); ok {
			locations = append(locations, Location{Schema: schema, Prefix: prefix})
		}
		return err
	})
	return locations, err
}

// ResolveSynonym returns the target schema of the synonym for table in schema, or schema if there is no synonym.
func (db *DB) ResolveSynonym(ctx context.Context, schema, table string) (string, error) {
	resolver, ok := db.Dialect.(SynonymResolver)
	if !ok {
		return schema, nil
	}
	err := db.Read(ctx, resolver.SynonymSQL(schema, table), func(row Row) error { return row.Scan(&schema) })
	return schema, err
}

// Catalog holds the tables and views of one schema. Lookups by name are case-insensitive.
type Catalog struct {
	Location
	tables, ungrantedTables map[string]*Table
}

// Table returns the table named Prefix + name, or nil if it is missing or the current user cannot read it.
func (c *Catalog) Table(name string) *Table { return c.tables[strings.ToLower(c.Prefix+name)] }

// UngrantedTable returns the table named Prefix + name if it exists and the user lacks SELECT on it, or else nil.
func (c *Catalog) UngrantedTable(name string) *Table {
	return c.ungrantedTables[strings.ToLower(c.Prefix+name)]
}

// IncludeUngranted makes Table also return ungranted tables, whose queries then fail with KindPrivilege.
func (c *Catalog) IncludeUngranted() {
	maps.Copy(c.tables, c.ungrantedTables)
	clear(c.ungrantedTables)
}

// Table holds the catalog metadata of a table or view. A nil Table has no columns and no indexes.
type Table struct {
	Schema         string
	Name           string // in the catalog's letter case
	Columns        []Column
	Indexes        []Index
	ref            SQL
	foldedSubquery SQL // the result of ColumnNameMapper.FoldColumnNames
}

// Column holds the catalog metadata of a table column.
type Column struct {
	Name       string         // in the catalog's letter case
	Type       string         // in lower case
	Generation GenerationKind // set by LoadGeneratedColumns
}

// Index is an existing or a recommended index.
type Index struct {
	Name    string
	Columns []string // in lower case
	Primary bool
	Partial bool
	// Where is the predicate of a recommended index, on databases with partial indexes.
	Where SQL
}

// FromClause returns the table for a FROM clause, to be followed by an alias. Its columns then need no quotes.
func (t *Table) FromClause() SQL { return cmp.Or(t.foldedSubquery, t.ref) }

// Ref returns the quoted, schema-qualified table name. Column names used with it must be in the catalog's letter case.
func (t *Table) Ref() SQL { return t.ref }

// Column looks up a column by name, case-insensitively, and reports whether it exists.
func (t *Table) Column(name string) (Column, bool) {
	if t != nil {
		for _, column := range t.Columns {
			if strings.EqualFold(column.Name, name) {
				return column, true
			}
		}
	}
	return Column{}, false
}

// HasColumns reports whether t is non-nil and has a column for each name in columns.
func (t *Table) HasColumns[Name ~string](columns ...Name) bool {
	return t != nil && !slices.ContainsFunc(columns, func(name Name) bool {
		_, found := t.Column(string(name))
		return !found
	})
}

// IsIndexed reports whether a non-partial index starts with columns, which are in lower case.
func (t *Table) IsIndexed(columns ...string) bool {
	return t != nil && slices.ContainsFunc(t.Indexes, func(index Index) bool {
		return !index.Partial && slices.Equal(index.Columns[:min(len(columns), len(index.Columns))], columns)
	})
}

// LoadCatalog reads the tables, columns and indexes of location.Schema from the system catalog.
func (db *DB) LoadCatalog(ctx context.Context, location Location) (*Catalog, error) {
	reader, ok := db.Dialect.(CatalogReader)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	catalog := &Catalog{Location: location, tables: map[string]*Table{}, ungrantedTables: map[string]*Table{}}
	err := db.Read(ctx, reader.ColumnsSQL(catalog.Schema), func(row Row) error {
		var tableName, columnName, columnType string
		err := row.Scan(&tableName, &columnName, ScanText(&columnType))
		t := catalog.tables[strings.ToLower(tableName)]
		if t == nil {
			t = &Table{Schema: catalog.Schema, Name: tableName, ref: db.Quote(catalog.Schema) + "." +
				db.Quote(tableName)}
			catalog.tables[strings.ToLower(tableName)] = t
		}
		t.Columns = append(t.Columns, Column{Name: columnName, Type: strings.ToLower(columnType)})
		return err
	})
	if err != nil {
		return nil, err
	}
	if mapper, ok := db.Dialect.(ColumnNameMapper); ok {
		for _, t := range catalog.tables {
			t.foldedSubquery = mapper.FoldColumnNames(t)
		}
	}
	err = db.Read(ctx, reader.IndexesSQL(catalog.Schema), catalog.scanIndex)
	if lister, ok := db.Dialect.(UngrantedLister); ok && err == nil {
		err = db.Read(ctx, lister.UngrantedSQL(catalog.Schema), catalog.scanUngranted)
	}
	return catalog, err
}

func (c *Catalog) scanUngranted(row Row) error {
	var name string
	err := row.Scan(&name)
	key := strings.ToLower(name)
	if c.tables[key] != nil && c.tables[key].Name == name {
		c.ungrantedTables[key] = c.tables[key]
		delete(c.tables, key)
	}
	return err
}

func (c *Catalog) scanIndex(row Row) error {
	var tableName, indexName, columnName, indexKind string
	err := row.Scan(&tableName, &indexName, ScanText(&columnName), &indexKind)
	t := c.tables[strings.ToLower(tableName)]
	if t == nil {
		return err
	}
	if len(t.Indexes) == 0 || t.Indexes[len(t.Indexes)-1].Name != indexName {
		t.Indexes = append(t.Indexes,
			Index{Name: indexName, Primary: indexKind == "primary", Partial: indexKind == "partial"})
	}
	index := &t.Indexes[len(t.Indexes)-1]
	index.Columns = append(index.Columns, strings.ToLower(columnName))
	return err
}

// ForeignKey is a foreign key constraint. Its names are in the catalog's letter case.
type ForeignKey struct {
	ChildSchema, Child, Name string
	ChildColumns             []string
	Parent                   string
	ParentColumns            []string
	Cascades                 bool // ON DELETE CASCADE
}

func (k ForeignKey) isSameConstraint(other ForeignKey) bool {
	return k.ChildSchema == other.ChildSchema && k.Child == other.Child && k.Name == other.Name
}

// ListForeignKeys returns every foreign key whose parent table is in schema. It fails with KindPrivilege if the
// user's privileges could exclude some keys from the catalog.
func (db *DB) ListForeignKeys(ctx context.Context, schema string) ([]ForeignKey, error) {
	reader, ok := db.Dialect.(CatalogReader)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	if err := db.checkAllTablesVisible(ctx, schema); err != nil {
		return nil, err
	}
	var keys []ForeignKey
	err := db.Read(ctx, reader.ForeignKeysSQL(schema), func(row Row) error {
		var key ForeignKey
		var childColumn, parentColumn, deleteRule string
		err := row.Scan(&key.ChildSchema, &key.Child, &key.Name, &childColumn, &key.Parent, &parentColumn, &deleteRule)
		key.Cascades = deleteRule == "CASCADE"
		if len(keys) == 0 || !keys[len(keys)-1].isSameConstraint(key) {
			keys = append(keys, key)
		}
		lastKey := &keys[len(keys)-1]
		lastKey.ChildColumns = append(lastKey.ChildColumns, childColumn)
		lastKey.ParentColumns = append(lastKey.ParentColumns, parentColumn)
		return err
	})
	return keys, err
}
