package overview

import (
	"context"
	"iter"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

const windowColumn, olderColumn = "window", "older"

// statesPanel shows instance counts by state. Its last row has an empty state and holds the total.
type statesPanel struct {
	env      *panes.Env
	overview *monitor.Overview
	table    tui.Table[monitor.StateCount]
}

func newStatesPanel(env *panes.Env) *statesPanel {
	s := &statesPanel{env: env}
	s.table = tui.Table[monitor.StateCount]{
		ID: func(stateCount monitor.StateCount) string {
			return stateCount.State.Name + "/" + string(stateCount.State.Class)
		},
		SelectedColumn: windowColumn,
		Columns: []tui.Column[monitor.StateCount]{
			{MinWidth: 8, Cell: s.renderName},
			{Title: windowColumn, AlignRight: true, Cell: func(stateCount monitor.StateCount) tui.Line {
				return panes.RenderCount(tui.Strong, stateCount.Count)
			}},
			{Title: olderColumn, AlignRight: true, Cell: func(stateCount monitor.StateCount) tui.Line {
				if stateCount.OlderOpen == 0 && !stateCount.State.Class.IsOpen() {
					return nil
				}
				if s.overview.Partial {
					return tui.Dim.Text("?")
				}
				return panes.RenderCount(tui.Plain, stateCount.OlderOpen)
			}},
		},
	}
	return s
}

func (s *statesPanel) setOverview(o *monitor.Overview) {
	s.overview = o
	if !panes.IsCounted(o) {
		return
	}
	var totalRow monitor.StateCount
	for _, stateCount := range o.States {
		totalRow.Count += stateCount.Count
		totalRow.OlderOpen += stateCount.OlderOpen
	}
	s.table.SetRows(append(slices.Clip(o.States), totalRow))
}

func (s *statesPanel) renderName(stateCount monitor.StateCount) tui.Line {
	if stateCount.State.Name == "" {
		return tui.Dim.Text("  all")
	}
	return s.env.RenderState(stateCount.State)
}

// measureWidth returns the panel width at which no cell is truncated.
func (s *statesPanel) measureWidth() int {
	const paddingWidth = 10
	rows, nameWidth := s.table.Rows(), 0
	for _, row := range rows {
		nameWidth = max(nameWidth, s.renderName(row).Width())
	}
	totalRow := rows[len(rows)-1]
	windowWidth := max(len(windowColumn), len(format.Count(totalRow.Count)))
	olderWidth := max(len(olderColumn), len(format.Count(totalRow.OlderOpen)))
	return nameWidth + windowWidth + olderWidth + paddingWidth
}

func (s *statesPanel) isAtEdge(direction keymap.Action) bool {
	if direction == keymap.Right {
		return s.table.SelectedColumn == olderColumn
	}
	if direction == keymap.Up {
		return s.table.Cursor() == 0
	}
	return s.table.Cursor() == len(s.table.Rows())-1
}

func (s *statesPanel) buildKeys() []tui.Key {
	row, _ := s.table.Current()
	filter := newSnapshotFilter(s.overview)
	title, instanceCount := "all", row.Count
	if row.State.Name != "" {
		title = s.env.FormatState(row.State)
		filter.States, filter.Classes = []string{row.State.Name}, []datasource.Class{row.State.Class}
	}
	if s.table.SelectedColumn == olderColumn {
		filter.OnlyOlderOpen = true
		title, instanceCount = title+", older", row.OlderOpen
	}
	return append(s.table.Keys(),
		newOpenKey(s.env, instanceCount, title, filter),
		tui.Key{Action: keymap.Left, Handler: func() { s.table.SelectedColumn = windowColumn }},
		tui.Key{Action: keymap.Right, Handler: func() { s.table.SelectedColumn = olderColumn }},
		s.env.NewCopyKey(format.Count(instanceCount)),
		panes.NewExportKey(s.env, "states", view.States, newExportSource(s.env.Source, s.overview)),
	)
}

// newExportSource returns a RowSource that queries one row per process and state, like the states command.
func newExportSource(source monitor.Source, o *monitor.Overview) panes.RowSource[monitor.ProcessState] {
	return func(ctx context.Context) iter.Seq2[monitor.ProcessState, error] {
		rows, _, err := monitor.CountStates(ctx, source, o.Selection.Scope, o.Window)
		if err != nil {
			return func(yield func(monitor.ProcessState, error) bool) { yield(monitor.ProcessState{}, err) }
		}
		return view.IterateRows(rows)
	}
}

func (s *statesPanel) renderLines(isFocused bool, width, height int) []tui.Line {
	s.table.IsBlurred = !isFocused
	box := tui.Box{Title: tui.Strong.Text("States"), IsFocused: isFocused}
	body := s.table.View(tui.InnerSize(width, height))
	if len(body) <= len(s.table.Rows()) {
		box.Status = s.table.Position()
	}
	return box.Render(body, width, height)
}
