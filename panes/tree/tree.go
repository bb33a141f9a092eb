// Package tree implements the pane that displays the complete call tree of an instance.
package tree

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

type loadedTree struct {
	outline
	requestedIndex, blockingIndex int
	timeline                      tui.Timeline // spans all nodes at load time
	hasOpenNode                   bool
}

func newLoadedTree(tree datasource.Tree, now time.Time) loadedTree {
	loaded := loadedTree{outline: newOutline(tree), requestedIndex: tree.RequestedIndex,
		blockingIndex: tree.BlockingIndex}
	for i := range tree.Nodes {
		node := &tree.Nodes[i]
		loaded.timeline.Extend(node.Started, node.Age(now))
		loaded.hasOpenNode = loaded.hasOpenNode || node.State.Class.IsOpen()
	}
	return loaded
}

// Pane displays one call tree as a table with collapsible nodes.
type Pane struct {
	env       *panes.Env
	id        string
	loader    *tui.Loader[loadedTree]
	tree      loadedTree
	table     tui.Table[nodeRow]
	maxLevels int // indentation levels that fit the screen width
}

// New returns the pane for the tree that contains instance id. If id is empty, the pane shows how to open one.
func New(env *panes.Env, id string) *Pane {
	p := &Pane{env: env}
	p.loader = tui.NewLoader(env.Session, panes.ListRefreshInterval, p.handleLoaded)
	p.table = tui.Table[nodeRow]{ID: getRowID, Markable: true, Columns: p.buildColumns()}
	p.loadTree(id)
	return p
}

func (p *Pane) loadTree(id string) {
	if id == "" {
		return
	}
	p.id, p.tree = id, loadedTree{}
	p.table.Reset()
	source := p.env.Source
	p.loader.Load(func(ctx context.Context, _ func(int)) (loadedTree, error) {
		tree, err := source.ReadTree(ctx, id)
		return newLoadedTree(tree, time.Now()), panes.DescribeNotFound(id, err)
	})
}

func (p *Pane) handleLoaded(tree loadedTree) {
	tree.collapsedIDs = p.tree.collapsedIDs
	p.tree = tree
	if tree.collapsedIDs != nil {
		p.table.SetRows(tree.listVisibleRows())
		return
	}
	p.tree.collapseLargeSubtrees()
	p.tree.expandAncestors(tree.requestedIndex)
	p.selectNode(tree.blockingIndex)
}

func (p *Pane) selectNode(nodeIndex int) {
	p.tree.expandAncestors(nodeIndex)
	p.table.SetRows(p.tree.listVisibleRows())
	p.table.Select(p.tree.nodes[nodeIndex].ID)
}

// Show reloads the call tree periodically until ctx is cancelled.
func (p *Pane) Show(ctx context.Context) { p.loader.Show(ctx) }

// Title returns the breadcrumb text, which includes the instance id if there is one.
func (p *Pane) Title() string {
	if p.id == "" {
		return "Tree"
	}
	return "Tree of " + p.id
}

// SelectedID returns the instance id of the node under the cursor, or p.id if that is a placeholder or there is none.
func (p *Pane) SelectedID() string {
	if currentRow, found := p.table.Current(); found && !currentRow.Placeholder {
		return cmp.Or(currentRow.StepOwnerID, currentRow.ID)
	}
	return p.id
}

// Keys returns the detail, action, collapse, movement, find and export keys for the node under the cursor.
func (p *Pane) Keys() []tui.Key {
	findKey := p.env.NewFindKey(p.findInstance)
	currentRow, found := p.table.Current()
	if !found {
		return append(p.loader.Keys(), findKey)
	}
	detailKey := p.env.NewInstanceDetailKey(currentRow.Instance).
		DisabledIf(currentRow.Placeholder, "This caller is purged, or is not a process")
	openKey := detailKey
	openKey.Action, openKey.Label = keymap.Open, "detail"
	detailKey.Label = tui.HiddenLabel
	return slices.Concat(
		[]tui.Key{openKey, detailKey, p.newRecoverKey(currentRow)}, p.newCollapseKeys(currentRow),
		[]tui.Key{p.env.NewItemsKey(currentRow.ID), p.env.NewTasksKey(currentRow.ID), p.env.NewCopyKey(currentRow.ID)},
		p.env.NewControlKeys(p.listSelectedIDs, &p.table), p.table.Keys(), p.loader.Keys(),
		[]tui.Key{findKey, panes.NewExportKey(p.env, "tree", view.Tree, panes.NewSliceSource(p.tree.nodes))})
}

// findInstance selects the node with id. If the tree has no such node, it loads the tree of instance id.
func (p *Pane) findInstance(id string) {
	nodeIndex := slices.IndexFunc(p.tree.nodes, func(n datasource.Node) bool { return n.ID == id })
	if nodeIndex >= 0 {
		p.selectNode(nodeIndex)
	} else {
		p.loadTree(id)
	}
}

func getRowID(r nodeRow) string { return r.ID }

func (p *Pane) listSelectedIDs() []string {
	return panes.CollectIDs(p.table.MarkedOrCurrent(), getRowID)
}

// newRecoverKey returns the key that recovers the items of the selected nodes and of their descendants.
func (p *Pane) newRecoverKey(currentRow nodeRow) tui.Key {
	key := p.env.NewRecoverKey(func() verbs.Recover {
		var items []datasource.RecoveryItem
		nextIndex := 0
		for _, r := range p.table.MarkedOrCurrent() {
			for nextIndex = max(nextIndex, r.nodeIndex); nextIndex <= r.nodeIndex+r.DescendantCount; nextIndex++ {
				items = append(items, p.tree.nodes[nextIndex].Items...)
			}
		}
		return verbs.Recover{IDs: panes.CollectIDs(items, func(i datasource.RecoveryItem) string { return i.ID })}
	}, &p.table)
	hasNoItems := len(currentRow.Items) == 0 && !currentRow.HasFailedDescendant && !p.table.HasMarks()
	hint := p.env.KeyName(keymap.Stalled) + " goes to where the flow has stalled"
	return key.DisabledIf(hasNoItems, "This instance has no recovery item; "+hint)
}

func (p *Pane) newCollapseKeys(currentRow nodeRow) []tui.Key {
	t := &p.tree
	newCollapseHandler := func(applyUpdate func()) func() {
		return func() {
			applyUpdate()
			p.table.SetRows(t.listVisibleRows())
		}
	}
	handleLeft := newCollapseHandler(func() { t.collapsedIDs[currentRow.ID] = true })
	handleRight := func() { p.table.Move(min(1, currentRow.DescendantCount)) }
	if t.collapsedIDs[currentRow.ID] {
		handleRight = newCollapseHandler(func() { delete(t.collapsedIDs, currentRow.ID) })
	}
	if currentRow.DescendantCount == 0 || t.collapsedIDs[currentRow.ID] {
		handleLeft = func() { p.table.Select(t.nodes[max(0, t.parentIndexes[currentRow.nodeIndex])].ID) }
	}
	return []tui.Key{
		{Action: keymap.Left, Label: "fold", Handler: handleLeft},
		{Action: keymap.Right, Handler: handleRight},
		{Action: keymap.FoldAll, Handler: newCollapseHandler(func() {
			t.toggleCollapseAll()
			t.expandAncestors(currentRow.nodeIndex)
		})},
		{Action: keymap.Stalled, Handler: func() { p.selectNode(t.blockingIndex) }},
	}
}
