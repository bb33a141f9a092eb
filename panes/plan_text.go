package panes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bpmtop/actions"
	"bpmtop/actions/recovery"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/tui"
)

// maxExamples is the maximum number of ids or causes that a dialog lists.
const maxExamples = 3

func capitalizeText(text string) string {
	prefixLength := min(1, len(text))
	return strings.ToUpper(text[:prefixLength]) + text[prefixLength:]
}

func formatConfirmLabel(plan *actions.Plan) string {
	if _, ok := plan.Verb.(verbs.Cancel); ok { // a button labelled only "Cancel" would be mistaken for "No"
		return "Cancel " + format.Plural(plan.Count, "instance")
	}
	firstWord, _, _ := strings.Cut(string(plan.Verb.Name()), " ")
	return capitalizeText(firstWord)
}

// formatPreview returns the confirmation text for plan. Warnings are first, so they are visible without scrolling.
func formatPreview(plan *actions.Plan) []tui.Paragraph {
	var warnings, tableLines []tui.Paragraph
	for _, warning := range plan.Warnings {
		warnings = append(warnings, tui.Paragraph{Style: tui.Warn, Text: "! " + warning})
	}
	for pair := range slices.Chunk(plan.Tables, 2) {
		row := ""
		for _, table := range pair {
			row += fmt.Sprintf("%9s  %-24s", format.Count(table.Rows), table.Table)
		}
		tableLines = append(tableLines, tui.Paragraph{Text: strings.TrimRight(row, " ")})
	}
	if len(tableLines) > 0 {
		tableLines = slices.Insert(tableLines, 0, tui.Paragraph{Style: tui.Dim, Text: "Rows by table:"})
	}
	effects := []tui.Paragraph{{Text: plan.Effects}}
	return joinBlocks(warnings, formatSelection(plan), effects, tableLines, formatSkips(plan))
}

func formatSelection(plan *actions.Plan) []tui.Paragraph {
	var paragraphs []tui.Paragraph
	recoverVerb, _ := plan.Verb.(verbs.Recover)
	for _, group := range recoverVerb.Groups[:min(len(recoverVerb.Groups), maxExamples)] {
		description := JoinTitle(group.Process.Name+" "+group.Activity, group.Cause)
		paragraphs = append(paragraphs,
			tui.Paragraph{Style: tui.Strong, Text: tui.Plain.Text(description).Clip(140).String()})
	}
	omittedCount := len(recoverVerb.Groups) - maxExamples
	if omittedCount > 0 {
		paragraphs = append(paragraphs,
			tui.Paragraph{Style: tui.Strong, Text: "and " + format.Plural(omittedCount, "more cause")})
	}
	if len(paragraphs) > 0 {
		return paragraphs
	}
	ids := CollectIDs(plan.FirstSteps, func(s actions.Step) string {
		if s.SkipReason != "" {
			return ""
		}
		return s.ID
	})
	return []tui.Paragraph{{Style: tui.Strong,
		Text: JoinTitle(capitalizeText(plan.Selection), formatIDs(ids, plan.Count))}}
}

// formatIDs joins the first maxExamples of ids, and appends how many of total are omitted.
func formatIDs(ids []string, totalCount int) string {
	ids = ids[:min(len(ids), maxExamples)]
	if totalCount > len(ids) && len(ids) > 0 {
		return strings.Join(ids, ", ") + " and " + format.Count(totalCount-len(ids)) + " more"
	}
	return strings.Join(ids, ", ")
}

func formatSkips(plan *actions.Plan) []tui.Paragraph {
	if plan.Count+plan.SkippedCount == 0 {
		return []tui.Paragraph{{Text: "Nothing matches: " + plan.Selection + "."}}
	}
	var paragraphs []tui.Paragraph
	for _, skip := range plan.SkipCounts {
		line := format.Count(skip.Count) + " left alone: " + skip.Reason
		paragraphs = append(paragraphs, tui.Paragraph{Style: tui.Dim, Text: line})
	}
	return paragraphs
}

// joinBlocks concatenates the non-empty blocks, separated by blank lines.
func joinBlocks(blocks ...[]tui.Paragraph) []tui.Paragraph {
	var paragraphs []tui.Paragraph
	for _, block := range blocks {
		if len(block) > 0 && block[0].Text != "" {
			paragraphs = append(append(paragraphs, tui.Paragraph{}), block...)
		}
	}
	return paragraphs[min(1, len(paragraphs)):]
}

func formatReport(report actions.Report) []tui.Paragraph {
	headline := []tui.Paragraph{{Style: tui.Success, Text: "✓ " + report.String()}}
	if !report.OK() {
		headline[0] = tui.Paragraph{Style: tui.Danger, Text: "✗ " + report.String()}
	}
	if report.StopReason != "" {
		headline = append(headline, tui.Paragraph{Style: tui.Warn, Text: "Ended early: " + report.StopReason})
	}
	hints := []tui.Paragraph{{Style: tui.Dim, Text: "Every id: bpmtop journal " + report.Run}}
	if report.Resumable {
		hints = append(hints, tui.Paragraph{Style: tui.Dim, Text: "To do the rest: bpmtop apply " + report.Run})
	}
	if report.Archive != "" {
		hints = append(hints, tui.Paragraph{Style: tui.Dim, Text: "To undo: bpmtop restore " + report.Run})
	}
	return joinBlocks(headline, formatReasons(report.Results), hints)
}

// formatReasons returns one example for each distinct outcome and reason in results, except OutcomeDone.
func formatReasons(results []actions.Result) []tui.Paragraph {
	var paragraphs []tui.Paragraph
	seenKeys := map[string]bool{}
	for _, result := range results {
		groupKey := string(result.Outcome) + recovery.FoldCause(result.Reason)
		if result.Outcome != datasource.OutcomeDone && !seenKeys[groupKey] && len(seenKeys) < 3*maxExamples {
			seenKeys[groupKey] = true
			reason := cmp.Or(result.Reason, "no reason was given")
			example := fmt.Sprintf("%s, such as %s: %s", capitalizeText(string(result.Outcome)), result.ID, reason)
			paragraphs = append(paragraphs, tui.Paragraph{Text: example})
		}
	}
	return paragraphs
}
