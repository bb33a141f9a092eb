package activebpel

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqldb"
)

const (
	// pollLookback is subtracted from the watermarks in each poll, to include rows that were committed late.
	pollLookback = time.Minute
	// pollsPerFullSync results in one full sync per minute at the default refresh interval.
	pollsPerFullSync = 30
	// maxThrottleDelay is the upper bound of the delay between a slow poll and the next poll.
	maxThrottleDelay = time.Minute
	// maxDetailCalls limits the getProcessDetail calls of one poll. Above this count, a full sync is faster.
	maxDetailCalls = 200
)

// replicator synchronizes the local database with the engine's process list.
type replicator struct {
	admin  *adminClient
	store  *mirror.Store
	origin mirror.Origin
	events *eventDeduplicator // nil without a listener

	// mu is held from an engine read until its result is stored, so that a stale result cannot overwrite a newer one.
	mu            sync.Mutex
	isLoaded      bool
	states        map[int64]instanceState
	suspendedPIDs map[int64]bool
	queue         map[int64][]queueItem
	// inspectedAt maps the pid of an open instance to the time at which its state document was last read.
	inspectedAt map[int64]time.Time

	startWatermark, endWatermark time.Time
	nextFullSyncTime             time.Time
}

// instanceState holds the mutable fields of an instance. Times are in Unix milliseconds.
type instanceState struct {
	stateCode      string
	started, ended int64
}

func (i processInstance) toInstanceState() instanceState {
	return instanceState{i.getStateCode(), i.Started.UnixMilli(), i.Ended.UnixMilli()}
}

func newReplicator(admin *adminClient, store *mirror.Store, origin mirror.Origin) *replicator {
	r := &replicator{
		admin: admin, store: store, origin: origin, startWatermark: time.Unix(0, 0), endWatermark: time.Unix(0, 0),
		states: map[int64]instanceState{}, suspendedPIDs: map[int64]bool{}, queue: map[int64][]queueItem{},
		inspectedAt: map[int64]time.Time{},
	}
	if origin.Listen != "" {
		r.events = newEventDeduplicator(store)
	}
	return r
}

// instanceSnapshot is the state of a set of instances, as read from the engine starting at readTime.
type instanceSnapshot struct {
	readTime    time.Time
	instances   map[int64]processInstance
	deletedPIDs []int64
	// shouldRereadFaults is true if the state documents of instances with an unchanged state must be read too.
	shouldRereadFaults bool
}

func newSnapshot() *instanceSnapshot {
	return &instanceSnapshot{readTime: time.Now(), instances: map[int64]processInstance{}}
}

// computeThrottleDelay returns the delay that limits the time elapsed since startTime to half of origin.Budget. Polls
// and full syncs each use one half.
func (r *replicator) computeThrottleDelay(startTime time.Time) time.Duration {
	return time.Duration(float64(time.Since(startTime)) * 2 / cmp.Or(r.origin.Budget, poll.DefaultBudget))
}

func (r *replicator) runPollLoop(ctx context.Context) {
	var nextPollTime time.Time
	r.store.Poll(ctx, r.origin.Refresh, func(ctx context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		startTime := time.Now()
		switch {
		case startTime.After(r.nextFullSyncTime):
			return r.syncAll(ctx)
		case startTime.Before(nextPollTime):
			return r.store.LastError()
		}
		err := r.syncRecent(ctx)
		if err == nil {
			nextPollTime = time.Now().Add(min(r.computeThrottleDelay(startTime), maxThrottleDelay))
		}
		return err
	})
}

// syncAll stores the complete instance list in the mirror, and deletes the rows of instances that are not in it.
func (r *replicator) syncAll(ctx context.Context) error {
	snapshot := newSnapshot()
	err := r.admin.listInstances(ctx, listFilter{}, snapshot.instances, func(rowCount int) {
		r.origin.Report(datasource.Progress{Description: "Listing the instances", Done: int64(rowCount)})
	})
	if err != nil {
		return err
	}
	snapshot.shouldRereadFaults = true
	snapshot.deletedPIDs = snapshot.filterMissingPIDs(slices.AppendSeq(r.events.listPIDs(), maps.Keys(r.states)))
	if err := r.storeListSnapshot(ctx, snapshot); err != nil {
		return err
	}
	r.nextFullSyncTime = time.Now().Add(max(pollsPerFullSync*r.origin.Refresh,
		r.computeThrottleDelay(snapshot.readTime)))
	return nil
}

// syncRecent lists the recently started, the suspended and the recently ended instances. It then reads individually
// those that were suspended or reported as ended and are in none of these lists.
func (r *replicator) syncRecent(ctx context.Context) error {
	snapshot := newSnapshot()
	filters := []listFilter{
		{startedSince: r.startWatermark.Add(-pollLookback)},
		{stateFilterCode: filterSuspended},
		{endedSince: r.endWatermark.Add(-pollLookback)},
	}
	for _, filter := range filters {
		if err := r.admin.listInstances(ctx, filter, snapshot.instances, func(int) {}); err != nil {
			return err
		}
	}
	expectedPIDs := slices.AppendSeq(r.events.listOverdueEnds(snapshot.readTime), maps.Keys(r.suspendedPIDs))
	unlistedPIDs := snapshot.filterMissingPIDs(expectedPIDs)
	if len(unlistedPIDs) > maxDetailCalls || r.readInstances(ctx, snapshot, unlistedPIDs) != nil {
		return r.syncAll(ctx)
	}
	return r.storeListSnapshot(ctx, snapshot)
}

func (s *instanceSnapshot) filterMissingPIDs(pids []int64) []int64 {
	pids = slices.DeleteFunc(pids, func(pid int64) bool { _, found := s.instances[pid]; return found })
	slices.Sort(pids)
	return slices.Compact(pids)
}

func (r *replicator) readInstances(ctx context.Context, snapshot *instanceSnapshot, pids []int64) error {
	for _, pid := range pids {
		switch instance, err := r.admin.getInstance(ctx, pid); {
		case errors.Is(err, datasource.ErrNotFound):
			snapshot.deletedPIDs = append(snapshot.deletedPIDs, pid)
			delete(snapshot.instances, pid)
		case err != nil:
			return err
		default:
			snapshot.instances[pid] = instance
		}
	}
	return nil
}

// refreshByID implements datasource.Writer.Refresh. It ignores the non-numeric elements of instanceIDs.
func (r *replicator) refreshByID(ctx context.Context, instanceIDs []string) error {
	var pids []int64
	for _, id := range instanceIDs {
		if pid, err := strconv.ParseInt(id, 10, 64); err == nil {
			pids = append(pids, pid)
		}
	}
	return r.refreshInstances(ctx, false, pids...)
}

// refreshInstances reads and stores the state of the instances pids, with the snapshot option shouldRereadFaults.
func (r *replicator) refreshInstances(ctx context.Context, shouldRereadFaults bool, pids ...int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	snapshot := newSnapshot()
	if err := r.readInstances(ctx, snapshot, pids); err != nil {
		return err
	}
	snapshot.shouldRereadFaults = shouldRereadFaults
	return r.storeSnapshot(ctx, snapshot)
}

// verifyStateChanges replaces each open instance in snapshot whose state differs from the mirror or the events with the
// result of getProcessDetail, which reads the engine's memory. The process list is written ReleaseLag after the last
// access to an instance, so it can be stale for an unbounded time.
func (r *replicator) verifyStateChanges(ctx context.Context, snapshot *instanceSnapshot) error {
	var pids []int64
	for pid, instance := range snapshot.instances {
		previousState, isKnown := r.states[pid]
		if instance.isOpen() &&
			(isKnown && previousState.stateCode != instance.getStateCode() || r.events.contradictsInstance(instance)) {
			pids = append(pids, pid)
		}
	}
	return r.readInstances(ctx, snapshot, pids)
}

// storeListSnapshot verifies and stores snapshot, then advances the watermarks of the next poll to the latest start and
// end timestamps, capped at snapshot.readTime.
func (r *replicator) storeListSnapshot(ctx context.Context, snapshot *instanceSnapshot) error {
	if err := r.verifyStateChanges(ctx, snapshot); err != nil {
		return err
	}
	if err := r.storeSnapshot(ctx, snapshot); err != nil {
		return err
	}
	advanceWatermark := func(watermark *time.Time, timestamp time.Time) {
		if timestamp.After(snapshot.readTime) {
			timestamp = snapshot.readTime
		}
		if timestamp.After(*watermark) {
			*watermark = timestamp
		}
	}
	for _, instance := range snapshot.instances {
		advanceWatermark(&r.startWatermark, instance.Started.Time)
		advanceWatermark(&r.endWatermark, instance.Ended.Time)
	}
	return nil
}

// storeSnapshot writes snapshot and the resulting queue changes in one transaction, then records the events.
func (r *replicator) storeSnapshot(ctx context.Context, snapshot *instanceSnapshot) error {
	updates, err := r.readQueueUpdates(ctx, snapshot)
	if err != nil {
		return err
	}
	comparePIDs := func(a, b processInstance) int { return cmp.Compare(a.PID, b.PID) }
	instances := slices.SortedFunc(maps.Values(snapshot.instances), comparePIDs)
	isUnchanged := func(instance processInstance) bool { return r.states[instance.PID] == instance.toInstanceState() }
	changedInstances := slices.DeleteFunc(slices.Clone(instances), isUnchanged)
	rows := r.buildInstanceRows(changedInstances, updates)
	for _, pid := range snapshot.deletedPIDs {
		updates = append(updates, queueUpdate{instance: processInstance{PID: pid}})
	}
	err = r.store.Write(ctx, func(tx *mirror.Tx) error {
		return cmp.Or(writeInstances(ctx, tx, rows, snapshot.deletedPIDs), writeQueueUpdates(ctx, tx, updates))
	})
	if err != nil {
		return err
	}
	for _, update := range updates {
		pid := update.instance.PID
		r.queue[pid], r.inspectedAt[pid] = update.items, snapshot.readTime
		if len(update.items) == 0 {
			delete(r.queue, pid)
		}
	}
	for _, instance := range changedInstances {
		r.states[instance.PID] = instance.toInstanceState()
		if !instance.isOpen() {
			delete(r.inspectedAt, instance.PID)
		}
		if instance.isSuspended() {
			r.suspendedPIDs[instance.PID] = true
		} else {
			delete(r.suspendedPIDs, instance.PID)
		}
	}
	for _, pid := range snapshot.deletedPIDs {
		delete(r.states, pid)
		delete(r.suspendedPIDs, pid)
		delete(r.inspectedAt, pid)
	}
	return r.events.reconcileListing(ctx, instances, snapshot, r.isLoaded)
}

// buildInstanceRows returns the instances to store: those in changedInstances, then those in updates. A suspended
// instance with a queue item is stored with reasonFault, regardless of its actual reason.
func (r *replicator) buildInstanceRows(changedInstances []processInstance, updates []queueUpdate) []processInstance {
	rows := make([]processInstance, 0, len(changedInstances)+len(updates))
	addRow := func(instance processInstance, items []queueItem) {
		if instance.isSuspended() && len(items) > 0 {
			instance.Reason = reasonFault
		}
		rows = append(rows, instance)
	}
	for _, instance := range changedInstances {
		addRow(instance, r.queue[instance.PID])
	}
	for _, update := range updates {
		addRow(update.instance, update.items)
	}
	return rows
}

func writeInstances(ctx context.Context, tx *mirror.Tx, changedInstances []processInstance, deletedPIDs []int64) error {
	for _, pid := range deletedPIDs {
		if err := tx.Exec("DELETE FROM activebpel_instance WHERE pid = " + sqldb.BindInt(pid)); err != nil {
			return err
		}
	}
	return tx.Insert(ctx, "REPLACE INTO activebpel_instance", 6, func(addRow func(...any) error) error {
		for _, instance := range changedInstances {
			process := instance.Name.toProcess()
			err := addRow(instance.PID, process.Domain, process.Name, instance.getStateCode(),
				toTimeColumn(instance.Started.Time), toTimeColumn(instance.Ended.Time))
			if err != nil {
				return err
			}
		}
		return nil
	})
}
