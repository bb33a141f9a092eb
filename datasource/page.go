package datasource

import (
	"context"
	"iter"
)

// Cursor is an opaque position in a list. The zero value is the start.
type Cursor string

// Page requests up to Limit rows after the cursor After. Limit must be positive.
type Page struct {
	After Cursor
	Limit int
	// Reverse inverts the sort order.
	Reverse bool
}

// List is one page of rows.
type List[T any] struct {
	Rows []T
	// Current is the cursor of this page, and is stable under insertions before it. Next is empty on the last page.
	Current, Next Cursor
}

// bulkPageSize is large because an unindexed list costs one table scan per page.
const bulkPageSize = 50_000

// All iterates over the rows of all pages, as in All(ctx, source.ListRecoveryItems, filter).
func All[F, T any](
	ctx context.Context, readPage func(context.Context, F, Page) (List[T], error), filter F,
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page := (Page{Limit: bulkPageSize}); ; {
			resultPage, err := readPage(ctx, filter, page)
			if err != nil {
				var zero T
				yield(zero, err)
				return
			}
			for _, row := range resultPage.Rows {
				if !yield(row, nil) {
					return
				}
			}
			page.After = resultPage.Next
			if page.After == "" {
				return
			}
		}
	}
}

// Collect returns rows as a slice, or the first error.
func Collect[T any](rows iter.Seq2[T, error]) ([]T, error) {
	var collectedRows []T
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		collectedRows = append(collectedRows, row)
	}
	return collectedRows, nil
}
