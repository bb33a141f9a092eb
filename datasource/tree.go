package datasource

import (
	"cmp"
	"context"
	"slices"
)

// MaxTreeSize is the maximum number of members of a tree.
const MaxTreeSize = 500_000

// TreeReader reads call trees.
type TreeReader interface {
	// ReadTree returns the complete call tree that contains the instance id, or ErrNotFound.
	ReadTree(ctx context.Context, id string) (Tree, error)
	// ListTreeMembers returns the members of the trees that contain ids, unordered. Troubled ones may have the class
	// Running.
	ListTreeMembers(ctx context.Context, ids []string) ([]Instance, error)
}

// Tree holds the nodes of a call tree in depth-first order. A flow may have more than one node at depth 0.
type Tree struct {
	Nodes          []Node
	RequestedIndex int // index of the requested member
	BlockingIndex  int // index of the node that blocks the flow; RequestedIndex if there is none
}

// Node is one member of a tree.
type Node struct {
	Instance
	Depth           int
	DescendantCount int
	// Placeholder marks a caller that is purged or is not a process. Only its ID is set.
	Placeholder bool
	// Items are the recovery items that the instance owns, or sent as a caller.
	Items               []RecoveryItem
	HasFailedDescendant bool
}

// NeedsOperator reports whether the node is Troubled or has a stuck or exhausted item.
func (n Node) NeedsOperator() bool {
	return n.State.Class == Troubled ||
		slices.ContainsFunc(n.Items, func(item RecoveryItem) bool { return item.Verdict != InFlight })
}

// BuildTree builds the tree of members. Each member appears once, even if the parent ids form a cycle.
func BuildTree(members []Instance, items []RecoveryItem, requestedID string) Tree {
	nodes, nodesByID := buildGraph(members)
	for _, item := range items {
		if node := nodesByID[item.InstanceID]; node != nil {
			node.items = append(node.items, item)
		}
	}
	tree := Tree{Nodes: make([]Node, 0, len(nodesByID))}
	for _, node := range nodes {
		if node.parent == nil {
			tree.appendSubtree(node, 0)
		}
	}
	for _, node := range nodes {
		if !node.isAppended {
			tree.appendSubtree(node.findRoot(), 0)
		}
	}
	tree.RequestedIndex = max(0, slices.IndexFunc(tree.Nodes, func(n Node) bool { return n.ID == requestedID }))
	tree.BlockingIndex = tree.findBlockingIndex()
	return tree
}

// graphNode is a member, or a missing parent, in the graph from which a Tree is built.
type graphNode struct {
	*Instance
	parent                           *graphNode
	children                         []*graphNode
	items                            []RecoveryItem
	isMissing, isVisited, isAppended bool
}

// buildGraph links members to their parents and returns them oldest first. Only byID includes missing parents.
func buildGraph(members []Instance) (nodes []*graphNode, nodesByID map[string]*graphNode) {
	nodes, nodesByID = make([]*graphNode, len(members)), make(map[string]*graphNode, len(members))
	for i := range members {
		nodes[i] = &graphNode{Instance: &members[i]}
		nodesByID[members[i].ID] = nodes[i]
	}
	slices.SortFunc(nodes, func(a, b *graphNode) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	for _, node := range nodes {
		if node.ParentID == "" {
			continue
		}
		node.parent = nodesByID[node.ParentID]
		if node.parent == nil {
			node.parent = &graphNode{Instance: &Instance{ID: node.ParentID}, isMissing: true}
			nodesByID[node.ParentID] = node.parent
		}
		node.parent.children = append(node.parent.children, node)
	}
	return nodes, nodesByID
}

// findRoot follows the parent links to a missing parent, or to the first repeated node of a cycle.
func (node *graphNode) findRoot() *graphNode {
	for node.parent != nil && !node.isVisited {
		node.isVisited = true
		node = node.parent
	}
	return node
}

// appendSubtree appends node and its descendants, and reports whether any of them failed or needs an operator.
func (t *Tree) appendSubtree(node *graphNode, depth int) (hasFailure bool) {
	node.isAppended = true
	nodeIndex := len(t.Nodes)
	t.Nodes = append(t.Nodes, Node{
		Instance: *node.Instance, Depth: depth, Placeholder: node.isMissing, Items: node.items,
	})
	for _, child := range node.children {
		if !child.isAppended && t.appendSubtree(child, depth+1) {
			hasFailure = true
		}
	}
	root := &t.Nodes[nodeIndex]
	root.DescendantCount = len(t.Nodes) - nodeIndex - 1
	root.HasFailedDescendant = hasFailure
	return hasFailure || root.NeedsOperator() || root.State.Class == Failed
}

// findBlockingIndex ranks nodes that need an operator first, then suspended, failed and running ones. Among equal
// ranks it selects the deepest, because its callers are waiting for it.
func (t Tree) findBlockingIndex() int {
	bestIndex, bestRank := t.RequestedIndex, 0
	for i, node := range t.Nodes {
		rank := 1 + slices.Index([]Class{Running, Failed, Suspended}, node.State.Class)
		if node.NeedsOperator() {
			rank = 4
		}
		if rank > bestRank || rank == bestRank && rank > 0 && node.Depth > t.Nodes[bestIndex].Depth {
			bestIndex, bestRank = i, rank
		}
	}
	return bestIndex
}
