package tui

import "slices"

const (
	columnGap   = 2
	gutterWidth = 2 // width of the cursor and mark symbols, which monochrome terminals require
	// maxReservedWidth caps the width reserved for a shrinkable column before other columns are dropped.
	maxReservedWidth = 24
)

// View renders the header and the visible rows in at most width by height cells.
func (t *Table[T]) View(width, height int) []Line {
	var grid [][]Line
	if !t.HideHeader {
		grid = append(grid, t.renderHeaderCells())
	}
	headerRowCount := len(grid)
	if len(t.rows) > 0 && t.isTrailing(t.rows[len(t.rows)-1]) {
		height--
	}
	t.pageSize = max(0, height-headerRowCount)
	t.offset = max(0, t.cursorIndex-t.pageSize+1, min(t.offset, t.cursorIndex, len(t.rows)-t.pageSize))
	for i := t.offset; i < min(len(t.rows), t.offset+t.pageSize); i++ {
		cells := make([]Line, len(t.Columns))
		for columnIndex, column := range t.Columns {
			cells[columnIndex] = column.Cell(t.rows[i])
		}
		grid = append(grid, cells)
	}
	widths := t.computeWidths(grid, width-gutterWidth)
	var lines []Line
	if headerRowCount > 0 {
		lines = append(lines, t.renderRow(grid[0], widths, false, false, width))
	}
	for y, cells := range grid[headerRowCount:] {
		rowIndex := t.offset + y
		if t.isTrailing(t.rows[rowIndex]) && (y == 0 || !t.isTrailing(t.rows[rowIndex-1])) {
			separator := Join(Faint.Text("── "), t.TrailingGroupTitle, Space(1), Faint.Repeat('─', width))
			lines = append(lines, separator.sliceCells(0, width))
		}
		isCurrent := rowIndex == t.cursorIndex && !t.IsBlurred
		isMarked := t.HasMarks() && t.markedIDs[t.ID(t.rows[rowIndex])]
		lines = append(lines, t.renderRow(cells, widths, isCurrent, isMarked, width))
	}
	return lines
}

func (t *Table[T]) renderHeaderCells() []Line {
	cells := make([]Line, len(t.Columns))
	for columnIndex, column := range t.Columns {
		cells[columnIndex] = Dim.Text(column.Title)
		if column.Compare != nil && column.Title == t.Order.Column {
			cells[columnIndex] = Accent.Text(t.Order.formatLabel())
		}
	}
	return cells
}

func (t *Table[T]) renderRow(cells []Line, widths []int, isCurrent, isMarked bool, width int) Line {
	const spansPerCell = 3 // gap, text and padding
	line := slices.Grow(Join(Space(1), Space(1)), spansPerCell*len(cells))
	if isCurrent {
		line[0] = Accent.Text("›")[0]
	}
	if isMarked {
		line[1] = Warn.Text("*")[0]
	}
	for columnIndex, cell := range cells {
		if widths[columnIndex] == 0 {
			continue
		}
		if len(line) > gutterWidth {
			line = append(line, Space(columnGap)...)
		}
		if t.Columns[columnIndex].TruncateMiddle {
			cell = cell.truncateMiddle(widths[columnIndex])
		}
		if t.Columns[columnIndex].AlignRight {
			cell = cell.AlignRight(widths[columnIndex])
		}
		cell = cell.Fit(widths[columnIndex])
		if isCurrent && t.SelectedColumn != "" && t.SelectedColumn == t.Columns[columnIndex].Title {
			cell = cell.Selected()
		}
		line = append(line, cell...)
	}
	if isCurrent && t.SelectedColumn == "" {
		return line.Fit(width).Selected()
	}
	return line.Fit(width)
}

// computeWidths returns the width of each column; zero omits the column. Preferred widths never decrease, so that
// the layout is stable during scrolling.
func (t *Table[T]) computeWidths(grid [][]Line, availableWidth int) []int {
	if len(t.widths) != len(t.Columns) || availableWidth != t.availableWidth {
		t.widths, t.availableWidth = make([]int, len(t.Columns)), availableWidth
	}
	for _, cells := range grid {
		for columnIndex, cell := range cells {
			t.widths[columnIndex] = max(t.widths[columnIndex], min(cell.Width(), max(availableWidth, 0)))
		}
	}
	widths := make([]int, len(t.widths))
	for columnIndex, column := range t.Columns {
		widths[columnIndex] = t.widths[columnIndex]
		if column.MinWidth > 0 {
			widths[columnIndex] = min(widths[columnIndex],
				max(column.MinWidth, min(2*column.MinWidth, maxReservedWidth)))
		}
	}
	for computeRowWidth(widths) > availableWidth && t.dropColumn(widths) {
	}
	// Shrinking to half of MinWidth is preferable to clipping the last column.
	for computeRowWidth(widths) > availableWidth && (t.resizeColumn(widths, -1, 1) || t.resizeColumn(widths, -1, 2)) {
	}
	for computeRowWidth(widths) < availableWidth && t.resizeColumn(widths, 1, 1) {
	}
	return widths
}

func computeRowWidth(widths []int) int {
	totalWidth := -columnGap
	for _, width := range widths {
		if width > 0 {
			totalWidth += width + columnGap
		}
	}
	return totalWidth
}

// dropColumn zeroes the width of the column with the highest DropPriority, and reports whether there was one.
func (t *Table[T]) dropColumn(widths []int) bool {
	dropIndex := -1
	for columnIndex, column := range t.Columns {
		inUse := column.Title != "" && (column.Title == t.SelectedColumn || column.Title == t.Order.Column)
		isDroppable := widths[columnIndex] > 0 && column.DropPriority > 0 && !inUse
		if isDroppable && (dropIndex < 0 || column.DropPriority >= t.Columns[dropIndex].DropPriority) {
			dropIndex = columnIndex
		}
	}
	if dropIndex >= 0 {
		widths[dropIndex] = 0
	}
	return dropIndex >= 0
}

// resizeColumn shrinks the widest column (delta -1) or grows the narrowest (delta 1), within MinWidth/minDivisor and
// the column's preferred width. It reports whether any column was resized.
func (t *Table[T]) resizeColumn(widths []int, delta, minDivisor int) bool {
	resizeIndex := -1
	for columnIndex, column := range t.Columns {
		newWidth := widths[columnIndex] + delta
		isResizable := widths[columnIndex] > 0 && column.MinWidth > 0 && newWidth*minDivisor >= column.MinWidth &&
			newWidth <= t.widths[columnIndex]
		if isResizable && (resizeIndex < 0 || delta*widths[columnIndex] < delta*widths[resizeIndex]) {
			resizeIndex = columnIndex
		}
	}
	if resizeIndex >= 0 {
		widths[resizeIndex] += delta
	}
	return resizeIndex >= 0
}
