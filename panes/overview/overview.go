// Package overview implements the pane that shows the queue status and instance counts by state, process and time.
package overview

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// panel is the interface of the overview's states, arrivals and processes panels.
type panel interface {
	setOverview(*monitor.Overview)
	buildKeys() []tui.Key
	renderLines(focused bool, width, height int) []tui.Line
	// isAtEdge reports whether the cursor cannot move further in direction.
	isAtEdge(direction keymap.Action) bool
}

// Pane displays the latest monitor.Overview snapshot in a banner and three panels.
type Pane struct {
	env          *panes.Env
	snapshot     *monitor.Overview
	states       *statesPanel
	arrivals     *arrivalsPanel
	processes    *processesPanel
	focusedPanel panel
	isWideLayout bool // the last render used the wide layout
}

// New returns the Overview pane for env.
func New(env *panes.Env) *Pane {
	p := &Pane{
		env: env, states: newStatesPanel(env), arrivals: newArrivalsPanel(env), processes: newProcessesPanel(env),
	}
	p.focusedPanel = p.processes
	return p
}

// Title returns "Overview", followed by the selected scope.
func (p *Pane) Title() string {
	return panes.JoinTitle("Overview", panes.FormatScope(p.env.Selection.Scope))
}

// Show polls the received message counts, if the chart displays them, until ctx is cancelled.
func (p *Pane) Show(ctx context.Context) { p.arrivals.receivedLoader.Show(ctx) }

func (p *Pane) listPanels() []panel { return []panel{p.processes, p.states, p.arrivals} }

func (p *Pane) syncSnapshot() {
	if p.snapshot != p.env.Overview {
		p.snapshot = p.env.Overview
		for _, panel := range p.listPanels() {
			panel.setOverview(p.snapshot)
		}
	}
}

// Keys returns the keys of the focused panel, followed by the window, scope, filter and refresh keys.
func (p *Pane) Keys() []tui.Key {
	p.syncSnapshot()
	var keys []tui.Key
	if panes.IsCounted(p.snapshot) {
		keys = slices.Concat(p.newTransitionKeys(), p.focusedPanel.buildKeys())
	}
	filterKeys := p.env.FilterKeys("Processes named", &p.processes.filterText, p.applyFilter)
	keys = append(keys, tui.Key{Action: keymap.NextPanel, Handler: p.focusNextPanel}, p.env.NewWindowKey())
	return slices.Concat(keys, p.env.NewScopeKeys(), filterKeys, []tui.Key{
		{Action: keymap.Received, Handler: p.arrivals.toggleReceivedCounts},
		{Action: keymap.Zoom, Label: tui.HiddenLabel, Handler: p.arrivals.toggleZoom},
		{Action: keymap.Recount, Handler: func() {
			p.env.Monitor.RequestRecount()
			p.processes.recountRequestedAt = p.env.Now()
		}},
		{Action: keymap.Refresh, Handler: func() {
			p.env.Monitor.Invalidate()
			p.env.Reload()
		}},
		p.env.NewStaleKey(),
	})
}

func (p *Pane) focusNextPanel() {
	panels := p.listPanels()
	p.focusedPanel = panels[(slices.Index(panels, p.focusedPanel)+1)%len(panels)]
}

func (p *Pane) applyFilter() {
	p.focusedPanel = p.processes
	p.processes.setOverview(p.snapshot)
}

// View renders the banner and the panels in width by height cells, or the progress of the initial count.
func (p *Pane) View(width, height int) []tui.Line {
	p.syncSnapshot()
	lines := renderBanner(p.env, width)
	height -= len(lines)
	if !panes.IsCounted(p.snapshot) {
		return append(lines, tui.Box{}.Render(p.renderPlaceholder(tui.InnerSize(width, height)), width, height)...)
	}
	return append(lines, p.renderPanels(width, height)...)
}

func (p *Pane) renderPlaceholder(width, height int) []tui.Line {
	const hint = "The other panes work meanwhile."
	snapshot := p.snapshot
	switch {
	case snapshot != nil && snapshot.Err != nil:
		retryHint := "It keeps trying. A shorter window costs less: press " + p.env.KeyName(keymap.Window) + "."
		return tui.RenderNotice(tui.Danger, "✗ "+snapshot.Err.Error(), retryHint, width, height)
	case snapshot != nil && snapshot.Progress > 0:
		return tui.RenderNotice(tui.Dim, fmt.Sprintf("Counting… %.0f%%", snapshot.Progress*100), hint, width, height)
	default:
		return tui.RenderNotice(tui.Dim, "Counting…", hint, width, height)
	}
}

// newSnapshotFilter returns the filter that matches the instances counted in o.
func newSnapshotFilter(o *monitor.Overview) datasource.InstanceFilter {
	return datasource.InstanceFilter{Scope: o.Selection.Scope, Window: o.Window}
}

// newOpenKey returns the key that lists the instances matching filter. It is disabled if instanceCount is 0.
func newOpenKey(env *panes.Env, instanceCount int, title string, filter datasource.InstanceFilter) tui.Key {
	return tui.Key{Action: keymap.Open, Label: "instances", Handler: func() { env.Open.ShowInstances(title, filter) }}.
		DisabledIf(instanceCount == 0, "The selected count is 0")
}
