package trail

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

type columnSpec = panes.ColumnSpec[datasource.Step]

func (p *Pane) buildColumns() []tui.Column[datasource.Step] {
	columns := panes.BuildColumns(p.env, view.Trail,
		columnSpec{Name: "time"},
		columnSpec{Name: "event", MinWidth: 10, Cell: renderEvent},
		columnSpec{Name: "activity", MinWidth: 10},
		columnSpec{Name: "detail", MinWidth: 10})
	return slices.Insert(columns, len(columns)-1,
		tui.Column[datasource.Step]{Title: "took", AlignRight: true, Cell: func(s datasource.Step) tui.Line {
			return tui.Plain.Text(formatStepDuration(s, p.env.Now()))
		}},
		tui.Column[datasource.Step]{DropPriority: 1, Cell: p.renderBar})
}

func (p *Pane) renderBar(s datasource.Step) tui.Line {
	_, style := getStepStyle(s)
	return p.timeline.RenderBar(style, s.Time, s.Duration(p.env.Now()))
}

// getStepStyle returns the symbol and style for the kind of s.
func getStepStyle(s datasource.Step) (symbol string, style tui.Style) {
	class := datasource.Completed
	switch {
	case s.Kind == datasource.StepVariable:
		return "=", tui.Dim
	case s.Kind == datasource.StepMessage:
		return "›", tui.Plain
	case s.Kind == datasource.StepFailure && s.Open:
		class = datasource.Troubled
	case s.Kind == datasource.StepFailure:
		class = datasource.Failed
	case s.Open:
		class = datasource.Running
	}
	return panes.ClassSymbol(class), panes.ClassStyle(class)
}

func renderEvent(s datasource.Step) tui.Line {
	symbol, style := getStepStyle(s)
	return style.Text(symbol + " " + s.Event)
}

func formatStepDuration(s datasource.Step, now time.Time) string {
	duration := s.Duration(now)
	switch {
	case !s.Open && s.Ended.IsZero():
		return ""
	case !s.Open && duration < 10*time.Second:
		return format.Count(int(duration.Milliseconds())) + "ms"
	default:
		return format.Age(duration)
	}
}

// View renders the steps and any notes on missing data in a box of width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	box := tui.Box{Title: tui.Strong.Text(p.Title()), Legend: p.table.Position(), IsFocused: true}
	if p.instanceID == "" {
		hint := "Come here with the cursor on an instance, or press " +
			p.env.KeyName(keymap.Filter) + " to type an id."
		return box.RenderNotice(tui.Plain, "No trail is open.", hint, width, height)
	}
	trail := p.loader.Value
	if p.loader.IsReady() {
		instance := trail.Instance
		box.Note = tui.JoinWithDots(p.env.RenderProcess(instance.Process), p.env.RenderState(instance.State))
		if p.isFollowing() && trail.Instance.State.Class.IsOpen() {
			box.Legend = tui.JoinWithDots(box.Legend, tui.Info.Text("following"))
		}
	}
	p.timeline = tui.Timeline{Width: width / 5}
	for _, step := range trail.Steps {
		p.timeline.Extend(step.Time, step.Duration(p.env.Now()))
	}
	return panes.RenderLoaderBox(box, p.loader, width, height, func(width, height int) []tui.Line {
		var noteLines []tui.Line
		for _, note := range view.ListTrailGaps(trail) {
			noteLines = append(noteLines, tui.Dim.Wrap("Note: "+note+".", width)...)
		}
		noteLines = noteLines[:min(len(noteLines), height/3)]
		height -= len(noteLines)
		if len(trail.Steps) == 0 {
			notice := tui.RenderNotice(tui.Plain, "The engine has recorded no step.", "", width, height)
			return append(tui.FitBlock(notice, width, height), noteLines...)
		}
		return append(tui.FitBlock(p.table.View(width, height), width, height), noteLines...)
	})
}
