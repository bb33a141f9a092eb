package conformance

import (
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/report"
	"bpmtop/internal/test/fixture"
)

var storedClasses = slices.DeleteFunc(slices.Clone(datasource.Classes),
	func(c datasource.Class) bool { return c == datasource.Troubled })

func testAllClasses(env *testEnv) {
	var expected datasource.ClassCounts
	for index, class := range storedClasses {
		for instanceIndex := range index + 1 { // each class has a distinct instance count
			if env.upsertInstances(withClass(class, env.newRunningInstance(10*(index+1)+instanceIndex, time.Hour))) {
				expected.Add(class, 1)
			}
		}
	}
	env.NotZero(expected.Running)
	env.NotZero(expected.Completed)
	classCounts, olderOpenCounts := env.countClasses()
	env.Equal(expected, classCounts)
	env.Zero(olderOpenCounts)

	for _, instance := range env.listInstances(datasource.InstanceFilter{}) {
		env.Equal(orderProcess.Name, instance.Process.Name)
		env.True(instance.Started.Equal(env.now.Add(-time.Hour)), "started %s", instance.Started)
		if instance.State.Class == datasource.Unknown {
			env.Regexp(`^unknown\(.+\)$`, instance.State.Name)
		} else if !instance.State.Class.IsOpen() {
			env.Equal(time.Second, instance.Age(env.now))
		}
	}
}

func testOlderOpen(w *testEnv) {
	const month = 30 * 24 * time.Hour
	w.upsertInstances(w.newRunningInstance(1, month), withClass(datasource.Completed, w.newRunningInstance(2, month)),
		w.newRunningInstance(3, 24*time.Hour), w.newRunningInstance(4, 24*time.Hour+time.Millisecond),
		w.newRunningInstance(5, 0))
	classCounts, olderOpenCounts := w.countClasses()
	w.Equal(datasource.ClassCounts{Running: 1}, classCounts, "the window is half-open")
	w.Equal(datasource.ClassCounts{Running: 2}, olderOpenCounts)
	w.Equal([]string{"4", "1"}, collectIDs(w.listInstances(datasource.InstanceFilter{Window: w.getLastDayWindow(),
		OnlyOlderOpen: true})))
}

func testDomains(env *testEnv) {
	longName := "A_process_whose_key_is_too_long_to_stand_in_its_definition_id"
	for processIndex, process := range []fixture.Process{
		orderProcess, {Name: orderProcess.Name, Domain: 1}, {Name: orderProcess.Name, Domain: 1}, {Name: longName},
	} {
		instance := env.newRunningInstance(processIndex+1, time.Hour)
		instance.Process = process
		env.True(env.upsertInstances(instance))
	}
	env.countClasses()
	scope := datasource.Scope{Processes: []string{longName}}
	env.Equal([]string{"4"}, collectIDs(env.listInstances(datasource.InstanceFilter{Scope: scope})))
	rows := env.countStates(datasource.Scope{Processes: []string{orderProcess.Name}}, env.getLastDayWindow())
	if env.fixture.NoDomains {
		env.Len(rows, 1)
		return
	}
	env.Len(rows, 2)
	env.Equal([]int{1, 2}, []int{rows[0].Count, rows[1].Count})
	env.Equal(rows[1:], env.countStates(datasource.Scope{Domains: fixture.Domains[1:]}, env.getLastDayWindow()))
}

func testBucketBounds(env *testEnv) {
	bucketBoundary := time.Date(2026, time.March, 11, 10, 15, 0, 0, berlin)
	env.upsertInstances(env.newRunningInstance(1, env.now.Sub(bucketBoundary)+time.Millisecond),
		env.newRunningInstance(2, env.now.Sub(bucketBoundary)),
		env.newRunningInstance(3, env.now.Sub(bucketBoundary)))
	buckets := env.countArrivals(report.ArrivalsQuery{
		Window: datasource.Window{Since: bucketBoundary.Add(-30 * time.Minute),
			Until: bucketBoundary.Add(20 * time.Minute)},
	})
	var bucketCounts []int
	for bucketIndex, bucket := range buckets {
		bucketCounts = append(bucketCounts, bucket.Count.Total())
		env.True(bucket.Start.Equal(bucketBoundary.Add(time.Duration(bucketIndex-2) * datasource.QuarterHour)))
		env.Equal(bucketIndex == 0, bucket.BeforeRetention)
		env.Equal(bucketIndex == 3, bucket.Partial)
	}
	env.Equal([]int{0, 1, 2, 0}, bucketCounts)
}

func testDSTBuckets(env *testEnv) {
	env.source.Zone = datasource.Zone{Location: berlin}
	for index, transitionTime := range []time.Time{
		time.Date(2026, time.March, 29, 1, 0, 0, 0, time.UTC),
		time.Date(2026, time.October, 25, 1, 0, 0, 0, time.UTC),
		time.Date(2026, time.December, 31, 23, 0, 0, 0, time.UTC),
	} {
		env.now = transitionTime.Add(3 * time.Hour)
		var instances []fixture.Instance
		for instanceIndex := range 36 {
			instances = append(instances,
				withClass(datasource.Completed,
					env.newRunningInstance(100*(index+1)+instanceIndex, time.Duration(instanceIndex+1)*10*time.Minute)))
		}
		env.upsertInstances(instances...)
		classCounts, _ := env.countClasses()
		env.Equal(36, classCounts.Completed)

		window := datasource.Window{Since: env.now.Add(-6 * time.Hour), Until: env.now}
		var totalCount, ambiguousCount int
		buckets := env.countArrivals(report.ArrivalsQuery{Window: window})
		env.Len(buckets, 24)
		for _, bucket := range buckets {
			env.Len(env.listInstances(datasource.InstanceFilter{Window: bucket.Window}), bucket.Count.Total(),
				"the bucket at %s", bucket.Start)
			totalCount += bucket.Count.Total()
			if bucket.Ambiguous {
				ambiguousCount++
				env.Equal(bucket.Start.Before(transitionTime), bucket.Count.Total() > 0,
					"the repeated hour is counted in its first occurrence")
			}
		}
		env.Equal(36, totalCount)
		env.Equal([]int{0, 8, 0}[index], ambiguousCount)

		for _, bucket := range env.countArrivals(report.ArrivalsQuery{Window: window, BucketWidth: 2 * time.Hour}) {
			env.Len(env.listInstances(datasource.InstanceFilter{Window: bucket.Window}), bucket.Count.Total(),
				"the wide bucket at %s", bucket.Start)
		}
	}
}

func testEmptyWindow(w *testEnv) {
	w.upsertInstances(withClass(datasource.Completed, w.newRunningInstance(1, 40*time.Hour)),
		withClass(datasource.Completed, w.newRunningInstance(2, 30*time.Hour)))
	for _, isIndexed := range []bool{false, true} {
		overview := w.advanceAndPoll(w.newMonitor(forcedStrategySource{w.source, isIndexed}, monitor.Selection{}), 0)
		w.Empty(overview.States)
		w.Len(overview.Buckets, 97)
		w.True(overview.LastStart.Equal(w.now.Add(-30*time.Hour)), "last start %s", overview.LastStart)
	}
}

func testLatency(env *testEnv) {
	oldInstance, recentInstance := env.newRunningInstance(1, 72*time.Hour), env.newRunningInstance(2, time.Hour)
	env.upsertInstances(oldInstance, recentInstance, env.newRunningInstance(3, time.Second))
	m := env.newMonitor(forcedStrategySource{env.source, true}, monitor.Selection{})
	env.advanceAndPoll(m, 0)
	env.advanceAndPoll(m, 2*time.Second)

	oldInstance.Class, oldInstance.Ended = datasource.Completed, env.getLocalTimeAgo(0)
	recentInstance.Class, recentInstance.Ended = datasource.Completed, env.getLocalTimeAgo(0)
	env.upsertInstances(oldInstance, recentInstance, env.newRunningInstance(4, 0))
	overview := env.advanceAndPoll(m, 2*time.Second)
	classCounts, olderOpenCounts := sumStates(overview)
	env.Equal(datasource.ClassCounts{Running: 2, Completed: 1}, classCounts)
	env.Zero(olderOpenCounts)
	env.True(overview.ReconciledAt.Equal(initialTime), "no recount was needed")

	if env.upsertInstances(withClass(datasource.Suspended, env.instances[3])) {
		classCounts, _ = sumStates(env.advanceAndPoll(m, 56*time.Second))
		env.Equal(datasource.ClassCounts{Running: 1, Suspended: 1, Completed: 1}, classCounts,
			"a suspension is detected within a minute")
	}
	env.deleteInstance(recentInstance.ID)
	classCounts, _ = sumStates(env.advanceAndPoll(m, 290*time.Second))
	env.Zero(classCounts.Completed, "a purge is detected within five minutes")
}

func testLateCommit(env *testEnv) {
	env.upsertInstances(env.newRunningInstance(1, 0))
	m := env.newMonitor(forcedStrategySource{env.source, true}, monitor.Selection{})
	env.advanceAndPoll(m, 0)
	env.upsertInstances(env.newRunningInstance(2, 40*time.Second))
	for instanceIndex := range 12 {
		env.upsertInstances(withClass(datasource.Completed,
			env.newRunningInstance(10+instanceIndex, time.Second))) // new rows advance the watermark
		classCounts, _ := sumStates(env.advanceAndPoll(m, 30*time.Second))
		env.Equal(instanceIndex+1, classCounts.Completed)
		if instanceIndex > 0 {
			env.Equal(2, classCounts.Running, "after %d polls", instanceIndex+1)
		}
	}
}
