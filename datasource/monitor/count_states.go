package monitor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
)

// ProcessState is the StateCount of one process.
type ProcessState struct {
	Process datasource.Process
	StateCount
}

// CountStates counts the instances by process and state once, without a Monitor. newestStart is the latest start
// time of the counted instances.
func CountStates(
	ctx context.Context, source Source, scope datasource.Scope, window datasource.Window,
) (rows []ProcessState, newestStart time.Time, err error) {
	query := datasource.CountQuery{Scope: scope, Window: window, IncludeOlderOpen: true}
	counts, err := source.CountInstances(ctx, query)
	if err != nil {
		return nil, time.Time{}, err
	}
	stuckCounts, err := source.CountWithStuckItems(ctx, query)
	if err != nil {
		return nil, time.Time{}, err
	}
	store := newCountStore(source.CountCapabilities().RunningState)
	store.addMergingOpenStates(store.finalizedCounts, counts)
	store.nonRunningCounts = store.filterNonRunning(counts)
	store.addByState(store.withStuckItems, stuckCounts)

	totals := map[countKey]StateCount{}
	store.visitCounts(maxBucketID, func(bucket bucketID, key countKey, instanceCount int) {
		stateCount := totals[key]
		stateCount.addCount(bucket, instanceCount)
		totals[key] = stateCount
	})
	for key, stateCount := range totals {
		stateCount.State = store.states.values[key.stateID]
		rows = append(rows, ProcessState{Process: store.processes.values[key.processID], StateCount: stateCount})
	}
	knownStates := source.Info().States
	slices.SortFunc(rows, func(a, b ProcessState) int {
		return cmp.Or(a.Process.Compare(b.Process), compareStates(knownStates, a.State, b.State))
	})
	return rows, store.newestStart, nil
}
