package tui

// Box is a border with labels in its top and bottom edges.
type Box struct {
	Title, Note    Line // labels at the top left and top right
	Legend, Status Line // labels at the bottom left and bottom right
	IsFocused      bool
}

// InnerSize returns the width and height of the body of a Box with the given outer size.
func InnerSize(width, height int) (int, int) { return max(0, width-4), max(0, height-2) }

// Render renders the border around body. The result is exactly width by height cells.
func (b Box) Render(body []Line, width, height int) []Line {
	if width < 4 || height < 2 {
		return FitBlock(body, width, height)
	}
	style := Faint
	if b.IsFocused {
		style = Accent
	}
	leftBorder, rightBorder := style.Text("│ "), style.Text(" │")
	lines := []Line{renderEdge(style, "╭", b.Title, b.Note, "╮", width)}
	for _, row := range FitBlock(body, width-4, height-2) {
		lines = append(lines, Join(leftBorder, row, rightBorder))
	}
	return append(lines, renderEdge(style, "╰", b.Legend, b.Status, "╯", width))
}

// RenderNotice renders the border around a centred headline and hint.
func (b Box) RenderNotice(style Style, headline, hint string, width, height int) []Line {
	innerWidth, innerHeight := InnerSize(width, height)
	return b.Render(RenderNotice(style, headline, hint, innerWidth, innerHeight), width, height)
}

func renderEdge(style Style, leftCorner string, left, right Line, rightCorner string, width int) Line {
	padLabel := func(l Line, availableWidth int) Line {
		if l.Width() == 0 || availableWidth < 6 {
			return nil
		}
		return Join(Space(1), l.Clip(availableWidth-2), Space(1))
	}
	availableWidth := width - 2
	right = padLabel(right, max(availableWidth/2, availableWidth-left.Width()-3))
	left = padLabel(left, availableWidth-right.Width()-1)
	borderLine := style.Repeat('─', availableWidth-left.Width()-right.Width())
	return Join(style.Text(leftCorner), left, borderLine, right, style.Text(rightCorner))
}

// FitBlock clips or pads lines to exactly width by height.
func FitBlock(lines []Line, width, height int) []Line {
	block := make([]Line, max(0, height))
	for i := range block {
		if i < len(lines) {
			block[i] = lines[i]
		}
		block[i] = block[i].Fit(width)
	}
	return block
}

// Indent returns a copy of lines, each prefixed with indentWidth spaces.
func Indent(indentWidth int, lines []Line) []Line {
	indentedLines := make([]Line, len(lines))
	for i, line := range lines {
		indentedLines[i] = Join(Space(indentWidth), line)
	}
	return indentedLines
}

// JoinHorizontal appends each line of right to the line of left with the same index.
func JoinHorizontal(left, right []Line) []Line {
	lines := make([]Line, min(len(left), len(right)))
	for i := range lines {
		lines[i] = Join(left[i], right[i])
	}
	return lines
}

// RenderNotice renders an empty state: headline and hint, centred in width by height cells.
func RenderNotice(style Style, headline, hint string, width, height int) []Line {
	availableWidth := min(width, 90)
	noticeLines := append(append(style.Wrap(headline, availableWidth), nil), Dim.Wrap(hint, availableWidth)...)
	lines := make([]Line, max(0, (height-len(noticeLines))/2))
	for _, row := range noticeLines {
		lines = append(lines, Join(Space((width-row.Width())/2), row))
	}
	return lines
}

// RenderProgressBar renders a bar of width cells that is filled to fraction, from 0 to 1.
func RenderProgressBar(style Style, fraction float64, width int) Line {
	filledWidth := min(max(0, int(fraction*float64(width))), width)
	return Join(style.Repeat('█', filledWidth), Faint.Repeat('░', width-filledWidth))
}

// RenderRowBar renders a bar for a table cell, whose length is fraction (0 to 1) of width. A positive fraction is
// at least one cell long. The symbol is shorter than a line, so that the bars of adjacent rows are separated.
func RenderRowBar(style Style, fraction float64, width int) Line {
	barWidth := int(min(1, fraction) * float64(width))
	if fraction > 0 {
		barWidth = max(1, barWidth)
	}
	return style.Repeat('■', barWidth).Fit(width)
}

// drawOverlay dims screen in place and draws block at its centre.
func drawOverlay(screen, block []Line, width int) {
	if len(block) == 0 {
		return
	}
	topRow := (len(screen) - len(block)) / 2
	for y := range screen {
		screen[y] = screen[y].mapSpans(func(s *span) { s.style, s.isSelected = Faint, false })
		if y >= topRow && y-topRow < len(block) {
			row := Join(Space(1), block[y-topRow], Space(1))
			x := max(0, (width-row.Width())/2)
			screen[y] = Join(screen[y].sliceCells(0, x), row, screen[y].sliceCells(x+row.Width(), width))
		}
	}
}
