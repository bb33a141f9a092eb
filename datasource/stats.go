package datasource

import (
	"context"
	"time"

	"bpmtop/datasource/internal/timeutil"
)

// StatsReader runs the aggregate queries that reports require in addition to those of Counter.
type StatsReader interface {
	// AggregateTimings aggregates durations by process and name.
	AggregateTimings(ctx context.Context, kind TimingKind, scope Scope, window Window) ([]Timing, error)
	// CountEnded counts instances by end time. BucketStart and Newest of the result are end times.
	CountEnded(ctx context.Context, query CountQuery) ([]InstanceCount, error)
	// CountStartsByUser counts the window's starts by user and process.
	CountStartsByUser(ctx context.Context, scope Scope, window Window) ([]UserStartCount, error)
}

// TimingKind selects the duration that a Timing measures.
type TimingKind int

// These are the TimingKind values. All except TimingOpenAge cover executions that completed normally in the window.
const (
	TimingInstances TimingKind = iota
	TimingTasks
	TimingActivities
	TimingOpenAge // the age of each open instance at the window's end
)

// HistogramBounds are the exclusive upper bounds of the bins of Timing.Histogram.
var HistogramBounds = [...]time.Duration{
	10 * time.Millisecond, 100 * time.Millisecond, 300 * time.Millisecond,
	time.Second, 3 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 3 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 3 * time.Hour, 8 * time.Hour, timeutil.Day, 7 * timeutil.Day,
}

// Timing is an aggregate of durations, with millisecond resolution. Percentiles use the nearest-rank method.
type Timing struct {
	Process                       Process
	Name                          string // of the task or activity
	Count                         int
	Mean, P50, P90, P95, P99, Max time.Duration
	// Histogram has one count per bin of HistogramBounds, and a final overflow bin.
	Histogram [len(HistogramBounds) + 1]int
}

// UserStartCount is the number of instances of Process that User started.
type UserStartCount struct {
	User    string // empty if the engine recorded no user
	Process Process
	Count   int
	Newest  time.Time
}
