package tui

import (
	"slices"

	"bpmtop/internal/format"
	"bpmtop/keymap"
)

// Column describes one column of a Table. Its preferred width is that of the widest cell rendered so far.
type Column[T any] struct {
	Title      string
	Cell       func(T) Line
	AlignRight bool
	// MinWidth is the width to which the column may shrink, or half of it as a last resort. Zero disables shrinking.
	MinWidth int
	// TruncateMiddle truncates a cell in the middle, for ids that differ only in their prefix or suffix.
	TruncateMiddle bool
	// DropPriority, if positive, lets a narrow table omit the column. The highest value is omitted first.
	DropPriority int
	// Compare, if non-nil, makes the column sortable.
	Compare func(a, b T) int
}

// Table is a list widget. It tracks the cursor and the marks by row ID, and formats only the visible rows.
type Table[T any] struct {
	Columns    []Column[T]
	ID         func(T) string
	Markable   bool
	HideHeader bool
	// InTrailingGroup, if non-nil, selects the rows below the TrailingGroupTitle separator, which must sort last.
	InTrailingGroup    func(T) bool
	TrailingGroupTitle Line
	IsBlurred          bool   // true while another widget has focus
	SelectedColumn     string // if non-empty, the cursor highlights only the cell in the column with this title
	// Order is the sort order. OnReorder, if non-nil, is called after the user changes it.
	Order     Order
	OnReorder func()

	inputRows, rows               []T
	cursorIndex, offset, pageSize int
	markedIDs                     map[string]bool
	widths                        []int // preferred column widths, reset when availableWidth changes
	availableWidth                int
}

// SetRows replaces the rows. The cursor keeps its row ID or, if that row was removed, its index. The marks of
// removed rows are cleared.
func (t *Table[T]) SetRows(rows []T) {
	currentRow, hadCurrent := t.Current()
	t.inputRows, t.rows = rows, t.sortRows(rows)
	previousCursor := t.cursorIndex
	t.Move(0)
	if hadCurrent && t.Select(t.ID(currentRow)) && t.offset > 0 {
		t.offset += t.cursorIndex - previousCursor
	}
	if len(t.markedIDs) > 0 {
		t.setMarks(t.Marked())
	}
}

// IsDisplacedBy reports whether rows starts with new rows that would move the cursor's row off the first page, or
// might move marked rows off the end of the list.
func (t *Table[T]) IsDisplacedBy(rows []T) bool {
	currentIDs := make(map[string]bool, len(t.rows))
	for _, row := range t.rows {
		currentIDs[t.ID(row)] = true
	}
	newRowCount := 0
	for newRowCount < len(rows) && !currentIDs[t.ID(rows[newRowCount])] {
		newRowCount++
	}
	return len(t.rows) > 0 && newRowCount > 0 && (t.HasMarks() || t.cursorIndex+newRowCount >= t.pageSize)
}

// Reset clears the rows, marks, column widths and cursor.
func (t *Table[T]) Reset() {
	t.inputRows, t.rows = nil, nil
	t.markedIDs = nil
	t.widths = nil
	t.cursorIndex, t.offset = 0, 0
}

func (t *Table[T]) isTrailing(row T) bool { return t.InTrailingGroup != nil && t.InTrailingGroup(row) }

// Rows returns the rows in display order. The caller must not modify them.
func (t *Table[T]) Rows() []T { return t.rows }

// Cursor returns the index of the row under the cursor.
func (t *Table[T]) Cursor() int { return t.cursorIndex }

// Current returns the row under the cursor, if there is one.
func (t *Table[T]) Current() (row T, found bool) {
	if t.cursorIndex >= len(t.rows) {
		return row, false
	}
	return t.rows[t.cursorIndex], true
}

// Move moves the cursor by delta rows, clamped to the table's bounds.
func (t *Table[T]) Move(delta int) { t.cursorIndex = max(0, min(t.cursorIndex+delta, len(t.rows)-1)) }

// Select moves the cursor to the row with id, and reports whether that row exists.
func (t *Table[T]) Select(id string) bool {
	currentRow, found := t.Current()
	if found && t.ID(currentRow) == id {
		return true
	}
	rowIndex := slices.IndexFunc(t.rows, func(row T) bool { return t.ID(row) == id })
	if rowIndex >= 0 {
		t.cursorIndex = rowIndex
	}
	return rowIndex >= 0
}

// HasMarks reports whether any row is marked.
func (t *Table[T]) HasMarks() bool { return len(t.markedIDs) > 0 }

// Marked returns the rows that the user has marked, in display order.
func (t *Table[T]) Marked() []T {
	var markedRows []T
	for i := 0; i < len(t.rows) && len(markedRows) < len(t.markedIDs); i++ {
		if t.markedIDs[t.ID(t.rows[i])] {
			markedRows = append(markedRows, t.rows[i])
		}
	}
	return markedRows
}

// MarkedOrCurrent returns the marked rows or, if there are none, the row under the cursor.
func (t *Table[T]) MarkedOrCurrent() []T {
	currentRow, found := t.Current()
	if found && len(t.markedIDs) == 0 {
		return []T{currentRow}
	}
	return t.Marked()
}

// ClearMarks unmarks all rows.
func (t *Table[T]) ClearMarks() { t.markedIDs = nil }

func (t *Table[T]) setMarks(rows []T) {
	t.markedIDs = make(map[string]bool, len(rows))
	for _, row := range rows {
		t.markedIDs[t.ID(row)] = true
	}
}

func (t *Table[T]) toggleMark() {
	if t.markedIDs == nil {
		t.markedIDs = map[string]bool{}
	}
	id := t.ID(t.rows[t.cursorIndex])
	if t.markedIDs[id] {
		delete(t.markedIDs, id)
	} else {
		t.markedIDs[id] = true
	}
	t.Move(1)
}

func (t *Table[T]) toggleAllMarks() {
	if len(t.markedIDs) == len(t.rows) {
		t.ClearMarks()
	} else {
		t.setMarks(t.rows)
	}
}

// Keys returns the movement and marking keys.
func (t *Table[T]) Keys() []Key {
	keys := newMovementKeys(t.pageSize, t.Move)
	if t.Markable && len(t.rows) > 0 {
		keys = append(keys,
			Key{Action: keymap.Mark, Handler: t.toggleMark}, Key{Action: keymap.MarkAll, Handler: t.toggleAllMarks})
	}
	if len(t.markedIDs) > 0 {
		keys = append(keys, Key{Action: keymap.Back, Label: "unmark", Handler: t.ClearMarks})
	}
	return keys
}

// Position renders the cursor's row number, the row count and the number of marked rows.
func (t *Table[T]) Position() Line {
	var position, markCountLabel Line
	if len(t.rows) > 0 {
		position = Dim.Textf("%s of %s", format.Count(t.cursorIndex+1), format.Count(len(t.rows)))
	}
	if len(t.markedIDs) > 0 {
		markCountLabel = Accent.Text(format.Count(len(t.markedIDs)) + " marked")
	}
	return JoinWithDots(position, markCountLabel)
}
