package overview

import (
	"slices"

	"bpmtop/keymap"
	"bpmtop/tui"
)

const (
	tableChromeHeight = 3
	// At or above this size, the chart uses the full width (96 quarter-hour bars) and the two tables are side by
	// side below it.
	wideLayoutWidth, wideLayoutHeight = 120, 28
)

func (p *Pane) renderPanels(width, height int) []tui.Line {
	leftWidth := min(p.states.measureWidth(), width*11/20)
	drawPanel := func(panel panel, width, height int) []tui.Line {
		return panel.renderLines(p.focusedPanel == panel, width, height)
	}
	statesHeight := len(p.states.table.Rows()) + tableChromeHeight
	freeHeight := height - len(p.snapshot.Processes) - tableChromeHeight
	p.isWideLayout = width >= wideLayoutWidth && height >= wideLayoutHeight
	if p.isWideLayout {
		topHeight := min(max(height*2/5, min(freeHeight, height-statesHeight)), height*3/5)
		return slices.Concat(
			drawPanel(p.arrivals, width, topHeight),
			tui.JoinHorizontal(
				drawPanel(p.states, leftWidth, height-topHeight),
				drawPanel(p.processes, width-leftWidth, height-topHeight)))
	}
	topHeight := min(max(statesHeight, height*2/5, freeHeight), height*3/5)
	return slices.Concat(
		tui.JoinHorizontal(drawPanel(p.states, leftWidth, topHeight),
			drawPanel(p.arrivals, width-leftWidth, topHeight)),
		drawPanel(p.processes, width, height-topHeight))
}

// focusTransition moves the focus to destination when direction is pressed with the cursor at the edge of source.
type focusTransition struct {
	source      panel
	direction   keymap.Action
	destination panel
}

// newTransitionKeys returns the arrow keys that move the focus to an adjacent panel.
func (p *Pane) newTransitionKeys() []tui.Key {
	transitions := []focusTransition{
		{p.processes, keymap.Up, p.states}, {p.states, keymap.Down, p.processes},
		{p.states, keymap.Right, p.arrivals}, {p.arrivals, keymap.Left, p.states},
		{p.arrivals, keymap.Down, p.processes},
	}
	if p.isWideLayout {
		transitions = []focusTransition{
			{p.processes, keymap.Up, p.arrivals}, {p.states, keymap.Up, p.arrivals},
			{p.arrivals, keymap.Down, p.processes},
			{p.processes, keymap.Left, p.states}, {p.states, keymap.Right, p.processes},
		}
	}
	var keys []tui.Key
	for _, transition := range transitions {
		if transition.source == p.focusedPanel && transition.source.isAtEdge(transition.direction) {
			keys = append(keys,
				tui.Key{Action: transition.direction, Handler: func() { p.focusedPanel = transition.destination }})
		}
	}
	return keys
}
