package view

import (
	"bufio"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// sampleRowCount is the number of rows buffered to compute the column widths. Later rows are streamed.
const sampleRowCount = 2000

// tableEncoder aligns columns by display width, which text/tabwriter does not support.
type tableEncoder struct {
	w          *bufio.Writer
	headers    []columnHeader
	zone       *time.Location
	sampleRows [][]Value
	layout     []tableColumn
}

type tableColumn struct {
	columnIndex, width int
	alignRight         bool
}

func (e *tableEncoder) writeRow(values []Value) {
	if e.layout != nil {
		e.writeLine(values)
		return
	}
	e.sampleRows = append(e.sampleRows, slices.Clone(values))
	if len(e.sampleRows) == sampleRowCount {
		e.flushOutput()
	}
}

func (e *tableEncoder) flushOutput() {
	if e.layout != nil {
		return
	}
	header := make([]Value, len(e.headers))
	for i, h := range e.headers {
		header[i] = Text(strings.ToUpper(h.name))
		column, hasValue := tableColumn{columnIndex: i, width: len(h.name)}, len(e.sampleRows) == sampleRowCount
		for _, values := range e.sampleRows {
			column.width = max(column.width, ansi.StringWidth(values[i].Display(e.zone)))
			column.alignRight = column.alignRight || values[i].Kind == KindNumber
			hasValue = hasValue || values[i].Kind != KindNull
		}
		if h.visibility == Always || h.visibility == IfPresent && hasValue {
			e.layout = append(e.layout, column)
		}
	}
	for _, values := range append([][]Value{header}, e.sampleRows...) {
		e.writeLine(values)
	}
}

func (e *tableEncoder) writeLine(values []Value) {
	var line strings.Builder
	for _, column := range e.layout {
		cellText := cmp.Or(values[column.columnIndex].Display(e.zone), "-")
		padding := strings.Repeat(" ", max(0, column.width-ansi.StringWidth(cellText)))
		if column.alignRight {
			cellText, padding = padding, cellText
		}
		line.WriteString(cellText + padding + "  ")
	}
	_, _ = e.w.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}
