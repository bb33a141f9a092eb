package postgres

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"bpmtop/datasource/sqldb"
)

// exactTextSettings overrides role settings with which COPY would round numbers or reorder date fields.
const exactTextSettings = "SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = postgres; " +
	"SET LOCAL extra_float_digits = 3; SET LOCAL client_encoding = 'UTF8'; "

func (dialect) RowEncoding() string { return "postgres-copy-text" }

func (dialect) LockNoWaitClause() sqldb.SQL { return " FOR UPDATE NOWAIT" }

// PreferIndexesSQL disables sequential scans. The planner estimates a disk read for each key, and would otherwise
// scan the whole table for every batch.
func (dialect) PreferIndexesSQL() sqldb.SQL { return "SET LOCAL enable_seqscan = off" }

// DeleteRows copies the RETURNING rows of the DELETE, so that exactly the deleted rows are exported, in one pass.
func (dialect) DeleteRows(ctx context.Context, tx *sqldb.Tx, rows sqldb.RowSet, writer io.Writer) (int64, error) {
	if writer == nil {
		return tx.Exec(ctx, rows.DeleteSQL())
	}
	columns := sqldb.JoinColumnNames(tx.Dialect(), rows.Table.Columns)
	return exportWithCopy(ctx, tx, rows.DeleteSQL()+" RETURNING "+rows.Tag+", "+columns, writer)
}

func (dialect) ExportRows(
	ctx context.Context, tx *sqldb.Tx, rows sqldb.RowSet, columns []sqldb.Column, writer io.Writer,
) error {
	query := "SELECT " + rows.Tag + ", " + sqldb.JoinColumnNames(tx.Dialect(), columns) +
		" FROM " + rows.Table.Ref() + " WHERE " + rows.Where
	_, err := exportWithCopy(ctx, tx, query, writer)
	return err
}

// exportWithCopy writes the rows that statement returns to writer, and returns their count.
func exportWithCopy(ctx context.Context, tx *sqldb.Tx, statement sqldb.SQL, writer io.Writer) (int64, error) {
	statement = "COPY (" + statement + ") TO STDOUT"
	return runCopy(tx, statement, func(conn *pgconn.PgConn, sqlText string) (pgconn.CommandTag, error) {
		return conn.CopyTo(ctx, writer, sqlText)
	})
}

// IdentitySQL selects the system identifier and database OID. Failover preserves them; pg_upgrade and restores do not.
func (dialect) IdentitySQL(string) sqldb.SQL {
	return `SELECT 'PostgreSQL system ' || system_identifier || ', database OID ' || d.oid
	FROM pg_control_system(), pg_catalog.pg_database d WHERE d.datname = current_database()`
}

var copyUnescaper = strings.NewReplacer(
	`\\`, `\`, `\b`, "\b", `\f`, "\f", `\n`, "\n", `\r`, "\r", `\t`, "\t", `\v`, "\v")

func (dialect) DecodeTag(field string) string { return copyUnescaper.Replace(field) }

func (dialect) InsertRows(
	ctx context.Context, tx *sqldb.Tx, table *sqldb.Table, columns []sqldb.Column, lines []byte,
) error {
	statement := "COPY " + table.Ref() + " (" + sqldb.JoinColumnNames(tx.Dialect(), columns) + ") FROM STDIN"
	_, err := runCopy(tx, statement, func(conn *pgconn.PgConn, sqlText string) (pgconn.CommandTag, error) {
		return conn.CopyFrom(ctx, bytes.NewReader(lines), sqlText)
	})
	return err
}

// runCopy calls runStatement with the pgx connection of tx and the text of statement. database/sql has no COPY support.
func runCopy(
	tx *sqldb.Tx, statement sqldb.SQL,
	runStatement func(conn *pgconn.PgConn, sqlText string) (pgconn.CommandTag, error),
) (rowCount int64, err error) {
	sqlText, err := sqldb.ReplaceBoundValues(exactTextSettings+statement, formatLiteral) // COPY takes no parameters
	if err != nil {
		return 0, err
	}
	err = tx.UseDriverConn(func(conn any) error {
		tag, err := runStatement(conn.(*stdlib.Conn).Conn().PgConn(), sqlText)
		rowCount = tag.RowsAffected()
		return err
	})
	return rowCount, err
}

var literalEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\000`)

func formatLiteral(value any) sqldb.SQL {
	return sqldb.SQL("E'" + literalEscaper.Replace(fmt.Sprint(value)) + "'")
}

// MarkGeneratedColumns ignores identity columns, since COPY can write to them.
func (dialect) MarkGeneratedColumns(ctx context.Context, db *sqldb.DB, catalog *sqldb.Catalog) error {
	query := `SELECT table_name, column_name FROM information_schema.columns
	WHERE is_generated = 'ALWAYS' AND table_schema = ` + sqldb.Bind(catalog.Schema)
	return catalog.MarkColumns(ctx, db, query, sqldb.ComputedColumn)
}
