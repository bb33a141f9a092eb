package sqldb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// RowSet selects rows of one table.
type RowSet struct {
	Table *Table
	Where SQL
	// Tag is a text expression that is exported before each row. ImportRows selects rows by it.
	Tag SQL
}

// DeleteSQL returns the DELETE statement for the rows of r.Table that match r.Where.
func (r RowSet) DeleteSQL() SQL { return "DELETE FROM " + r.Table.Ref() + " WHERE " + r.Where }

// Archiver is the optional interface of a Dialect that exports and imports rows without changing any value. Each row
// is one line: its tag and its columns, separated by tabs. Without it, purge and restore return errors.ErrUnsupported.
type Archiver interface {
	// RowEncoding returns the name of the field format, which is stored in each archive.
	RowEncoding() string
	// LockNoWaitClause returns the SELECT suffix that locks the selected rows, or fails if they are already locked.
	LockNoWaitClause() SQL
	// IdentitySQL returns a query for a string that identifies the installation in schema, independent of address.
	IdentitySQL(schema string) SQL
	// MarkGeneratedColumns sets Column.Generation in catalog by calling Catalog.MarkColumns.
	MarkGeneratedColumns(ctx context.Context, db *DB, catalog *Catalog) error
	// ExportRows writes the given columns of rows to writer.
	ExportRows(ctx context.Context, tx *Tx, rows RowSet, columns []Column, writer io.Writer) error
	// DeleteRows deletes rows and returns the row count. If writer is non-nil, it writes all their columns to writer.
	DeleteRows(ctx context.Context, tx *Tx, rows RowSet, writer io.Writer) (int64, error)
	// DecodeTag decodes field, the first field of an exported line, to the value of RowSet.Tag.
	DecodeTag(field string) string
	// InsertRows inserts lines, which are exported rows without tags, into the given columns of table.
	InsertRows(ctx context.Context, tx *Tx, table *Table, columns []Column, lines []byte) error
}

// IndexHinter is the optional interface of a Dialect whose planner may prefer table scans to lookups by key.
type IndexHinter interface {
	// PreferIndexesSQL returns a statement that makes the planner prefer indexes until the transaction ends.
	PreferIndexesSQL() SQL
}

// IdleLimiter is the optional interface of a Dialect whose server ends idle write transactions.
type IdleLimiter interface {
	// KeepAliveSQL returns a no-op statement, and the interval at which to execute it to prevent the idle timeout.
	KeepAliveSQL() (statement SQL, interval time.Duration)
}

// GenerationKind specifies whether the database generates a column's value.
type GenerationKind int

// These constants are the values of Column.Generation.
const (
	NotGenerated   GenerationKind = iota
	ComputedColumn                // derived from the other columns, so an import omits it
	AlwaysIdentity                // an identity that rejects explicit values, so its rows cannot be imported
)

// LoadGeneratedColumns sets Column.Generation in catalog. It must be called before DeleteRows and ImportRows.
func (db *DB) LoadGeneratedColumns(ctx context.Context, catalog *Catalog) error {
	archiver, ok := db.Dialect.(Archiver)
	if !ok {
		return errors.ErrUnsupported
	}
	return archiver.MarkGeneratedColumns(ctx, db, catalog)
}

// MarkColumns sets Column.Generation to kind for each (table name, column name) row that query returns.
func (c *Catalog) MarkColumns(ctx context.Context, db *DB, query SQL, kind GenerationKind) error {
	return db.Read(ctx, query, func(row Row) error {
		var tableName, columnName string
		err := row.Scan(&tableName, &columnName)
		table := c.tables[strings.ToLower(tableName)]
		if table != nil {
			for i := range table.Columns {
				if table.Columns[i].Name == columnName {
					table.Columns[i].Generation = kind
				}
			}
		}
		return err
	})
}

// RowEncoding returns the name of the export format of DeleteRows, or "" if the Dialect is not an Archiver.
func (db *DB) RowEncoding() string {
	if archiver, ok := db.Dialect.(Archiver); ok {
		return archiver.RowEncoding()
	}
	return ""
}

// ReadIdentity returns a string that identifies the installation in schema, independent of the connection address.
func (db *DB) ReadIdentity(ctx context.Context, schema string) (identity string, err error) {
	archiver, ok := db.Dialect.(Archiver)
	if !ok {
		return "", errors.ErrUnsupported
	}
	err = db.Read(ctx, archiver.IdentitySQL(schema), func(row Row) error { return row.Scan(&identity) })
	return identity + ", schema " + schema, err
}

// AddLockNoWait appends a row locking clause to a single-table query. A lock conflict then fails with KindLocked.
func (db *DB) AddLockNoWait(query SQL) SQL {
	if archiver, ok := db.Dialect.(Archiver); ok {
		return query + archiver.LockNoWaitClause()
	}
	return query // Tx.DeleteRows will fail
}

// PreferIndexes makes the remaining statements of tx use index lookups instead of table scans.
func (tx *Tx) PreferIndexes(ctx context.Context) (err error) {
	if hinter, ok := tx.db.Dialect.(IndexHinter); ok {
		_, err = tx.Exec(ctx, hinter.PreferIndexesSQL())
	}
	return err
}

// ReadByKey calls runStatements in one read-only transaction, after PreferIndexes.
func (db *DB) ReadByKey(ctx context.Context, runStatements func(context.Context, *Tx) error) error {
	return db.runTransaction(ctx, PurposeRead, func(ctx context.Context, tx *Tx) error {
		if err := tx.PreferIndexes(ctx); err != nil {
			return err
		}
		return runStatements(ctx, tx)
	})
}

// DeleteRows deletes rows and returns their count. Unless writer is nil, it exports exactly those rows to it, with
// every column of the table.
func (tx *Tx) DeleteRows(ctx context.Context, rows RowSet, writer io.Writer) (int64, error) {
	archiver, ok := tx.db.Dialect.(Archiver)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	return archiver.DeleteRows(ctx, tx, rows, writer)
}

// KeepAliveDuring calls callback, which must not use tx, and sends keep-alive statements until it returns.
func (tx *Tx) KeepAliveDuring(ctx context.Context, callback func() error) error {
	limiter, ok := tx.db.Dialect.(IdleLimiter)
	if !ok {
		return callback()
	}
	statement, interval := limiter.KeepAliveSQL()
	callbackErr := make(chan error)
	go func() { callbackErr <- callback() }()
	for {
		select {
		case err := <-callbackErr:
			return err
		case <-time.After(interval):
			_, _ = tx.Exec(ctx, statement) // after a failure the commit fails too
		}
	}
}

// Import is the result of ImportRows, and the input of VerifyImport.
type Import struct {
	TableChange
	rows    RowSet
	columns []Column
	// expectedCounts maps each untagged line to the number of times that rows must select it after the import.
	expectedCounts map[string]int
}

// ImportRows inserts those lines from DeleteRows whose tag is in tags. columnNames are the fields of a line, and
// rows must select every inserted row.
func (tx *Tx) ImportRows(
	ctx context.Context, rows RowSet, columnNames []string, lines []byte, tags map[string]bool,
) (Import, error) {
	archiver, ok := tx.db.Dialect.(Archiver)
	if !ok {
		return Import{}, errors.ErrUnsupported
	}
	columns := make([]Column, len(columnNames))
	for i, name := range columnNames {
		column, found := rows.Table.Column(name)
		if !found {
			return Import{}, fmt.Errorf("table %s no longer has the column %s", rows.Table.Name, name)
		}
		columns[i] = column
	}
	var selectedLines []byte
	for line := range bytes.Lines(lines) {
		tag, row, _ := bytes.Cut(line, []byte("\t"))
		if tags[archiver.DecodeTag(string(tag))] {
			selectedLines = appendStoredFields(selectedLines, row, columns)
		}
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Generation == ComputedColumn })
	expectedCounts, err := tx.countDistinctRows(ctx, rows, columns)
	tableImport := Import{TableChange: TableChange{Table: rows.Table}, rows: rows, columns: columns,
		expectedCounts: expectedCounts}
	if err != nil || len(selectedLines) == 0 {
		return tableImport, err
	}
	for row := range bytes.Lines(selectedLines) {
		expectedCounts[string(row)]++
		tableImport.Inserted++
	}
	return tableImport, archiver.InsertRows(ctx, tx, rows.Table, columns, selectedLines)
}

// VerifyImport rereads the rows of imported, and returns an error if they differ from the archived values.
func (tx *Tx) VerifyImport(ctx context.Context, imported Import) error {
	actualCounts, err := tx.countDistinctRows(ctx, imported.rows, imported.columns)
	if err != nil || maps.Equal(actualCounts, imported.expectedCounts) {
		return err
	}
	return NewSideEffectError("the restored rows of %s do not match the archived rows: "+
		"check for a changed column type or a trigger", imported.Table.Name)
}

// countDistinctRows exports rows, and counts the occurrences of each line without its tag.
func (tx *Tx) countDistinctRows(ctx context.Context, rows RowSet, columns []Column) (map[string]int, error) {
	archiver, ok := tx.db.Dialect.(Archiver)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	var exportBuffer bytes.Buffer
	err := archiver.ExportRows(ctx, tx, rows, columns, &exportBuffer)
	counts := map[string]int{}
	for line := range strings.Lines(exportBuffer.String()) {
		_, row, _ := strings.Cut(line, "\t")
		counts[row]++
	}
	return counts, err
}

// appendStoredFields appends row without its computed columns. It keeps surplus fields, so that the insert fails.
func appendStoredFields(lines, row []byte, columns []Column) []byte {
	var storedFields [][]byte
	for i, field := range bytes.Split(bytes.TrimSuffix(row, []byte("\n")), []byte("\t")) {
		if i >= len(columns) || columns[i].Generation != ComputedColumn {
			storedFields = append(storedFields, field)
		}
	}
	return append(append(lines, bytes.Join(storedFields, []byte("\t"))...), '\n')
}

// JoinColumnNames returns the quoted names of columns, separated by commas.
func JoinColumnNames(dialect Dialect, columns []Column) SQL {
	names := make([]SQL, len(columns))
	for i, column := range columns {
		names[i] = dialect.Quote(column.Name)
	}
	return Join(names, ", ")
}
