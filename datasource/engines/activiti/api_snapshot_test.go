package activiti_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

// apiSnapshot is the engine's state according to its REST API.
type apiSnapshot struct {
	instances []engine.Instance
	failures  []engine.Failure
	tasks     []engine.Task
}

func (env testEnv) readAPISnapshot(t *testing.T) apiSnapshot {
	return apiSnapshot{instances: env.ListInstances(t), failures: env.ListFailures(t), tasks: env.ListTasks(t)}
}

func (snapshot apiSnapshot) classifyInstance(instance engine.Instance) datasource.Class {
	switch {
	case instance.Cancelled:
		return datasource.Cancelled
	case !instance.Ended.IsZero():
		return datasource.Completed
	case instance.Suspended:
		return datasource.Suspended
	case slices.ContainsFunc(snapshot.failures,
		func(failure engine.Failure) bool { return failure.InstanceID == instance.ID && failure.IsExhausted }):
		return datasource.Troubled
	}
	return datasource.Running
}

func (snapshot apiSnapshot) assertSource(t *testing.T, source datasource.Source) {
	t.Helper()
	snapshot.assertInstances(t, source)
	snapshot.assertTrees(t, source)
	snapshot.assertQueue(t, source)
	snapshot.assertTasks(t, source)
	overview := monitor.New(source, monitor.Options{}).Poll(t.Context())
	require.NoError(t, overview.Err)
	expectedCounts, actualCounts := snapshot.countOverview(overview)
	require.Equal(t, expectedCounts, actualCounts)
}

type instanceSummary struct {
	Process        datasource.Process
	Title, Parent  string
	Class          datasource.Class
	Started, Ended int64
}

func (snapshot apiSnapshot) assertInstances(t *testing.T, source datasource.Source) {
	expected, actual := map[string]instanceSummary{}, map[string]instanceSummary{}
	for _, entry := range snapshot.instances {
		expected[entry.ID] = instanceSummary{datasource.Process{Domain: entry.Tenant, Name: entry.Process},
			entry.BusinessKey,
			entry.ParentID, snapshot.classifyInstance(entry), entry.Started.UnixMilli(), entry.Ended.UnixMilli()}
	}
	for _, class := range datasource.Classes {
		filter := datasource.InstanceFilter{Classes: []datasource.Class{class}}
		for _, entry := range listAll(t, source.ListInstances, filter) {
			require.Equal(t, class, entry.State.Class)
			actual[entry.ID] = instanceSummary{entry.Process, entry.Title, entry.ParentID, entry.State.Class,
				entry.Started.UnixMilli(), entry.Ended.UnixMilli()}
		}
	}
	require.Equal(t, expected, actual)
}

// assertTrees checks that each call tree in source contains all its instances, each as a child node of its parent.
func (snapshot apiSnapshot) assertTrees(t *testing.T, source datasource.Source) {
	parentIDs, membersByRoot := map[string]string{}, map[string][]string{}
	for _, instance := range snapshot.instances {
		parentIDs[instance.ID] = instance.ParentID
	}
	findRoot := func(id string) string {
		for parentIDs[id] != "" {
			id = parentIDs[id]
		}
		return id
	}
	for _, instance := range snapshot.instances {
		membersByRoot[findRoot(instance.ID)] = append(membersByRoot[findRoot(instance.ID)], instance.ID)
	}
	for _, expectedMembers := range membersByRoot {
		tree, err := source.ReadTree(t.Context(), expectedMembers[len(expectedMembers)-1])
		require.NoError(t, err)
		var members, path []string
		for _, node := range tree.Nodes {
			path = append(path[:node.Depth], node.ID)
			if node.Depth > 0 {
				require.Equal(t, parentIDs[node.ID], path[node.Depth-1])
			}
			// A root id can also connect two parts of a tree whose intermediate instance was purged.
			if !node.Placeholder && (node.FlowID == "" || findRoot(node.ID) == findRoot(expectedMembers[0])) {
				members = append(members, node.ID)
			}
		}
		require.ElementsMatch(t, expectedMembers, members)
	}
}

func (snapshot apiSnapshot) assertQueue(t *testing.T, source datasource.Source) {
	var actual []engine.Failure
	for _, item := range listAll(t, source.ListRecoveryItems, datasource.RecoveryItemFilter{}) {
		actual = append(actual, engine.Failure{ID: item.ID, InstanceID: item.InstanceID, Message: item.Cause,
			IsExhausted: item.Verdict == datasource.Exhausted})
	}
	require.ElementsMatch(t, snapshot.failures, actual)
}

func (snapshot apiSnapshot) assertTasks(t *testing.T, source datasource.Source) {
	var expected, actual []engine.Task
	for _, task := range snapshot.tasks {
		task.Created, task.Ended = task.Created.UTC(), task.Ended.UTC()
		expected = append(expected, task)
	}
	for _, task := range listAll(t, source.ListTasks, datasource.TaskFilter{}) {
		actual = append(actual, engine.Task{ID: task.ID, Name: task.Title, InstanceID: task.InstanceID,
			Assignee: task.Assignees, Created: task.Created.UTC(), Ended: task.Ended.UTC()})
	}
	require.ElementsMatch(t, expected, actual)
}

// waitForOverview polls monitor, which caches earlier counts, until its overview equals the snapshot.
func (snapshot apiSnapshot) waitForOverview(t *testing.T, monitor *monitor.Monitor) {
	var expected, actual overviewCounts
	testenv.WaitUntil(t, "the overview to equal the snapshot", func() bool {
		expected, actual = snapshot.countOverview(monitor.Poll(t.Context()))
		return reflect.DeepEqual(expected, actual)
	}, func() string { return fmt.Sprintf("expected: %+v\nactual: %+v", expected, actual) })
}

type overviewCounts struct {
	Count, Older map[datasource.Process]datasource.ClassCounts
	Buckets      []datasource.ClassCounts
	Queue        map[bool]int // keyed by whether the retries are exhausted
}

func (snapshot apiSnapshot) countOverview(overview *monitor.Overview) (expected, actual overviewCounts) {
	newCounts := func() overviewCounts {
		return overviewCounts{map[datasource.Process]datasource.ClassCounts{},
			map[datasource.Process]datasource.ClassCounts{}, make([]datasource.ClassCounts, len(overview.Buckets)),
			map[bool]int{true: 0, false: 0}}
	}
	expected, actual = newCounts(), newCounts()
	for _, instance := range snapshot.instances {
		process, class := datasource.Process{Domain: instance.Tenant, Name: instance.Process},
			snapshot.classifyInstance(instance)
		windowCounts, olderOpenCounts := expected.Count[process], expected.Older[process]
		bucketIndex := slices.IndexFunc(overview.Buckets,
			func(bucket datasource.Bucket) bool { return instance.Started.Before(bucket.Window.Until) })
		switch {
		case !instance.Started.Before(overview.Window.Since):
			windowCounts.Add(class, 1)
			if bucketIndex >= 0 { // otherwise the overview is outdated, and Count differs
				expected.Buckets[bucketIndex].Add(class, 1)
			}
		case class.IsOpen():
			olderOpenCounts.Add(class, 1)
		default:
			continue
		}
		expected.Count[process], expected.Older[process] = windowCounts, olderOpenCounts
	}
	for _, failure := range snapshot.failures {
		expected.Queue[failure.IsExhausted]++
	}
	for _, process := range overview.Processes {
		actual.Count[process.Process], actual.Older[process.Process] = process.Count, process.OlderOpen
	}
	for bucketIndex, bucket := range overview.Buckets {
		actual.Buckets[bucketIndex] = bucket.Count
	}
	actual.Queue[true], actual.Queue[false] = overview.Queue.Exhausted, overview.Queue.InFlight
	return expected, actual
}
