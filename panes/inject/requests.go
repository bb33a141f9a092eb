package inject

import (
	"fmt"
	"strconv"

	"bpmtop/actions/inject/result"
	"bpmtop/internal/format"
	"bpmtop/panes"
	"bpmtop/tui"
)

func newStepTable() tui.Table[result.Step] {
	type column = tui.Column[result.Step]
	newCountColumn := func(title string, style tui.Style, dropPriority int, getValue func(result.Step) int64) column {
		return column{Title: title, AlignRight: true, DropPriority: dropPriority, Cell: func(s result.Step) tui.Line {
			return panes.RenderCount(style, int(getValue(s)))
		}}
	}
	newLatencyColumn := func(title string, dropPriority int, getValue func(result.Latency) result.Millis) column {
		return column{Title: title, AlignRight: true, DropPriority: dropPriority, Cell: func(s result.Step) tui.Line {
			if s.Latency.Max == 0 {
				return nil
			}
			return tui.Plain.Text(getValue(s.Latency).String())
		}}
	}
	columns := []tui.Column[result.Step]{
		{Title: "step", MinWidth: 8, Cell: func(s result.Step) tui.Line { return tui.Plain.Text(s.Name) }},
		newCountColumn("sent", tui.Plain, 3, func(s result.Step) int64 { return s.Sent }),
		newCountColumn("ok", tui.Success, 0, func(s result.Step) int64 { return s.OK }),
		newCountColumn("failed", tui.Danger, 0, func(s result.Step) int64 { return s.Failed }),
		newCountColumn("no match yet", tui.Warn, 2, func(s result.Step) int64 { return s.Retried }),
		newLatencyColumn("p50", 4, func(l result.Latency) result.Millis { return l.P50 }),
		newLatencyColumn("p99", 1, func(l result.Latency) result.Millis { return l.P99 }),
		newLatencyColumn("max", 5, func(l result.Latency) result.Millis { return l.Max }),
	}
	return tui.Table[result.Step]{IsBlurred: true, ID: func(s result.Step) string { return s.Name }, Columns: columns}
}

// renderFailureGroups renders a heading for each failure group of r, and their examples if all of them fit height.
func renderFailureGroups(r result.Result, width, height int) []tui.Line {
	if len(r.Failures) == 0 {
		return nil
	}
	var headings, fullLines []tui.Line
	countWidth := len(format.Count(int(r.Failures[0].Count)))
	for _, failure := range r.Failures {
		countLabel := tui.Strong.Text(format.Count(int(failure.Count))).AlignRight(countWidth)
		heading := tui.Join(tui.Danger.Text("✗ "), countLabel, tui.Space(1),
			tui.JoinWithDots(tui.Plain.Text(failure.Code), tui.Dim.Text(string(failure.Kind)),
				tui.Dim.Text(failure.Step)))
		headings, fullLines = append(headings, heading), append(fullLines, heading)
		fullLines = append(fullLines, tui.Indent(countWidth+3, tui.Dim.Wrap(failure.Example, width-countWidth-3))...)
	}
	if len(fullLines) <= height || len(headings) == 1 {
		return fullLines
	}
	if len(headings) > height && height > 0 {
		headings[height-1] = tui.Dim.Text("and " + strconv.Itoa(len(headings)-height+1) + " more kinds")
	}
	return headings
}

// formatFailureDetails returns the rate-limiting factor of r and all its failure groups, without truncation.
func formatFailureDetails(r result.Result) []tui.Paragraph {
	var paragraphs []tui.Paragraph
	if r.Bottleneck != "" {
		paragraphs = append(paragraphs,
			tui.Paragraph{Style: tui.Warn, Text: "The rate was not reached. The limit was " + r.Bottleneck + "."})
	}
	for _, failure := range r.Failures {
		heading := fmt.Sprintf("%s in %s: %s, %s", format.Count(int(failure.Count)), failure.Step, failure.Kind,
			failure.Code)
		paragraphs = append(paragraphs, tui.Paragraph{Style: tui.Danger, Text: heading},
			tui.Paragraph{Text: failure.Example})
	}
	return paragraphs
}
