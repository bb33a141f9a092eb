package conformance

import (
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/property"
	"bpmtop/internal/test/testenv"
)

// testMonitorCountsAreExact applies random changes while a monitor polls. If the only changes are starts and ends with
// a commit delay of at most one second, every poll must be exact. In all cases the counts must be exact after one
// requested recount, or after recountsPerHour periodic recounts.
func testMonitorCountsAreExact(
	t *testing.T, engineFixture fixture.Fixture, store *fixture.Store, installation sqlsource.Installation,
) {
	testenv.SkipIfShort(t)
	property.Check(t, 12, func(t *rapid.T) {
		history := randomHistory{
			testEnv: newTestEnv(t, engineFixture, store, installation), t: t,
			isLowLatency: rapid.Bool().Draw(t, "orderly"),
		}
		defer history.deleteAllRows()
		if !history.isLowLatency {
			history.source.Zone = datasource.Zone{Location: berlin}
			history.now = rapid.SampledFrom([]time.Time{
				time.Date(2026, time.March, 29, 0, 50, 0, 0, time.UTC),
				time.Date(2026, time.October, 25, 0, 50, 0, 0, time.UTC),
			}).Draw(t, "just before a clock change")
		}
		for range 8 {
			history.startInstance(history.drawDuration(100*time.Hour) + time.Minute)
		}
		selection := monitor.Selection{
			Duration: rapid.SampledFrom([]time.Duration{20 * time.Minute, 24 * time.Hour, 96 * time.Hour}).Draw(t,
				"span"),
		}
		if rapid.IntRange(0, 2).Draw(t, "fixed") == 2 {
			selection.FixedWindow.Since = history.now.Add(-history.drawDuration(selection.Duration) - time.Minute)
			duration := history.drawDuration(2*selection.Duration) + time.Minute
			selection.FixedWindow.Until = selection.FixedWindow.Since.Add(duration)
		}
		monitors := []*monitor.Monitor{
			history.newMonitor(forcedStrategySource{history.source, true}, selection),
			history.newMonitor(forcedStrategySource{history.source, false}, selection),
		}
		for range rapid.IntRange(5, 30).Draw(t, "steps") {
			if overview := history.advanceAndPoll(monitors[0], 0); history.isLowLatency {
				history.assertCountsMatch(overview)
			}
			history.applyRandomStep()
		}
		for monitorIndex, m := range monitors {
			roundCount := 1
			isIndexed := monitorIndex == 0
			if isIndexed && rapid.Bool().Draw(t, "request recount") {
				m.RequestRecount()
			} else if isIndexed {
				roundCount = recountsPerHour
			}
			overview := history.runRecounts(m, roundCount)
			history.assertCountsMatch(overview)
			for _, stateCount := range overview.States {
				history.assertListMatchesCount(datasource.Scope{}, overview.Window, stateCount)
			}
		}
	})
}

// randomHistory applies random changes to a testEnv. If isLowLatency is true, the only changes are starts and ends
// with a commit delay of at most one second.
type randomHistory struct {
	*testEnv
	t            *rapid.T
	isLowLatency bool
	lastID       int
}

func (h *randomHistory) drawDuration(maxDuration time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(0, maxDuration.Milliseconds()).Draw(h.t, "milliseconds")) * time.Millisecond
}

func (h *randomHistory) drawProcess() fixture.Process {
	return fixture.Process{Name: "P" + strconv.Itoa(rapid.IntRange(1, 3).Draw(h.t, "process"))}
}

func (h *randomHistory) startInstance(age time.Duration) {
	h.lastID++
	instance := h.newRunningInstance(h.lastID, age)
	instance.Process = h.drawProcess()
	h.upsertInstances(instance)
}

func (h *randomHistory) applyRandomStep() {
	h.now = h.now.Add(h.drawDuration(rapid.SampledFrom([]time.Duration{2 * time.Second, time.Minute,
		20 * time.Minute}).Draw(h.t, "pause")))
	commitDelay := h.drawDuration(time.Second)
	if !h.isLowLatency {
		commitDelay = h.drawDuration(rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour}).Draw(h.t,
			"lateness"))
	}
	h.startInstance(commitDelay)
	instance := h.instances[rapid.SampledFrom(slices.Sorted(maps.Keys(h.instances))).Draw(h.t, "instance")]
	operations := []string{"end"}
	if !h.isLowLatency {
		operations = append(operations, "any class", "migrate", "purge", "clock back")
	}
	switch rapid.SampledFrom(operations).Draw(h.t, "operation") {
	case "end":
		if instance.Class.IsOpen() {
			instance.Class, instance.Ended = datasource.Completed, h.getLocalTimeAgo(commitDelay)
			h.upsertInstances(instance)
		}
	case "any class":
		instance.Class = rapid.SampledFrom(storedClasses).Draw(h.t, "class")
		instance.Ended = h.getLocalTimeAgo(commitDelay)
		if instance.Class.IsOpen() {
			instance.Ended = time.Time{}
		}
		h.upsertInstances(instance)
	case "migrate":
		instance.Process = h.drawProcess()
		h.upsertInstances(instance)
	case "purge":
		h.deleteInstance(instance.ID)
	case "clock back":
		h.now = h.now.Add(-h.drawDuration(30 * time.Minute))
	}
}

// assertCountsMatch compares every count of overview with a direct aggregation of the stored instances.
func (h *randomHistory) assertCountsMatch(overview *monitor.Overview) {
	type counts struct{ classCounts, olderOpen datasource.ClassCounts }
	var totals counts
	countsByProcess, countsByBucket := map[string]counts{}, make([]datasource.ClassCounts, len(overview.Buckets))
	for _, instance := range h.instances {
		startTime, p := h.source.Zone.ToInstant(instance.Started), countsByProcess[instance.Process.Name]
		switch {
		case startTime.Before(overview.Window.Since) && instance.Class.IsOpen():
			totals.olderOpen.Add(instance.Class, 1)
			p.olderOpen.Add(instance.Class, 1)
		case !startTime.Before(overview.Window.Since) && startTime.Before(overview.Window.Until):
			totals.classCounts.Add(instance.Class, 1)
			p.classCounts.Add(instance.Class, 1)
			countsByBucket[slices.IndexFunc(overview.Buckets,
				func(b datasource.Bucket) bool { return startTime.Before(b.Window.Until) })].Add(instance.Class, 1)
		default:
			continue
		}
		countsByProcess[instance.Process.Name] = p
	}

	classCounts, olderOpen := sumStates(overview)
	h.Equal(totals, counts{classCounts, olderOpen})
	actual := map[string]counts{}
	for _, p := range overview.Processes {
		actual[p.Process.Name] = counts{p.Count, p.OlderOpen}
	}
	h.Equal(countsByProcess, actual)
	for bucketIndex, b := range overview.Buckets {
		h.Equal(countsByBucket[bucketIndex], b.Count, "the bucket at %s", b.Start)
	}
}
