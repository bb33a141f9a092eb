package tree

import (
	"strings"

	"bpmtop/datasource"
)

// autoCollapseThreshold is the descendant count above which a non-root node is initially collapsed.
const autoCollapseThreshold = 50

// outline is a call tree with the collapsed state of its nodes. parentIndexes and isLastChild are indexed like nodes.
type outline struct {
	nodes         []datasource.Node
	parentIndexes []int // -1 for a root
	isLastChild   []bool
	collapsedIDs  map[string]bool
}

// newOutline computes the parent indexes of tree. Call it on a background goroutine, because tree can be very large.
func newOutline(tree datasource.Tree) outline {
	o := outline{nodes: tree.Nodes, parentIndexes: make([]int, len(tree.Nodes)),
		isLastChild: make([]bool, len(tree.Nodes))}
	var ancestorIndexes []int
	for i := range o.nodes {
		node := &o.nodes[i]
		ancestorIndexes = ancestorIndexes[:node.Depth]
		o.parentIndexes[i] = -1
		if node.Depth > 0 {
			o.parentIndexes[i] = ancestorIndexes[node.Depth-1]
		}
		nextIndex := i + node.DescendantCount + 1
		o.isLastChild[i] = nextIndex == len(o.nodes) || o.nodes[nextIndex].Depth < node.Depth
		ancestorIndexes = append(ancestorIndexes, i)
	}
	return o
}

// collapseLargeSubtrees collapses only the non-root nodes with more than autoCollapseThreshold descendants.
func (o *outline) collapseLargeSubtrees() {
	o.collapsedIDs = map[string]bool{}
	for i := range o.nodes {
		node := &o.nodes[i]
		if node.DescendantCount > autoCollapseThreshold && node.Depth > 0 {
			o.collapsedIDs[node.ID] = true
		}
	}
}

// toggleCollapseAll expands all nodes if any is collapsed. Otherwise it collapses every non-root node with children.
func (o *outline) toggleCollapseAll() {
	if len(o.collapsedIDs) > 0 {
		clear(o.collapsedIDs)
		return
	}
	for i := range o.nodes {
		node := &o.nodes[i]
		if node.DescendantCount > 0 && node.Depth > 0 {
			o.collapsedIDs[node.ID] = true
		}
	}
}

// expandAncestors expands every ancestor of the node at nodeIndex.
func (o *outline) expandAncestors(nodeIndex int) {
	for nodeIndex = o.parentIndexes[nodeIndex]; nodeIndex >= 0; nodeIndex = o.parentIndexes[nodeIndex] {
		delete(o.collapsedIDs, o.nodes[nodeIndex].ID)
	}
}

// listVisibleRows returns the nodes that have no collapsed ancestor.
func (o *outline) listVisibleRows() []nodeRow {
	var rows []nodeRow
	for i := 0; i < len(o.nodes); i++ {
		node := &o.nodes[i]
		rows = append(rows, nodeRow{node, i})
		if node.DescendantCount > 0 && o.collapsedIDs[node.ID] {
			i += node.DescendantCount
		}
	}
	return rows
}

// nodeRow points to its node, so that it identifies the same instance after a reload changes the indexes.
type nodeRow struct {
	*datasource.Node
	nodeIndex int
}

// formatBranches returns the tree connectors for the node at nodeIndex, limited to its innermost maxLevels levels.
func (o *outline) formatBranches(nodeIndex, maxLevels int) string {
	var connectors []string
	for i := nodeIndex; o.parentIndexes[i] >= 0 && len(connectors) < maxLevels; i = o.parentIndexes[i] {
		connector := "│ "
		switch {
		case i == nodeIndex && o.isLastChild[i]:
			connector = "└─"
		case i == nodeIndex:
			connector = "├─"
		case o.isLastChild[i]:
			connector = "  "
		}
		connectors = append([]string{connector}, connectors...)
	}
	return strings.Join(connectors, "")
}
