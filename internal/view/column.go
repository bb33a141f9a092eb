// Package view defines each view's columns once, for its pane, its command and its export, and
// encodes rows as a table, JSON or CSV.
package view

import (
	"slices"
	"strconv"
	"time"

	"bpmtop/internal/format"
)

// Column defines the name and visibility of a column, and the function that extracts its Value from a row of type T.
type Column[T any] struct {
	Name       string
	Value      func(T) Value
	Visibility Visibility
}

// Visibility selects when the table format includes a column. JSON and CSV include every column.
type Visibility int

// Visibility values specify whether the table format includes a column always, conditionally or never.
const (
	Always    Visibility = iota
	IfPresent            // included if any row has a non-null value
	OnlyInExports
)

// Kind is the type of a Value.
type Kind int

// Kind values identify the data type of a cell, which determines its encoding and alignment.
const (
	KindNull Kind = iota
	KindText
	KindNumber
	KindTime
	KindBool
)

// Value is the typed content of one table cell. The zero Value is null.
type Value struct {
	Kind Kind
	Time time.Time
	text string
}

// Text returns a text value, or null if text is empty.
func Text[S ~string](text S) Value {
	if text == "" {
		return Value{}
	}
	return Value{Kind: KindText, text: string(text)}
}

// Int returns n as a Value of KindNumber.
func Int[N ~int | ~int64](n N) Value {
	return Value{Kind: KindNumber, text: strconv.FormatInt(int64(n), 10)}
}

// Float returns f, which must be finite, rounded to decimals fractional digits. decimals = -1 keeps full precision.
func Float(f float64, decimals int) Value {
	return Value{Kind: KindNumber, text: strconv.FormatFloat(f, 'f', decimals, 64)}
}

// Time returns a timestamp value, or null if t is zero.
func Time(t time.Time) Value {
	if t.IsZero() {
		return Value{}
	}
	return Value{Kind: KindTime, Time: t}
}

// Bool returns b as a Value of KindBool.
func Bool(b bool) Value { return Value{Kind: KindBool, text: strconv.FormatBool(b)} }

// TimeLayout is the display format of a timestamp. It omits the zone, which is displayed separately.
const TimeLayout = "2006-01-02 15:04:05"

// Display formats v as one sanitised line for a terminal, with timestamps in zone. It returns "" if v is null.
func (v Value) Display(zone *time.Location) string {
	if v.Kind == KindTime {
		return v.Time.In(zone).Format(TimeLayout)
	}
	return format.Sanitize(v.text)
}

// Raw formats v for machine-readable output: text unchanged, timestamps as RFC 3339 in zone, and null as "".
func (v Value) Raw(zone *time.Location) string {
	if v.Kind == KindTime {
		return v.Time.In(zone).Format(time.RFC3339Nano)
	}
	return v.text
}

// SelectColumns returns the columns in the order of names. It panics on an unknown name.
func SelectColumns[T any](columns []Column[T], names ...string) []Column[T] {
	selectedColumns := make([]Column[T], len(names))
	for i, name := range names {
		selectedColumns[i] = columns[slices.IndexFunc(columns, func(c Column[T]) bool { return c.Name == name })]
	}
	return selectedColumns
}

// adaptColumns converts columns of Part to columns of Row. getPart extracts the Part from a row.
func adaptColumns[Row, Part any](columns []Column[Part], getPart func(Row) Part) []Column[Row] {
	rowColumns := make([]Column[Row], len(columns))
	for i, c := range columns {
		rowColumns[i] = Column[Row]{Name: c.Name, Visibility: c.Visibility, Value: func(row Row) Value {
			return c.Value(getPart(row))
		}}
	}
	return rowColumns
}

// formatOptional returns toValue(*pointer), or null if pointer is nil.
func formatOptional[T any](pointer *T, toValue func(T) Value) Value {
	if pointer == nil {
		return Value{}
	}
	return toValue(*pointer)
}
