package tui

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

func toPlainText(lines []Line) string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(rows, "\n")
}

func newNumberTable(renderCell func(int) Line) *Table[int] {
	column := Column[int]{Title: "n", Cell: renderCell, Compare: func(a, b int) int { return a - b }}
	return &Table[int]{ID: strconv.Itoa, Markable: true, Columns: []Column[int]{column}}
}

func renderNumber(n int) Line { return Plain.Text(strconv.Itoa(n)) }

func TestCursorAndMarksFollowIDs(t *testing.T) {
	table := newNumberTable(renderNumber)
	table.SetRows([]int{1, 2, 3, 4})
	table.toggleMark()
	table.toggleMark()
	table.SetRows([]int{9, 8, 2, 3, 4})
	assert.Equal(t, "  n\n  9\n  8\n *2\n› 3\n  4", toPlainText(table.View(10, 10)))

	table.SetRows([]int{1, 8, 2, 4, 5})
	assert.Equal(t, []int{2}, table.MarkedOrCurrent(), "a removed and re-added row is unmarked")
	assert.Equal(t, 3, table.Cursor(), "the cursor keeps its index when its row is removed")

	table.setOrder(Order{"n", true})
	table.SetRows([]int{1, 7, 8})
	assert.Equal(t, []int{8, 7, 1}, table.Rows())
}

func TestTableFormatsOnlyVisibleRows(t *testing.T) {
	formatCount := 0
	table := newNumberTable(func(n int) Line { formatCount++; return renderNumber(n) })
	table.SetRows(make([]int, 1_000_000))
	table.Move(maxOffset)
	table.View(80, 21)
	assert.Equal(t, 20, formatCount)
}

func TestNarrowTablesShrinkAndDropColumns(t *testing.T) {
	newCellRenderer := func(s string) func(int) Line { return func(int) Line { return Plain.Text(s) } }
	table := Table[int]{ID: strconv.Itoa, HideHeader: true, Columns: []Column[int]{
		{Cell: newCellRenderer("id")}, {Cell: newCellRenderer("a long title"), MinWidth: 4},
		{Cell: newCellRenderer("extra"), DropPriority: 1},
	}}
	table.SetRows([]int{1})
	assert.Equal(t, "› id  a long title  extra", toPlainText(table.View(25, 1)))
	assert.Equal(t, "› id  a long …  extra", toPlainText(table.View(21, 1)))
	assert.Equal(t, "› id  a long title", toPlainText(table.View(20, 1)))
	assert.Equal(t, "› id  a lon…", toPlainText(table.View(12, 1)))
}

func TestAnyTextIsSanitisedAndAligned(t *testing.T) {
	fragments := rapid.SampledFrom([]string{
		"a", " ", "界", "🙂", "👩‍💻", "e\u0301", "\x1b[8m", "\r", "\n", "\t", "\u202e", "\x9b", "\a",
	})
	property.Check(t, 100, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(fragments).Draw(t, "text"), "")
		width := rapid.IntRange(0, 30).Draw(t, "width")
		isASCII := rapid.Bool().Draw(t, "ascii")
		theme := newTheme(Capabilities{NoColour: true, ASCII: isASCII}, defaultPalette)
		frame := theme.renderFrame([]Line{Plain.Text(text).Fit(width)})
		require.Equal(t, width, ansi.StringWidth(frame))
		require.False(t, strings.ContainsAny(frame, "\x1b\r\n\t\a\u202e"), "%q", frame)
		if isASCII {
			require.Len(t, frame, width)
		}
	})
}

func TestRenderChartDrawsBarsAndAxes(t *testing.T) {
	bars := []Bar{
		{Unknown: true}, {}, {Value: 40, Failed: 10, Label: "10:00"},
		{Value: 1, IsFlagged: true}, {Value: 25}, {Value: 20, IsPartial: true},
	}
	theme := newTheme(Capabilities{NoColour: true}, defaultPalette)
	frame := ansi.Strip(theme.renderFrame(RenderChart(bars, 1, 18, 6)))
	frame = regexp.MustCompile(` +\n`).ReplaceAllString(frame, "\n")
	assert.Equal(t, strings.Join([]string{
		"   40┤  ┊ ██",
		"     │  ┊ ██  ▄▄",
		"   20┤  ┊ ██  ██▒▒",
		"     │??┊ ▓▓▁▁██▒▒",
		"    0└──▲─✗─*───··",
		"        10:00",
	}, "\n"), frame)
}

func TestYAxisHasRoundTicksAndCoversTheMaximum(t *testing.T) {
	for rowCount := 1; rowCount < 60; rowCount++ {
		for _, maxValue := range []int{1, 7, 243, 999, 86_400} {
			lines := RenderChart([]Bar{{Value: maxValue}, {Value: maxValue * 9 / 10}}, -1, 8, rowCount+2)
			assert.Regexp(t, `^ *([1-9][0-9.]{0,3}k?┤|│)`, lines[0].String())
			if rowCount > 1 && maxValue > 100 {
				assert.NotContains(t, lines[0].String(), "██", "a lower bar is as high as the peak")
			}
		}
	}
	assert.Regexp(t, `240┤.*180┤.*120┤.*60┤`, Join(RenderChart([]Bar{{Value: 243}}, -1, 8, 31)...).String())
}

func TestShortBarIsRedOnlyIfAtLeastHalfFailed(t *testing.T) {
	c := barChart{rowsPerTick: 1, tickValue: 80}
	for failedCount, expected := range map[int]Style{0: Info, 1: Info, 9: Info, 10: Danger, 20: Danger} {
		style, _ := c.renderCell(Bar{Value: 20, Failed: failedCount}, 0)
		assert.Equal(t, expected, style, failedCount)
	}
}

func TestLongIDsKeepBothEnds(t *testing.T) {
	table := Table[string]{
		ID: func(id string) string { return id }, HideHeader: true,
		Columns: []Column[string]{{Cell: Plain.Text, MinWidth: 9, TruncateMiddle: true}},
	}
	table.SetRows([]string{"_PI:900301a2.d6438a57.000064e7", "short"})
	assert.Equal(t, "› _PI:9…0064e7  short       ", Join(table.View(14, 2)...).String())
}

func TestSparklineDistinguishesSmallValuesFromZero(t *testing.T) {
	assert.Equal(t, "·▁▃▆", RenderSparkline(Plain, []int{0, 1, 500, 1000}).String())
}

func TestDocumentShowsAWideTableAsRecords(t *testing.T) {
	var d Document
	rows := [][]string{{"7", "no route to the host"}}
	d.Set([]Section{{Title: "Error", Columns: []string{"code", "text"}, Rows: rows}})
	assert.Equal(t, "Error\ncode  text\n7     no route to the host", toPlainText(d.View(40, 9)))
	assert.Equal(t, "Error\ncode  7\ntext  no route to\n      the host", toPlainText(d.View(18, 9)))
}

func TestEverySymbolOfTheConsoleHasAnASCIIForm(t *testing.T) {
	nonASCIIPattern := regexp.MustCompile(`[^[:ascii:]]`)
	for _, pattern := range []string{
		"*.go", "../panes/*.go", "../panes/*/*.go", "../actions/*.go", "../actions/*/*.go",
		"../internal/console/*.go", "../internal/target/progress.go",
	} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, name := range paths {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			source, err := os.ReadFile(name)
			require.NoError(t, err)
			assert.Empty(t, nonASCIIPattern.FindAllString(asciiReplacer.Replace(string(source)), -1), name)
		}
	}
}

func TestDetectCapabilities(t *testing.T) {
	for expected, env := range map[Capabilities]map[string]string{
		{}:                            {"TERM": "screen", "LANG": "de_DE.utf8"},
		{NoColour: true}:              {"NO_COLOR": "yes"},
		{ASCII: true}:                 {"LC_ALL": "C", "LANG": "en_US.UTF-8"},
		{NoColour: true, ASCII: true}: {"TERM": "vt100", "LANG": "en_US.UTF-8"},
	} {
		assert.Equal(t, expected, DetectCapabilities(func(name string) string { return env[name] }), env)
	}
}
