package conformance

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/test/fixture"
)

func (w *testEnv) hasQueue() bool {
	_, err := w.source.ListRecoveryItems(w.ctx, datasource.RecoveryItemFilter{}, datasource.Page{Limit: 1})
	return !w.isUnsupported(err)
}

// listItems returns the recovery items that match filter. It uses a page size of 1, so it also tests pagination.
func (w *testEnv) listItems(filter datasource.RecoveryItemFilter) (recoveryItems []datasource.RecoveryItem) {
	for page := (datasource.Page{Limit: 1}); ; {
		itemPage, err := w.source.ListRecoveryItems(w.ctx, filter, page)
		w.NoError(err)
		recoveryItems = append(recoveryItems, itemPage.Rows...)
		page.After = itemPage.Next
		if page.After == "" {
			return recoveryItems
		}
	}
}

// addStuckItem stores a stuck or exhausted item, in the first of states that the engine supports.
func (w *testEnv) addStuckItem(item fixture.Item, states ...fixture.ItemState) {
	item.Since, item.Cause = w.getLocalTimeAgo(time.Hour), "no route to host"
	for _, item.State = range append(states, fixture.Exhausted, fixture.Waiting) {
		if w.insertRows(w.fixture.ItemRows(item)) {
			return
		}
	}
	w.Fail("the fixture supports neither a stuck nor an exhausted ItemState")
}

func testTwoItems(env *testEnv) {
	if !env.hasQueue() {
		return
	}
	owner, oldOwner := env.newRunningInstance(1, 2*time.Hour), env.newRunningInstance(3, 48*time.Hour)
	env.upsertInstances(owner, env.newRunningInstance(2, 2*time.Hour), oldOwner)
	env.addStuckItem(fixture.Item{ID: 1, Owner: owner})
	env.addStuckItem(fixture.Item{ID: 2, Owner: owner}, fixture.Waiting)
	env.addStuckItem(fixture.Item{ID: 3, Owner: oldOwner})
	classCounts, olderOpenCounts := env.countClasses()
	env.Equal(datasource.ClassCounts{Running: 1, Troubled: 1}, classCounts)
	env.Equal(datasource.ClassCounts{Troubled: 1}, olderOpenCounts)

	recoveryItems := env.listItems(datasource.RecoveryItemFilter{InstanceIDs: []string{"1"}})
	env.Len(recoveryItems, 2)
	for _, item := range recoveryItems {
		env.Equal([]datasource.RecoveryItem{item}, env.listItems(datasource.RecoveryItemFilter{IDs: []string{item.ID}}))
		env.Equal(datasource.RelationOwner, item.Relation)
		env.Equal(orderProcess.Name, item.Process.Name)
		env.True(item.Since.Equal(env.now.Add(-time.Hour)), "since %s", item.Since)
		sections, err := env.source.ReadRecoveryItemDetail(env.ctx, item)
		env.NoError(err)
		for _, section := range sections {
			env.NoError(section.Err, section.Title)
		}
	}
	overview := env.advanceAndPoll(env.newMonitor(env.source, monitor.Selection{}), 0)
	env.Equal(3, overview.Queue.Stuck+overview.Queue.Exhausted)
	env.Len(overview.Processes, 1, "items and instances have the same Process")
	env.Equal(monitor.ProcessCount{
		Process: recoveryItems[0].Process, Count: classCounts, OlderOpen: olderOpenCounts, Stuck: 3,
		OldestStuck: recoveryItems[0].Since, Trend: overview.Processes[0].Trend,
	}, overview.Processes[0])
}

func testTroubledLatency(env *testEnv) {
	if !env.hasQueue() {
		return
	}
	firstOwner, secondOwner := env.newRunningInstance(1, time.Hour), env.newRunningInstance(2, time.Hour)
	secondOwner.Process.Name = "Invoice"
	env.upsertInstances(firstOwner, secondOwner, env.newRunningInstance(3, time.Hour))
	env.addStuckItem(fixture.Item{ID: 1, Owner: firstOwner})
	m := env.newMonitor(forcedStrategySource{env.source, true}, monitor.Selection{})
	assertCountsAfter := func(delay time.Duration, expected datasource.ClassCounts) {
		overview := env.advanceAndPoll(m, delay)
		classCounts, _ := sumStates(overview)
		env.Equal(expected, classCounts)
		env.True(overview.ReconciledAt.Equal(initialTime), "no recount was needed")
	}
	assertCountsAfter(0, datasource.ClassCounts{Running: 2, Troubled: 1})
	env.addStuckItem(fixture.Item{ID: 2, Owner: secondOwner})
	assertCountsAfter(time.Minute, datasource.ClassCounts{Running: 1, Troubled: 2})
	if env.upsertInstances(withClass(datasource.Suspended, firstOwner)) {
		assertCountsAfter(time.Minute, datasource.ClassCounts{Running: 1, Troubled: 1, Suspended: 1})
		env.upsertInstances(firstOwner)
		assertCountsAfter(time.Minute, datasource.ClassCounts{Running: 1, Troubled: 2})
	}
	env.NoError(env.store.ApplyDiff(env.ctx, env.otherRows, nil))
	assertCountsAfter(time.Minute-5*time.Second, datasource.ClassCounts{Running: 3})
}

func testNestedFailure(env *testEnv) {
	if !env.hasQueue() {
		return
	}
	root, child, grandchild := env.newTreeMember(1, 0, 1), env.newTreeMember(2, 1, 1), env.newTreeMember(3, 2, 1)
	env.upsertInstances(root, child, grandchild, env.newTreeMember(4, 3, 1))
	env.addStuckItem(fixture.Item{ID: 1, Owner: grandchild, Callers: []fixture.Instance{child, root}})
	env.Len(env.listItems(datasource.RecoveryItemFilter{}), 1)
	classCounts, _ := env.countClasses()
	env.Equal(datasource.ClassCounts{Running: 3, Troubled: 1}, classCounts)

	tree, _ := env.readTree(1)
	env.Equal(2, tree.BlockingIndex)
	for nodeIndex, node := range tree.Nodes {
		env.Equal(nodeIndex < 2, node.HasFailedDescendant)
		env.Equal(nodeIndex == 2, node.State.Class == datasource.Troubled)
	}
}

func testVerdicts(env *testEnv) {
	if !env.hasQueue() {
		return
	}
	expected, troubledCount := map[string]datasource.Verdict{}, 0
	for caseIndex, testCase := range []struct {
		state   fixture.ItemState
		age     time.Duration
		verdict datasource.Verdict
	}{
		{fixture.Waiting, 14 * time.Minute, datasource.InFlight},
		{fixture.Waiting, 16 * time.Minute, datasource.Stuck},
		{fixture.Retrying, 30 * time.Hour, datasource.InFlight},
		{fixture.Exhausted, time.Second, datasource.Exhausted},
	} {
		owner := env.newRunningInstance(caseIndex+1, 20*time.Hour)
		env.upsertInstances(owner)
		if env.insertRows(env.fixture.ItemRows(fixture.Item{
			ID: caseIndex + 1, Owner: owner, State: testCase.state, Since: env.getLocalTimeAgo(testCase.age),
			Cause: "refused",
		})) {
			expected[formatID(caseIndex+1)] = testCase.verdict
			if testCase.verdict != datasource.InFlight {
				troubledCount++
			}
		}
	}
	readVerdicts := func(filter datasource.RecoveryItemFilter) map[string]datasource.Verdict {
		actual := map[string]datasource.Verdict{}
		for _, item := range env.listItems(filter) {
			actual[item.InstanceID] = item.Verdict
		}
		return actual
	}
	env.NotZero(troubledCount)
	env.Equal(expected, readVerdicts(datasource.RecoveryItemFilter{}))
	env.Len(readVerdicts(datasource.RecoveryItemFilter{
		Verdicts: []datasource.Verdict{datasource.Stuck, datasource.Exhausted},
	}), troubledCount)
	classCounts, _ := env.countClasses()
	env.Equal(troubledCount, classCounts.Troubled)

	if expected["2"] != "" {
		expected["2"] = datasource.InFlight
	}
	env.Equal(expected, readVerdicts(datasource.RecoveryItemFilter{
		MinAge: &datasource.MinAge{
			Default: time.Minute, ByProcess: map[string]time.Duration{orderProcess.Name: time.Hour},
		},
	}))
}

func testSimilarIDs(env *testEnv) {
	if !env.hasQueue() {
		return
	}
	env.upsertInstances(env.newRunningInstance(1, time.Hour), env.newRunningInstance(12, time.Hour),
		env.newRunningInstance(120, time.Hour))
	env.addStuckItem(fixture.Item{ID: 1, Owner: env.instances[120]}, fixture.Waiting)
	env.Empty(env.listItems(datasource.RecoveryItemFilter{InstanceIDs: []string{"1", "12"}}))
	env.Len(env.listItems(datasource.RecoveryItemFilter{InstanceIDs: []string{"120"}}), 1)
	filter := datasource.InstanceFilter{Classes: []datasource.Class{datasource.Troubled}}
	env.Equal([]string{"120"}, collectIDs(env.listInstances(filter)))
}
