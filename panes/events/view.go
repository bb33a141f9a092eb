package events

import (
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// kindClasses maps each event kind to the class whose style and symbol it is rendered with.
var kindClasses = map[datasource.EventKind]datasource.Class{
	datasource.EventStarted:   datasource.Running,
	datasource.EventEnded:     datasource.Completed,
	datasource.EventFailed:    datasource.Failed,
	datasource.EventSuspended: datasource.Suspended,
	datasource.EventResumed:   datasource.Running,
	datasource.EventStuck:     datasource.Troubled,
}

func renderKind(kind datasource.EventKind, class datasource.Class) tui.Line {
	return panes.ClassStyle(class).Text(panes.ClassSymbol(class) + " " + string(kind))
}

func (p *Pane) buildColumns() []tui.Column[eventRow] {
	type columnSpec = panes.ColumnSpec[datasource.Event]
	states := p.env.Source.Info().States
	renderEvent := func(e datasource.Event) tui.Line {
		cancelledState := datasource.State{Name: e.Detail, Class: datasource.Cancelled}
		if e.Kind == datasource.EventEnded && slices.Contains(states, cancelledState) {
			return renderKind(e.Kind, datasource.Cancelled)
		}
		return renderKind(e.Kind, kindClasses[e.Kind])
	}
	eventColumns := panes.BuildColumns(p.env, view.Events,
		columnSpec{Name: "time"},
		columnSpec{Name: "event", Cell: renderEvent},
		columnSpec{Name: "process", MinWidth: 12, Cell: func(e datasource.Event) tui.Line {
			return p.env.RenderProcess(e.Process)
		}},
		columnSpec{Name: "instance_id", MinWidth: 9},
		columnSpec{Name: "title", MinWidth: 10, DropPriority: 1},
		columnSpec{Name: "detail", MinWidth: 16})
	var columns []tui.Column[eventRow]
	for _, column := range eventColumns {
		columns = append(columns, tui.Column[eventRow]{
			Title: column.Title, MinWidth: column.MinWidth, TruncateMiddle: column.TruncateMiddle,
			DropPriority: column.DropPriority,
			Cell:         func(r eventRow) tui.Line { return column.Cell(r.Event) },
		})
	}
	return columns
}

// View renders the event counts and the event table in a box of width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	box := tui.Box{
		Title: tui.JoinWithDots(tui.Strong.Text(p.Title()), panes.RenderFilter(p.searchText)), IsFocused: true,
		Note: p.renderDropCounts(), Legend: tui.JoinWithDots(p.table.Position(), p.renderFollowStatus()),
		Status: tui.RenderAge(p.displayedSnapshot.polledAt, p.env.Now()),
	}
	if p.latestSnapshot.err != nil {
		box.Status = tui.JoinWithDots(box.Status, tui.Danger.Text("✗ "+p.latestSnapshot.err.Error()))
	}
	innerWidth, innerHeight := tui.InnerSize(width, height)
	return box.Render(p.renderBody(innerWidth, innerHeight), width, height)
}

func (p *Pane) renderBody(width, height int) []tui.Line {
	switch {
	case len(p.table.Rows()) > 0 && height > 4:
		return append([]tui.Line{p.renderTotals(width)}, p.table.View(width, height-1)...)
	case len(p.table.Rows()) > 0:
		return p.table.View(width, height)
	case p.displayedSnapshot.totalCount > 0:
		hint := p.env.KeyName(keymap.Filter) + " changes the filter, and " +
			p.env.KeyName(keymap.EventKind) + " the kinds."
		return tui.RenderNotice(tui.Plain, "No event matches.", hint, width, height)
	case p.displayedSnapshot.polledAt.IsZero() && p.latestSnapshot.err != nil:
		return tui.RenderNotice(tui.Danger, "✗ "+p.latestSnapshot.err.Error(), "It tries again by itself.", width,
			height)
	case p.displayedSnapshot.polledAt.IsZero() && p.budget.ThrottleDelay() > time.Second:
		const notice = "! Waiting for the database budget, which long reads have used up."
		hint := "Events are read in " + format.Age(p.budget.ThrottleDelay()) + "."
		return tui.RenderNotice(tui.Warn, notice, hint, width, height)
	case p.displayedSnapshot.polledAt.IsZero():
		return tui.RenderNotice(tui.Dim, "Reading…", "", width, height)
	case p.env.Source.Info().NoArrivalsReason != "":
		hint := "Starts and endings are unknown: " + p.env.Source.Info().NoArrivalsReason + "."
		return tui.RenderNotice(tui.Plain, "No event yet.", hint, width, height)
	default:
		return tui.RenderNotice(tui.Plain, "No event yet.", "Events appear here as they happen.", width, height)
	}
}

// renderTotals renders the count of each kind, including filtered and evicted events.
func (p *Pane) renderTotals(width int) (line tui.Line) {
	for _, kind := range datasource.EventKinds {
		eventCount := p.displayedSnapshot.countsByKind[kind]
		if eventCount > 0 {
			line = tui.Join(line, tui.Space(2), renderKind(kind, kindClasses[kind]),
				tui.Strong.Text(" "+format.Count(eventCount)))
		}
	}
	return tui.Join(line, tui.Dim.Text("  seen since "+p.env.FormatShortTime(p.displayedSnapshot.since))).Clip(width)
}

func (p *Pane) renderDropCounts() tui.Line {
	var evictedLabel, droppedLabel tui.Line
	evictedCount := p.displayedSnapshot.totalCount - len(p.displayedSnapshot.rows)
	if evictedCount > 0 {
		evictedLabel = tui.Dim.Text(format.Count(evictedCount) + " older ones are not kept")
	}
	if p.displayedSnapshot.droppedCount > 0 {
		droppedLabel = tui.Danger.Text(format.Count(p.displayedSnapshot.droppedCount) + " lost")
	}
	return tui.JoinWithDots(droppedLabel, evictedLabel)
}

func (p *Pane) renderFollowStatus() tui.Line {
	switch {
	case p.env.IsPaused():
		return tui.Warn.Textf("paused, %s new",
			format.Count(p.latestSnapshot.totalCount-p.displayedSnapshot.totalCount))
	case p.isFollowing():
		return tui.JoinWithDots(tui.Info.Text("following"), tui.Dim.Text(p.env.KeyName(keymap.Pause)+" pauses"))
	default:
		return tui.Dim.Text(p.env.KeyName(keymap.Top) + " follows")
	}
}
