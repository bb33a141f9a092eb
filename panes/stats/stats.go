// Package stats implements the pane that displays each report as a table, with a chart of the row under the cursor.
package stats

import (
	"context"
	"slices"

	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// Pane shows one report at a time, and queries only that report.
type Pane struct {
	env       *panes.Env
	pages     []page
	pageIndex int
}

// page is the interface of a reportPage, independent of its row type.
type page interface {
	Info() view.ReportInfo
	showPage(ctx context.Context)
	buildKeys() []tui.Key
	renderLines(width, height int) []tui.Line
}

// New returns the Stats pane for env.
func New(env *panes.Env) *Pane {
	return &Pane{env: env, pages: append(newBatchPages(env),
		newRunTimesPage(env), newFailuresPage(env), newOpenInstancesPage(env), newCompletionsPage(env),
		newStartersPage(env), newTimingPage(env, view.TaskTimes, "task"),
		newTimingPage(env, view.ActivityTimes, "activity"), newDailyArrivalsPage(env),
	)}
}

// Show loads the current report and reloads it periodically until ctx is cancelled.
func (p *Pane) Show(ctx context.Context) { p.pages[p.pageIndex].showPage(ctx) }

// Title returns the constant breadcrumb text "Stats".
func (p *Pane) Title() string { return "Stats" }

// Keys returns the keys that switch reports, the current report's keys, and the window and scope keys.
func (p *Pane) Keys() []tui.Key {
	newPageHandler := func(delta int) func() {
		return func() {
			p.pageIndex = (p.pageIndex + delta + len(p.pages)) % len(p.pages)
			p.env.Reload()
		}
	}
	currentPage := p.pages[p.pageIndex]
	windowKey := p.env.NewWindowKey().
		DisabledIf(currentPage.Info().Coverage == view.CoversPresent,
			"This report counts what is open now, at any age").
		DisabledIf(currentPage.Info().Coverage == view.CoversKey, "A batch is traced at any age")
	return slices.Concat([]tui.Key{
		{Action: keymap.Right, Label: "next report", Handler: newPageHandler(1)},
		{Action: keymap.Left, Handler: newPageHandler(-1)},
	}, currentPage.buildKeys(), []tui.Key{windowKey}, p.env.NewScopeKeys())
}

// View renders the report names and the current report in width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	var nameLabels []tui.Line
	for i, page := range p.pages {
		style := tui.Dim
		if i == p.pageIndex {
			style = tui.BadgeInfo
		}
		nameLabels = append(nameLabels, style.Text(" "+page.Info().Name+" "))
	}
	for i := 0; i < p.pageIndex && tui.Join(nameLabels[:p.pageIndex+1]...).Width() >= width; i++ {
		nameLabels[i] = nil
	}
	tabBar := tui.Join(tui.Space(1), tui.Join(nameLabels...))
	return append([]tui.Line{tabBar}, p.pages[p.pageIndex].renderLines(width, max(0, height-1))...)
}
