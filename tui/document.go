package tui

import (
	"slices"
	"strconv"
	"strings"
)

// Section is a titled part of a Document: a table or, if Columns is empty, a list of name-value rows.
type Section struct {
	Title   string
	Columns []string
	Rows    [][]string
	Note    Paragraph
}

// Document is a scrollable detail view that wraps values instead of truncating them.
type Document struct {
	sections []Section
	lines    []Line
	width    int
	scroll   scroller
}

// Set replaces the document's content with sections and preserves the scroll offset.
func (d *Document) Set(sections []Section) { d.sections, d.lines = sections, nil }

// Keys returns the keys that scroll the document vertically.
func (d *Document) Keys() []Key { return d.scroll.listKeys() }

// View wraps the sections to width cells and returns at most height lines, starting at the scroll offset.
func (d *Document) View(width, height int) []Line {
	if d.lines == nil || d.width != width {
		d.lines, d.width = nil, width
		for i, section := range d.sections {
			if i > 0 {
				d.lines = append(d.lines, nil)
			}
			d.lines = append(d.lines, section.renderLines(width)...)
		}
	}
	return d.scroll.getVisibleLines(d.lines, height)
}

// Position returns the number of lines below the viewport as a status text, or nil if there are none.
func (d *Document) Position() Line {
	linesBelow := len(d.lines) - d.scroll.offset - d.scroll.pageSize
	if linesBelow > 0 {
		return Dim.Text("↓ " + strconv.Itoa(linesBelow) + " more")
	}
	return nil
}

func (s Section) renderLines(width int) []Line {
	var lines []Line
	if s.Title != "" {
		lines = append(lines, Accent.Text(s.Title))
	}
	grid, fitsWidth := s.renderGrid(width)
	switch {
	case len(s.Rows) == 0 && s.Note.Text == "":
		lines = append(lines, Dim.Text("none"))
	case len(s.Columns) == 0:
		lines = append(lines, renderPairs(s.Rows, width)...)
	case fitsWidth:
		lines = append(lines, grid...)
	default:
		lines = append(lines, s.renderRecords(width)...)
	}
	return append(lines, s.Note.Style.Wrap(s.Note.Text, width)...)
}

func (s Section) renderGrid(width int) (lines []Line, fitsWidth bool) {
	if len(s.Rows) == 0 {
		return nil, true
	}
	rows := slices.Concat([][]string{s.Columns}, s.Rows)
	widths := make([]int, len(s.Columns))
	for _, row := range rows {
		for columnIndex, cell := range row[:min(len(row), len(widths))] {
			if len(cell) > 4*width || strings.Contains(cell, "\n") {
				return nil, false
			}
			widths[columnIndex] = max(widths[columnIndex], Plain.Text(cell).Width())
		}
	}
	for _, row := range rows {
		var line Line
		for columnIndex, cell := range row[:min(len(row), len(widths))] {
			line = Join(line, Plain.Text(cell).Fit(widths[columnIndex]+columnGap))
		}
		lines = append(lines, line.sliceCells(0, width))
	}
	lines[0] = lines[0].WithStyle(Dim)
	return lines, computeRowWidth(widths) <= width
}

// renderRecords renders each row as name-value pairs. It is the fallback for a table wider than width.
func (s Section) renderRecords(width int) []Line {
	var lines []Line
	for i, row := range s.Rows {
		if i > 0 {
			lines = append(lines, Faint.Repeat('─', min(width, 12)))
		}
		var pairs [][]string
		for columnIndex, cell := range row[:min(len(row), len(s.Columns))] {
			pairs = append(pairs, []string{s.Columns[columnIndex], cell})
		}
		lines = append(lines, renderPairs(pairs, width)...)
	}
	return lines
}

func renderPairs(rows [][]string, width int) []Line {
	nameWidth := 0
	for _, row := range rows {
		nameWidth = max(nameWidth, min(width/3, Plain.Text(row[0]).Width())+columnGap)
	}
	var lines []Line
	for _, row := range rows {
		name := Dim.Text(row[0])
		for _, valueLine := range Plain.Wrap(strings.Join(row[1:], " "), width-nameWidth) {
			lines = append(lines, Join(name.Fit(nameWidth-1), Space(1), valueLine))
			name = nil
		}
	}
	return lines
}
