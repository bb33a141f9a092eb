package eventstream

import (
	"context"
	"errors"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
)

// stateDiffFraction is the fraction of the Budget for readStateDiff. Suspensions and recovery items update no indexed
// timestamp, so their events are the difference between two reads.
const stateDiffFraction = 0.2

func (p pollRound) readStateDiff(ctx context.Context) error {
	_, err := p.runIfDue(ctx, &p.stateDiffJob, 0, stateDiffFraction, func() error {
		stuckDiff := setDiff[uint64]{previous: p.stuckHashes, current: map[uint64]struct{}{}}
		if err := p.readQueue(ctx, stuckDiff); err != nil {
			return err
		}
		if err := p.readNonRunning(ctx, stuckDiff); err != nil {
			return err
		}
		p.stuckHashes = stuckDiff.current
		return nil
	})
	return err
}

// setDiff compares the current read with the previous one. If previous is nil, no key is new.
type setDiff[K comparable] struct{ previous, current map[K]struct{} }

// markIfNew adds key to current and reports whether previous lacks it. It adds key to previous too, because previous
// is reused if this read fails.
func (c setDiff[K]) markIfNew(key K) bool {
	c.current[key] = struct{}{}
	if _, found := c.previous[key]; found || c.previous == nil {
		return false
	}
	c.previous[key] = struct{}{}
	return true
}

func (p pollRound) readQueue(ctx context.Context, stuckDiff setDiff[uint64]) error {
	verdicts := []datasource.Verdict{datasource.Stuck, datasource.Exhausted}
	filter := datasource.RecoveryItemFilter{Scope: p.Scope, Verdicts: verdicts}
	err := forEachPage(ctx, p, p.source.ListRecoveryItems, filter, func(items []datasource.RecoveryItem) {
		for _, item := range items {
			key := hashID(item.InstanceID)
			if item.Relation != datasource.RelationOwner {
				key = hashID("item " + item.ID)
			}
			if stuckDiff.markIfNew(key) {
				p.emitEvent(datasource.Event{
					Kind: datasource.EventStuck, Time: p.now, Process: item.Process,
					InstanceID: item.InstanceID, ItemID: item.ID, Detail: item.Cause,
				})
			}
		}
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func (p pollRound) readNonRunning(ctx context.Context, stuckDiff setDiff[uint64]) error {
	suspendedDiff := setDiff[string]{previous: p.suspendedIDs, current: map[string]struct{}{}}
	err := forEachPage(ctx, p, p.source.ListNonRunning, p.Scope, func(instances []datasource.Instance) {
		for _, instance := range instances {
			switch {
			case instance.State.Class == datasource.Troubled && stuckDiff.markIfNew(hashID(instance.ID)):
				event := newEvent(datasource.EventStuck, p.now, instance)
				event.Detail = instance.State.Name
				p.emitEvent(event)
			case instance.State.Class == datasource.Suspended && p.logUnsupported &&
				suspendedDiff.markIfNew(instance.ID):
				p.emitEvent(newEvent(datasource.EventSuspended, p.now, instance))
			}
		}
	})
	if err != nil {
		return err
	}
	var removedIDs []string
	for id := range suspendedDiff.previous {
		if _, found := suspendedDiff.current[id]; !found {
			removedIDs = append(removedIDs, id)
		}
	}
	slices.Sort(removedIDs)
	for ids := range slices.Chunk(removedIDs, 1000) {
		filter := datasource.InstanceFilter{IDs: ids}
		err := forEachPage(ctx, p, p.source.ListInstances, filter, func(instances []datasource.Instance) {
			for _, instance := range instances {
				if instance.State.Class == datasource.Suspended { // suspended again since the list query
					suspendedDiff.current[instance.ID] = struct{}{}
				} else {
					p.removeSuspended(instance)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	p.suspendedIDs = suspendedDiff.current
	return nil
}

// removeSuspended removes instance from the suspended set, and emits EventResumed unless its class is Cancelled or
// Unknown.
func (p pollRound) removeSuspended(instance datasource.Instance) {
	if _, found := p.suspendedIDs[instance.ID]; !found {
		return
	}
	delete(p.suspendedIDs, instance.ID)
	if instance.State.Class != datasource.Cancelled && instance.State.Class != datasource.Unknown {
		p.emitEvent(newEvent(datasource.EventResumed, timeutil.MinNonZero(p.now, instance.Ended), instance))
	}
}
