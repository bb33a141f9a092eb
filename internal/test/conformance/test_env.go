package conformance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/report"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/fixture"
)

// testEnv holds an engine's tables and a fake clock for one test case.
type testEnv struct {
	*require.Assertions
	ctx     context.Context
	fixture fixture.Fixture
	store   *fixture.Store
	source  decimalIDSource
	now     time.Time

	instances map[int]fixture.Instance
	otherRows []fixture.Row // the rows of recovery items and tasks
}

func newTestEnv(
	t require.TestingT, engineFixture fixture.Fixture, store *fixture.Store, installation sqlsource.Installation,
) *testEnv {
	env := &testEnv{
		Assertions: require.New(t), ctx: context.Background(), fixture: engineFixture, store: store, now: initialTime,
		instances: map[int]fixture.Instance{},
	}
	env.source.idFormat = engineFixture.IDFormat
	env.source.Source = sqlsource.New(installation, sqlsource.Settings{
		Zone: datasource.Zone{Location: kolkata}, MinAge: datasource.MinAge{Default: datasource.DefaultMinAge},
		Now: func() time.Time { return env.now },
	})
	return env
}

// getLocalTimeAgo returns the engine's local time at w.now minus age.
func (w *testEnv) getLocalTimeAgo(age time.Duration) time.Time {
	return w.source.Zone.ToLocalTime(w.now.Add(-age))
}

var orderProcess = fixture.Process{Name: "Order"}

// newRunningInstance returns a running root instance of orderProcess that started age ago.
func (w *testEnv) newRunningInstance(id int, age time.Duration) fixture.Instance {
	return fixture.Instance{
		ID: id, Root: id, Process: orderProcess, Class: datasource.Running, Started: w.getLocalTimeAgo(age),
	}
}

// withClass returns a copy of instance with class. If class is closed, the end time is one second after the start.
func withClass(class datasource.Class, instance fixture.Instance) fixture.Instance {
	instance.Class = class
	if !class.IsOpen() {
		instance.Ended = instance.Started.Add(time.Second)
	}
	return instance
}

// upsertInstances stores instances, and reports whether the engine can represent all of them.
func (w *testEnv) upsertInstances(instances ...fixture.Instance) (isSupported bool) {
	var storedRows, desiredRows []fixture.Row
	isSupported = true
	for _, instance := range instances {
		rows := w.fixture.InstanceRows(instance)
		if len(rows) == 0 {
			isSupported = false
			continue
		}
		if oldInstance, found := w.instances[instance.ID]; found {
			storedRows = append(storedRows, w.fixture.InstanceRows(oldInstance)...)
		}
		desiredRows = append(desiredRows, rows...)
		w.instances[instance.ID] = instance
	}
	w.NoError(w.store.ApplyDiff(w.ctx, storedRows, desiredRows))
	return isSupported
}

func (w *testEnv) deleteInstance(id int) {
	w.NoError(w.store.ApplyDiff(w.ctx, w.fixture.InstanceRows(w.instances[id]), nil))
	delete(w.instances, id)
}

// insertRows inserts the rows of an item or a task, and reports whether rows is non-empty.
func (w *testEnv) insertRows(rows []fixture.Row) bool {
	w.NoError(w.store.ApplyDiff(w.ctx, nil, rows))
	w.otherRows = append(w.otherRows, rows...)
	return len(rows) > 0
}

func (w *testEnv) deleteAllRows() {
	var rows []fixture.Row
	for _, instance := range w.instances {
		rows = append(rows, w.fixture.InstanceRows(instance)...)
	}
	w.NoError(w.store.ApplyDiff(w.ctx, append(rows, w.otherRows...), nil))
}

// isUnsupported reports whether err is an UnsupportedError. Any other error fails the test.
func (w *testEnv) isUnsupported(err error) bool {
	if unsupportedErr, ok := errors.AsType[datasource.UnsupportedError](err); ok {
		w.NotEmpty(unsupportedErr)
		return true
	}
	w.NoError(err)
	return false
}

func (w *testEnv) getLastDayWindow() datasource.Window {
	return datasource.Window{Since: w.now.Add(-24 * time.Hour), Until: w.now}
}

func (w *testEnv) listInstances(filter datasource.InstanceFilter) []datasource.Instance {
	instances, err := datasource.Collect(datasource.All(w.ctx, w.source.ListInstances, filter))
	w.NoError(err)
	return instances
}

func (w *testEnv) countStates(scope datasource.Scope, window datasource.Window) []monitor.ProcessState {
	rows, _, err := monitor.CountStates(w.ctx, w.source, scope, window)
	w.NoError(err)
	return rows
}

// countClasses counts the instances of the last 24 hours, and asserts that each count equals the listed row count.
func (w *testEnv) countClasses() (classCounts, olderOpenCounts datasource.ClassCounts) {
	for _, row := range w.countStates(datasource.Scope{}, w.getLastDayWindow()) {
		classCounts.Add(row.State.Class, row.Count)
		olderOpenCounts.Add(row.State.Class, row.OlderOpen)
		w.assertListMatchesCount(datasource.Scope{ExactProcess: &row.Process}, w.getLastDayWindow(), row.StateCount)
	}
	return classCounts, olderOpenCounts
}

func (w *testEnv) assertListMatchesCount(
	scope datasource.Scope, window datasource.Window, stateCount monitor.StateCount,
) {
	filter := datasource.InstanceFilter{
		Scope: scope, Window: window, States: []string{stateCount.State.Name},
		Classes: []datasource.Class{stateCount.State.Class},
	}
	windowInstances := w.listInstances(filter)
	w.Len(windowInstances, stateCount.Count, "%+v", stateCount)
	filter.OnlyOlderOpen = true
	olderOpenInstances := w.listInstances(filter)
	w.Len(olderOpenInstances, stateCount.OlderOpen, "older %+v", stateCount)
	for _, instance := range slices.Concat(windowInstances, olderOpenInstances) {
		w.Equal(stateCount.State, instance.State)
	}
}

func (w *testEnv) countArrivals(query report.ArrivalsQuery) []datasource.Bucket {
	query.BucketWidth, query.Zone, query.Now = cmp.Or(query.BucketWidth, datasource.QuarterHour), berlin, w.now
	arrivals, err := report.CountArrivals(w.ctx, w.source, query)
	w.NoError(err)
	return arrivals.Total()
}

// newMonitor returns a Monitor of source for selection, with the fake clock and an effectively unlimited budget.
func (w *testEnv) newMonitor(source datasource.Source, selection monitor.Selection) *monitor.Monitor {
	return monitor.New(source, monitor.Options{
		Selection: selection, Budget: poll.NewBudget(1e6), Now: func() time.Time { return w.now },
	})
}

// advanceAndPoll advances the clock by delay, polls m and asserts success.
func (w *testEnv) advanceAndPoll(m *monitor.Monitor, delay time.Duration) *monitor.Overview {
	w.now = w.now.Add(delay)
	overview := m.Poll(w.ctx)
	w.NoError(overview.Err)
	w.False(overview.CountedAt.IsZero())
	return overview
}

// forcedStrategySource forces a polling strategy regardless of the indexes. It also reports a large backlog, so that
// the full intervals apply and only the job under test can update a count.
type forcedStrategySource struct {
	datasource.Source
	isIndexed bool
}

// paddingProcess is the process of the fake recovery items that increase the monitor's row count.
var paddingProcess = datasource.Process{Name: "ballast"}

func (p forcedStrategySource) CountCapabilities() datasource.CountCapabilities {
	capabilities := p.Source.CountCapabilities()
	capabilities.Indexed = p.isIndexed
	return capabilities
}

func (p forcedStrategySource) CountBacklog(
	ctx context.Context, scope datasource.Scope,
) ([]datasource.BacklogCount, error) {
	backlog, err := p.Source.CountBacklog(ctx, scope)
	if _, isUnsupportedErr := errors.AsType[datasource.UnsupportedError](err); isUnsupportedErr {
		err = nil
	}
	return append(backlog, datasource.BacklogCount{
		Process: paddingProcess, Verdict: datasource.InFlight, Count: 1_000_000,
	}), err
}

func sumStates(overview *monitor.Overview) (classCounts, olderOpenCounts datasource.ClassCounts) {
	for _, s := range overview.States {
		classCounts.Add(s.State.Class, s.Count)
		olderOpenCounts.Add(s.State.Class, s.OlderOpen)
	}
	return classCounts, olderOpenCounts
}
