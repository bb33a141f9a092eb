package datasource

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

func TestBuildTreeIncludesEachMemberOnce(t *testing.T) {
	property.Check(t, 500, func(t *rapid.T) {
		var members []Instance
		var expectedIDs, actualIDs []string
		for memberIndex, parentIndex := range rapid.SliceOfN(rapid.IntRange(-1, 15), 1, 12).Draw(t, "parents") {
			member := Instance{ID: strconv.Itoa(memberIndex)}
			if parentIndex >= 0 {
				member.ParentID = strconv.Itoa(parentIndex)
			}
			members, expectedIDs = append(members, member), append(expectedIDs, member.ID)
		}
		tree := BuildTree(members, nil, "0")
		require.Equal(t, "0", tree.Nodes[tree.RequestedIndex].ID)
		var path []string
		for _, node := range tree.Nodes {
			path = append(path[:node.Depth], node.ID)
			if node.Depth > 0 {
				require.Equal(t, node.ParentID, path[node.Depth-1])
			}
			if !node.Placeholder {
				actualIDs = append(actualIDs, node.ID)
			}
		}
		require.ElementsMatch(t, expectedIDs, actualIDs)
	})
}

func TestCallerOfStuckMessageIsBlockingNode(t *testing.T) {
	runningState := State{Class: Running}
	members := []Instance{
		{ID: "1", State: runningState}, {ID: "2", ParentID: "1", State: runningState},
		{ID: "3", ParentID: "2", State: runningState},
	}
	item := RecoveryItem{InstanceID: "2", Relation: RelationCaller, Verdict: InFlight}
	require.Equal(t, 2, BuildTree(members, []RecoveryItem{item}, "1").BlockingIndex)
	item.Verdict = Stuck
	require.Equal(t, 1, BuildTree(members, []RecoveryItem{item}, "1").BlockingIndex)
}
