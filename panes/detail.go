package panes

import (
	"cmp"
	"context"
	"slices"

	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/tui"
)

// DetailPane is a scrollable pane that displays every field of one table row.
type DetailPane struct {
	env        *Env
	title      string
	instanceID string
	listKeys   func() []tui.Key
	loader     *tui.Loader[[]tui.Section]
	sections   []tui.Section
	document   tui.Document
}

// DetailOptions holds the title, content and additional keys of a DetailPane.
type DetailOptions struct {
	Title      string
	InstanceID string // id of the instance that the row belongs to, or ""
	Summary    tui.Section
	// Read, if non-nil, loads further sections in the background. An untitled first section replaces Summary.
	Read func(context.Context) ([]tui.Section, error)
	Keys func() []tui.Key
}

// ShowDetail creates a DetailPane from options and pushes it onto the navigation stack.
func (e *Env) ShowDetail(options DetailOptions) {
	d := &DetailPane{env: e, title: options.Title, instanceID: options.InstanceID, listKeys: options.Keys}
	d.setSections([]tui.Section{options.Summary})
	d.loader = tui.NewLoader(e.Session, 0, func(loadedSections []tui.Section) {
		if len(loadedSections) == 0 || loadedSections[0].Title != "" {
			loadedSections = append([]tui.Section{options.Summary}, loadedSections...)
		}
		d.setSections(loadedSections)
	})
	if options.Read != nil {
		d.loader.Load(func(ctx context.Context, _ func(int)) ([]tui.Section, error) { return options.Read(ctx) })
	}
	e.Push("", d)
}

func (d *DetailPane) setSections(sections []tui.Section) {
	d.sections = sections
	d.document.Set(sections)
}

// Show starts DetailOptions.Read, if it is set. Cancelling ctx aborts the read.
func (d *DetailPane) Show(ctx context.Context) { d.loader.Show(ctx) }

// Title returns DetailOptions.Title for the breadcrumbs.
func (d *DetailPane) Title() string { return d.title }

// SelectedID returns DetailOptions.InstanceID. It implements tui.SelectionProvider.
func (d *DetailPane) SelectedID() string { return d.instanceID }

// Keys returns the keys from DetailOptions.Keys, the scroll keys and the export key.
func (d *DetailPane) Keys() []tui.Key {
	var rowKeys []tui.Key
	if d.listKeys != nil {
		rowKeys = d.listKeys()
	}
	exportKey := NewExportKey(d.env, "detail", detailColumns, flattenSections(d.sections))
	return slices.Concat(rowKeys, d.document.Keys(), []tui.Key{exportKey})
}

// View renders the visible part of the sections in a box of width by height cells.
func (d *DetailPane) View(width, height int) []tui.Line {
	body := d.document.View(tui.InnerSize(width, height))
	box := tui.Box{
		Title: tui.Strong.Text(d.title), Legend: d.document.Position(), Status: d.loader.Status(), IsFocused: true,
	}
	return box.Render(body, width, height)
}

// BuildFieldSection returns a section with the name and value of each of columns that is not null in row.
func BuildFieldSection[T any](e *Env, columns []view.Column[T], row T) tui.Section {
	var section tui.Section
	for _, column := range columns {
		cellValue := column.Value(row)
		if cellValue.Kind != view.KindNull {
			section.Rows = append(section.Rows, []string{column.Name, e.formatValue(cellValue)})
		}
	}
	return section
}

// formatValue formats value without truncating it or removing its line breaks.
func (e *Env) formatValue(value view.Value) string {
	if value.Kind == view.KindTime {
		return value.Display(e.Zone)
	}
	return value.Raw(e.Zone)
}

// ConvertSections converts sourceSections to tui.Section values, with timestamps formatted in e.Zone.
func (e *Env) ConvertSections(sourceSections []datasource.Section) []tui.Section {
	sections := make([]tui.Section, len(sourceSections))
	for i, sourceSection := range sourceSections {
		section := tui.Section{Title: sourceSection.Title, Columns: sourceSection.Columns}
		for _, cells := range sourceSection.Rows {
			row := make([]string, len(cells))
			for columnIndex, cell := range cells {
				row[columnIndex] = cmp.Or(e.formatValue(view.Time(cell.Time)), cell.Text)
			}
			section.Rows = append(section.Rows, row)
		}
		if sourceSection.Err != nil {
			section.Note = tui.Paragraph{Style: tui.Danger, Text: "✗ " + sourceSection.Err.Error()}
		} else if sourceSection.Truncated {
			section.Note = tui.Paragraph{Style: tui.Dim, Text: "… and more"}
		}
		sections[i] = section
	}
	return sections
}

// detailValue is one row of a DetailPane's export.
type detailValue struct {
	section     string
	rowNumber   int
	name, value string
}

var detailColumns = []view.Column[detailValue]{
	{Name: "section", Value: func(detail detailValue) view.Value { return view.Text(detail.section) }},
	{Name: "row", Value: func(detail detailValue) view.Value { return view.Int(detail.rowNumber) }},
	{Name: "name", Value: func(detail detailValue) view.Value { return view.Text(detail.name) }},
	{Name: "value", Value: func(detail detailValue) view.Value { return view.Text(detail.value) }},
}

func flattenSections(sections []tui.Section) RowSource[detailValue] {
	var detailValues []detailValue
	for _, section := range sections {
		for rowIndex, row := range section.Rows {
			if len(section.Columns) == 0 {
				detailValues = append(detailValues, detailValue{section.Title, 1, row[0], row[1]})
			}
			for columnIndex, name := range section.Columns[:min(len(row), len(section.Columns))] {
				detailValues = append(detailValues, detailValue{section.Title, rowIndex + 1, name, row[columnIndex]})
			}
		}
	}
	return NewSliceSource(detailValues)
}
