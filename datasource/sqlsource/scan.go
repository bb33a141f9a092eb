package sqlsource

import (
	"context"
	"slices"

	"bpmtop/datasource/sqldb"
)

// readRows executes query and returns the result of scanRow for each row.
func readRows[T any](
	ctx context.Context, db *sqldb.DB, query sqldb.SQL, scanRow func(sqldb.Row) (T, error),
) ([]T, error) {
	var rows []T
	err := db.Read(ctx, query, newAppender(&rows, scanRow))
	return rows, err
}

func newAppender[T any](rows *[]T, scanRow func(sqldb.Row) (T, error)) func(sqldb.Row) error {
	return func(row sqldb.Row) error {
		scannedRow, err := scanRow(row)
		*rows = appendDoubling(*rows, scannedRow)
		return err
	}
}

// appendDoubling is append with a growth factor of 2. For a long list, append would copy each row five times.
func appendDoubling[T any](rows []T, row T) []T {
	if len(rows) == cap(rows) {
		rows = slices.Grow(rows, len(rows))
	}
	return append(rows, row)
}

// appendTexts appends a scan destination for each of texts. Null scans as the empty string.
func appendTexts(dests []any, texts ...*string) []any {
	dests = slices.Grow(dests, len(texts))
	for _, text := range texts {
		dests = append(dests, sqldb.ScanText(text))
	}
	return dests
}

func appendNumbers(dests []any, numbers []float64) []any {
	for i := range numbers {
		dests = append(dests, &numbers[i])
	}
	return dests
}

// extraColumnScanner scans the trailing columns of a row into extraDests, so that a scan function can ignore them.
type extraColumnScanner struct {
	sqldb.Row
	extraDests []any
}

func (r extraColumnScanner) Scan(dests ...any) error {
	return r.Row.Scan(append(dests, r.extraDests...)...)
}
