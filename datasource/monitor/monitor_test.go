package monitor

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/poll"
	"bpmtop/internal/test/testenv"

	"github.com/stretchr/testify/require"
)

// slowSource is a fake Source with fixed query latencies, for testing the scheduling on a fake clock.
// The conformance suite tests the counts.
type slowSource struct {
	datasource.Source
	budget        *poll.Budget
	isIndexed     bool
	countLatency  time.Duration // latency of CountInstances and SummarizeCounts; other queries take 1 ms
	countErr      error
	totalCost     atomic.Int64
	isUnavailable atomic.Bool
}

var runningState = datasource.State{Name: "running", Class: datasource.Running}

func (s *slowSource) simulateQuery(ctx context.Context, cost time.Duration) error {
	if s.isUnavailable.Load() {
		return errors.New("database unavailable")
	}
	select {
	case <-time.After(cost):
	case <-ctx.Done():
		return ctx.Err()
	}
	s.budget.RecordCost(cost)
	s.totalCost.Add(int64(cost))
	return nil
}

func (s *slowSource) Info() datasource.Info {
	return datasource.Info{Zone: datasource.Zone{Location: time.UTC}}
}
func (s *slowSource) CountCapabilities() datasource.CountCapabilities {
	return datasource.CountCapabilities{Indexed: s.isIndexed, RunningState: runningState}
}

func (s *slowSource) CountInstances(
	ctx context.Context, query datasource.CountQuery,
) ([]datasource.InstanceCount, error) {
	if err := cmp.Or(s.simulateQuery(ctx, s.countLatency), s.countErr); err != nil || !query.IncludeOlderOpen {
		return nil, err
	}
	return []datasource.InstanceCount{{State: runningState, Count: 1_000_000}}, nil
}

func (s *slowSource) SummarizeCounts(ctx context.Context, _ datasource.CountQuery) (datasource.CountSummary, error) {
	return datasource.CountSummary{}, s.simulateQuery(ctx, s.countLatency)
}

func (s *slowSource) ListChanges(
	ctx context.Context, query datasource.CountQuery, _ time.Time,
) ([]datasource.Change, error) {
	now := time.Now()
	instanceCount := datasource.InstanceCount{BucketStart: now.Truncate(query.BucketWidth), State: runningState,
		Count: 1}
	return []datasource.Change{{InstanceCount: instanceCount, Time: now}}, s.simulateQuery(ctx, time.Millisecond)
}

func (s *slowSource) CountNonRunning(ctx context.Context, _ datasource.CountQuery) ([]datasource.InstanceCount, error) {
	return nil, s.simulateQuery(ctx, time.Millisecond)
}

func (s *slowSource) CountWithStuckItems(
	ctx context.Context, query datasource.CountQuery,
) ([]datasource.InstanceCount, error) {
	return s.CountNonRunning(ctx, query)
}

func (s *slowSource) CountBacklog(ctx context.Context, _ datasource.Scope) ([]datasource.BacklogCount, error) {
	backlog := []datasource.BacklogCount{{Verdict: datasource.Stuck, Count: time.Now().Minute()}}
	return backlog, s.simulateQuery(ctx, time.Millisecond)
}

func (s *slowSource) ReadStartTimeRange(ctx context.Context) (oldest, newest time.Time, err error) {
	return oldest, newest, s.simulateQuery(ctx, time.Millisecond)
}

func (s *slowSource) startMonitor(t *testing.T) *Monitor {
	s.budget = poll.NewBudget(poll.DefaultBudget)
	monitor := New(s, Options{Budget: s.budget})
	go monitor.Run(t.Context())
	return monitor
}

func TestPollingCostDoesNotExceedBudget(t *testing.T) {
	testenv.SkipIfShort(t)
	for _, isIndexed := range []bool{false, true} {
		for _, countLatency := range []time.Duration{10 * time.Millisecond, time.Second, 20 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				source := &slowSource{isIndexed: isIndexed, countLatency: countLatency}
				m := source.startMonitor(t)
				for range 3600 {
					m.Invalidate()
					time.Sleep(time.Second)
				}
				require.LessOrEqual(t, source.totalCost.Load(), int64(poll.DefaultBudget*float64(time.Hour)))
				require.Greater(t, source.totalCost.Load(), int64(2*countLatency))
			})
		}
	}
}

func TestCheapJobsRunWhileThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &slowSource{isIndexed: true, countLatency: 100 * time.Millisecond}
		m := source.startMonitor(t)
		time.Sleep(time.Second)
		source.budget.RecordCost(30 * time.Second)
		time.Sleep(7 * time.Minute)
		require.Positive(t, source.budget.ThrottleDelay())
		overview := m.Latest()
		require.Less(t, time.Since(overview.CountedAt), DefaultRefresh)
		require.Less(t, time.Since(overview.Queue.CountedAt), time.Minute)
		require.Greater(t, time.Since(overview.ReconciledAt), 7*time.Minute, "no recount runs while throttled")
		time.Sleep(4 * time.Minute)
		require.Less(t, time.Since(m.Latest().ReconciledAt), 4*time.Minute)
	})
}

func TestJobErrorPersistsUntilRetry(t *testing.T) {
	for _, isIndexed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			source := &slowSource{isIndexed: isIndexed, countLatency: 20 * time.Second,
				countErr: errors.New("timed out")}
			m := source.startMonitor(t)
			time.Sleep(time.Minute)
			for range 120 {
				require.ErrorIs(t, m.Latest().Err, source.countErr)
				time.Sleep(30 * time.Second)
			}
		})
	}
}

func TestCountsAreRetainedDuringOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &slowSource{isIndexed: true, countLatency: time.Second}
		m := source.startMonitor(t)
		require.Zero(t, m.Latest().CountedAt)
		time.Sleep(3*time.Minute + time.Second)
		previousOverview := m.Latest()
		require.Positive(t, previousOverview.Queue.Growth)

		source.isUnavailable.Store(true)
		time.Sleep(time.Minute)
		require.Error(t, m.Latest().Err)
		require.Equal(t, previousOverview.CountedAt, m.Latest().CountedAt)
		require.Equal(t, previousOverview.States, m.Latest().States)

		source.isUnavailable.Store(false)
		time.Sleep(2 * DefaultRefresh)
		require.NoError(t, m.Latest().Err)
		require.Less(t, time.Since(m.Latest().CountedAt), DefaultRefresh)

		source.isUnavailable.Store(true)
		time.Sleep(3 * time.Hour)
		require.NotEmpty(t, m.Latest().States, "counts are retained after maxPollGap")
		source.isUnavailable.Store(false)
		time.Sleep(10 * time.Second)
		require.Less(t, time.Since(m.Latest().ReconciledAt), 10*time.Second)
	})
}

func TestSetSelectionCancelsPollInProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &slowSource{countLatency: time.Minute}
		m := source.startMonitor(t)
		time.Sleep(30 * time.Second)
		m.SetSelection(Selection{Duration: time.Hour})
		time.Sleep(59 * time.Second)
		require.Zero(t, m.Latest().CountedAt)
		require.NoError(t, m.Latest().Err)
		time.Sleep(2 * time.Second)
		require.Len(t, m.Latest().Buckets, 5)
	})
}

func TestRequestRecountBypassesBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &slowSource{isIndexed: true, countLatency: 20 * time.Second}
		m := source.startMonitor(t)
		time.Sleep(time.Minute)
		requestedAt := time.Now()
		m.RequestRecount()
		time.Sleep(41 * time.Second)
		require.WithinDuration(t, requestedAt, m.Latest().ReconciledAt, time.Millisecond, "no throttle delay")
	})
}

func TestMemoryUseIsBoundedOverDays(t *testing.T) {
	testenv.SkipIfShort(t)
	synctest.Test(t, func(t *testing.T) {
		source := &slowSource{isIndexed: true, budget: poll.NewBudget(poll.DefaultBudget)}
		m := New(source, Options{})
		for range 2 * timeutil.Day / (20 * time.Second) {
			time.Sleep(20 * time.Second)
			m.Poll(t.Context())
			require.LessOrEqual(t, len(m.poller.store.finalizedCounts), 98)
			require.Less(t, len(m.poller.store.pendingChanges), 20)
			require.Less(t, len(m.poller.queueHistory), 20)
		}
	})
}
