package postgres

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
)

// Tools that copy tables from Oracle often keep the names in upper case, and make each NUMBER a numeric(38,10).

// FoldColumnNames returns a subquery of table with lower-case column aliases. The planner inlines it, so indexes apply.
func (d dialect) FoldColumnNames(table *sqldb.Table) sqldb.SQL {
	if !slices.ContainsFunc(table.Columns, needsQuotes) {
		return ""
	}
	columns := make([]sqldb.SQL, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = d.Quote(column.Name) + " AS " + d.Quote(strings.ToLower(column.Name))
	}
	return "(SELECT " + sqldb.Join(columns, ", ") + " FROM " + table.Ref() + ")"
}

func needsQuotes(column sqldb.Column) bool { return column.Name != strings.ToLower(column.Name) }

var literalOrWordPattern = regexp.MustCompile(`'[^']*'|\w+`)

// quoteColumnNames quotes the column names in clause, for statements that cannot use FoldColumnNames.
func quoteColumnNames(table *sqldb.Table, clause sqldb.SQL) sqldb.SQL {
	return sqldb.SQL(literalOrWordPattern.ReplaceAllStringFunc(string(clause), func(word string) string {
		if column, found := table.Column(word); found && needsQuotes(column) {
			return string(dialect{}.Quote(column.Name))
		}
		return word
	}))
}

var scaledTypePattern = regexp.MustCompile(`^numeric\(\d+,[1-9]`)

func (d dialect) AdaptToScale(table *sqldb.Table) sqldb.Dialect {
	if slices.ContainsFunc(table.Columns, func(c sqldb.Column) bool { return scaledTypePattern.MatchString(c.Type) }) {
		return scaledDialect{}
	}
	return d
}

// scaledDialect removes an all-zero fraction from numeric values.
type scaledDialect struct{ dialect }

var _ sqldb.RowAdapter = scaledDialect{}

// AdaptToScale returns d unchanged, because scaledDialect also reads unscaled columns correctly.
func (d scaledDialect) AdaptToScale(*sqldb.Table) sqldb.Dialect { return d }

const zeroFraction = `[.]0+$`

// CastText tests the type at run time, since a text value such as the revision 1.0 must not change.
func (d scaledDialect) CastText(expr sqldb.SQL) sqldb.SQL {
	return sqldb.Format("CASE WHEN pg_typeof(%s) = CAST('numeric' AS regtype) "+
		"THEN regexp_replace(%s, '%s', '') ELSE %[2]s END", expr, d.dialect.CastText(expr), zeroFraction)
}

func (scaledDialect) AdaptRows(rows *sql.Rows) (sqldb.Row, error) {
	columnTypes, err := rows.ColumnTypes()
	return scaledRow{rows: rows, columnTypes: columnTypes}, err
}

type scaledRow struct {
	rows        *sql.Rows
	columnTypes []*sql.ColumnType
}

func (r scaledRow) Scan(dests ...any) error {
	dests = slices.Clone(dests)
	for i, dest := range dests[:min(len(dests), len(r.columnTypes))] {
		if r.columnTypes[i].DatabaseTypeName() == "NUMERIC" {
			dests[i] = wrapScanDest(dest)
		}
	}
	return r.rows.Scan(dests...)
}

var zeroFractionPattern = regexp.MustCompile(zeroFraction)

// integerScanner removes an all-zero fraction from src before calling the wrapped scan function.
type integerScanner func(src any) error

func (scan integerScanner) Scan(src any) error {
	if text, ok := src.(string); ok {
		src = zeroFractionPattern.ReplaceAllString(text, "")
	}
	return scan(src)
}

func wrapScanDest(dest any) any {
	switch dest := dest.(type) {
	case sql.Scanner:
		return integerScanner(dest.Scan)
	case *int:
		return newIntegerScanner(dest)
	case *int64:
		return newIntegerScanner(dest)
	case *string:
		return newIntegerScanner(dest)
	case **int:
		return newIntegerScanner(dest)
	default:
		return dest
	}
}

func newIntegerScanner[T any](dest *T) integerScanner {
	return func(src any) error {
		var nullableValue sql.Null[T]
		err := nullableValue.Scan(src)
		*dest = nullableValue.V
		return err
	}
}
