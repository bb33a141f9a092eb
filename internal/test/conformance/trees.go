package conformance

import (
	"fmt"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/test/fixture"
)

// newTreeMember returns a running instance with parentID and rootID. Start times increase with id.
func (w *testEnv) newTreeMember(id, parentID, rootID int) fixture.Instance {
	i := w.newRunningInstance(id, 2*time.Hour-time.Duration(id)*time.Second)
	i.Parent, i.Root = parentID, rootID
	return i
}

// readTree returns the tree that contains memberID, and its nodes as ID@DEPTH. A placeholder has the id "?".
func (w *testEnv) readTree(memberID int) (datasource.Tree, []string) {
	tree, err := w.source.ReadTree(w.ctx, formatID(memberID))
	w.NoError(err)
	w.Equal(formatID(memberID), tree.Nodes[tree.RequestedIndex].ID)
	var nodes []string
	for _, node := range tree.Nodes {
		if node.Placeholder {
			node.ID = "?"
		}
		nodes = append(nodes, fmt.Sprintf("%s@%d", node.ID, node.Depth))
	}
	return tree, nodes
}

func testCompleteTree(w *testEnv) {
	const a, b, c, d, e, f = 1, 2, 3, 4, 5, 6
	w.upsertInstances(w.newTreeMember(a, 0, a), w.newTreeMember(b, a, a), w.newTreeMember(c, b, a),
		withClass(datasource.Completed, w.newTreeMember(d, c, a)),
		w.newTreeMember(e, c, a), withClass(datasource.Completed, w.newTreeMember(f, b, a)), w.newTreeMember(10, 0, 10),
		w.newTreeMember(11, 10, 10))
	for memberID := a; memberID <= f; memberID++ {
		tree, nodes := w.readTree(memberID)
		w.Equal([]string{"1@0", "2@1", "3@2", "4@3", "5@3", "6@2"}, nodes)
		w.Equal(formatID(e), tree.Nodes[tree.BlockingIndex].ID, "the deepest open member is the blocking node")
	}
	w.Equal([]string{"10", "1"}, collectIDs(w.listInstances(datasource.InstanceFilter{OnlyRoots: true})))
	for _, missingID := range []string{"404", "x'y", "01"} {
		_, err := w.source.ReadTree(w.ctx, missingID)
		w.ErrorIs(err, datasource.ErrNotFound)
	}
}

func testMissingParents(env *testEnv) {
	newCompletedMember := func(id, parentID, rootID int) fixture.Instance {
		return withClass(datasource.Completed, env.newTreeMember(id, parentID, rootID))
	}
	env.upsertInstances(newCompletedMember(2, 1, 1), newCompletedMember(3, 1, 1), newCompletedMember(4, 3, 1))
	_, nodes := env.readTree(4)
	env.Equal([]string{"?@0", "2@1", "3@1", "4@2"}, nodes, "the root was purged")

	env.upsertInstances(newCompletedMember(11, 0, 0), newCompletedMember(12, 11, 0), newCompletedMember(13, 12, 0),
		newCompletedMember(14, 11, 0))
	_, nodes = env.readTree(12)
	env.Equal([]string{"11@0", "12@1", "13@2", "14@1"}, nodes, "no member has a root id")

	env.upsertInstances(newCompletedMember(22, 21, 0), newCompletedMember(23, 21, 0))
	_, nodes = env.readTree(23)
	env.Equal([]string{"?@0", "22@1", "23@1"}, nodes, "both at once")
}

func testParentCycle(env *testEnv) {
	newCompletedMember := func(id, parentID int) fixture.Instance {
		return withClass(datasource.Completed, env.newTreeMember(id, parentID, 1))
	}
	env.upsertInstances(newCompletedMember(1, 3), newCompletedMember(2, 1), newCompletedMember(3, 2),
		newCompletedMember(4, 3))
	_, nodes := env.readTree(4)
	env.Equal([]string{"1@0", "2@1", "3@2", "4@3"}, nodes)
}

func testLargeTree(env *testEnv) {
	var members []fixture.Instance
	for id := 1; id <= 1100; id++ { // exceeds Oracle's limit of 1,000 values in an IN list
		members = append(members, withClass(datasource.Completed, env.newTreeMember(id, min(id-1, 50), 1)))
	}
	env.upsertInstances(members...)
	tree, nodes := env.readTree(25)
	env.Len(nodes, 1100)
	env.Equal("1100@50", nodes[1099])
	env.Equal(1099, tree.Nodes[0].DescendantCount)
}
