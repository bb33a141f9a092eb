package conformance

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bpmtop/datasource"
	"bpmtop/datasource/eventstream"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/property"
	"bpmtop/internal/test/testenv"
)

// newStream returns a Stream with the fake clock and an effectively unlimited budget.
func (w *testEnv) newStream(source datasource.Source, options eventstream.Options) *eventstream.Stream {
	options.Budget, options.Now = poll.NewBudget(1e6), func() time.Time { return w.now }
	return eventstream.New(source, options)
}

// pollEvents advances the clock by delay, polls stream, and formats each event as "KIND INSTANCE_ID".
func (w *testEnv) pollEvents(stream *eventstream.Stream, delay time.Duration) (events []string) {
	w.now = w.now.Add(delay)
	w.NoError(stream.Poll(w.ctx, func(event datasource.Event) {
		w.Equal(w.findProcessName(event.InstanceID), event.Process.Name)
		events = append(events, string(event.Kind)+" "+event.InstanceID)
	}))
	return events
}

func (w *testEnv) findProcessName(instanceID string) string {
	for _, instance := range w.instances {
		if formatID(instance.ID) == instanceID {
			return instance.Process.Name
		}
	}
	return ""
}

// setClass sets the class of instance id, with an end time of now minus age if class is closed. It reports whether
// the engine supports class.
func (w *testEnv) setClass(id int, class datasource.Class, age time.Duration) bool {
	instance := w.instances[id]
	instance.Class = class
	if !class.IsOpen() {
		instance.Ended = w.getLocalTimeAgo(age)
	}
	return w.upsertInstances(instance)
}

const pollInterval = 2 * time.Second

func testLifecycleEvents(env *testEnv) {
	env.upsertInstances(env.newRunningInstance(1, 48*time.Hour), env.newRunningInstance(2, time.Minute),
		withClass(datasource.Suspended, env.newRunningInstance(3, time.Hour)),
		withClass(datasource.Completed, env.newRunningInstance(4, time.Minute)))
	stream := env.newStream(env.source, eventstream.Options{})
	env.Empty(env.pollEvents(stream, pollInterval), "existing rows emit no events")

	env.upsertInstances(env.newRunningInstance(5, 0), withClass(datasource.Completed, env.newRunningInstance(6, 0)))
	env.Equal([]string{"started 5", "started 6", "ended 6"}, env.pollEvents(stream, pollInterval))
	if env.setClass(1, datasource.Suspended, 0) {
		env.Equal([]string{"suspended 1"}, env.pollEvents(stream, pollInterval))
		env.setClass(1, datasource.Running, 0)
		env.Equal([]string{"resumed 1"}, env.pollEvents(stream, pollInterval))
		env.setClass(5, datasource.Suspended, 0)
		env.Equal([]string{"suspended 5"}, env.pollEvents(stream, pollInterval))
		env.setClass(3, datasource.Completed, 0)
		env.Equal([]string{"resumed 3", "ended 3"}, env.pollEvents(stream, pollInterval))
		if env.setClass(5, datasource.Cancelled, 0) {
			env.Equal([]string{"ended 5"}, env.pollEvents(stream, pollInterval), "cancelled while suspended")
		}
	}
	if env.setClass(2, datasource.Failed, 0) {
		env.Equal([]string{"failed 2"}, env.pollEvents(stream, pollInterval))
	}
	env.deleteInstance(1)
	for _, delay := range []time.Duration{pollInterval, time.Minute, time.Hour} {
		env.Empty(env.pollEvents(stream, delay))
	}
}

func testLateEvents(env *testEnv) {
	stream := env.newStream(env.source, eventstream.Options{})
	env.Empty(env.pollEvents(stream, time.Hour))
	env.upsertInstances(env.newRunningInstance(1, 40*time.Second),
		withClass(datasource.Completed, env.newRunningInstance(2, 14*time.Minute)))
	var events []string
	for range 40 {
		events = append(events, env.pollEvents(stream, pollInterval)...)
	}
	env.ElementsMatch([]string{"started 1", "started 2", "ended 2"}, events)
}

func testStuckEvents(env *testEnv) {
	if !env.hasQueue() {
		return
	}
	env.upsertInstances(env.newRunningInstance(1, time.Hour), env.newRunningInstance(2, time.Hour),
		env.newRunningInstance(3, time.Hour))
	env.addStuckItem(fixture.Item{ID: 1, Owner: env.instances[1]})
	stream := env.newStream(env.source, eventstream.Options{})
	env.Empty(env.pollEvents(stream, pollInterval))

	env.addStuckItem(fixture.Item{ID: 2, Owner: env.instances[2]})
	env.addStuckItem(fixture.Item{ID: 3, Owner: env.instances[2]}, fixture.Waiting)
	env.Equal([]string{"stuck 2"}, env.pollEvents(stream, pollInterval), "two items make one event")
	if env.insertRows(env.fixture.ItemRows(fixture.Item{
		ID: 4, Owner: env.instances[3], State: fixture.Waiting, Since: env.getLocalTimeAgo(0), Cause: "refused",
	})) {
		env.Empty(env.pollEvents(stream, 14*time.Minute))
		env.Equal([]string{"stuck 3"}, env.pollEvents(stream, 2*time.Minute), "by age alone")
	}
	env.Empty(env.pollEvents(stream, time.Hour))
}

func testResumeAtOffset(env *testEnv) {
	firstStream := env.newStream(env.source, eventstream.Options{})
	env.upsertInstances(env.newRunningInstance(1, 0), withClass(datasource.Completed, env.newRunningInstance(2, 0)))
	env.Len(env.pollEvents(firstStream, pollInterval), 3)
	env.now = env.now.Add(time.Minute)
	env.upsertInstances(env.newRunningInstance(3, 0))
	env.setClass(1, datasource.Completed, 0)
	env.now = env.now.Add(time.Hour)
	env.Equal([]string{"started 3", "ended 1"},
		env.pollEvents(env.newStream(env.source, eventstream.Options{From: firstStream.Offset()}), 0))
}

func testEventScope(env *testEnv) {
	stream := env.newStream(env.source,
		eventstream.Options{Scope: datasource.Scope{Processes: []string{orderProcess.Name}}})
	otherInstance := env.newRunningInstance(2, 0)
	otherInstance.Process.Name = "Other"
	env.upsertInstances(env.newRunningInstance(1, 0), otherInstance)
	env.Equal([]string{"started 1"}, env.pollEvents(stream, pollInterval))
}

// testEventsAreEmittedOnce applies random late commits, also across DST transitions, with and without indexes.
func testEventsAreEmittedOnce(
	t *testing.T, engineFixture fixture.Fixture, store *fixture.Store, installation sqlsource.Installation,
) {
	testenv.SkipIfShort(t)
	property.Check(t, 8, func(t *rapid.T) {
		h := randomHistory{testEnv: newTestEnv(t, engineFixture, store, installation), t: t}
		defer h.deleteAllRows()
		h.source.Zone = datasource.Zone{Location: berlin}
		h.now = rapid.SampledFrom([]time.Time{
			time.Date(2026, time.October, 25, 0, 50, 0, 0, time.UTC),
			time.Date(2026, time.March, 29, 0, 50, 0, 0, time.UTC), initialTime,
		}).Draw(t, "start")
		for range 4 {
			h.startInstance(h.drawDuration(2*time.Hour) + time.Second)
		}
		stream := h.newStream(forcedStrategySource{h.source, rapid.Bool().Draw(t, "indexed")}, eventstream.Options{})
		var expected []string
		actual := h.pollEvents(stream, 0)
		for range rapid.IntRange(5, 25).Draw(t, "steps") {
			expected = append(expected, h.applyRandomChanges()...)
			actual = append(actual, h.pollEvents(stream, h.drawDuration(rapid.SampledFrom([]time.Duration{pollInterval,
				time.Minute, 30 * time.Minute}).Draw(t, "pause"))+time.Millisecond)...)
		}
		h.ElementsMatch(expected, append(actual, h.pollEvents(stream, time.Minute)...))
	})
}

// applyRandomChanges starts one instance and updates another, both committed late, and returns the expected events.
func (h *randomHistory) applyRandomChanges() []string {
	commitDelay := h.drawDuration(rapid.SampledFrom([]time.Duration{
		time.Second, time.Minute, eventstream.MaxCommitDelay - time.Second,
	}).Draw(h.t, "lateness"))
	h.startInstance(commitDelay)
	events := []string{"started " + formatID(h.lastID)}
	instance := h.instances[rapid.SampledFrom(slices.Sorted(maps.Keys(h.instances))).Draw(h.t, "instance")]
	transitions := map[datasource.Class]map[datasource.Class]datasource.EventKind{
		datasource.Running: {
			datasource.Suspended: datasource.EventSuspended, datasource.Completed: datasource.EventEnded,
			datasource.Failed: datasource.EventFailed,
		},
		datasource.Suspended: {
			datasource.Running: datasource.EventResumed, datasource.Cancelled: datasource.EventEnded,
		},
	}[instance.Class]
	if len(transitions) == 0 {
		return events
	}
	if class := rapid.SampledFrom(slices.Sorted(maps.Keys(transitions))).Draw(h.t, "class"); h.setClass(instance.ID,
		class, commitDelay) {
		events = append(events, string(transitions[class])+" "+formatID(instance.ID))
	}
	return events
}
