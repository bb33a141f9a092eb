// Package handover writes a Markdown summary of a target for the next on-call operator.
package handover

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/journal"
	"bpmtop/actions/recovery"
	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// These constants limit the number of causes, trees, tree nodes and journal runs in a note.
const (
	maxCauses       = 20
	maxTrees        = 5
	maxNodes        = 25
	journalLookback = 24 * time.Hour
)

// NewKey returns the key that saves a hand-over note for env and actionJournal, by default in the working directory.
func NewKey(env *panes.Env, actionJournal journal.Journal) tui.Key {
	saveNote := func(path string) {
		handoverNote := note{
			Target: env.Target, Source: env.Source, Overview: env.Overview, Journal: actionJournal,
			Now: env.Now().In(env.Zone),
		}
		env.SaveFile(path, func(ctx context.Context, writer io.Writer, _ func(tui.Progress)) (string, error) {
			markdown := handoverNote.renderMarkdown(ctx)
			if err := ctx.Err(); err != nil {
				return "", err
			}
			_, err := io.WriteString(writer, markdown)
			return "the hand-over note", err
		})
	}
	return tui.Key{Action: keymap.Note, ArgHandler: saveNote, Handler: func() {
		saveNote(env.SuggestFileName("handover", ".md"))
	}}
}

// note holds the inputs of a hand-over note. Times are formatted in the location of Now.
type note struct {
	Target   string
	Source   datasource.Source
	Overview *monitor.Overview
	Journal  journal.Journal
	Now      time.Time
}

// renderMarkdown returns the state counts, failure causes, stalled trees and recent actions. A section whose query
// fails contains the error, so that a note can also be written during a database outage.
func (n note) renderMarkdown(ctx context.Context) string {
	groups, err := recovery.ListGroups(ctx, n.Source, datasource.RecoveryItemFilter{Scope: n.Overview.Selection.Scope})
	inFlightLines := formatInFlight(groups)
	groups = slices.DeleteFunc(groups, func(group recovery.Group) bool { return group.InFlight })
	product := n.Source.Info().Product
	subtitle := fmt.Sprintf("%s, %s. Times are in %s.", product, n.formatTime(n.Now), n.Now.Location())
	return strings.Join(slices.Concat(
		[]string{"# Hand-over: " + formatCode(n.Target), "", subtitle},
		formatSection("State", n.formatStates()),
		formatSection("What is wrong", append(n.formatCauses(groups, err), inFlightLines...)),
		formatSection("Stalled trees", n.formatTrees(ctx, groups)),
		formatSection("What was done in the last "+format.Age(journalLookback), n.formatRuns()),
	), "\n") + "\n"
}

func formatSection(title string, lines []string) []string {
	if len(lines) == 0 {
		lines = []string{"Nothing."}
	}
	return append([]string{"", "## " + title, ""}, lines...)
}

// formatCode truncates text and wraps it in a code span, so that it is not parsed as Markdown or HTML.
func formatCode(text string) string {
	const maxLength = 300
	return "`" + strings.ReplaceAll(tui.Plain.Text(text).Clip(maxLength).String(), "`", "'") + "`"
}

func formatError(err error) []string { return []string{"Unknown: " + formatCode(err.Error())} }

func (n note) formatTime(t time.Time) string {
	return t.In(n.Now.Location()).Format("2006-01-02 15:04")
}

func (n note) formatWindow(window datasource.Window) string {
	if window.Until.Before(n.Now) {
		return "from " + n.formatTime(window.Since) + " to " + n.formatTime(window.Until)
	}
	return "since " + n.formatTime(window.Since)
}

func (n note) formatStates() []string {
	overview := n.Overview
	if !panes.IsCounted(overview) {
		return []string{"Unknown: the instances have not been counted."}
	}
	lines := []string{"Instances started " + n.formatWindow(overview.Window) + ":", ""}
	for _, stateCount := range overview.States {
		line := fmt.Sprintf("- %s (%s): %s", formatCode(stateCount.State.Name), stateCount.State.Class,
			format.Count(stateCount.Count))
		if stateCount.OlderOpen > 0 {
			line += ", and " + format.Count(stateCount.OlderOpen) + " older"
		}
		lines = append(lines, line)
	}
	scope := panes.FormatScope(overview.Selection.Scope)
	if scope != "" {
		lines = append(lines, "", "This note covers only "+formatCode(scope)+".")
	}
	if !overview.LastStart.IsZero() {
		lines = append(lines, "", "The last instance started at "+n.formatTime(overview.LastStart)+".")
	}
	return lines
}

func (n note) formatCauses(groups []recovery.Group, err error) []string {
	if err != nil {
		return formatError(err)
	}
	var lines []string
	reason := n.Source.Info().IncompleteQueueReason
	if reason != "" {
		lines = append(lines, "- **Only part of the recovery queue can be read**: "+formatCode(reason))
	}
	for _, group := range groups[:min(len(groups), maxCauses)] {
		line := fmt.Sprintf("- **%s** of %s at %s, since %s (%s)", format.Plural(group.Count, "item"),
			formatCode(group.Process.String()), formatCode(group.Kind+" "+group.Activity),
			n.formatTime(group.Oldest), panes.FormatAge(group.Oldest, n.Now))
		if group.Count > 1 {
			line += ", the latest at " + n.formatTime(group.Newest)
		}
		if group.First.Cause != "" {
			line += ": " + formatCode(group.First.Cause)
		}
		lines = append(lines, line)
	}
	omittedCount := len(groups) - maxCauses
	if omittedCount > 0 {
		lines = append(lines, "- and "+format.Plural(omittedCount, "smaller cause"))
	}
	return lines
}

// formatInFlight formats the number of in-flight items in groups, which can become stuck after the note is written.
func formatInFlight(groups []recovery.Group) []string {
	itemCount := 0
	for _, group := range groups {
		if group.InFlight {
			itemCount += group.Count
		}
	}
	if itemCount == 0 {
		return nil
	}
	return []string{"- " + format.Plural(itemCount, "item") + " in flight: too young to judge, or still being retried"}
}

// formatTrees formats the call tree of the oldest item in each of the first maxTrees groups that have an instance.
func (n note) formatTrees(ctx context.Context, groups []recovery.Group) []string {
	var lines []string
	ids := panes.CollectIDs(groups, func(group recovery.Group) string { return group.First.InstanceID })
	for _, id := range ids[:min(len(ids), maxTrees)] {
		lines = append(lines, "", "The flow of "+formatCode(id)+":", "")
		tree, err := n.Source.ReadTree(ctx, id)
		if err != nil {
			lines = append(lines, formatError(err)...)
		} else {
			lines = append(lines, formatTree(tree)...)
		}
	}
	return lines[min(1, len(lines)):]
}

// formatTree formats up to maxNodes nodes of tree, including the stalled node, as an indented code block.
func formatTree(tree datasource.Tree) []string {
	firstIndex := max(0, tree.BlockingIndex+1-maxNodes)
	nodes := tree.Nodes[firstIndex:min(len(tree.Nodes), firstIndex+maxNodes)]
	var lines []string
	for i, node := range nodes {
		fields := []string{node.Process.Name, node.ID, node.State.Name, view.DescribeNode(node)}
		line := strings.Join(strings.Fields(strings.Join(fields, " ")), " ")
		if firstIndex+i == tree.BlockingIndex {
			line += "  <- stalled here"
		}
		lines = append(lines, strings.Repeat("  ", 2+node.Depth)+format.Sanitize(line))
	}
	omittedCount := len(tree.Nodes) - len(nodes)
	if omittedCount > 0 {
		lines = append(lines, "    and "+format.Plural(omittedCount, "more member"))
	}
	return lines
}

func (n note) formatRuns() []string {
	runs, _, err := n.Journal.SummarizeRuns("")
	if err != nil {
		return formatError(err)
	}
	var lines []string
	for _, run := range runs {
		beginRecord := run.BeginRecord
		if beginRecord.Target != n.Target || n.Now.Sub(beginRecord.Time) > journalLookback {
			continue
		}
		var totals actions.Totals
		for outcome, itemCount := range run.Counts {
			totals.AddOutcome(outcome, itemCount)
		}
		line := fmt.Sprintf("- %s, %s: %s %s",
			n.formatTime(beginRecord.Time), formatCode(beginRecord.User),
			beginRecord.Action, formatCode(beginRecord.Selection))
		if totals.Sum() > 0 {
			line += ": " + totals.String()
		}
		if beginRecord.Reason != "" {
			line += "; reason: " + formatCode(beginRecord.Reason)
		}
		if run.EndRecord.Time.IsZero() {
			line += "; **not finished**"
		} else if run.EndRecord.Reason != "" {
			line += "; ended early: " + formatCode(run.EndRecord.Reason)
		}
		lines = append(lines, line+" (run "+formatCode(beginRecord.Run)+")")
	}
	return lines
}
