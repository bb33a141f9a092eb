package recovery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

type item = datasource.RecoveryItem

const inFlightReason = "The item is in flight: recovering it could deliver it twice"

const maxReadLimit = 32_000

// itemsPane lists recovery items, oldest first.
type itemsPane struct {
	env       *panes.Env
	title     string
	filter    datasource.RecoveryItemFilter
	predicate func(item) bool
	pagedList *panes.Paged[item]
}

// newItemsPane returns a pane for the items that match filter and, if it is non-nil, predicate.
func newItemsPane(
	env *panes.Env, title string, filter datasource.RecoveryItemFilter, predicate func(item) bool,
) *itemsPane {
	type columnSpec = panes.ColumnSpec[item]
	columns := panes.BuildColumns(env, view.Recovery,
		columnSpec{Name: "id", MinWidth: 10},
		columnSpec{Name: "verdict", Cell: func(i item) tui.Line { return panes.RenderVerdict(i.Verdict) }},
		columnSpec{
			Name: "since", AlignRight: true, Compare: panes.CompareByAge(func(i item) time.Time { return i.Since }),
			Cell: func(i item) tui.Line { return tui.Plain.Text(panes.FormatAge(i.Since, env.Now())) },
		},
		columnSpec{Name: "attempts", AlignRight: true, DropPriority: 3},
		columnSpec{Name: "kind", DropPriority: 5},
		columnSpec{Name: "process", MinWidth: 12, DropPriority: 4, Cell: func(i item) tui.Line {
			return env.RenderProcess(i.Process)
		}},
		columnSpec{Name: "instance_id", MinWidth: 9},
		columnSpec{Name: "tie", DropPriority: 2},
		columnSpec{Name: "cause", MinWidth: 12})
	table := tui.Table[item]{Columns: columns, ID: getItemID, Markable: true}
	pagedList := panes.NewPaged(env, "recovery", view.Recovery, table, tui.Order{Column: "since", Descending: true})
	p := &itemsPane{env: env, title: title, filter: filter, predicate: predicate, pagedList: pagedList}
	p.loadItems()
	return p
}

func getItemID(i item) string { return i.ID }

func (p *itemsPane) loadItems() {
	source, filter, predicate := p.env.Source, p.filter, p.predicate
	p.pagedList.Load(func(ctx context.Context, page datasource.Page) (matches datasource.List[item], err error) {
		// Each query can cost a table scan, so page.Limit doubles, up to maxReadLimit, until enough rows match.
		minRowCount := page.Limit
		for {
			itemList, err := source.ListRecoveryItems(ctx, filter, page)
			if predicate != nil {
				itemList.Rows = slices.DeleteFunc(itemList.Rows, func(i item) bool { return !predicate(i) })
			}
			matches.Rows = append(matches.Rows, itemList.Rows...)
			matches.Current = cmp.Or(matches.Current, itemList.Current)
			matches.Next = itemList.Next
			if err != nil || itemList.Next == "" || len(matches.Rows) >= minRowCount {
				return matches, err
			}
			page.After = itemList.Next
			page.Limit = max(minRowCount, min(2*page.Limit, maxReadLimit))
		}
	})
}

func (p *itemsPane) Show(ctx context.Context) { p.pagedList.Show(ctx) }
func (p *itemsPane) Title() string            { return panes.JoinTitle("Items", p.title) }

func (p *itemsPane) SelectedID() string {
	currentItem, _ := p.pagedList.Current()
	return currentItem.InstanceID
}

func (p *itemsPane) Keys() []tui.Key {
	var rowKeys []tui.Key
	if currentItem, found := p.pagedList.Current(); found {
		detailKey, openKey := newDetailKey(p.env, currentItem), p.env.NewTreeKey(currentItem.InstanceID)
		if currentItem.InstanceID == "" {
			openKey = tui.Key{Action: keymap.Open, Label: tui.HiddenLabel, Handler: detailKey.Handler}
		}
		rowKeys = []tui.Key{
			newRecoverKey(p.env, p.pagedList.MarkedOrCurrent(), p.pagedList), openKey, detailKey,
			p.env.NewTasksKey(currentItem.InstanceID), p.env.NewCopyKey(currentItem.ID),
		}
	}
	searchKeys := p.env.FilterKeys("Id, or part of a cause or activity", &p.filter.Search, p.loadItems)
	return slices.Concat(rowKeys, p.pagedList.Keys(), searchKeys, []tui.Key{p.pagedList.NewExportKey()})
}

func newRecoverKey(env *panes.Env, selectedItems []item, markClearer panes.MarkClearer) tui.Key {
	buildVerb := func() verbs.Recover { return verbs.Recover{IDs: panes.CollectIDs(selectedItems, getItemID)} }
	hasRecoverable := slices.ContainsFunc(selectedItems, func(i item) bool { return i.Verdict != datasource.InFlight })
	return env.NewRecoverKey(buildVerb, markClearer).DisabledIf(!hasRecoverable, inFlightReason)
}

// newDetailKey returns the key that loads the fields of i that the list query omits: the full error text, the payload
// and the instances that wait for the item.
func newDetailKey(env *panes.Env, i item) tui.Key {
	return tui.Key{Action: keymap.Detail, Handler: func() {
		env.ShowDetail(panes.DetailOptions{
			Title: "Item " + i.ID, InstanceID: i.InstanceID, Summary: panes.BuildFieldSection(env, view.Recovery, i),
			Read: func(ctx context.Context) ([]tui.Section, error) {
				sections, err := env.Source.ReadRecoveryItemDetail(ctx, i)
				return env.ConvertSections(sections), err
			},
			Keys: func() []tui.Key {
				return []tui.Key{newRecoverKey(env, []item{i}, nil), env.NewTreeKey(i.InstanceID), env.NewCopyKey(i.ID)}
			},
		})
	}}
}

func (p *itemsPane) View(width, height int) []tui.Line {
	if currentItem, found := p.pagedList.Current(); found {
		p.pagedList.RenderPreview = func(width int) []tui.Line { return p.env.RenderItemSummary(currentItem, width) }
	}
	box := tui.Box{Title: tui.JoinWithDots(tui.Strong.Text(p.Title()), panes.RenderFilter(p.filter.Search))}
	return p.pagedList.RenderBox(box, "No recovery items.", p.env.KeyName(keymap.Back)+" goes back.", width, height)
}
