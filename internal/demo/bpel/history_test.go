package bpel

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

var testCurrentTime = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func generateInstances(t require.TestingT, e *Engine, h History) (instances []*Instance) {
	require.NoError(t, e.GenerateHistory(h, func(record Record) error {
		require.False(t, record.IsSaved(), "each record is saved once")
		if instance, ok := record.(*Instance); ok {
			instances = append(instances, instance)
		}
		return nil
	}))
	return instances
}

func TestHistoryHasExactCountAndConsistentTrees(t *testing.T) {
	property.Check(t, 30, func(t *rapid.T) {
		currentTime := testCurrentTime.Add(time.Duration(rapid.Int64Range(0, int64(7*day)).Draw(t, "present")))
		history := History{
			Instances: rapid.IntRange(0, 400).Draw(t, "instances"),
			Duration:  day * time.Duration(rapid.IntRange(1, 3).Draw(t, "days")),
		}
		e := New(rapid.Uint64().Draw(t, "seed"), currentTime, time.UTC)
		instances := generateInstances(t, e, history)
		require.Len(t, instances, history.Instances)
		require.Zero(t, len(e.events)+len(e.retryFuncs), "no state is retained unless Live is set")

		instancesByID := map[int64]*Instance{}
		for _, i := range instances {
			require.Nil(t, instancesByID[i.ID])
			instancesByID[i.ID] = i
			require.False(t, i.Modified.Before(i.Created) || i.Modified.After(currentTime))
			if i.ID != i.RootID {
				parent := instancesByID[i.ParentID]
				require.Equal(t, parent.RootID, i.RootID)
				require.False(t, i.State == Running && parent.State != Running, "a running child has a running parent")
			}
		}
	})
}

func TestHistoryIsDeterministicPerSeed(t *testing.T) {
	generateLines := func(seed uint64) (lines []string) {
		engine := New(seed, testCurrentTime, time.UTC)
		for _, i := range generateInstances(t, engine, History{Instances: 2000, Duration: day}) {
			lines = append(lines, fmt.Sprint(i.ID, i.Process.Name, i.State, i.Created, i.Conversation))
		}
		return lines
	}
	require.Equal(t, generateLines(1), generateLines(1))
	require.NotEqual(t, generateLines(1), generateLines(2))
}

func TestLiveRateMatchesHistoricalRate(t *testing.T) {
	runningEngine := New(1, testCurrentTime, time.UTC)
	historyCount := 0
	for _, i := range generateInstances(t, runningEngine, History{Instances: 30_000, Duration: 7 * day, Live: true}) {
		if testCurrentTime.Sub(i.Created) < time.Hour {
			historyCount++
		}
	}
	runningEngine.RunUntil(testCurrentTime.Add(time.Hour))
	liveCount := 0
	require.NoError(t, runningEngine.Drain(func(record Record) error {
		if i, ok := record.(*Instance); ok && !i.IsSaved() {
			require.NotContains(t, Services, i.Process)
			liveCount++
		}
		return nil
	}))
	require.InEpsilon(t, historyCount, liveCount, .3)
}

func TestCorrelateRequiresOpenSubscription(t *testing.T) {
	runningEngine := New(1, testCurrentTime, time.UTC)
	id, err := runningEngine.Start(Services[1], "k")
	require.NoError(t, err)
	_, err = runningEngine.Correlate(AwaitPayment, "k")
	require.ErrorIs(t, err, ErrNoReceiver, "not subscribed yet")

	runningEngine.RunUntil(testCurrentTime.Add(time.Minute))
	_, err = runningEngine.Correlate(AwaitPayment, "other")
	require.ErrorIs(t, err, ErrNoReceiver)
	correlatedID, err := runningEngine.Correlate(AwaitPayment, "k")
	require.NoError(t, err)
	require.Equal(t, id, correlatedID)

	_, err = runningEngine.Correlate(AwaitPayment, "k")
	require.ErrorIs(t, err, ErrNoReceiver, "already delivered")
	_, err = runningEngine.Start(Services[1], "k")
	require.ErrorIs(t, err, ErrConflict, "a key cannot be reused")
	require.Empty(t, runningEngine.correlations.openFlows)
}

func TestOpenInstancesAreBounded(t *testing.T) {
	e := New(1, testCurrentTime, time.UTC)
	for n := range maxOpenInstances {
		e.correlations.openFlows[correlationKey{AwaitPayment, fmt.Sprint(n)}] = nil
	}
	_, err := e.Start(Services[0], "one more")
	require.ErrorIs(t, err, ErrLimitReached)
}
