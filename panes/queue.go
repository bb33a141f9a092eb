package panes

import (
	"cmp"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/tui"
)

// RenderItemSummary renders a heading for item, followed by its cause wrapped to width.
func (e *Env) RenderItemSummary(item datasource.RecoveryItem, width int) []tui.Line {
	var attemptsLabel, relationLabel tui.Line
	if item.Attempts != nil {
		attemptsLabel = tui.Dim.Text(format.Plural(*item.Attempts, "attempt"))
	}
	switch item.Relation {
	case datasource.RelationCaller:
		relationLabel = tui.Dim.Text("sent by " + item.InstanceID)
	case datasource.RelationNone:
		relationLabel = tui.Dim.Text("no instance yet")
	}
	heading := tui.JoinWithDots(RenderVerdict(item.Verdict), tui.Plain.Text(FormatAge(item.Since, e.Now())),
		tui.Plain.Text(item.Kind+" "+item.Activity), attemptsLabel, relationLabel)
	const maxCauseLength = 1000 // bytes; the DetailPane shows the full text
	cause := cmp.Or(item.Cause, "The engine keeps no error text for this item.")
	return append([]tui.Line{heading}, tui.Plain.Wrap(cause[:min(len(cause), maxCauseLength)], width)...)
}

// RenderQueueGrowth renders q.Growth, the change in the recovery queue's item count during q.GrowthInterval.
func RenderQueueGrowth(q monitor.QueueCount) tui.Line {
	intervalText := " in " + format.Age(max(time.Minute, q.GrowthInterval.Round(time.Minute)))
	switch {
	case q.Growth == 0 && q.GrowthInterval < time.Minute: // the interval is too short to report "steady"
		return nil
	case q.Growth > 0:
		return tui.Danger.Text("▲ growing +" + format.Count(q.Growth) + intervalText)
	case q.Growth < 0:
		return tui.Success.Text("▼ draining " + format.Count(q.Growth) + intervalText)
	default:
		return tui.Dim.Text("steady")
	}
}

// RenderQueueAge renders the age of q. It returns nil if q is less than a minute old and has no error.
func RenderQueueAge(q monitor.QueueCount, now time.Time) tui.Line {
	if q.Err == nil && now.Sub(q.CountedAt) < time.Minute {
		return nil
	}
	return tui.Warn.Text("as of " + FormatAge(q.CountedAt, now) + " ago")
}
