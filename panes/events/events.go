// Package events implements the pane that displays instance lifecycle events in real time.
package events

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/eventstream"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/poll"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// Pane lists the latest events, newest first. It polls only while it is visible.
type Pane struct {
	env          *panes.Env
	budget       *poll.Budget
	pollInterval time.Duration
	selection    *monitor.Selection // the selection from which buffer's scope was taken
	buffer       *eventBuffer

	latestSnapshot, displayedSnapshot bufferSnapshot // these differ only while the session is paused
	searchText                        string
	kindFilter                        kindFilter
	table                             tui.Table[eventRow]
}

// kindFilter is a named set of event kinds. The zero value matches every kind.
type kindFilter struct {
	name  string
	kinds []datasource.EventKind
}

// New returns the Events pane. It polls every pollInterval, subject to budget.
func New(env *panes.Env, budget *poll.Budget, pollInterval time.Duration) *Pane {
	p := &Pane{env: env, budget: budget, pollInterval: pollInterval}
	p.table = tui.Table[eventRow]{ID: func(r eventRow) string { return strconv.Itoa(r.sequence) },
		Columns: p.buildColumns()}
	return p
}

// Show polls for events until ctx is cancelled. If the scope has changed, it first discards the buffered events.
func (p *Pane) Show(ctx context.Context) {
	selection := p.env.Selection
	if p.selection == nil || panes.FormatScope(selection.Scope) != panes.FormatScope(p.selection.Scope) {
		p.selection = selection
		p.latestSnapshot, p.displayedSnapshot = bufferSnapshot{}, bufferSnapshot{}
		p.buffer = newBuffer(p.env.Source, eventstream.Options{Scope: selection.Scope, Budget: p.budget})
		p.table.Reset()
	}
	p.applySnapshot(p.latestSnapshot)
	buffer := p.buffer
	p.env.Go(func(context.Context) func() {
		buffer.pollLoop(ctx, p.pollInterval, func(s bufferSnapshot) {
			p.env.Post(func() {
				if buffer == p.buffer {
					p.applySnapshot(s)
				}
			})
		})
		return nil
	})
}

func (p *Pane) applySnapshot(s bufferSnapshot) {
	p.latestSnapshot = s
	if p.env.IsPaused() && !p.displayedSnapshot.polledAt.IsZero() {
		return
	}
	hasChanged := s.totalCount != p.displayedSnapshot.totalCount
	p.displayedSnapshot = s
	if hasChanged {
		p.updateRows()
	}
}

// isFollowing reports whether the cursor is on the newest event. If so, updateRows moves it to each newer event.
func (p *Pane) isFollowing() bool { return p.table.Cursor() == 0 }

func (p *Pane) updateRows() {
	wasFollowing, terms := p.isFollowing(), strings.Fields(strings.ToLower(p.searchText))
	p.table.SetRows(slices.DeleteFunc(slices.Clone(p.displayedSnapshot.rows), func(r eventRow) bool {
		return p.kindFilter.kinds != nil && !slices.Contains(p.kindFilter.kinds, r.Kind) || !matchesAllTerms(r, terms)
	}))
	if wasFollowing {
		p.table.Move(-len(p.table.Rows()))
	}
}

func matchesAllTerms(r eventRow, terms []string) bool {
	if len(terms) == 0 {
		return true
	}
	fields := []string{string(r.Kind), r.Process.String(), r.InstanceID, r.ItemID, r.Title, r.Detail}
	searchText := strings.ToLower(strings.Join(fields, " "))
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(searchText, term) })
}

// Title returns "Events", followed by the scope and the name of the kind filter.
func (p *Pane) Title() string {
	return panes.JoinTitle("Events", panes.FormatScope(p.env.Selection.Scope), p.kindFilter.name)
}

// SelectedID returns the instance id of the event under the cursor, or "". It implements tui.SelectionProvider.
func (p *Pane) SelectedID() string {
	currentRow, _ := p.table.Current()
	return currentRow.InstanceID
}

// Keys returns the row, movement, search, kind filter, scope and export keys.
func (p *Pane) Keys() []tui.Key {
	searchKeys := p.env.FilterKeys("Words in the event, process, id, title or detail", &p.searchText, p.updateRows)
	rows := p.table.Rows()
	listEvents := func(context.Context) iter.Seq2[datasource.Event, error] {
		events := make([]datasource.Event, len(rows))
		for i, r := range rows {
			events[i] = r.Event
		}
		return view.IterateRows(events)
	}
	return slices.Concat(p.newRowKeys(), p.table.Keys(), searchKeys, []tui.Key{p.newKindKey()},
		p.env.NewScopeKeys(), []tui.Key{panes.NewExportKey(p.env, "events", view.Events, listEvents)})
}

func (p *Pane) newRowKeys() []tui.Key {
	currentRow, found := p.table.Current()
	if !found {
		return nil
	}
	env, id := p.env, currentRow.InstanceID
	openKey := env.NewTreeKey(id)
	if id == "" && currentRow.ItemID != "" {
		openKey = tui.Key{Action: keymap.Open, Label: "item", Handler: func() {
			env.Open.ShowRecovery(currentRow.ItemID, datasource.RecoveryItemFilter{IDs: []string{currentRow.ItemID}})
		}}
	}
	detailKey := tui.Key{Action: keymap.Detail, Handler: func() {
		summary := panes.BuildFieldSection(env, view.Events, currentRow.Event)
		env.ShowDetail(panes.DetailOptions{Title: "Event", InstanceID: id, Summary: summary})
	}}
	return []tui.Key{openKey, detailKey, env.NewItemsKey(id), env.NewCopyKey(cmp.Or(id, currentRow.ItemID))}
}

func (p *Pane) newKindKey() tui.Key {
	failureKinds := []datasource.EventKind{datasource.EventStuck, datasource.EventFailed, datasource.EventSuspended}
	filters := []kindFilter{{}, {"trouble", failureKinds}}
	for _, eventKind := range datasource.EventKinds {
		filters = append(filters, kindFilter{string(eventKind), []datasource.EventKind{eventKind}})
	}
	currentIndex := slices.IndexFunc(filters, func(filter kindFilter) bool { return filter.name == p.kindFilter.name })
	menu := tui.Menu{Title: "Show", InitialIndex: currentIndex}
	for _, filter := range filters {
		menu.Options = append(menu.Options, tui.Option{Label: cmp.Or(filter.name, "every event"), Handler: func() {
			p.kindFilter = filter
			p.updateRows()
		}})
	}
	return tui.Key{Action: keymap.EventKind, Handler: func() { p.env.ShowMenu(menu) }}
}
