package eventstream

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
	"bpmtop/internal/test/property"
)

// startsOnlySource is a fake Source whose instances never end. It returns small pages, and can fail between them.
type startsOnlySource struct {
	datasource.Source
	isIndexed          bool
	instances          []datasource.Instance // by start time
	readsBeforeFailure int                   // successful reads before one fails; negative disables the failure
	latency            time.Duration
	readCount          int
}

func (s *startsOnlySource) Info() datasource.Info {
	return datasource.Info{Zone: datasource.Zone{Location: time.UTC}}
}

func (s *startsOnlySource) CountCapabilities() datasource.CountCapabilities {
	return datasource.CountCapabilities{Indexed: s.isIndexed}
}

func (*startsOnlySource) ListLoggedEvents(context.Context, int64, int) ([]datasource.LoggedEvent, error) {
	return nil, datasource.UnsupportedError("no log")
}

func (*startsOnlySource) ListEnded(
	context.Context, datasource.EventFilter, datasource.Page,
) (emptyList datasource.List[datasource.Instance], _ error) {
	return emptyList, nil
}
func (*startsOnlySource) ListNonRunning(
	context.Context, datasource.Scope, datasource.Page,
) (emptyList datasource.List[datasource.Instance], _ error) {
	return emptyList, nil
}
func (*startsOnlySource) ListRecoveryItems(
	context.Context, datasource.RecoveryItemFilter, datasource.Page,
) (emptyList datasource.List[datasource.RecoveryItem], _ error) {
	return emptyList, nil
}

var errInjected = errors.New("injected read failure")

func (s *startsOnlySource) ListStarted(
	_ context.Context, filter datasource.EventFilter, page datasource.Page,
) (instanceList datasource.List[datasource.Instance], _ error) {
	time.Sleep(s.latency)
	s.readCount++
	s.readsBeforeFailure--
	if s.readsBeforeFailure == -1 {
		return instanceList, errInjected
	}
	startIndex, _ := strconv.Atoi(string(page.After))
	for instanceIndex := startIndex; instanceIndex < len(s.instances); instanceIndex++ {
		if len(instanceList.Rows) == 7 {
			instanceList.Next = datasource.Cursor(strconv.Itoa(instanceIndex))
			break
		}
		instance := s.instances[instanceIndex]
		if !instance.Started.Before(filter.Since) {
			instanceList.Rows = append(instanceList.Rows, instance)
		}
	}
	return instanceList, nil
}

func (s *startsOnlySource) addInstance(timestamp time.Time) string {
	id := strconv.Itoa(len(s.instances))
	s.instances = append(s.instances, datasource.Instance{ID: id, Started: timestamp})
	return id
}

func TestBurstIsEmittedOnceInBoundedMemoryDespiteReadErrors(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		const maxSeenIDs, maxBatchSize = 40, 15
		now := time.Date(2026, time.March, 11, 12, 0, 0, 0, time.UTC)
		source := &startsOnlySource{isIndexed: rapid.Bool().Draw(t, "indexed")}
		getNow := func() time.Time { return now }
		s := New(source, Options{Budget: poll.NewBudget(1e6), Now: getNow, MaxSeenIDs: maxSeenIDs})
		var expectedIDs, actualIDs []string
		emitEvent := func(event datasource.Event) { actualIDs = append(actualIDs, event.InstanceID) }
		for range rapid.IntRange(1, 12).Draw(t, "polls") {
			for range rapid.IntRange(0, 20).Draw(t, "timestamps") {
				now = now.Add(time.Duration(rapid.IntRange(5, 5000).Draw(t, "milliseconds")) * time.Millisecond)
				for range rapid.IntRange(1, maxBatchSize).Draw(t, "batch size") {
					expectedIDs = append(expectedIDs, source.addInstance(now))
				}
			}
			now = now.Add(time.Second)
			source.readsBeforeFailure = rapid.IntRange(-1, 10).Draw(t, "fails after")
			if err := s.Poll(t.Context(), emitEvent); err != nil {
				require.ErrorIs(t, err, errInjected)
			}
			require.LessOrEqual(t, len(s.seenStarts.timestamps), maxSeenIDs+maxBatchSize)
		}
		source.readsBeforeFailure = -1
		require.NoError(t, s.Drain(t.Context(), emitEvent))
		require.True(t, slices.Equal(expectedIDs, actualIDs), "expected %v\nactual   %v", expectedIDs, actualIDs)
	})
}

func TestEventsAreReadWithinTheBudget(t *testing.T) {
	now, budget := time.Now(), poll.NewBudget(poll.DefaultBudget)
	source := &startsOnlySource{readsBeforeFailure: -1, latency: 30 * time.Millisecond}
	s := New(source, Options{Budget: budget, Now: func() time.Time { return now }})
	pollAfterDelay := func(delay time.Duration) int {
		now = now.Add(delay)
		require.NoError(t, s.Poll(t.Context(), func(datasource.Event) {}))
		return source.readCount
	}
	require.Equal(t, 1, pollAfterDelay(0))
	require.Equal(t, 1, pollAfterDelay(time.Second), "the interval is the scan's cost divided by its budget fraction")
	require.Equal(t, 2, pollAfterDelay(time.Hour))
	budget.RecordCost(time.Hour)
	require.Equal(t, 2, pollAfterDelay(time.Hour), "another reader has exhausted the budget")
}

func TestEventsContinueAfterClockRollback(t *testing.T) {
	for _, rollback := range []time.Duration{time.Minute, 14 * time.Minute, 3 * time.Hour} {
		now := time.Date(2026, time.March, 11, 12, 0, 0, 0, time.UTC)
		source := &startsOnlySource{readsBeforeFailure: -1, isIndexed: true}
		s := New(source, Options{Budget: poll.NewBudget(1e6), Now: func() time.Time { return now }})
		var actualIDs []string
		for _, clockDelta := range []time.Duration{time.Second, -rollback, time.Second, rollback + time.Minute} {
			now = now.Add(clockDelta)
			source.addInstance(now)
			emitEvent := func(event datasource.Event) { actualIDs = append(actualIDs, event.InstanceID) }
			require.NoError(t, s.Poll(t.Context(), emitEvent))
		}
		require.Equal(t, []string{"0", "1", "2", "3"}, actualIDs, "by %s", rollback)
	}
}
