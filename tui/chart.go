package tui

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

var blockRunes = []rune(" ▁▂▃▄▅▆▇█")

// RenderSparkline renders one cell per element of values, scaled to the maximum. A value <= 0 is rendered as a dot.
func RenderSparkline(style Style, values []int) Line {
	const maxLevel = 6 // less than the full 8, to leave a gap below the previous line
	var line Line
	maxValue := slices.Max(append([]int{1}, values...))
	for _, value := range values {
		if value <= 0 {
			line = append(line, Faint.Repeat('·', 1)...)
		} else {
			line = append(line, style.Repeat(blockRunes[(value*maxLevel+maxValue-1)/maxValue], 1)...)
		}
	}
	return line
}

// Bar holds the value, x-axis label and display flags of one bar in a bar chart.
type Bar struct {
	Value     int
	Failed    int    // the part of Value that is rendered in the Danger style, at the bottom of the bar
	Label     string // x-axis label; omitted if it would overlap the previous one
	IsPartial bool
	Unknown   bool
	IsFlagged bool // if true, the x-axis shows an asterisk below the bar
}

// yAxisWidth is the width of the y-axis and its labels, in cells.
const yAxisWidth = 6

// MaxChartBars returns the maximum number of bars in a chart that is width cells wide.
func MaxChartBars(width int) int { return max(1, width-yAxisWidth) }

// RenderChart renders a bar chart of width by height cells. cursor is the index of the selected bar, or negative.
func RenderChart(bars []Bar, cursorIndex, width, height int) []Line {
	rowCount := height - 2
	bars = bars[:min(len(bars), MaxChartBars(width))]
	if len(bars) == 0 || rowCount < 1 {
		return nil
	}
	c := barChart{bars: bars, cursorIndex: cursorIndex, rowsPerTick: min(rowCount, max(2, rowCount/4)),
		plotWidth: MaxChartBars(width)}
	maxValue := slices.MaxFunc(bars, func(a, b Bar) int { return a.Value - b.Value }).Value
	c.tickValue = roundUpTick((maxValue*c.rowsPerTick + rowCount - 1) / rowCount)
	lines := make([]Line, 0, height)
	for rowIndex := rowCount - 1; rowIndex >= 0; rowIndex-- {
		lines = append(lines, c.renderRow(rowIndex))
	}
	return append(lines, c.renderXAxis(width)...)
}

type barChart struct {
	bars                   []Bar
	cursorIndex, plotWidth int
	rowsPerTick, tickValue int // the y-axis value increases by tickValue every rowsPerTick rows
}

// computeBarGeometry returns the first column and the width of bar i, and the gap after it. Narrow bars have no gap
// and may differ in width, so that together they fill plotWidth.
func (c barChart) computeBarGeometry(i int) (start, width, gap int) {
	start = i * c.plotWidth / len(c.bars)
	stepSize := (i+1)*c.plotWidth/len(c.bars) - start
	slotWidth := c.plotWidth / len(c.bars)
	if slotWidth > 2 {
		return start, slotWidth - 1, stepSize - slotWidth + 1
	}
	return start, stepSize, 0
}

// roundUpTick returns the smallest number >= minTick that is one digit, 15 or 25, times a power of ten.
func roundUpTick(minTick int) int {
	stepSize := int(math.Pow10(int(math.Log10(float64(max(1, minTick))))))
	if minTick < 3*stepSize {
		stepSize = max(1, stepSize/2)
	}
	return max(1, (minTick+stepSize-1)/stepSize) * stepSize
}

// formatTick formats the y-axis value tickValue with an SI suffix, such as 40 or 4.2k.
func formatTick(tickValue int) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(tickValue), 2, ""), " ", "")
}

func (c barChart) renderRow(rowIndex int) Line {
	line := Faint.Text("│").AlignRight(yAxisWidth)
	if (rowIndex+1)%c.rowsPerTick == 0 {
		line = Join(Dim.Text(formatTick(c.tickValue*(rowIndex+1)/c.rowsPerTick)),
			Faint.Text("┤")).AlignRight(yAxisWidth)
	}
	builder := lineBuilder{line: line}
	for i, bar := range c.bars {
		style, symbol := c.renderCell(bar, rowIndex)
		_, width, gap := c.computeBarGeometry(i)
		if i == c.cursorIndex && symbol == ' ' {
			style, symbol = Dim, '┊'
			width, gap = 1, width+gap-1
		} else if i == c.cursorIndex && style == Info {
			style = Strong
		}
		builder.addCells(style, symbol, width)
		builder.addCells(Plain, ' ', gap)
	}
	return builder.buildLine()
}

// lineBuilder builds a Line from cells, merging adjacent cells of equal style and symbol into one span.
type lineBuilder struct {
	line      Line
	style     Style
	symbol    rune
	cellCount int
}

func (b *lineBuilder) addCells(style Style, symbol rune, cellCount int) {
	if cellCount > 0 && (style != b.style || symbol != b.symbol) {
		*b = lineBuilder{line: b.buildLine(), style: style, symbol: symbol}
	}
	b.cellCount += cellCount
}

func (b *lineBuilder) buildLine() Line {
	return append(b.line, b.style.Repeat(b.symbol, b.cellCount)...)
}

func (c barChart) renderCell(bar Bar, rowIndex int) (Style, rune) {
	computeHeight := func(value int) int { return (value*c.rowsPerTick*8+c.tickValue-1)/c.tickValue - rowIndex*8 }
	fillHeight, failedHeight := min(8, computeHeight(bar.Value)), computeHeight(bar.Failed)
	switch {
	case bar.Unknown && rowIndex == 0:
		return Faint, '?'
	case bar.Unknown || fillHeight <= 0:
		return Plain, ' '
	case failedHeight > 0 && bar.Failed > 0 && fillHeight == 8:
		return stackedCell, blockRunes[min(8, failedHeight)]
	case (2*bar.Failed-bar.Value)*c.rowsPerTick >= rowIndex*c.tickValue: // Failed covers at least half of the cell
		return Danger, blockRunes[fillHeight]
	case bar.IsPartial && rowIndex > 0 &&
		fillHeight < 4: // the shade character has no fractional heights, so round down
		return Plain, ' '
	case bar.IsPartial:
		return Info, '▒'
	default:
		return Info, blockRunes[fillHeight]
	}
}

func (c barChart) renderXAxis(width int) []Line {
	axis := lineBuilder{line: Join(Dim.Text("0"), Faint.Text("└")).AlignRight(yAxisWidth)}
	var labels Line
	for i, bar := range c.bars {
		axisSymbol := '─'
		if bar.IsPartial {
			axisSymbol = '·'
		}
		style, symbol := Faint, axisSymbol
		label := Dim.Text(bar.Label)
		firstCell, barWidth, gap := c.computeBarGeometry(i)
		labelStart := min(yAxisWidth+firstCell-label.Width()/2, width-label.Width())
		if bar.Label != "" && labelStart > labels.Width()+1 {
			labels, symbol = Join(labels.Fit(labelStart), label), '┬'
		}
		switch {
		case i == c.cursorIndex:
			style, symbol = Accent, '▲'
		case bar.IsFlagged:
			style, symbol = Warn, '*'
		case bar.Failed > 0:
			style = failedAxis
		}
		axis.addCells(style, symbol, 1)
		axis.addCells(Faint, axisSymbol, barWidth+gap-1)
	}
	return []Line{axis.buildLine(), labels}
}
