package purge

import (
	"maps"
	"slices"

	"bpmtop/datasource"
)

// Callers blocks the purge of a parent instance until all its descendants are purged, so that none is orphaned.
// The zero value contains no trees and skips no instance.
type Callers struct {
	nodesByID map[string]*treeNode
}

type treeNode struct {
	caller     *treeNode
	height     int    // length of the longest path to a leaf
	retainedID string // id of a descendant that was not purged
}

// NewCallers returns a Callers with the parent link and the height of every member of trees.
func NewCallers(trees []Tree) Callers {
	c := Callers{nodesByID: map[string]*treeNode{}}
	for _, tree := range trees {
		for _, member := range tree {
			caller := c.nodesByID[member.ParentID]
			if caller == nil { // the parent was purged, so link to the root
				caller = c.nodesByID[tree[0].ID]
			}
			c.nodesByID[member.ID] = &treeNode{caller: caller}
		}
		for _, id := range tree.ListLeavesFirst() {
			if member := c.nodesByID[id]; member.caller != nil {
				member.caller.height = max(member.caller.height, member.height+1)
			}
		}
	}
	return c
}

// GroupByHeight groups instances by ascending tree height, so that descendants precede their ancestors.
func (c Callers) GroupByHeight(instances []datasource.Instance) [][]datasource.Instance {
	instancesByHeight := map[int][]datasource.Instance{}
	for _, instance := range instances {
		height := 0
		node := c.nodesByID[instance.ID]
		if node != nil {
			height = node.height
		}
		instancesByHeight[height] = append(instancesByHeight[height], instance)
	}
	var levels [][]datasource.Instance
	for _, height := range slices.Sorted(maps.Keys(instancesByHeight)) {
		levels = append(levels, instancesByHeight[height])
	}
	return levels
}

// MarkRetained records that the purge of id is not confirmed, which blocks the purge of its ancestors.
func (c Callers) MarkRetained(id string) {
	for node := c.nodesByID[id]; node != nil && node.caller != nil && node.caller.retainedID == ""; node = node.caller {
		node.caller.retainedID = id
	}
}

// GetSkipReason returns a skip reason if a descendant of instance was passed to MarkRetained, and "" otherwise.
func (c Callers) GetSkipReason(instance datasource.Instance) string {
	node := c.nodesByID[instance.ID]
	if node != nil && node.retainedID != "" {
		return "its descendant " + node.retainedID + " was not purged"
	}
	return ""
}
