package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"bpmtop/internal/demo/bpel"
)

// ErrNotEmpty is returned by PopulatePostgres if the schema already contains tables.
var ErrNotEmpty = errors.New("the demo requires an empty schema")

// PopulatePostgres writes a generated history to the current schema of conn, and returns the schema name.
// It uses one transaction, so the schema remains empty after a failure.
func PopulatePostgres(ctx context.Context, conn *pgx.Conn, options Options) (schema string, err error) {
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if schema, err = checkSchemaEmpty(ctx, tx); err != nil {
			return err
		}
		if err := execAll(ctx, tx, schemaLayout.BuildTableDDL("postgres")); err != nil {
			return err
		}
		if err := copyHistory(ctx, tx, options); err != nil {
			return err
		}
		finalStatements := schemaLayout.BuildIndexDDL()
		for _, table := range schemaLayout.Tables() {
			finalStatements = append(finalStatements, "ANALYZE "+table.Name)
		}
		return execAll(ctx, tx, finalStatements)
	})
	return schema, err
}

func checkSchemaEmpty(ctx context.Context, tx pgx.Tx) (string, error) {
	var schema, table *string
	// information_schema omits tables on which the user has no privileges.
	err := tx.QueryRow(ctx, `SELECT current_schema(), (
		SELECT min(c.relname::text) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = current_schema() AND c.relkind IN ('r', 'p', 'v', 'm', 'f'))`).Scan(&schema, &table)
	switch {
	case err != nil:
		return "", err
	case schema == nil:
		return "", errors.New("the schema does not exist, or the user lacks the USAGE privilege: create it first")
	case table != nil:
		return "", fmt.Errorf("schema %s has tables, such as %s: %w", *schema, *table, ErrNotEmpty)
	}
	return *schema, nil
}

func execAll(ctx context.Context, tx pgx.Tx, statements []string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// copyBatchSize is the number of rows buffered per flush. A connection can COPY only one table at a time.
const copyBatchSize = 20_000

func copyHistory(ctx context.Context, tx pgx.Tx, options Options) error {
	pendingRows, rowCount := map[string][][]any{}, 0
	columnsByTable := map[string][]string{}
	r := rowWriter{zone: engineZone, insertRow: func(t *table, values ...any) {
		pendingRows[t.name] = append(pendingRows[t.name], values)
		columnsByTable[t.name] = t.columns
		rowCount++
	}}
	flushRows := func() error {
		for _, t := range schemaLayout.Tables() { // in foreign-key order
			if len(pendingRows[t.Name]) == 0 {
				continue
			}
			_, err := tx.CopyFrom(ctx, pgx.Identifier{t.Name}, columnsByTable[t.Name],
				pgx.CopyFromRows(pendingRows[t.Name]))
			if err != nil {
				return err
			}
		}
		clear(pendingRows)
		rowCount = 0
		return nil
	}
	r.addSettings()
	err := options.newEngine(time.Now()).GenerateHistory(options.newHistory(false), func(record bpel.Record) error {
		r.addRecord(record)
		if rowCount < copyBatchSize {
			return nil
		}
		return flushRows()
	})
	if err != nil {
		return err
	}
	return flushRows()
}
