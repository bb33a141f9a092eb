package panes

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/tui"
)

// isSortedInMemory reports whether the sort column has no database index, so that all rows are read in one query
// and sorted in memory.
func (p *Paged[T]) isSortedInMemory() bool {
	return p.Order.Column != "" && p.Order.Column != p.defaultOrder.Column
}

// newOrderedReader returns p.readPage, with its direction inverted if p.Order is the reverse of defaultOrder.
func (p *Paged[T]) newOrderedReader() ReadPage[T] {
	readPage, isReversed := p.readPage, p.Order.Column == p.defaultOrder.Column && p.Order != p.defaultOrder
	return func(ctx context.Context, page datasource.Page) (datasource.List[T], error) {
		page.Reverse = page.Reverse != isReversed
		return readPage(ctx, page)
	}
}

// newSortingReader returns a reader that loads all rows and sorts them on a background goroutine.
func (p *Paged[T]) newSortingReader() tui.ReadFunc[datasource.List[T]] {
	readPage, compareRows := p.readPage, p.Comparator(p.Order)
	return func(ctx context.Context, _ func(int)) (datasource.List[T], error) {
		rowList, err := readPage(ctx, datasource.Page{Limit: tui.MaxSortedRows})
		if !exceedsSortLimit(rowList) {
			slices.SortStableFunc(rowList.Rows, compareRows)
		}
		return rowList, err
	}
}

func exceedsSortLimit[T any](rowList datasource.List[T]) bool {
	return rowList.Next != "" || len(rowList.Rows) > tui.MaxSortedRows
}

func (p *Paged[T]) exceedsOnePage() bool {
	return p.hasAdjacentPage(true) || p.hasAdjacentPage(false) || len(p.Rows()) > PageSize
}

// applyOrder reloads a list of several pages from its first page. A single page keeps its rows and marks.
func (p *Paged[T]) applyOrder() {
	if p.exceedsOnePage() {
		p.loadFirstPage()
		return
	}
	p.position.fromEnd = false
	// Restore defaultOrder, because the rows may have been read in another order.
	p.SetRows(slices.SortedStableFunc(slices.Values(p.Rows()), p.Comparator(p.defaultOrder)))
	p.loader.ReplaceReader(p.newPageReader())
}

func (p *Paged[T]) rejectOrder() {
	p.env.ShowWarning(fmt.Sprintf(
		"Over %s rows are too many to sort by %s: narrow the list first, or sort by %s, which works at any length",
		format.Count(tui.MaxSortedRows), p.Order.Column, p.defaultOrder.Column))
	p.Order = tui.Order{}
	p.loadFirstPage()
}
