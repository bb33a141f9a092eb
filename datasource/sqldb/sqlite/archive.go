package sqlite

import (
	"context"
	"database/sql/driver"
	"io"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/literalrows"
)

func (dialect) RowEncoding() string { return "sqlite-literals" }

// LockNoWaitClause returns an empty clause, because a write transaction locks the whole database.
func (dialect) LockNoWaitClause() sqldb.SQL { return "" }

func (d dialect) DeleteRows(ctx context.Context, tx *sqldb.Tx, rows sqldb.RowSet, writer io.Writer) (int64, error) {
	if writer == nil {
		return tx.Exec(ctx, rows.DeleteSQL())
	}
	return literalrows.ExportAndDelete(ctx, tx, rows, d.buildExportExprs(rows.Table.Columns), "", writer)
}

func (d dialect) ExportRows(
	ctx context.Context, tx *sqldb.Tx, rows sqldb.RowSet, columns []sqldb.Column, writer io.Writer,
) error {
	_, err := literalrows.Export(ctx, tx, rows, columns, d.buildExportExprs(columns), "", writer)
	return err
}

// buildExportExprs applies unary plus to columns to remove the declared type, so that the driver parses no timestamps.
func (d dialect) buildExportExprs(columns []sqldb.Column) []sqldb.SQL {
	exprs := make([]sqldb.SQL, len(columns))
	for i, column := range columns {
		exprs[i] = "+" + d.Quote(column.Name)
	}
	return exprs
}

func (dialect) IdentitySQL(string) sqldb.SQL {
	return "SELECT 'SQLite file ' || file FROM pragma_database_list WHERE name = 'main'"
}

// TrackChanges compares total_changes, which includes the changes of triggers and foreign key actions.
func (dialect) TrackChanges(ctx context.Context, tx *sqldb.Tx, _ []*sqldb.Table) (sqldb.VerifyFunc, error) {
	countChanges := func(ctx context.Context) (changeCount int64, err error) {
		err = tx.Query(ctx, "SELECT total_changes()", func(row sqldb.Row) error { return row.Scan(&changeCount) })
		return changeCount, err
	}
	baselineCount, err := countChanges(ctx)
	return func(ctx context.Context, expected []sqldb.TableChange) error {
		unexpectedCount, err := countChanges(ctx)
		unexpectedCount -= baselineCount
		for _, change := range expected {
			unexpectedCount -= change.Inserted + change.Deleted
		}
		if err == nil && unexpectedCount != 0 {
			return sqldb.NewSideEffectError("a trigger or a foreign key would change other rows (%d)", unexpectedCount)
		}
		return err
	}, err
}

func (dialect) DecodeTag(field string) string { return literalrows.DecodeTag(field) }

func (dialect) InsertRows(
	ctx context.Context, tx *sqldb.Tx, table *sqldb.Table, columns []sqldb.Column, lines []byte,
) error {
	return literalrows.Insert(ctx, tx, table, columns, lines, bindValue)
}

func bindValue(_ sqldb.Column, value driver.Value, bindValue func(driver.Value) sqldb.SQL) (sqldb.SQL, error) {
	return bindValue(value), nil
}

// MarkGeneratedColumns is a no-op: ColumnsSQL omits generated columns.
func (dialect) MarkGeneratedColumns(context.Context, *sqldb.DB, *sqldb.Catalog) error { return nil }
