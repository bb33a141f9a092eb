// Package instances implements the pane that lists and searches process instances.
package instances

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

type instance = datasource.Instance

// Pane displays a paginated list of process instances in descending order of start time.
type Pane struct {
	env       *panes.Env
	title     string
	filter    datasource.InstanceFilter
	tracker   *panes.SelectionTracker
	pagedList *panes.Paged[instance]
}

// NewTab returns the tab's pane, which tracks the time window and scope of Env.Selection.
func NewTab(env *panes.Env) *Pane {
	p := New(env, "", datasource.InstanceFilter{ExactMatchIgnoresWindow: true})
	p.tracker = env.TrackSelection(&p.filter.Scope, &p.title, p.loadInstances)
	return p
}

// New returns a pane for the instances that match filter, independent of Env.Selection.
func New(env *panes.Env, title string, filter datasource.InstanceFilter) *Pane {
	type columnSpec = panes.ColumnSpec[instance]
	columns := panes.BuildColumns(env, view.Instances,
		columnSpec{Name: "id", MinWidth: 9},
		columnSpec{Name: "process", MinWidth: 12,
			Cell: func(i instance) tui.Line { return env.RenderProcess(i.Process) }},
		columnSpec{Name: "state", MinWidth: 21, Cell: func(i instance) tui.Line { return env.RenderState(i.State) }},
		columnSpec{Name: "title", MinWidth: 10},
		columnSpec{Name: "parent_id", MinWidth: 9, DropPriority: 2},
		columnSpec{Name: "started"},
		columnSpec{Name: "ended", DropPriority: 3})
	columns = append(columns, tui.Column[instance]{
		Title: "age", AlignRight: true, DropPriority: 1,
		Cell: func(i instance) tui.Line { return tui.Plain.Text(panes.FormatLifetime(i, env.Now())) },
		Compare: func(a, b instance) int {
			now := env.Now()
			return cmp.Compare(a.Age(now), b.Age(now))
		},
	}, tui.Column[instance]{Title: "deployed as", DropPriority: 4, Cell: renderDeployment})
	table := tui.Table[instance]{Columns: columns, ID: getInstanceID, Markable: true}
	pagedList := panes.NewPaged(env, "instances", view.Instances, table, tui.Order{Column: "started", Descending: true})
	p := &Pane{env: env, title: title, filter: filter, pagedList: pagedList}
	p.loadInstances()
	return p
}

func (p *Pane) loadInstances() {
	source, filter := p.env.Source, p.filter
	selection, tracksSelection := p.env.Selection, p.tracker != nil
	p.pagedList.Load(func(ctx context.Context, page datasource.Page) (datasource.List[instance], error) {
		filter := filter
		if tracksSelection {
			filter.Window = panes.ResolveWindow(*selection, time.Now())
		}
		return source.ListInstances(ctx, filter, page)
	})
}

// Show applies any change of Env.Selection, and reloads the list periodically until ctx is cancelled.
func (p *Pane) Show(ctx context.Context) {
	p.tracker.Sync()
	p.pagedList.Show(ctx)
}

// Title returns "Instances", followed by the description of the filter.
func (p *Pane) Title() string { return panes.JoinTitle("Instances", p.title) }

// SelectedID returns the id of the instance under the cursor, or "". It implements tui.SelectionProvider.
func (p *Pane) SelectedID() string {
	currentRow, _ := p.pagedList.Current()
	return currentRow.ID
}

// Keys returns the row, action, paging, search, filter and export keys.
func (p *Pane) Keys() []tui.Key {
	var rowKeys, selectionKeys []tui.Key
	if currentRow, found := p.pagedList.Current(); found {
		id := currentRow.ID
		rowKeys = []tui.Key{
			p.env.NewTreeKey(id), p.env.NewInstanceDetailKey(currentRow),
			p.env.NewItemsKey(id), p.env.NewTasksKey(id), p.env.NewCopyKey(id),
		}
		rowKeys = slices.Concat(rowKeys, p.env.NewControlKeys(p.listSelectedIDs, p.pagedList),
			[]tui.Key{p.newPurgeKey()})
	}
	if p.tracker != nil {
		selectionKeys = append(p.env.NewScopeKeys(), p.env.NewWindowKey())
	}
	searchKeys := p.env.FilterKeys("Id, key or part of a title", &p.filter.Search, p.loadInstances)
	rootsKey := tui.Key{Action: keymap.Roots, Handler: func() {
		p.filter.OnlyRoots = !p.filter.OnlyRoots
		p.loadInstances()
	}}
	return slices.Concat(rowKeys, p.pagedList.Keys(), searchKeys, []tui.Key{rootsKey}, selectionKeys,
		[]tui.Key{p.pagedList.NewExportKey(), p.env.NewStaleKey()})
}

// renderDeployment renders the domain, composite and revision of i.
func renderDeployment(i instance) tui.Line {
	i.Process.Name = ""
	return tui.JoinWithDots(tui.Dim.Text(i.Process.String()), tui.Dim.Text(i.Revision))
}

func getInstanceID(i instance) string { return i.ID }

func (p *Pane) listSelectedIDs() []string {
	return panes.CollectIDs(p.pagedList.MarkedOrCurrent(), getInstanceID)
}

// newPurgeKey returns the key that purges the selected instances, or audit rows if the engine supports PurgeAudit.
func (p *Pane) newPurgeKey() tui.Key {
	if p.env.Executor.GetUnsupportedReason(verbs.PurgeAudit{}) == "" {
		reason := p.env.Executor.GetUnavailableReason(verbs.PurgeAudit{})
		return tui.Key{Action: keymap.Purge, Label: "purge log", DisabledReason: reason, Handler: p.showAuditPurgeMenu}
	}
	reason := p.env.Executor.GetUnavailableReason(verbs.PurgeInstances{})
	return tui.Key{Action: keymap.Purge, Label: tui.HiddenLabel, DisabledReason: reason, Handler: func() {
		p.env.RunAction(verbs.PurgeInstances{IDs: p.listSelectedIDs()}, p.pagedList)
	}}
}

func (p *Pane) showAuditPurgeMenu() {
	menu := p.env.NewPurgeMenu(p.filter.Scope, func(criteria verbs.PurgeCriteria) actions.Verb {
		return verbs.PurgeAudit{PurgeCriteria: criteria}
	})
	const title = "Purge which rows of the audit log?"
	p.env.ShowMenu(tui.Menu{Title: title, Text: menu.DescribeScope(), Options: []tui.Option{
		menu.NewEndedOption("of instances that ended before…"),
		menu.NewLoggedOption("any that are older than…"),
		menu.NewAllOption("all", "of running instances too"),
	}})
}

// View renders the current page of instances in a box of width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	box := tui.Box{Title: tui.JoinWithDots(tui.Strong.Text(p.Title()), panes.RenderFilter(p.filter.Search))}
	if p.filter.OnlyRoots {
		box.Note = tui.Warn.Text("roots only")
	}
	hint := p.env.KeyName(keymap.Back) + " goes back."
	switch {
	case p.filter.Search != "":
		hint = "Ids and keys must match whole; titles are searched in the window. " +
			p.env.KeyName(keymap.Back) + " clears the search."
	case p.tracker != nil:
		hint = p.env.KeyName(keymap.Window) +
			" widens the window; the overview's older column has those still open from before it."
	}
	return p.pagedList.RenderBox(box, "No instances.", hint, width, height)
}
