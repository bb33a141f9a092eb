package conformance

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
	"bpmtop/internal/test/fixture"
)

func (w *testEnv) buildReportQuery() report.Query {
	return report.Query{Window: w.getLastDayWindow(), Zone: berlin, Now: w.now}
}

// newEndedInstance returns an instance that ran for duration and ended endAge before now.
func (w *testEnv) newEndedInstance(id int, class datasource.Class, endAge, duration time.Duration) fixture.Instance {
	instance := w.newRunningInstance(id, endAge+duration)
	instance.Class, instance.Ended = class, w.getLocalTimeAgo(endAge)
	return instance
}

func testRunTimes(env *testEnv) {
	instances := []fixture.Instance{
		env.newRunningInstance(101, time.Hour), env.newEndedInstance(102, datasource.Cancelled, time.Hour, time.Hour),
		env.newEndedInstance(103, datasource.Completed, 25*time.Hour, time.Hour),
		env.newEndedInstance(104, datasource.Completed, 0, time.Hour),
	}
	for id := 1; id <= 100; id++ { // two instances for each duration from 1 to 50 seconds
		instances = append(instances,
			env.newEndedInstance(id, datasource.Completed, time.Hour, time.Duration((id+1)/2)*time.Second))
	}
	slowInstance := env.newEndedInstance(105, datasource.Completed, 24*time.Hour, 40*24*time.Hour+250*time.Millisecond)
	slowInstance.Process.Name = "Slow"
	env.upsertInstances(append(instances, slowInstance)...)
	rows, err := report.NewTimingReport(datasource.TimingInstances)(env.ctx, env.source, env.buildReportQuery())
	env.NoError(err)
	env.Len(rows, 2)
	env.Equal("Slow", rows[0].Process.Name)
	env.Equal(40*24*time.Hour+250*time.Millisecond, rows[0].P50)
	expected := datasource.Timing{
		Process: rows[1].Process, Count: 100, Mean: 25500 * time.Millisecond,
		P50: 25 * time.Second, P90: 45 * time.Second, P95: 48 * time.Second, P99: 50 * time.Second,
		Max: 50 * time.Second,
	}
	copy(expected.Histogram[4:], []int{4, 14, 40, 42}) // the buckets with upper bounds of 3, 10, 30 and 60 seconds
	env.Equal(expected, rows[1])
}

func testDSTRunTimes(env *testEnv) {
	env.source.Zone = datasource.Zone{Location: berlin}
	for transitionIndex, transitionTime := range []time.Time{
		time.Date(2026, time.March, 29, 1, 0, 0, 0, time.UTC), time.Date(2026, time.October, 25, 1, 0, 0, 0, time.UTC),
	} {
		env.now = transitionTime.Add(3 * time.Hour)
		env.upsertInstances(env.newEndedInstance(transitionIndex+1, datasource.Completed, time.Hour, 5*time.Hour))
		rows, err := env.source.AggregateTimings(env.ctx, datasource.TimingInstances, datasource.Scope{},
			env.getLastDayWindow())
		env.NoError(err)
		env.Len(rows, 1)
		env.Equal(5*time.Hour, rows[0].Mean)
	}
}

func testOutcomes(env *testEnv) {
	env.upsertInstances(env.newEndedInstance(1, datasource.Completed, time.Hour, 72*time.Hour),
		env.newEndedInstance(2, datasource.Completed, 24*time.Hour, time.Minute),
		env.newEndedInstance(3, datasource.Completed, 24*time.Hour+time.Millisecond, time.Minute),
		env.newRunningInstance(4, 2*time.Hour))
	query := env.buildReportQuery()
	query.BucketWidth = time.Hour
	completedRows, err := report.CountCompleted(env.ctx, env.source, query)
	env.NoError(err)
	env.Len(completedRows, 1)
	env.Equal(datasource.ClassCounts{Completed: 2}, completedRows[0].Count, "by when they ended")
	env.True(completedRows[0].LastCompleted.Equal(env.now.Add(-time.Hour)))
	for _, bucket := range completedRows[0].Buckets {
		env.Len(env.listInstances(datasource.InstanceFilter{Ended: bucket.Window}), bucket.Count.Completed,
			"the bucket at %s", bucket.Start)
	}

	failedCount, stuckCount := 0, (*int)(nil)
	if env.upsertInstances(env.newEndedInstance(5, datasource.Failed, time.Minute, 48*time.Hour)) {
		failedCount = 1
	}
	if env.hasQueue() {
		env.addStuckItem(fixture.Item{ID: 1, Owner: env.instances[4]})
		stuckCount = new(1)
	}
	failures, err := report.CountFailures(env.ctx, env.source, query)
	env.NoError(err)
	if failedCount == 0 && stuckCount == nil {
		env.Empty(failures)
		return
	}
	env.Len(failures, 1)
	env.Equal(datasource.ClassCounts{Completed: 2, Failed: failedCount}, failures[0].Count)
	env.Equal(stuckCount, failures[0].Stuck)
}

func testOpenReport(env *testEnv) {
	env.upsertInstances(env.newRunningInstance(1, 90*24*time.Hour), env.newRunningInstance(2, time.Hour),
		env.newRunningInstance(3, time.Minute), env.newEndedInstance(4, datasource.Completed, time.Hour, time.Hour))
	rows, err := report.CountOpen(env.ctx, env.source, env.buildReportQuery())
	env.NoError(err)
	env.Len(rows, 1)
	env.Equal(datasource.ClassCounts{Running: 3}, rows[0].Count)
	env.Equal([]time.Duration{time.Hour, 90 * 24 * time.Hour}, []time.Duration{rows[0].Ages.P50, rows[0].Ages.Max})
}

func testStartsByUser(env *testEnv) {
	for userIndex, user := range []string{"ann", "bob", "ann", "", "ann"} {
		instance := env.newRunningInstance(userIndex+1, time.Duration(userIndex+1)*5*time.Hour)
		instance.Starter = user
		env.upsertInstances(instance)
	}
	rows, err := report.CountStartsByUser(env.ctx, env.source, env.buildReportQuery())
	if env.isUnsupported(err) {
		return
	}
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.User] = row.Count
	}
	env.Equal(map[string]int{"ann": 2, "bob": 1, "": 1}, counts)
	env.True(rows[0].Newest.Equal(env.now.Add(-5 * time.Hour)))
}

// assertNamedTimings stores tasks or activities with buildRows, and checks their timings.
func (w *testEnv) assertNamedTimings(timingKind datasource.TimingKind, buildRows func(fixture.Task) []fixture.Row) {
	_, err := w.source.AggregateTimings(w.ctx, timingKind, datasource.Scope{}, w.getLastDayWindow())
	if w.isUnsupported(err) {
		return
	}
	owner := w.newRunningInstance(1, 99*time.Hour)
	w.upsertInstances(owner)
	for index, testCase := range []struct {
		name             string
		startAge, endAge time.Duration
	}{
		{"Approve", 30 * time.Hour, 20 * time.Hour}, {"Approve", 3 * time.Hour, time.Hour},
		{"Approve", 50 * time.Hour, 40 * time.Hour},
		{"Sign", 2 * time.Minute, time.Minute}, {"Sign", time.Hour, 0},
	} {
		task := fixture.Task{ID: index + 1, Owner: owner, Title: testCase.name,
			Created: w.getLocalTimeAgo(testCase.startAge)}
		if testCase.endAge > 0 {
			task.Ended = w.getLocalTimeAgo(testCase.endAge)
		}
		w.True(w.insertRows(buildRows(task)))
	}
	timings, err := report.NewTimingReport(timingKind)(w.ctx, w.source, w.buildReportQuery())
	w.NoError(err)
	w.Len(timings, 2)
	for index, expected := range []datasource.Timing{
		{Name: "Approve", Count: 2, Mean: 6 * time.Hour}, {Name: "Sign", Count: 1, Mean: time.Minute},
	} {
		w.Equal(orderProcess.Name, timings[index].Process.Name)
		w.Equal(expected,
			datasource.Timing{Name: timings[index].Name, Count: timings[index].Count, Mean: timings[index].Mean})
	}
	timings, err = w.source.AggregateTimings(w.ctx, timingKind, datasource.Scope{Processes: []string{"Other"}},
		w.getLastDayWindow())
	w.NoError(err)
	w.Empty(timings)
}

func testTaskTimings(w *testEnv) { w.assertNamedTimings(datasource.TimingTasks, w.fixture.TaskRows) }

func testActivityTimings(w *testEnv) {
	if w.fixture.ActivityRows != nil {
		w.assertNamedTimings(datasource.TimingActivities, w.fixture.ActivityRows)
	}
}

func testDailyArrivals(env *testEnv) {
	newMarchTime := func(day, hour, minute int) time.Time {
		return time.Date(2026, time.March, day, hour, minute, 0, 0, berlin)
	}
	for instanceIndex, startTime := range []time.Time{ // env.now is March 11 at 11:37 in Berlin
		newMarchTime(2, 15, 0), newMarchTime(3, 9, 0), newMarchTime(4, 11, 30), newMarchTime(4, 11, 40),
		newMarchTime(10, 0, 0),
		newMarchTime(10, 9, 14), newMarchTime(10, 9, 15), newMarchTime(10, 9, 29), newMarchTime(10, 23, 59),
		newMarchTime(11, 0, 0),
	} {
		env.upsertInstances(withClass([]datasource.Class{datasource.Running, datasource.Completed}[instanceIndex%2],
			env.newRunningInstance(instanceIndex+1, env.now.Sub(startTime))))
	}
	query := env.buildReportQuery()
	query.Window = report.LastWeekWindow(env.now, berlin)
	days, err := report.CountDailyArrivals(env.ctx, env.source, query)
	env.NoError(err)
	env.Len(days, 7)
	env.Nil(days[4].PreviousWeek, "history begins partway through the 2nd")
	tuesday, today := days[5], days[6]
	env.Equal("2026-03-10", tuesday.Date)
	env.Equal([]int{5, 2, 1}, []int{tuesday.Count, tuesday.Peak, tuesday.PreviousWeek.Count})
	env.True(tuesday.PeakTime.Equal(newMarchTime(10, 9, 15)))
	env.Equal([]int{1, 1}, []int{today.Count, today.PreviousWeek.Count},
		"a day in progress is compared with the same hours")
	env.Equal([]bool{false, true}, []bool{tuesday.Partial, today.Partial})

	query.Window.Since = newMarchTime(1, 0, 0)
	days, err = report.CountDailyArrivals(env.ctx, env.source, query)
	env.NoError(err)
	env.Equal("2026-03-02", days[0].Date, "the days before the oldest row are not zeros")
	env.Equal([]bool{true, false}, []bool{days[0].Partial, days[1].Partial})
}
