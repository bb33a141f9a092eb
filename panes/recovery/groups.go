// Package recovery implements the pane that lists the recovery queue grouped by cause, and the items of each group.
package recovery

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"bpmtop/actions/recovery"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// groupRow is a table row. id caches Group.ID, which is computed on a background goroutine.
type groupRow struct {
	*recovery.Group
	id string
}

func newGroupRows(groups []recovery.Group) []groupRow {
	rows := make([]groupRow, len(groups))
	for i := range groups {
		rows[i] = groupRow{&groups[i], groups[i].ID()}
	}
	return rows
}

func unwrapGroups(rows []groupRow) []recovery.Group {
	groups := make([]recovery.Group, len(rows))
	for i, row := range rows {
		groups[i] = *row.Group
	}
	return groups
}

// While a long queue is loading, its maxPartialGroups largest groups are shown after each page.
const (
	firstPageLimit   = 5000
	maxPartialGroups = 1000
)

// partialResult holds the groups of the oldest itemCount items while the rest of the queue is loading.
type partialResult struct {
	rows      []groupRow
	itemCount int
}

const partialReason = "Only part of the queue is read, so these counts are too low"

// groupsPane shows the queue grouped by cause. In-flight groups are last, below a separator.
type groupsPane struct {
	env           *panes.Env
	title         string
	filter        datasource.RecoveryItemFilter
	searchText    string
	tracker       *panes.SelectionTracker
	loader        *tui.Loader[[]groupRow]
	table         tui.Table[groupRow]
	partialResult *partialResult // nil after the whole queue has loaded
	initialCounts map[string]int // item count at the first load, keyed by group id
	totals        queueTotals
}

// NewTab returns the tab's pane, which tracks the scope of Env.Selection.
func NewTab(env *panes.Env) tui.Pane {
	p := newGroupsPane(env, "", datasource.RecoveryItemFilter{})
	p.tracker = env.TrackSelection(&p.filter.Scope, &p.title, p.loadGroups)
	return p
}

// New returns a pane for the items that match filter. If filter has item or instance ids, the items are not
// grouped, because recovering a group would also recover other items with the same cause.
func New(env *panes.Env, title string, filter datasource.RecoveryItemFilter) tui.Pane {
	if len(filter.IDs)+len(filter.InstanceIDs) > 0 {
		return newItemsPane(env, title, filter, nil)
	}
	return newGroupsPane(env, title, filter)
}

func newGroupsPane(env *panes.Env, title string, filter datasource.RecoveryItemFilter) *groupsPane {
	p := &groupsPane{env: env, title: title, filter: filter}
	p.table = tui.Table[groupRow]{
		Columns: p.buildColumns(), ID: func(g groupRow) string { return g.id },
		InTrailingGroup: isInFlight,
		TrailingGroupTitle: tui.Join(
			tui.Info.Text("In flight"), tui.Dim.Text(": too young to judge, or still being retried")),
	}
	p.loader = tui.NewLoader(env.Session, panes.ListRefreshInterval, p.handleLoaded)
	p.loadGroups()
	return p
}

func isInFlight(g groupRow) bool { return g.InFlight }

func (p *groupsPane) loadGroups() {
	source, filter, session := p.env.Source, p.filter, p.env.Session
	p.handleLoaded(nil)
	p.loader.Load(func(ctx context.Context, reportProgress func(int)) ([]groupRow, error) {
		var grouper recovery.Grouper
		readPage := func(
			ctx context.Context, filter datasource.RecoveryItemFilter, page datasource.Page,
		) (datasource.List[item], error) {
			reportProgress(grouper.Items)
			if page.After == "" {
				page.Limit = firstPageLimit
			} else {
				result := &partialResult{newGroupRows(grouper.ListLargestGroups(maxPartialGroups)), grouper.Items}
				session.Post(func() { p.showPartialResult(ctx, result) })
			}
			return source.ListRecoveryItems(ctx, filter, page)
		}
		for item, err := range datasource.All(ctx, readPage, filter) {
			if err != nil {
				return nil, err
			}
			grouper.AddItem(item)
		}
		return newGroupRows(grouper.ListLargestGroups(grouper.Items)), nil
	})
}

// showPartialResult displays result, unless ctx is cancelled or a complete result has already loaded.
func (p *groupsPane) showPartialResult(ctx context.Context, result *partialResult) {
	if ctx.Err() == nil && !p.loader.IsReady() {
		p.partialResult, p.table.Markable = result, false
		p.applySearch()
	}
}

func (p *groupsPane) handleLoaded(rows []groupRow) {
	countsByGroupID := make(map[string]int, len(rows))
	for _, group := range rows {
		countsByGroupID[group.id] = cmp.Or(p.initialCounts[group.id], group.Count)
	}
	p.initialCounts, p.table.Markable = countsByGroupID, true
	p.setRows(rows)
	p.partialResult = nil
}

func (p *groupsPane) applySearch() {
	if p.partialResult != nil {
		p.setRows(p.partialResult.rows)
	} else {
		p.setRows(p.loader.Value)
	}
}

func (p *groupsPane) setRows(rows []groupRow) {
	if p.searchText != "" {
		searchText := strings.ToLower(p.searchText)
		rows = slices.DeleteFunc(slices.Clone(rows), func(g groupRow) bool {
			return !strings.Contains(strings.ToLower(g.id), searchText)
		})
	}
	// Partial results reorder the rows. Keep a cursor that is at index 0 on the largest group.
	isCursorAtTop := p.partialResult != nil && p.table.Cursor() == 0
	p.table.SetRows(rows)
	if isCursorAtTop {
		p.table.Move(-len(rows))
	}
	p.totals = sumTotals(rows)
}

func (p *groupsPane) Show(ctx context.Context) {
	p.tracker.Sync()
	p.loader.Show(ctx)
}

func (p *groupsPane) Title() string { return panes.JoinTitle("Recovery", p.title) }

func (p *groupsPane) SelectedID() string {
	if currentRow, found := p.table.Current(); found {
		return currentRow.First.InstanceID
	}
	return ""
}

func (p *groupsPane) Keys() []tui.Key {
	var rowKeys, scopeKeys []tui.Key
	if currentRow, found := p.table.Current(); found {
		rowKeys = p.newRowKeys(currentRow)
	} else if p.searchText != "" {
		rowKeys = []tui.Key{{Action: keymap.Open, Label: "search the items", Handler: p.searchItems}}
	}
	if p.tracker != nil {
		scopeKeys = p.env.NewScopeKeys()
	}
	searchKeys := p.env.FilterKeys("Cause, process, activity or id", &p.searchText, p.applySearch)
	return slices.Concat(rowKeys, p.table.Keys(), p.loader.Keys(), searchKeys, scopeKeys,
		[]tui.Key{p.newExportKey(), p.table.SortKey(p.env.Session), p.env.NewStaleKey()})
}

func (p *groupsPane) newRowKeys(currentRow groupRow) []tui.Key {
	title := currentRow.Process.Name + " " + currentRow.Activity
	if p.partialResult != nil {
		title += ", only the oldest " + format.Count(currentRow.Count)
	}
	return []tui.Key{
		p.env.NewRecoverKey(p.buildVerb, &p.table).
			DisabledIf(currentRow.InFlight && !p.table.HasMarks(), inFlightReason).
			DisabledIf(p.partialResult != nil, partialReason),
		{Action: keymap.Open, Label: "items", Handler: func() {
			p.env.Push("", newItemsPane(p.env, title, currentRow.Filter(), currentRow.HasItem))
		}},
		newDetailKey(p.env, currentRow.First),
		p.env.NewCopyKey(currentRow.First.Cause),
	}
}

func (p *groupsPane) buildVerb() verbs.Recover {
	return verbs.Recover{Groups: unwrapGroups(p.table.MarkedOrCurrent())}
}

func (p *groupsPane) searchItems() {
	filter := p.filter
	filter.Search = p.searchText
	p.env.Push("", newItemsPane(p.env, "", filter, nil))
}

// newExportKey returns the key that exports the items of the marked groups, or of all groups that match the search.
func (p *groupsPane) newExportKey() tui.Key {
	source, filter, rows := p.env.Source, p.filter, p.table.Marked()
	if len(rows) == 0 && p.searchText == "" {
		return panes.NewExportKey(p.env, "recovery", view.Recovery, func(ctx context.Context) iter.Seq2[item, error] {
			return datasource.All(ctx, source.ListRecoveryItems, filter)
		})
	}
	if len(rows) == 0 {
		rows = p.table.Rows()
	}
	return panes.NewExportKey(p.env, "recovery", view.Recovery, func(ctx context.Context) iter.Seq2[item, error] {
		return recovery.ListGroupItems(ctx, source, unwrapGroups(rows))
	}).DisabledIf(p.partialResult != nil, partialReason)
}
