package panes

import (
	"context"
	"iter"
	"slices"

	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/tui"
)

// PageSize is the maximum number of rows in a page.
const PageSize = 500

// ReadPage reads one page of a list. It is called on a background goroutine.
type ReadPage[T any] func(context.Context, datasource.Page) (datasource.List[T], error)

// Paged is a table that loads one page of a database query at a time.
type Paged[T any] struct {
	tui.Table[T]
	// RenderPreview, if non-nil, renders a summary of the row under the cursor.
	RenderPreview func(width int) []tui.Line

	env          *Env
	exportName   string
	columns      []view.Column[T]
	loader       *tui.Loader[datasource.List[T]]
	readPage     ReadPage[T]
	defaultOrder tui.Order // the order in which readPage returns rows
	position     pagePosition
	cursorOffset int               // number of rows to move the table cursor by after the page has loaded
	pageStart    datasource.Cursor // pagination cursor at which the displayed page starts
}

// pagePosition identifies a page. The zero value is the first page.
type pagePosition struct {
	fromEnd bool                // pages are counted from the end of the list
	cursors []datasource.Cursor // pagination cursors of the pages from the second to the current one
	pin     *pagePin            // nil while the first page starts at the newest row
}

// pagePin stores a fixed start cursor for the first page, so that new rows do not displace visible or marked rows.
type pagePin struct {
	start  datasource.Cursor
	headID string // the id of the list's first row when the pin was set
}

// isPinned reports whether pos is the first page and has a pagePin.
func (pos pagePosition) isPinned() bool { return pos.pin != nil && len(pos.cursors) == 0 }

// isOrigin reports whether pos has no cursor and no pin, so that it is the first page in its read direction.
func (pos pagePosition) isOrigin() bool { return pos.pin == nil && len(pos.cursors) == 0 }

// buildPage returns the query parameters for the page at pos.
func (pos pagePosition) buildPage() datasource.Page {
	page := datasource.Page{Limit: PageSize, Reverse: pos.fromEnd}
	if pos.isPinned() {
		page.After = pos.pin.start
	} else if len(pos.cursors) > 0 {
		page.After = pos.cursors[len(pos.cursors)-1]
	}
	return page
}

// NewPaged returns an empty list. name and columns configure its export. defaultOrder is the database's row order.
func NewPaged[T any](
	env *Env, exportName string, columns []view.Column[T], table tui.Table[T], defaultOrder tui.Order,
) *Paged[T] {
	p := &Paged[T]{Table: table, env: env, exportName: exportName, columns: columns, defaultOrder: defaultOrder}
	p.OnReorder = p.applyOrder
	p.loader = tui.NewLoader(env.Session, ListRefreshInterval, p.handleLoaded)
	// Suspend reloads while rows are marked, because new rows would move marked rows to the next page.
	p.loader.SkipRefresh = p.HasMarks
	return p
}

// Show reloads the page periodically until ctx is cancelled.
func (p *Paged[T]) Show(ctx context.Context) { p.loader.Show(ctx) }

// Load replaces the query with readPage and loads its first page.
func (p *Paged[T]) Load(readPage ReadPage[T]) {
	p.readPage = readPage
	p.loadFirstPage()
}

func (p *Paged[T]) loadFirstPage() { p.loadPage(pagePosition{}, 0) }

// loadPage loads the page at position, then moves the table cursor by cursorOffset rows.
func (p *Paged[T]) loadPage(position pagePosition, cursorOffset int) {
	p.position, p.cursorOffset = position, cursorOffset
	p.Reset()
	p.loader.Load(p.newPageReader())
}

func (p *Paged[T]) newPageReader() tui.ReadFunc[datasource.List[T]] {
	if p.isSortedInMemory() {
		return p.newSortingReader()
	}
	readPage, page := p.newOrderedReader(), p.position.buildPage()
	return func(ctx context.Context, _ func(int)) (datasource.List[T], error) {
		rowList, err := readPage(ctx, page)
		if page.Reverse {
			slices.Reverse(rowList.Rows)
		}
		return rowList, err
	}
}

func (p *Paged[T]) handleLoaded(rowList datasource.List[T]) {
	if p.isSortedInMemory() && exceedsSortLimit(rowList) {
		p.rejectOrder()
		return
	}
	isFirstPage := p.position.isOrigin() && !p.position.fromEnd
	if isFirstPage && rowList.Next != "" && p.IsDisplacedBy(rowList.Rows) {
		p.position.pin = &pagePin{start: p.pageStart, headID: p.ID(rowList.Rows[0])}
		p.loader.ReplaceReader(p.newPageReader())
		return
	}
	// Unpin if the pinned rows were deleted, or if no rows precede the pinned page.
	if p.position.isPinned() && (len(rowList.Rows) == 0 || p.ID(rowList.Rows[0]) == p.position.pin.headID) {
		p.loadFirstPage()
		return
	}
	p.SetRows(rowList.Rows)
	p.Move(p.cursorOffset)
	p.pageStart, p.cursorOffset = rowList.Current, 0
}

// hasAdjacentPage reports whether a next page exists if forward is true, or a previous page if it is false.
func (p *Paged[T]) hasAdjacentPage(forward bool) bool {
	if forward == p.position.fromEnd {
		return !p.position.isOrigin()
	}
	return p.loader.Value.Next != ""
}

func (p *Paged[T]) loadAdjacentPage(forward bool, cursorOffset int) {
	position := p.position
	switch {
	case forward != position.fromEnd:
		position.cursors = append(position.cursors, p.loader.Value.Next)
	case position.isPinned():
		position.pin = nil
	default:
		position.cursors = position.cursors[:len(position.cursors)-1]
	}
	p.loadPage(position, cursorOffset)
}

// Keys returns the keys for cursor movement, marking, paging and sorting.
func (p *Paged[T]) Keys() []tui.Key {
	hasNext, hasPrevious, hasMarks := p.hasAdjacentPage(true), p.hasAdjacentPage(false), p.HasMarks()
	marksReason := "Marks belong to this page: act on them, or clear them with " + p.env.KeyName(keymap.Back)
	newPagingKey := func(action keymap.Action, isEnabled bool, reason string, handler func()) tui.Key {
		return tui.Key{Action: action, Handler: handler}.
			DisabledIf(!isEnabled, reason).DisabledIf(hasMarks, marksReason)
	}
	const firstPageReason, lastPageReason = "This is the first page", "This is the last page"
	nextKey := newPagingKey(keymap.NextPage, hasNext, lastPageReason, func() { p.loadAdjacentPage(true, 0) })
	firstKey := newPagingKey(keymap.FirstPage, hasPrevious, firstPageReason, p.loadFirstPage)
	keys := []tui.Key{
		nextKey,
		newPagingKey(keymap.PreviousPage, hasPrevious, firstPageReason, func() { p.loadAdjacentPage(false, 0) }),
		firstKey,
		newPagingKey(keymap.LastPage, hasNext || !p.loader.IsReady(), lastPageReason, func() {
			p.loadPage(pagePosition{fromEnd: true}, PageSize)
		}),
	}
	if hasNext && p.Cursor() == len(p.Rows())-1 {
		keys = append(keys, rebindKey(nextKey, keymap.Down), rebindKey(nextKey, keymap.PageDown))
	}
	upKey := newPagingKey(keymap.Up, true, "", func() { p.loadAdjacentPage(false, PageSize) })
	if p.position.isPinned() && !hasMarks {
		upKey = rebindKey(firstKey, keymap.Up)
		keys = append(keys, rebindKey(upKey, keymap.Top))
	}
	if hasPrevious && p.Cursor() == 0 {
		keys = append(keys, upKey, rebindKey(upKey, keymap.PageUp))
	}
	sortKey := p.SortKey(p.env.Session).DisabledIf(hasMarks && p.exceedsOnePage(), marksReason)
	return slices.Concat(keys, p.Table.Keys(), p.loader.Keys(), []tui.Key{sortKey})
}

func rebindKey(key tui.Key, action keymap.Action) tui.Key {
	key.Action = action
	return key
}

// NewExportKey returns the key that exports the marked rows, or all pages if no row is marked.
func (p *Paged[T]) NewExportKey() tui.Key {
	markedRows := p.Marked()
	if len(markedRows) > 0 {
		return NewExportKey(p.env, p.exportName, p.columns, NewSliceSource(markedRows))
	}
	if p.isSortedInMemory() && p.loader.IsReady() {
		return NewExportKey(p.env, p.exportName, p.columns, NewSliceSource(p.Rows()))
	}
	readOrderedPage := p.newOrderedReader()
	readPage := func(ctx context.Context, _ struct{}, page datasource.Page) (datasource.List[T], error) {
		return readOrderedPage(ctx, page)
	}
	return NewExportKey(p.env, p.exportName, p.columns, func(ctx context.Context) iter.Seq2[T, error] {
		return datasource.All(ctx, readPage, struct{}{})
	})
}

// RenderBox renders the list inside box. If the list has no rows, it renders emptyText and hint.
func (p *Paged[T]) RenderBox(box tui.Box, emptyText, hint string, width, height int) []tui.Line {
	box.Legend, box.IsFocused = tui.JoinWithDots(p.Position(), p.renderPageLabel()), true
	return RenderLoaderBox(box, p.loader, width, height, func(width, height int) []tui.Line {
		if len(p.Rows()) == 0 {
			return tui.RenderNotice(tui.Plain, emptyText, hint, width, height)
		}
		if p.RenderPreview != nil {
			return RenderWithPreview(p.View, p.RenderPreview(width), width, height)
		}
		return p.View(width, height)
	})
}

func (p *Paged[T]) renderPageLabel() tui.Line {
	var label, keyHints tui.Line
	pageNumber := len(p.position.cursors) + 1
	switch {
	case !p.hasAdjacentPage(true) && !p.hasAdjacentPage(false):
		return nil
	case p.position.isPinned():
		label = tui.Info.Text("↑ newer rows: " + p.env.KeyName(keymap.Top))
	case !p.hasAdjacentPage(true):
		label = tui.Plain.Text("last page")
	case p.position.fromEnd:
		label = tui.Plain.Textf("page %d from the end", pageNumber)
	default:
		label = tui.Plain.Textf("page %d", pageNumber)
	}
	if p.hasAdjacentPage(true) {
		keyHints = tui.Dim.Text(p.env.KeyName(keymap.NextPage) + " next  " + p.env.KeyName(keymap.LastPage) + " last")
	}
	return tui.JoinWithDots(label, keyHints)
}
