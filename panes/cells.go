package panes

import (
	"slices"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/tui"
)

type symbolStyle struct {
	symbol string
	style  tui.Style
}

var classStyles = map[datasource.Class]symbolStyle{
	datasource.Running:   {"●", tui.Info},
	datasource.Suspended: {"‖", tui.Neutral},
	datasource.Troubled:  {"!", tui.Warn},
	datasource.Completed: {"✓", tui.Success},
	datasource.Failed:    {"✗", tui.Danger},
	datasource.Cancelled: {"○", tui.Dim},
	datasource.Unknown:   {"?", tui.Plain},
}

var verdictStyles = map[datasource.Verdict]symbolStyle{
	datasource.InFlight: {"●", tui.Info}, datasource.Stuck: {"!", tui.Warn}, datasource.Exhausted: {"✗", tui.Danger},
}

// ClassStyle returns the style in which class is rendered.
func ClassStyle(class datasource.Class) tui.Style { return classStyles[class].style }

// ClassSymbol returns the character that identifies class on a terminal without colour.
func ClassSymbol(class datasource.Class) string { return classStyles[class].symbol }

// RenderVerdict renders the symbol and name of verdict in the style assigned to it.
func RenderVerdict(verdict datasource.Verdict) tui.Line {
	return verdictStyles[verdict].style.Text(verdictStyles[verdict].symbol + " " + string(verdict))
}

// FormatState returns the engine's name for state. It appends ", stuck" if state is Troubled and the engine also
// uses that name for a Running state.
func (e *Env) FormatState(state datasource.State) string {
	runningState := datasource.State{Name: state.Name, Class: datasource.Running}
	if state.Class == datasource.Troubled && slices.Contains(e.Source.Info().States, runningState) {
		return state.Name + ", stuck"
	}
	return state.Name
}

// RenderState renders the symbol and name of state.
func (e *Env) RenderState(state datasource.State) tui.Line {
	return ClassStyle(state.Class).Text(ClassSymbol(state.Class) + " " + e.FormatState(state))
}

// RenderProcess renders the name of p, followed by its domain and composite if the name is ambiguous.
func (e *Env) RenderProcess(p datasource.Process) tui.Line {
	if !e.registerProcess(p) {
		return tui.Plain.Text(p.Name)
	}
	qualifier := datasource.Process{Domain: p.Domain, Composite: p.Composite}
	return tui.Join(tui.Plain.Text(p.Name), tui.Dim.Text(" "+qualifier.String()))
}

// RenderCount renders count in style, or in tui.Faint if count is 0.
func RenderCount(style tui.Style, count int) tui.Line {
	if count == 0 {
		style = tui.Faint
	}
	return style.Text(format.Count(count))
}
