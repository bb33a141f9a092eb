// Package report computes statistics on demand, without a running monitor.
package report

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/monitor"
)

// Source is the part of datasource.Source that the reports read.
type Source interface {
	monitor.Source
	datasource.ReceivedCounter
	datasource.StatsReader
	datasource.BatchReader
}

// Query holds the parameters of a report. Window must have both bounds, except for TraceBatch.
type Query struct {
	datasource.Scope
	Window datasource.Window
	Zone   *time.Location // zone in which days and buckets are aligned
	Now    time.Time
	// BucketWidth, if non-zero, adds a time series to each row. It is a multiple of QuarterHour.
	BucketWidth time.Duration
	// Key is the batch key for TraceBatch.
	Key string
}

func (query Query) buildCalendar(source Source) datasource.Calendar {
	displayZone := datasource.Zone{Location: query.Zone}
	return datasource.Calendar{DisplayZone: displayZone, EngineZone: source.Info().Zone, Now: query.Now}
}

// NewTimingReport returns a function that reports the timings of kind, by descending mean.
func NewTimingReport(
	kind datasource.TimingKind,
) func(context.Context, Source, Query) ([]datasource.Timing, error) {
	return func(ctx context.Context, source Source, query Query) ([]datasource.Timing, error) {
		timings, err := source.AggregateTimings(ctx, kind, query.Scope, query.Window)
		slices.SortFunc(timings, func(a, b datasource.Timing) int {
			return cmp.Or(cmp.Compare(b.Mean, a.Mean), a.Process.Compare(b.Process), cmp.Compare(a.Name, b.Name))
		})
		return timings, err
	}
}

// CountStartsByUser reports the starts per user and process, by descending count.
func CountStartsByUser(ctx context.Context, source Source, query Query) ([]datasource.UserStartCount, error) {
	startCounts, err := source.CountStartsByUser(ctx, query.Scope, query.Window)
	slices.SortFunc(startCounts, func(a, b datasource.UserStartCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.User, b.User), a.Process.Compare(b.Process))
	})
	return startCounts, err
}

// OpenCount holds the counts and ages of the open instances of one process, regardless of start time.
type OpenCount struct {
	Process datasource.Process
	Count   datasource.ClassCounts
	Ages    datasource.Timing // covers only the instances with a known start time
}

// CountOpen reports the open instances per process, by descending count. It ignores query.Window.
func CountOpen(ctx context.Context, source Source, query Query) ([]OpenCount, error) {
	states, _, err := monitor.CountStates(ctx, source,
		query.Scope, datasource.Window{Since: query.Now, Until: query.Now})
	if err != nil {
		return nil, err
	}
	rows := processMap[OpenCount]{}
	for _, stateCount := range states {
		if stateCount.State.Class.IsOpen() && stateCount.OlderOpen > 0 {
			rows.getOrCreate(stateCount.Process).Count.Add(stateCount.State.Class, stateCount.OlderOpen)
		}
	}
	ages, err := source.AggregateTimings(ctx,
		datasource.TimingOpenAge, query.Scope, datasource.Window{Until: query.Now})
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	for _, age := range ages {
		rows.getOrCreate(age.Process).Ages = age
	}
	return rows.toSortedRows(func(row *OpenCount, process datasource.Process) int {
		row.Process = process
		return row.Count.Total()
	}), nil
}

// OutcomeCount counts the instances of one process that ended in the window, regardless of start time.
type OutcomeCount struct {
	Process                    datasource.Process
	Count                      datasource.ClassCounts
	LastCompleted, LastFailure time.Time
	// Stuck is the current number of stuck and exhausted recovery items, because on some engines no instance fails. It
	// is nil if the engine has no queue.
	Stuck   *int
	Buckets []datasource.Bucket
}

// CountCompleted reports the processes with completed instances, by descending count.
func CountCompleted(ctx context.Context, source Source, query Query) ([]OutcomeCount, error) {
	rows, err := countOutcomes(ctx, source, query)
	maps.DeleteFunc(rows, func(_ datasource.Process, row *OutcomeCount) bool { return row.Count.Completed == 0 })
	return rows.toSortedRows(func(row *OutcomeCount, process datasource.Process) int {
		row.Process = process
		return row.Count.Completed
	}), err
}

// CountFailures reports the processes with failed instances or stuck items, by descending count.
func CountFailures(ctx context.Context, source Source, query Query) ([]OutcomeCount, error) {
	rows, err := countOutcomes(ctx, source, query)
	if err != nil {
		return nil, err
	}
	backlog, backlogErr := source.CountBacklog(ctx, query.Scope)
	if backlogErr != nil && !errors.Is(backlogErr, errors.ErrUnsupported) {
		return nil, backlogErr
	}
	stuckCounts := map[datasource.Process]int{}
	for _, backlogCount := range backlog {
		if backlogCount.Verdict != datasource.InFlight {
			stuckCounts[backlogCount.Process] += backlogCount.Count
			rows.getOrCreate(backlogCount.Process)
		}
	}
	maps.DeleteFunc(rows, func(process datasource.Process, row *OutcomeCount) bool {
		return row.Count.Failed+stuckCounts[process] == 0
	})
	return rows.toSortedRows(func(row *OutcomeCount, process datasource.Process) int {
		row.Process = process
		if backlogErr == nil {
			row.Stuck = new(stuckCounts[process])
		}
		return row.Count.Failed + stuckCounts[process]
	}), nil
}

func countOutcomes(ctx context.Context, source Source, query Query) (processMap[OutcomeCount], error) {
	reason := source.Info().NoOutcomesReason
	if reason != "" {
		return nil, datasource.UnsupportedError(reason)
	}
	var emptyBuckets []datasource.Bucket
	var width time.Duration
	calendar := query.buildCalendar(source)
	if query.BucketWidth > 0 {
		emptyBuckets = calendar.SplitWindow(query.Window, query.BucketWidth)
		width = ArrivalsQuery{BucketWidth: query.BucketWidth, Zone: query.Zone}.chooseQueryWidth(calendar.EngineZone)
	}
	counts, err := source.CountEnded(ctx,
		datasource.CountQuery{Scope: query.Scope, Window: query.Window, BucketWidth: width})
	rows := processMap[OutcomeCount]{}
	for _, instanceCount := range counts {
		row := rows.getOrCreate(instanceCount.Process)
		row.Count.Add(instanceCount.State.Class, instanceCount.Count)
		switch instanceCount.State.Class {
		case datasource.Completed:
			row.LastCompleted = timeutil.Max(row.LastCompleted, instanceCount.Newest)
		case datasource.Failed:
			row.LastFailure = timeutil.Max(row.LastFailure, instanceCount.Newest)
		}
		if row.Buckets == nil {
			row.Buckets = slices.Clone(emptyBuckets)
		}
		if len(emptyBuckets) > 0 {
			bucketIndex := datasource.FindBucketIndex(emptyBuckets, instanceCount.BucketStart)
			row.Buckets[bucketIndex].Count.Add(instanceCount.State.Class, instanceCount.Count)
		}
	}
	return rows, err
}

// processMap accumulates the rows of a report.
type processMap[T any] map[datasource.Process]*T

func (b processMap[T]) getOrCreate(process datasource.Process) *T {
	if b[process] == nil {
		b[process] = new(T)
	}
	return b[process]
}

// toSortedRows calls finalizeRow on each row, and sorts the rows by the returned weight in descending order.
func (b processMap[T]) toSortedRows(finalizeRow func(*T, datasource.Process) (weight int)) []T {
	weights := map[datasource.Process]int{}
	for process, row := range b {
		weights[process] = finalizeRow(row, process)
	}
	var rows []T
	compareWeights := func(x, y datasource.Process) int { return cmp.Or(weights[y]-weights[x], x.Compare(y)) }
	for _, process := range slices.SortedFunc(maps.Keys(b), compareWeights) {
		rows = append(rows, *b[process])
	}
	return rows
}
