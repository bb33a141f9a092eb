package cli

import (
	"strings"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// detailCell is one cell of a datasource.Section. rowNumber is 1-based.
type detailCell struct {
	sectionTitle, columnName string
	rowNumber                int
	value                    view.Value
}

var detailColumns = []view.Column[detailCell]{
	{Name: "section", Value: func(f detailCell) view.Value { return view.Text(f.sectionTitle) }},
	{Name: "row", Value: func(f detailCell) view.Value { return view.Int(f.rowNumber) }},
	{Name: "field", Value: func(f detailCell) view.Value { return view.Text(f.columnName) }},
	{Name: "value", Value: func(f detailCell) view.Value { return f.value }},
}

func (a *app) writeSections(out view.Output, sections []datasource.Section) error {
	var detailCells []detailCell
	for _, section := range sections {
		if section.Err != nil {
			a.printNote("%s cannot be read: %s.", section.Title, section.Err)
		} else if section.Truncated {
			a.printNote("%s is truncated at %s.", section.Title, format.Plural(len(section.Rows), "row"))
		}
		for rowIndex, cells := range section.Rows {
			for i, cell := range cells {
				for _, cellValue := range splitCell(cell, out.Format) {
					detailCells = append(detailCells,
						detailCell{section.Title, section.Columns[i], rowIndex + 1, cellValue})
				}
			}
		}
	}
	return view.Write(out, detailColumns, view.IterateRows(detailCells))
}

// splitCell returns one value for each line of cell in table format, as for a stack trace, and otherwise one value.
func splitCell(cell datasource.Cell, format view.Format) (values []view.Value) {
	switch {
	case !cell.Time.IsZero():
		return []view.Value{view.Time(cell.Time)}
	case format != view.Table:
		return []view.Value{view.Text(cell.Text)}
	}
	for line := range strings.Lines(cell.Text) {
		values = append(values, view.Text(strings.TrimSpace(line)))
	}
	return values
}
