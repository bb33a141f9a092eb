package panes

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"bpmtop/internal/view"
	"bpmtop/tui"
)

// CompareByTime returns a comparator that orders rows by getTime, earliest first.
func CompareByTime[T any](getTime func(T) time.Time) func(a, b T) int {
	return func(a, b T) int { return getTime(a).Compare(getTime(b)) }
}

// CompareByAge returns a comparator that orders rows by the age of getTime, ascending. A zero time sorts first.
func CompareByAge[T any](getTime func(T) time.Time) func(a, b T) int {
	return func(a, b T) int {
		if getTime(a).IsZero() || getTime(b).IsZero() {
			return getTime(a).Compare(getTime(b))
		}
		return getTime(b).Compare(getTime(a))
	}
}

// ColumnSpec configures the table column for the view.Column called Name. The other fields are those of tui.Column.
// The renderer and the comparator default to those of the column's raw value.
type ColumnSpec[T any] struct {
	Name                   string
	MinWidth, DropPriority int
	AlignRight             bool
	Cell                   func(T) tui.Line
	Compare                func(a, b T) int
}

// BuildColumns returns one table column for each of specs, with its values taken from columns.
func BuildColumns[T any](e *Env, columns []view.Column[T], specs ...ColumnSpec[T]) []tui.Column[T] {
	tableColumns := make([]tui.Column[T], len(specs))
	for i, spec := range specs {
		getValue := view.SelectColumns(columns, spec.Name)[0].Value
		if spec.Cell == nil {
			spec.Cell = func(row T) tui.Line { return e.renderValue(getValue(row)) }
		}
		if spec.Compare == nil {
			spec.Compare = func(a, b T) int { return compareValues(getValue(a), getValue(b)) }
		}
		tableColumns[i] = tui.Column[T]{
			Title: strings.TrimSuffix(spec.Name, "_id"), Cell: spec.Cell,
			MinWidth: spec.MinWidth, DropPriority: spec.DropPriority, AlignRight: spec.AlignRight,
			TruncateMiddle: spec.Name == "id" || strings.HasSuffix(spec.Name, "_id"),
			Compare:        spec.Compare,
		}
	}
	return tableColumns
}

func (e *Env) renderValue(value view.Value) tui.Line {
	if value.Kind == view.KindTime {
		return tui.Dim.Text(e.FormatTime(value.Time))
	}
	const maxTextLength = 400 // in bytes; exceeds any screen width, but truncates a long error text
	rawText := value.Raw(e.Zone)
	return tui.Plain.Text(rawText[:min(len(rawText), maxTextLength)])
}

// compareValues compares a and b as timestamps if either is one, otherwise as integers and then as strings.
func compareValues(a, b view.Value) int {
	if a.Kind == view.KindTime || b.Kind == view.KindTime {
		return a.Time.Compare(b.Time)
	}
	textA, textB := a.Raw(time.UTC), b.Raw(time.UTC)
	numberA, _ := strconv.Atoi(textA)
	numberB, _ := strconv.Atoi(textB)
	return cmp.Or(cmp.Compare(numberA, numberB), cmp.Compare(textA, textB))
}
