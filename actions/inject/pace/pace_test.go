package pace

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

// fakeThread is a Thread that records start times and latencies. getServiceTime sets each conversation's duration.
type fakeThread struct {
	getServiceTime func(elapsed time.Duration) time.Duration
	clock          *Clock
	mu             sync.Mutex
	startOffsets   []time.Duration
	latencies      []time.Duration
}

func (thread *fakeThread) Close() {}

func (thread *fakeThread) RunConversation(_ int64, scheduledAt time.Time) {
	startOffset := thread.clock.Elapsed()
	time.Sleep(thread.getServiceTime(startOffset))
	thread.mu.Lock()
	defer thread.mu.Unlock()
	thread.startOffsets = append(thread.startOffsets, startOffset)
	thread.latencies = append(thread.latencies, time.Since(scheduledAt))
}

func newFakeThread(getServiceTime func(time.Duration) time.Duration) *fakeThread {
	return &fakeThread{getServiceTime: getServiceTime, clock: NewClock()}
}

func newFixedLatencyThread(duration time.Duration) *fakeThread {
	return newFakeThread(func(time.Duration) time.Duration { return duration })
}

func (thread *fakeThread) runLoad(ctx context.Context, t *testing.T, load Load) string {
	load, err := load.Normalize()
	require.NoError(t, err)
	return Driver{load, load.Count(), thread.clock, func() Thread { return thread }}.Run(ctx)
}

func TestCountIsThreadsTimesLoops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thread := newFixedLatencyThread(time.Millisecond)
		thread.runLoad(t.Context(), t, Load{Threads: 100, Loops: 50, Delay: time.Second})
		assert.Len(t, thread.startOffsets, 5000)
		assert.Equal(t, 49*time.Second+50*time.Millisecond, thread.clock.Elapsed(), "no delay follows the last loop")
	})
}

func TestDurationLimitsClosedLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thread := newFixedLatencyThread(100 * time.Millisecond)
		thread.runLoad(t.Context(), t, Load{Threads: 3, Duration: time.Second})
		assert.Len(t, thread.startOffsets, 30)
	})
}

func TestLinearRampStartsQuarterInFirstHalf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thread := newFixedLatencyThread(time.Second)
		assert.Empty(t, thread.runLoad(t.Context(), t, Load{Rate: Rate{0, 100}, Duration: 20 * time.Second}))
		assert.Len(t, thread.startOffsets, 1000)
		assert.Len(t, slices.DeleteFunc(thread.startOffsets,
			func(duration time.Duration) bool { return duration >= 10*time.Second }), 250)
	})
}

func TestLatencyIncludesQueueingDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thread := newFakeThread(func(elapsed time.Duration) time.Duration {
			if elapsed == time.Second {
				return 2 * time.Second
			}
			return time.Millisecond
		})
		load := Load{Threads: 1, Rate: Rate{100, 100}, Duration: 5 * time.Second}
		assert.Empty(t, thread.runLoad(t.Context(), t, load), "no lag remains at the end")
		assert.Len(t, thread.latencies, 500)
		delayedLatencies := slices.DeleteFunc(thread.latencies,
			func(duration time.Duration) bool { return duration < time.Second })
		assert.Greater(t, len(delayedLatencies), 100)
	})
}

func TestSlowServerIsReportedAsBottleneckWithoutOverrun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thread := newFixedLatencyThread(time.Second)
		load := Load{Threads: 5, Rate: Rate{100, 100}, Duration: 10 * time.Second}
		assert.Contains(t, thread.runLoad(t.Context(), t, load), "threads: all 5")
		assert.LessOrEqual(t, thread.clock.Elapsed(), 12*time.Second)
	})
}

func TestPauseAddsNoLatencyAndNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thread, startTime := newFixedLatencyThread(0), time.Now()
		time.AfterFunc(1050*time.Millisecond, func() { thread.clock.SetPaused(true) })
		time.AfterFunc(61050*time.Millisecond, func() { thread.clock.SetPaused(false) })
		assert.Empty(t, thread.runLoad(t.Context(), t, Load{Rate: Rate{10, 10}, Duration: 2 * time.Second}))
		assert.Len(t, thread.startOffsets, 20)
		assert.Zero(t, slices.Max(thread.latencies))
		assert.Equal(t, 61900*time.Millisecond, time.Since(startTime))
	})
}

func TestAPausedRunCanBeStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		thread := newFixedLatencyThread(0)
		thread.clock.SetPaused(true)
		thread.runLoad(ctx, t, Load{Threads: 2, Loops: 2})
		assert.Empty(t, thread.startOffsets)
	})
}

func TestShardsPartitionTheRun(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		load := Load{Threads: rapid.IntRange(1, 9).Draw(t, "threads"), Loops: rapid.IntRange(1, 9).Draw(t, "loops")}
		var sequenceNumbers []int64
		for shardCount, i := rapid.IntRange(1, 12).Draw(t, "shards"), 0; i < shardCount; i++ {
			load.Shard = Shard{i, shardCount}
			assert.GreaterOrEqual(t, int64(load.ThreadCount()*load.Loops), load.Count())
			for localIndex := range load.Count() {
				sequenceNumbers = append(sequenceNumbers, load.SequenceNumber(localIndex))
			}
		}
		slices.Sort(sequenceNumbers)
		require.Len(t, sequenceNumbers, load.Threads*load.Loops)
		for i, sequenceNumber := range sequenceNumbers {
			require.EqualValues(t, i, sequenceNumber)
		}
	})
}

func TestDuplicateFractionIsExact(t *testing.T) {
	for flagValue, distinctCount := range map[string]int{"0": 1000, "10%": 900, "0.5": 500, "100%": 1} {
		load, seenNumbers := Load{Shard: Shard{0, 1}}, map[int64]bool{}
		require.NoError(t, load.Duplicates.Set(flagValue))
		for localIndex := range int64(1000) {
			seenNumbers[load.SequenceNumber(localIndex)] = true
		}
		assert.Len(t, seenNumbers, distinctCount, flagValue)
	}
}

func TestParseFlagValues(t *testing.T) {
	var (
		rate  Rate
		shard Shard
	)
	require.NoError(t, rate.Set("60..600/m"))
	assert.Equal(t, Rate{1, 10}, rate)
	require.NoError(t, shard.Set("4/4"))
	assert.Equal(t, Shard{0, 4}, shard)
	for _, err := range []error{
		rate.Set("0"), rate.Set("-1"), rate.Set("NaN"),
		shard.Set("5/4"), shard.Set("0/0"),
		new(Fraction).Set("5"), new(Fraction).Set("1"), new(Fraction).Set("NaN"),
	} {
		assert.Error(t, err)
	}
}

func TestInvalidOrUnboundedLoadIsRejected(t *testing.T) {
	for _, load := range []Load{
		{Rate: Rate{1, 1}},
		{Threads: 10_001},
		{Threads: 9999, Loops: 1 << 30},
		{Loops: -1},
		{Rate: Rate{1, 1}, Duration: 1, Loops: 1},
	} {
		_, err := load.Normalize()
		assert.Error(t, err, load)
	}
}
