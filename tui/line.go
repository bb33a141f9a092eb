package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bpmtop/internal/format"
)

// Style is the semantic style of a text. The theme maps it to colours and attributes.
type Style uint8

// Style values name the semantic roles of text, which the theme maps to terminal attributes.
const (
	Plain Style = iota
	Strong
	Dim
	Faint // used for borders and axes
	Accent
	Info
	Success
	Warn
	Danger
	Neutral
	BadgeInfo
	BadgeWarn
	BadgeDanger
	BadgeDim
	Caret
	stackedCell // chart cell: Danger foreground on an Info background
	failedAxis  // x-axis cell below a bar with Failed > 0
	styleCount
)

// Line is all or part of one screen row. Its constructors sanitise their text, so that control characters in an
// engine's data are never written to the terminal.
type Line []span

type span struct {
	text       string
	width      int
	style      Style
	isSelected bool
}

// Text returns a Line with the sanitised text in this style.
func (t Style) Text(text string) Line {
	text = format.Sanitize(text)
	return Line{{text: text, width: ansi.StringWidth(text), style: t}}
}

// Textf formats args according to formatString, as fmt.Sprintf does, and returns the result as a Line in this style.
func (t Style) Textf(formatString string, args ...any) Line {
	return t.Text(fmt.Sprintf(formatString, args...))
}

// Repeat returns a Line of cellCount copies of symbol, which must be one cell wide.
func (t Style) Repeat(symbol rune, cellCount int) Line {
	cellCount = max(0, cellCount)
	return Line{{text: strings.Repeat(string(symbol), cellCount), width: cellCount, style: t}}
}

// Wrap word-wraps text to at most width cells and preserves its line breaks.
func (t Style) Wrap(text string, width int) []Line {
	var lines []Line
	for paragraph := range strings.Lines(text) {
		paragraph = format.Sanitize(strings.ReplaceAll(strings.TrimRight(paragraph, "\r\n"), "\t", "  "))
		for row := range strings.SplitSeq(ansi.Wrap(paragraph, max(2, width), ""), "\n") {
			lines = append(lines, t.Text(row))
		}
	}
	return lines
}

// Space returns a Line of cellCount space characters.
func Space(cellCount int) Line { return Plain.Repeat(' ', cellCount) }

// Join concatenates segments horizontally.
func Join(segments ...Line) Line { return slices.Concat(segments...) }

// JoinWithDots concatenates the non-empty segments, separated by " · ".
func JoinWithDots(segments ...Line) Line {
	var line Line
	for _, segment := range segments {
		if segment.Width() > 0 && len(line) > 0 {
			line = append(line, Faint.Text(" · ")...)
		}
		if segment.Width() > 0 {
			line = append(line, segment...)
		}
	}
	return line
}

// Justify aligns left and right to the two ends of width cells. If they do not fit, left is truncated first.
func Justify(left, right Line, width int) Line {
	if right.Width() == 0 {
		return left.Fit(width)
	}
	return Join(left.Fit(width-right.Width()-1), Space(1), right).Fit(width)
}

// Width returns the display width in cells.
func (l Line) Width() int {
	width := 0
	for _, s := range l {
		width += s.width
	}
	return width
}

// String returns the text without styles.
func (l Line) String() string {
	var builder strings.Builder
	for _, s := range l {
		builder.WriteString(s.text)
	}
	return builder.String()
}

// Clip truncates the line to at most width cells. A truncated line ends in an ellipsis.
func (l Line) Clip(width int) Line {
	switch {
	case l.Width() <= width:
		return l
	case width <= 0:
		return nil
	}
	lastSpan := l.sliceCells(width-1, width)[0]
	lastSpan.text, lastSpan.width = "…", 1
	return append(l.sliceCells(0, width-1), lastSpan)
}

// truncateMiddle truncates the line to width cells by replacing its middle with an ellipsis.
func (l Line) truncateMiddle(width int) Line {
	if l.Width() <= width {
		return l
	}
	suffixWidth := width / 2
	return Join(l.Clip(width-suffixWidth), l.sliceCells(l.Width()-suffixWidth, l.Width()))
}

// Fit clips or pads the line to exactly width cells.
func (l Line) Fit(width int) Line {
	l = l.Clip(width)
	if l.Width() == width {
		return slices.Clip(l)
	}
	return Join(l, Space(width-l.Width()))
}

// AlignRight clips the line or pads it on the left to exactly width cells.
func (l Line) AlignRight(width int) Line {
	l = l.Clip(width)
	return Join(Space(width-l.Width()), l)
}

// Selected returns a copy of the line with the cursor highlight.
func (l Line) Selected() Line { return l.mapSpans(func(s *span) { s.isSelected = true }) }

// WithStyle returns a copy of the line with every span in style.
func (l Line) WithStyle(style Style) Line { return l.mapSpans(func(s *span) { s.style = style }) }

func (l Line) mapSpans(applyUpdate func(*span)) Line {
	l = slices.Clone(l)
	for i := range l {
		applyUpdate(&l[i])
	}
	return l
}

// sliceCells returns the cells in [startCell, endCell). Half of a double-width character is replaced by a space.
func (l Line) sliceCells(startCell, endCell int) Line {
	var slicedLine Line
	for _, s := range l {
		lo, hi := max(0, startCell), min(s.width, endCell)
		startCell, endCell = startCell-s.width, endCell-s.width
		if lo >= hi {
			continue
		}
		if hi-lo < s.width {
			slicedText := ansi.Cut(s.text, lo, hi)
			if ansi.StringWidth(slicedText) > hi-lo {
				slicedText = " " + ansi.Cut(s.text, lo+1, hi)
			}
			s.width = hi - lo
			s.text = slicedText + strings.Repeat(" ", max(0, s.width-ansi.StringWidth(slicedText)))
		}
		slicedLine = append(slicedLine, s)
	}
	return slicedLine
}
