package purge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
)

// Tree lists the members of one call tree, callers before their callees.
type Tree []datasource.Instance

// ReadTrees returns the distinct call trees that contain ids.
func ReadTrees(ctx context.Context, source datasource.TreeReader, ids []string) ([]Tree, error) {
	members, err := source.ListTreeMembers(ctx, ids)
	if err != nil {
		return nil, err
	}
	var trees []Tree
	var flowID string
	indexByFlowID := map[string]int{}
	for _, node := range datasource.BuildTree(members, nil, "").Nodes {
		if node.Depth == 0 {
			flowID = ""
		}
		if node.Placeholder {
			continue
		}
		// FlowID joins the fragments of a tree whose intermediate members were purged.
		flowID = cmp.Or(flowID, node.FlowID, node.ID)
		if _, found := indexByFlowID[flowID]; !found {
			indexByFlowID[flowID] = len(trees)
			trees = append(trees, nil)
		}
		trees[indexByFlowID[flowID]] = append(trees[indexByFlowID[flowID]], node.Instance)
	}
	return trees, nil
}

// GetSkipReason returns the reason to skip t, or "" if it can be purged. A zero endedBefore disables the age check.
// skipReasons maps an instance id to the engine's skip reason, which applies to the entire tree.
func (t Tree) GetSkipReason(endedBefore time.Time, skipReasons map[string]string) string {
	for _, member := range t {
		switch {
		case member.State.Class.IsOpen() || member.State.Class == datasource.Unknown:
			return "only ended trees are purged, and " + member.ID + " is " + member.State.Name
		case skipReasons[member.ID] != "":
			return skipReasons[member.ID]
		case !endedBefore.IsZero() && (member.Ended.IsZero() || !member.Ended.Before(endedBefore)):
			return "a tree is purged whole, and " + member.ID + " ended too recently"
		}
	}
	return ""
}

// ListLeavesFirst returns the ids, callees first, so that an interrupted purge retains the root.
func (t Tree) ListLeavesFirst() []string {
	ids := make([]string, len(t))
	for i, member := range t {
		ids[i] = member.ID
	}
	slices.Reverse(ids)
	return ids
}
