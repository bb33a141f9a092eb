package conformance

import (
	"context"
	"sync/atomic"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/test/fixture"
)

// recountsPerHour is the number of periodic recounts in an hour.
const recountsPerHour = 12

// runRecounts runs roundCount recounts. Each advances the clock by five minutes and polls m until it completes.
func (w *testEnv) runRecounts(m *monitor.Monitor, roundCount int) (overview *monitor.Overview) {
	for range roundCount {
		overview = w.advanceAndPoll(m, 5*time.Minute)
		for startedAt := w.now; overview.ReconciledAt.Before(startedAt); {
			overview = w.advanceAndPoll(m, 2*time.Second)
			w.Less(w.now.Sub(startedAt), 6*time.Minute, "the recount must end")
		}
	}
	return overview
}

// assertMatchesNewMonitor compares actual with the overview of a newly created monitor.
func (w *testEnv) assertMatchesNewMonitor(actual *monitor.Overview, message string) {
	expected := w.advanceAndPoll(w.newMonitor(forcedStrategySource{w.source, true}, actual.Selection), 0)
	w.Equal(expected.States, actual.States, message)
	w.Equal(expected.Processes, actual.Processes, message)
	w.Equal(expected.Buckets, actual.Buckets, message)
}

// countingSource counts the calls to CountInstances.
type countingSource struct {
	datasource.Source
	callCount atomic.Int32
}

func (c *countingSource) CountInstances(
	ctx context.Context, query datasource.CountQuery,
) ([]datasource.InstanceCount, error) {
	c.callCount.Add(1)
	return c.Source.CountInstances(ctx, query)
}

func testSummaryRecount(env *testEnv) {
	const nearWindowStartAge = 24*time.Hour - time.Minute // these instances leave the 24-hour window during the test
	env.upsertInstances(env.newRunningInstance(1, 72*time.Hour), env.newRunningInstance(2, time.Hour),
		env.newRunningInstance(3, nearWindowStartAge), env.newRunningInstance(4, nearWindowStartAge),
		withClass(datasource.Completed, env.newRunningInstance(5, nearWindowStartAge)),
		withClass(datasource.Suspended, env.newRunningInstance(6, time.Hour)))
	source := &countingSource{Source: forcedStrategySource{env.source, true}}
	m := env.newMonitor(source, monitor.Selection{})
	env.advanceAndPoll(m, 0)
	for id := 1; id <= 5; id++ {
		endingInstance := env.instances[min(id, 3)]
		if endingInstance.Class.IsOpen() {
			endingInstance.Class, endingInstance.Ended = datasource.Completed, env.getLocalTimeAgo(0)
		}
		env.upsertInstances(endingInstance, env.newRunningInstance(10+id, 0))
		source.callCount.Store(0)
		env.runRecounts(m, 1)
		env.EqualValues(2, source.callCount.Load(), "one rotation window, and the older open instances")
	}
}

// testUntimestampedChanges modifies buckets outside the first rotation windows.
func testUntimestampedChanges(env *testEnv) {
	migratedInstance, endingInstance := env.newRunningInstance(1, 2*time.Hour), env.newRunningInstance(2, 3*time.Hour)
	env.upsertInstances(migratedInstance, endingInstance,
		withClass(datasource.Completed, env.newRunningInstance(3, 4*time.Hour)),
		env.newRunningInstance(4, 23*time.Hour), env.newRunningInstance(5, 0))
	m := env.newMonitor(forcedStrategySource{env.source, true}, monitor.Selection{})
	env.advanceAndPoll(m, 0)

	migratedInstance.Process = fixture.Process{Name: "Other"}
	env.upsertInstances(migratedInstance)
	env.assertMatchesNewMonitor(env.runRecounts(m, 1), "a migration")
	env.upsertInstances(withClass(datasource.Completed, endingInstance))
	env.assertMatchesNewMonitor(env.runRecounts(m, 1), "an ending that was committed very late")
	env.deleteInstance(3)
	env.assertMatchesNewMonitor(env.runRecounts(m, 1), "a purge")
	env.upsertInstances(withClass(datasource.Completed, env.newRunningInstance(6, 5*time.Hour)))
	env.assertMatchesNewMonitor(env.runRecounts(m, 1), "a start that was committed very late")
}

// testOffsettingChanges makes changes that preserve the total count.
func testOffsettingChanges(env *testEnv) {
	renamedInstance := withClass(datasource.Completed, env.newRunningInstance(1, 9*time.Hour))
	env.upsertInstances(renamedInstance, withClass(datasource.Completed, env.newRunningInstance(2, 2*time.Hour)),
		env.newRunningInstance(3, 0), env.newRunningInstance(5, 23*time.Hour))
	m := env.newMonitor(forcedStrategySource{env.source, true}, monitor.Selection{})
	env.advanceAndPoll(m, 0)

	renamedInstance.Process = fixture.Process{Name: "Other"}
	env.deleteInstance(2)
	env.upsertInstances(renamedInstance, withClass(datasource.Cancelled, env.newRunningInstance(4, time.Hour)))
	env.assertMatchesNewMonitor(env.runRecounts(m, recountsPerHour),
		"a manual update, and a purge offset by a very late commit")
}

// testEndBeforeStart stores the row that results from a clock rollback.
func testEndBeforeStart(env *testEnv) {
	closedInstance := withClass(datasource.Completed, env.newRunningInstance(1, 0))
	closedInstance.Ended = env.getLocalTimeAgo(time.Hour)
	env.upsertInstances(closedInstance)
	m := env.newMonitor(forcedStrategySource{env.source, true}, monitor.Selection{
		FixedWindow: datasource.Window{Since: env.now.Add(time.Second), Until: env.now.Add(time.Hour)},
	})
	classCounts, olderOpenCounts := sumStates(env.advanceAndPoll(m, 2*time.Second))
	env.Zero(classCounts)
	env.Zero(olderOpenCounts)
}
