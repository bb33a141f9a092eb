package tui

import (
	"slices"

	"bpmtop/internal/format"
	"bpmtop/keymap"
)

// MaxSortedRows is the maximum number of rows that a Table sorts in memory.
const MaxSortedRows = 20_000

// Order is a sort column, identified by its title, and a direction. The zero value keeps the input order.
type Order struct {
	Column     string
	Descending bool
}

func (o Order) formatLabel() string {
	if o.Descending {
		return o.Column + " ↓"
	}
	return o.Column + " ↑"
}

// Comparator returns the comparison function for order, or nil for the zero Order. The function may be called on
// any goroutine.
func (t *Table[T]) Comparator(order Order) func(a, b T) int {
	for _, column := range t.Columns {
		switch {
		case column.Compare == nil || column.Title != order.Column:
		case order.Descending:
			return func(a, b T) int { return column.Compare(b, a) }
		default:
			return column.Compare
		}
	}
	return nil
}

func (t *Table[T]) sortRows(rows []T) []T {
	compareRows := t.Comparator(t.Order)
	if compareRows == nil || len(rows) > MaxSortedRows {
		return rows
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b T) int {
		switch {
		case t.isTrailing(a) == t.isTrailing(b):
			return compareRows(a, b)
		case t.isTrailing(a):
			return 1
		default:
			return -1
		}
	})
}

// SortKey returns the key that opens a menu of the sortable columns. Selecting the current one reverses the order.
func (t *Table[T]) SortKey(s *Session) Key {
	showMenu := func() {
		defaultOption := Option{Label: "the usual order", Handler: func() { t.setOrder(Order{}) }}
		menu := Menu{Title: "Sort by", Options: []Option{defaultOption}}
		for _, column := range t.Columns {
			if column.Compare == nil {
				continue
			}
			order := Order{column.Title, column.AlignRight}
			if t.Order.Column == column.Title {
				order.Descending, menu.InitialIndex = !t.Order.Descending, len(menu.Options)
			}
			menu.Options = append(menu.Options,
				Option{Label: order.formatLabel(), Handler: func() { t.setOrder(order) }})
		}
		s.ShowMenu(menu)
	}
	reason := "Too many rows to sort: filter them to " + format.Count(MaxSortedRows) + " or fewer"
	return Key{Action: keymap.Sort, Handler: showMenu}.DisabledIf(len(t.rows) > MaxSortedRows, reason)
}

func (t *Table[T]) setOrder(order Order) {
	t.Order = order
	if t.OnReorder != nil {
		t.OnReorder()
	}
	t.rows, t.cursorIndex = t.sortRows(t.inputRows), 0
}
