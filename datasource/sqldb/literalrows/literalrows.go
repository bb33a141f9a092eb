// Package literalrows implements the row encoding of sqldb.Archiver for databases without a COPY statement. A field
// is \N, a number, a quoted string, or x followed by hexadecimal.
package literalrows

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"bpmtop/datasource/sqldb"
)

const nullField = `\N`

// DecodeTag returns field unquoted if it is a quoted string, and unchanged otherwise.
func DecodeTag(field string) string {
	if unquotedField, err := strconv.Unquote(field); err == nil {
		return unquotedField
	}
	return field
}

// Export writes rows to out, and returns the row count. columnExprs has an expression for each of columns, and
// lockClause is appended to the query.
func Export(
	ctx context.Context, tx *sqldb.Tx, rows sqldb.RowSet, columns []sqldb.Column,
	columnExprs []sqldb.SQL, lockClause sqldb.SQL, writer io.Writer,
) (int64, error) {
	exprs := []sqldb.SQL{rows.Tag, "1"}
	for i, expr := range columnExprs {
		// Drivers also return nil for an empty LOB.
		exprs = append(exprs, expr, buildFlag(tx.Dialect().Quote(columns[i].Name)+" IS NOT NULL"))
	}
	values, dests := make([]any, len(exprs)/2), make([]any, len(exprs))
	notNullFlags := make([]int, len(values))
	for i := range values {
		dests[2*i], dests[2*i+1] = &values[i], &notNullFlags[i]
	}
	var line []byte
	var exportedCount int64
	query := "SELECT " + sqldb.Join(exprs, ", ") + " FROM " + rows.Table.Ref() + " WHERE " + rows.Where + lockClause
	err := tx.Query(ctx, query, func(row sqldb.Row) (err error) {
		if err = row.Scan(dests...); err != nil {
			return err
		}
		line = line[:0]
		for i, value := range values {
			line, err = appendField(line, value, notNullFlags[i] == 1)
			if err != nil {
				return fmt.Errorf("%s: %w", rows.Table.Name, err)
			}
			line = append(line, '\t')
		}
		line[len(line)-1] = '\n'
		exportedCount++
		_, err = writer.Write(line)
		return err
	})
	return exportedCount, err
}

// ExportAndDelete writes rows to writer and deletes them. lockClause or tx must prevent concurrent changes to the rows.
func ExportAndDelete(
	ctx context.Context, tx *sqldb.Tx, rows sqldb.RowSet, columnExprs []sqldb.SQL, lockClause sqldb.SQL,
	writer io.Writer,
) (int64, error) {
	exportedCount, err := Export(ctx, tx, rows, rows.Table.Columns, columnExprs, lockClause, writer)
	if err != nil {
		return 0, err
	}
	deletedCount, err := tx.Exec(ctx, rows.DeleteSQL())
	if err == nil && deletedCount != exportedCount {
		err = fmt.Errorf("row count mismatch in %s: %d archived, %d deleted",
			rows.Table.Name, exportedCount, deletedCount)
	}
	return deletedCount, err
}

func buildFlag(condition sqldb.SQL) sqldb.SQL { return "CASE WHEN " + condition + " THEN 1 ELSE 0 END" }

func appendField(line []byte, value driver.Value, isNotNull bool) ([]byte, error) {
	if !isNotNull {
		return append(line, nullField...), nil
	}
	switch v := value.(type) {
	case nil:
		return append(line, 'x'), nil
	case []byte:
		return hex.AppendEncode(append(line, 'x'), v), nil
	case string:
		return strconv.AppendQuote(line, v), nil
	case int64:
		return strconv.AppendInt(line, v, 10), nil
	case float64:
		return strconv.AppendFloat(line, v, 'e', -1, 64), nil
	default:
		return nil, fmt.Errorf("a value of type %T cannot be archived exactly", value)
	}
}

func parseField(field string) (driver.Value, error) {
	switch {
	case field == nullField:
		return nil, nil
	case strings.HasPrefix(field, "x"):
		return hex.AppendDecode([]byte{}, []byte(field[1:]))
	case strings.HasPrefix(field, `"`):
		return strconv.Unquote(field)
	}
	if intValue, err := strconv.ParseInt(field, 10, 64); err == nil {
		return intValue, nil
	}
	return strconv.ParseFloat(field, 64)
}

// ValueBuilder returns the SQL expression for value in column. bindValue adds a parameter and returns its placeholder.
type ValueBuilder func(
	column sqldb.Column, value driver.Value, bindValue func(driver.Value) sqldb.SQL,
) (sqldb.SQL, error)

// Insert executes one INSERT into table for each of lines, which are exported rows without tags.
func Insert(
	ctx context.Context, tx *sqldb.Tx, table *sqldb.Table, columns []sqldb.Column,
	lines []byte, buildValue ValueBuilder,
) error {
	prefix := "INSERT INTO " + table.Ref() + " (" + sqldb.JoinColumnNames(tx.Dialect(), columns) + ") VALUES ("
	var args []any
	bindValue := func(value driver.Value) sqldb.SQL {
		args = append(args, value)
		return tx.Dialect().FormatPlaceholder(len(args))
	}
	for line := range bytes.Lines(lines) {
		fields := strings.Split(strings.TrimSuffix(string(line), "\n"), "\t")
		values := make([]sqldb.SQL, len(fields))
		args = nil
		if len(fields) != len(columns) {
			return fmt.Errorf("an archived row of %s has %d fields, expected %d", table.Name, len(fields), len(columns))
		}
		for i, field := range fields {
			value, err := parseField(field)
			if err == nil {
				values[i], err = buildValue(columns[i], value, bindValue)
			}
			if err != nil {
				return fmt.Errorf("%s.%s: %w", table.Name, columns[i].Name, err)
			}
		}
		rowCount, err := tx.Exec(ctx, prefix+sqldb.Join(values, ", ")+")", args...)
		if err != nil || rowCount != 1 {
			return cmp.Or(err, errors.New("the database did not insert an archived row of "+table.Name))
		}
	}
	return nil
}
