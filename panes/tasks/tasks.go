// Package tasks implements the pane that lists and purges human tasks.
package tasks

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

type task = datasource.Task

var stateFilters = []string{"all", "open", "finished", "orphaned"}

// Pane displays a paginated list of human tasks in descending order of creation time.
type Pane struct {
	env         *panes.Env
	title       string
	filter      datasource.TaskFilter
	stateFilter string
	tracker     *panes.SelectionTracker
	pagedList   *panes.Paged[task]
}

// NewTab returns the tab's pane, which tracks the scope of Env.Selection.
func NewTab(env *panes.Env) *Pane {
	p := New(env, "", datasource.TaskFilter{})
	p.tracker = env.TrackSelection(&p.filter.Scope, &p.title, p.loadTasks)
	return p
}

// New returns a pane for the tasks that match filter.
func New(env *panes.Env, title string, filter datasource.TaskFilter) *Pane {
	type columnSpec = panes.ColumnSpec[task]
	columns := panes.BuildColumns(env, view.Tasks,
		columnSpec{Name: "id", MinWidth: 9, DropPriority: 2},
		columnSpec{Name: "title", MinWidth: 14},
		columnSpec{Name: "state", MinWidth: 10, Cell: renderState},
		columnSpec{Name: "assignees", MinWidth: 9, DropPriority: 3},
		columnSpec{Name: "process", MinWidth: 12, DropPriority: 1, Cell: func(t task) tui.Line {
			return env.RenderProcess(t.Process)
		}},
		columnSpec{Name: "instance_id", MinWidth: 9},
		columnSpec{Name: "created"})
	table := tui.Table[task]{ID: func(t task) string { return t.ID }, Markable: true, Columns: columns}
	pagedList := panes.NewPaged(env, "tasks", view.Tasks, table, tui.Order{Column: "created", Descending: true})
	p := &Pane{env: env, title: title, filter: filter, stateFilter: stateFilters[0], pagedList: pagedList}
	p.loadTasks()
	return p
}

func renderState(t task) tui.Line {
	switch {
	case t.Orphaned:
		return tui.Join(tui.Warn.Text("! orphaned"), tui.Dim.Text(" "+t.State))
	case t.Finished:
		return tui.Dim.Text("✓ " + t.State)
	default:
		return tui.Info.Text("● " + t.State)
	}
}

func (p *Pane) loadTasks() {
	source, filter := p.env.Source, p.filter
	filter.Open = p.stateFilter == "open"
	filter.Finished = p.stateFilter == "finished"
	filter.Orphaned = p.stateFilter == "orphaned"
	p.pagedList.Load(func(ctx context.Context, page datasource.Page) (datasource.List[task], error) {
		return source.ListTasks(ctx, filter, page)
	})
}

// Show applies any change of Env.Selection, and reloads the list periodically until ctx is cancelled.
func (p *Pane) Show(ctx context.Context) {
	p.tracker.Sync()
	p.pagedList.Show(ctx)
}

// Title returns "Tasks", followed by the description of the filter.
func (p *Pane) Title() string { return panes.JoinTitle("Tasks", p.title) }

// SelectedID returns the instance id of the task under the cursor, or "". It implements tui.SelectionProvider.
func (p *Pane) SelectedID() string {
	currentTask, _ := p.pagedList.Current()
	return currentTask.InstanceID
}

// Keys returns the row, paging, search, state filter, purge, scope and export keys.
func (p *Pane) Keys() []tui.Key {
	var rowKeys, scopeKeys []tui.Key
	if currentTask, found := p.pagedList.Current(); found {
		rowKeys = p.newRowKeys(currentTask)
	}
	if p.tracker != nil {
		scopeKeys = p.env.NewScopeKeys()
	}
	searchKeys := p.env.FilterKeys("Id, or part of a title or assignee", &p.filter.Search, p.loadTasks)
	return slices.Concat(rowKeys, p.pagedList.Keys(), searchKeys, []tui.Key{p.newStateFilterKey(), p.newPurgeKey()},
		scopeKeys, []tui.Key{p.pagedList.NewExportKey()})
}

func (p *Pane) newRowKeys(t task) []tui.Key {
	const orphanedReason = "This task's instance no longer exists"
	treeKey := p.env.NewTreeKey(t.InstanceID).DisabledIf(t.Orphaned, orphanedReason)
	return []tui.Key{
		treeKey,
		{Action: keymap.Detail, Handler: func() {
			p.env.ShowDetail(panes.DetailOptions{
				Title: "Task " + t.ID, InstanceID: t.InstanceID, Summary: panes.BuildFieldSection(p.env, view.Tasks, t),
				Keys: func() []tui.Key { return []tui.Key{treeKey, p.env.NewCopyKey(t.ID)} },
			})
		}},
		p.newCancelKey().DisabledIf(t.Orphaned && !p.pagedList.HasMarks(), orphanedReason),
		p.env.NewItemsKey(t.InstanceID),
		p.env.NewCopyKey(t.ID),
	}
}

func (p *Pane) newStateFilterKey() tui.Key {
	setFilter := func(stateFilter string) {
		if !slices.Contains(stateFilters, stateFilter) {
			p.env.ShowWarning(fmt.Sprintf("Invalid task state %q: use all, open, finished or orphaned", stateFilter))
			return
		}
		p.stateFilter = stateFilter
		p.loadTasks()
	}
	listFilters := func() []string { return stateFilters }
	return tui.Key{Action: keymap.TaskState, ArgHandler: setFilter, Completions: listFilters, Handler: func() {
		menu := tui.Menu{Title: "Show", InitialIndex: slices.Index(stateFilters, p.stateFilter)}
		for _, stateFilter := range stateFilters {
			option := tui.Option{Label: stateFilter + " tasks", Handler: func() { setFilter(stateFilter) }}
			menu.Options = append(menu.Options, option)
		}
		p.env.ShowMenu(menu)
	}}
}

// View renders the current page of tasks in a box of width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	box := tui.Box{Title: tui.JoinWithDots(tui.Strong.Text(p.Title()), panes.RenderFilter(p.filter.Search))}
	hint := p.env.KeyName(keymap.Back) + " goes back."
	if p.stateFilter != stateFilters[0] {
		box.Note, hint = tui.Warn.Text(p.stateFilter+" only"), p.env.KeyName(keymap.TaskState)+" shows other tasks."
	}
	if p.filter.Search != "" {
		hint = p.env.KeyName(keymap.Back) + " clears the search."
	}
	return p.pagedList.RenderBox(box, "No tasks.", hint, width, height)
}
