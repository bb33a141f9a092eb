package activebpel

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
	"unique"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/wait"
)

// These are the handled values of eventType. eventTypeEnded is sent for every outcome and does not specify it.
const (
	eventTypeEnded = 1 + iota
	eventTypeSuspended
	eventTypeResumed
	eventTypeStarted
)

const (
	// maxEvents limits the length of both the callback queue and the event table.
	maxEvents     = 1_000_000
	flushInterval = 100 * time.Millisecond
	// callbackGracePeriod is the duration for which a callback overrides a polled state of the same instance.
	callbackGracePeriod = 3 * time.Second
)

// eventDeduplicator merges callbacks and snapshots into the event table, recording each event once.
// The methods that the mirror calls are no-ops on a nil receiver.
type eventDeduplicator struct {
	store *mirror.Store

	callbacksMu          sync.Mutex // separate from mu, so that a callback never waits for a database write
	callbacks            []callback
	droppedCallbackCount int64

	mu            sync.Mutex
	states        map[int64]recordedState
	pendingEnds   map[int64]bool // instances whose end was reported by a callback, with the outcome not yet read
	pendingEvents []event
	lastSequence  int64
}

// recordedState is the state of an instance according to the events recorded so far.
type recordedState struct {
	name                            unique.Handle[qname]
	isStarted, isSuspended, isEnded bool
	lastCallbackTime                int64 // Unix milliseconds
}

// hasRecentCallback reports whether lastCallbackTime is later than readTime minus callbackGracePeriod.
func (s recordedState) hasRecentCallback(readTime time.Time) bool {
	return s.lastCallbackTime > readTime.Add(-callbackGracePeriod).UnixMilli()
}

type event struct {
	kind      datasource.EventKind
	timestamp time.Time
	pid       int64
	name      qname
	detail    string
}

func newEventDeduplicator(store *mirror.Store) *eventDeduplicator {
	return &eventDeduplicator{store: store, states: map[int64]recordedState{}, pendingEnds: map[int64]bool{}}
}

func (d *eventDeduplicator) enqueueCallback(callback callback) {
	d.callbacksMu.Lock()
	defer d.callbacksMu.Unlock()
	if len(d.callbacks) < maxEvents {
		d.callbacks = append(d.callbacks, callback)
	} else {
		d.droppedCallbackCount++
	}
}

func (d *eventDeduplicator) runFlushLoop(ctx context.Context) {
	for wait.Sleep(ctx, flushInterval) {
		_ = d.reconcileListing(ctx, nil, &instanceSnapshot{}, true) // the next flush retries a failed write
	}
}

// reconcileListing records the queued callbacks, then the changes in instances and snapshot that no callback has
// reported. If emitEvents is false, as in the initial load, it updates d.states and writes no events.
func (d *eventDeduplicator) reconcileListing(
	ctx context.Context, instances []processInstance, snapshot *instanceSnapshot, emitEvents bool,
) error {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.callbacksMu.Lock()
	callbacks, droppedCount := d.callbacks, d.droppedCallbackCount
	d.callbacks, d.droppedCallbackCount = nil, 0
	d.callbacksMu.Unlock()

	d.lastSequence += droppedCount // readers count a gap in the numbers as lost events
	for _, callback := range callbacks {
		d.applyCallback(callback)
	}
	for _, instance := range instances {
		d.applyInstance(instance, snapshot.readTime)
	}
	for _, pid := range snapshot.deletedPIDs {
		d.applyRemoval(pid, snapshot.readTime)
	}
	if !emitEvents {
		d.pendingEvents = nil
	}
	return d.flushEvents(ctx)
}

func (d *eventDeduplicator) appendEvent(
	kind datasource.EventKind, timestamp time.Time, pid int64, record recordedState, detail string,
) {
	timestamp = cmp.Or(timestamp, time.Now())
	d.pendingEvents = append(d.pendingEvents, event{kind, timestamp, pid, record.name.Value(), detail})
}

func (d *eventDeduplicator) recordStart(record *recordedState, pid int64, timestamp time.Time) {
	if !record.isStarted {
		record.isStarted = true
		d.appendEvent(datasource.EventStarted, timestamp, pid, *record, "")
	}
}

func (d *eventDeduplicator) recordSuspension(
	record *recordedState, pid int64, timestamp time.Time, isSuspended bool,
) {
	if record.isSuspended == isSuspended || record.isEnded {
		return
	}
	record.isSuspended = isSuspended
	if isSuspended {
		d.appendEvent(datasource.EventSuspended, timestamp, pid, *record, "")
	} else {
		d.appendEvent(datasource.EventResumed, timestamp, pid, *record, "")
	}
}

func (d *eventDeduplicator) applyCallback(callback callback) {
	record := d.states[callback.PID]
	record.name, record.lastCallbackTime = unique.Make(callback.Name), time.Now().UnixMilli()
	switch callback.Type {
	case eventTypeStarted:
		d.recordStart(&record, callback.PID, callback.Timestamp.Time)
	case eventTypeSuspended, eventTypeResumed:
		d.recordSuspension(&record, callback.PID, callback.Timestamp.Time, callback.Type == eventTypeSuspended)
	case eventTypeEnded:
		if !record.isEnded {
			d.pendingEnds[callback.PID] = true
		}
	default:
		return
	}
	d.states[callback.PID] = record
}

func (d *eventDeduplicator) applyInstance(instance processInstance, readTime time.Time) {
	record := d.states[instance.PID]
	record.name = unique.Make(instance.Name)
	d.recordStart(&record, instance.PID, instance.Started.Time)
	switch state := instance.getState(); {
	case instance.isOpen() && !record.hasRecentCallback(readTime):
		record.isEnded = false // an ended instance can be restarted
		d.recordSuspension(&record, instance.PID, time.Time{}, instance.State == codeSuspended)
		delete(d.pendingEnds, instance.PID)
	case !instance.isOpen() && !record.isEnded:
		eventKind := datasource.EventFailed
		if state.Class != datasource.Failed {
			eventKind = datasource.EventEnded
			d.recordSuspension(&record, instance.PID, instance.Ended.Time, false)
		}
		record.isEnded = true
		d.appendEvent(eventKind, instance.Ended.Time, instance.PID, record, state.Name)
		delete(d.pendingEnds, instance.PID)
	}
	d.states[instance.PID] = record
}

// applyRemoval records that the engine has deleted instance pid as of readTime. This is usually an ended instance on an
// engine without a database, which retains only the most recently ended instances.
func (d *eventDeduplicator) applyRemoval(pid int64, readTime time.Time) {
	record, ok := d.states[pid]
	if !ok || record.hasRecentCallback(readTime) {
		return
	}
	if !record.isEnded {
		d.appendEvent(datasource.EventEnded, time.Time{}, pid, record, "outcome unknown: the engine no longer has it")
	}
	delete(d.states, pid)
	delete(d.pendingEnds, pid)
}

func (d *eventDeduplicator) flushEvents(ctx context.Context) error {
	if len(d.pendingEvents) == 0 {
		return nil
	}
	newSequence := d.lastSequence + int64(len(d.pendingEvents))
	err := d.store.Write(ctx, func(tx *mirror.Tx) error {
		err := tx.Exec("DELETE FROM activebpel_event WHERE number <= " + sqldb.BindInt(newSequence-maxEvents))
		if err != nil {
			return err
		}
		return tx.Insert(ctx, "INSERT INTO activebpel_event", 7, func(addRow func(...any) error) error {
			for eventIndex, event := range d.pendingEvents {
				process := event.name.toProcess()
				sequence := d.lastSequence + int64(eventIndex) + 1
				err := addRow(sequence, toTimeColumn(event.timestamp), string(event.kind), process.Domain, process.Name,
					event.pid, event.detail)
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err == nil {
		d.lastSequence, d.pendingEvents = newSequence, nil
	}
	return err
}

// contradictsInstance reports whether the state recorded from callbacks differs from that of the open instance.
func (d *eventDeduplicator) contradictsInstance(instance processInstance) bool {
	if d == nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	state, isKnown := d.states[instance.PID]
	return isKnown && (state.isSuspended != instance.isSuspended() || d.pendingEnds[instance.PID])
}

// listPIDs returns the IDs of all instances with a recorded state.
func (d *eventDeduplicator) listPIDs() []int64 {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Keys(d.states))
}

// listOverdueEnds returns the instances whose end was reported at least callbackGracePeriod before readTime,
// and whose outcome is still unknown.
func (d *eventDeduplicator) listOverdueEnds(readTime time.Time) []int64 {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	isRecent := func(pid int64) bool { return d.states[pid].hasRecentCallback(readTime) }
	return slices.DeleteFunc(slices.Collect(maps.Keys(d.pendingEnds)), isRecent)
}
