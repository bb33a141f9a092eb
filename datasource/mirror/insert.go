package mirror

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/sqlite"
)

// Tx is a write transaction on a Store.
type Tx struct {
	tx  *sql.Tx
	ctx context.Context // the context passed to Store.Write
}

// Exec executes statements in order, and returns the first error.
func (tx *Tx) Exec(statements ...sqldb.SQL) error {
	for _, statement := range statements {
		sqlText, args, err := sqldb.Render(sqlite.Dialect, statement)
		if err == nil {
			_, err = tx.tx.ExecContext(tx.ctx, sqlText, args...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// valuesPerStatement balances the per-statement overhead against the driver's lookup cost for each bound value.
const valuesPerStatement = 128

// statementsPerBatch sizes the batches sent between the two goroutines of Insert, to limit context switches.
const statementsPerBatch = 64

// Insert inserts the rows that produceRows passes to addRow, each with columnCount values. prefix is the SQL before
// VALUES, such as "INSERT INTO run (id, name)". produceRows runs concurrently with the inserts and must not use tx.
func (tx *Tx) Insert(
	ctx context.Context, prefix sqldb.SQL, columnCount int, produceRows func(addRow func(row ...any) error) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	statementValueCount := max(1, valuesPerStatement/columnCount) * columnCount
	batches, produceErr := make(chan []any, 4), make(chan error, 1)
	go func() {
		defer close(batches)
		produceErr <- produceBatches(ctx, batches, statementValueCount*statementsPerBatch, produceRows)
	}()
	err := tx.insertBatches(ctx, prefix, columnCount, statementValueCount, batches)
	if err != nil {
		cancel()
	}
	return cmp.Or(err, <-produceErr)
}

func produceBatches(
	ctx context.Context, batches chan<- []any, batchSize int, produceRows func(addRow func(row ...any) error) error,
) error {
	var batch []any
	sendBatch := func() error {
		select {
		case batches <- batch:
			batch = make([]any, 0, len(batch))
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	err := produceRows(func(row ...any) error {
		batch = append(batch, row...)
		if len(batch) < batchSize {
			return nil
		}
		return sendBatch()
	})
	if err != nil {
		return err
	}
	return sendBatch()
}

func (tx *Tx) insertBatches(
	ctx context.Context, prefix sqldb.SQL, columnCount, statementValueCount int, batches <-chan []any,
) (err error) {
	buildStatement := func(valueCount int) string {
		rowPlaceholders := ",(?" + strings.Repeat(",?", columnCount-1) + ")"
		return string(prefix) + " VALUES " + strings.Repeat(rowPlaceholders, valueCount/columnCount)[1:]
	}
	preparedStatement, err := tx.tx.PrepareContext(ctx, buildStatement(statementValueCount))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, preparedStatement.Close()) }()
	for batch := range batches {
		// With a cancellable context, the driver would start a goroutine for each statement.
		for ; len(batch) >= statementValueCount && err == nil; batch = batch[statementValueCount:] {
			_, err = preparedStatement.Exec(batch[:statementValueCount]...)
		}
		if len(batch) > 0 && err == nil {
			_, err = tx.tx.Exec(buildStatement(len(batch)), batch...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
