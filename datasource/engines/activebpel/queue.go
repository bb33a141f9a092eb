package activebpel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
)

const (
	// maxConcurrentReads limits the concurrent getProcessState calls.
	maxConcurrentReads = 4
	// maxStrandedChecks limits the state documents that one refresh reads to detect stranded instances. Each read makes
	// the engine load the instance from its database.
	maxStrandedChecks = 500

	causeNotResumed    = "no activity is faulting any more, but the instance has not been resumed"
	causeInvokeRunning = "the invoke is still running, and the instance has not been resumed"
)

// queueItem is a faulting activity or, if isFaulting is false, the remainder of an incomplete recovery.
type queueItem struct {
	id, path, cause string
	firstSeenTime   time.Time
	isFaulting      bool
}

// formatItemID joins pid and a checksum of path, so that a saved plan cannot affect another activity of the instance.
func formatItemID(pid int64, path string) string {
	return fmt.Sprintf("%d-%08x", pid, crc32.ChecksumIEEE([]byte(path)))
}

// queueUpdate replaces all queue items of one instance.
type queueUpdate struct {
	instance processInstance
	items    []queueItem
}

// selectForInspection returns the open instances of snapshot whose state document must be read.
func (r *replicator) selectForInspection(snapshot *instanceSnapshot) []processInstance {
	var requiredInstances, candidates []processInstance
	for _, instance := range snapshot.instances {
		if !instance.isOpen() {
			continue
		}
		isOutdated := snapshot.shouldRereadFaults || r.states[instance.PID].stateCode != instance.getStateCode() ||
			r.inspectedAt[instance.PID].IsZero()
		switch {
		case isOutdated && (instance.getStateCode() == codeFaulting || len(r.queue[instance.PID]) > 0):
			requiredInstances = append(requiredInstances, instance)
		case isOutdated && instance.wasSuspended():
			candidates = append(candidates, instance)
		}
	}
	// Sort by inspectedAt in ascending order, so that successive refreshes cover all candidates.
	slices.SortFunc(candidates, func(a, b processInstance) int {
		return cmp.Or(
			r.inspectedAt[a.PID].Compare(r.inspectedAt[b.PID]),
			cmp.Compare(a.getInspectionRank(), b.getInspectionRank()),
			cmp.Compare(b.PID, a.PID),
		)
	})
	return append(requiredInstances, candidates[:min(len(candidates), maxStrandedChecks)]...)
}

// readQueueUpdates returns the queue changes for the instances in snapshot. It replaces each inspected instance in
// snapshot with its current state.
func (r *replicator) readQueueUpdates(ctx context.Context, snapshot *instanceSnapshot) ([]queueUpdate, error) {
	selectedInstances := r.selectForInspection(snapshot)
	updates := make([]queueUpdate, len(selectedInstances))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentReads)
	for instanceIndex, instance := range selectedInstances {
		r.origin.Report(datasource.Progress{Description: "Reading the faults", Done: int64(instanceIndex),
			Total: int64(len(selectedInstances))})
		group.Go(func() (err error) {
			updates[instanceIndex], err = r.inspectInstance(ctx, instance)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for pid := range r.queue {
		if instance, ok := snapshot.instances[pid]; ok && !instance.isOpen() {
			updates = append(updates, queueUpdate{instance: instance})
		}
	}
	for _, update := range updates {
		snapshot.instances[update.instance.PID] = update.instance
	}
	return updates, nil
}

// inspectInstance reads the current state and the queue items of listedInstance. A SOAP fault is not returned as an
// error, so that one unreadable instance does not fail the whole refresh.
func (r *replicator) inspectInstance(ctx context.Context, listedInstance processInstance) (queueUpdate, error) {
	instance, err := r.admin.getInstance(ctx, listedInstance.PID)
	if errors.Is(err, datasource.ErrNotFound) {
		return queueUpdate{instance: listedInstance}, nil
	}
	var doc stateDocument
	if err != nil {
		instance = listedInstance
	} else if instance.isOpen() {
		doc, err = r.admin.getStateWithFaultText(ctx, instance.PID)
	}
	if fault, ok := errors.AsType[*soapFault](err); ok {
		queueItems := r.queue[instance.PID]
		if len(queueItems) == 0 && instance.getStateCode() == codeFaulting {
			queueItems = []queueItem{r.newQueueItem(instance, "", "its state cannot be read: "+fault.Error(), false)}
		}
		return queueUpdate{instance: instance, items: queueItems}, nil
	}
	return queueUpdate{instance: instance, items: r.buildQueueItems(instance, doc)}, err
}

// buildQueueItems returns one item for each faulting activity in doc, whether instance is suspended or running, and the
// items of a recovery that has not resumed instance yet.
func (r *replicator) buildQueueItems(instance processInstance, doc stateDocument) []queueItem {
	var queueItems []queueItem
	for _, path := range doc.listFaultingPaths() {
		queueItems = append(queueItems, r.newQueueItem(instance, path, doc.describeFault(path), true))
	}
	previousItems := r.queue[instance.PID]
	// The recovery of a stranded instance suspends it, which sets the reason to manual.
	isBeingRecovered := instance.State == codeSuspended && instance.Reason == reasonManual && len(previousItems) > 0
	if instance.getStateCode() != codeFaulting && !isBeingRecovered {
		return queueItems
	}
	// Without a previous item or a fault, another bpmtop process may have retried any of the running invokes.
	isHistoryUnknown := len(previousItems) == 0 && len(queueItems) == 0
	for _, path := range doc.listRunningInvokes() {
		if isHistoryUnknown || r.findQueueItem(instance.PID, path) != nil {
			queueItems = append(queueItems, r.newQueueItem(instance, path, causeInvokeRunning, false))
		}
	}
	if len(queueItems) > 0 {
		return queueItems
	}
	item := r.newQueueItem(instance, "", causeNotResumed, false)
	if len(previousItems) > 0 {
		item.id, item.firstSeenTime = previousItems[0].id, previousItems[0].firstSeenTime
	}
	return []queueItem{item}
}

// newQueueItem returns the item of instance at path. The engine reports no fault timestamps, so the field since is the
// time of the first read or, during the initial load, the start time of instance.
func (r *replicator) newQueueItem(instance processInstance, path, cause string, isFaulting bool) queueItem {
	item := queueItem{id: formatItemID(instance.PID, path), path: path, cause: cause, isFaulting: isFaulting}
	switch previousItem := r.findQueueItem(instance.PID, path); {
	case !r.isLoaded:
		item.firstSeenTime = instance.Started.Time
	case previousItem == nil || isFaulting && !previousItem.isFaulting:
		item.firstSeenTime = time.Now()
	default:
		item.firstSeenTime = previousItem.firstSeenTime
	}
	return item
}

// findQueueItem returns the item of instance pid at path, or nil.
func (r *replicator) findQueueItem(pid int64, path string) *queueItem {
	itemIndex := slices.IndexFunc(r.queue[pid], func(item queueItem) bool { return item.path == path })
	if itemIndex < 0 {
		return nil
	}
	return &r.queue[pid][itemIndex]
}

// markRetried clears isFaulting on the item of instance pid at path, so that its next fault gets a new timestamp.
func (r *replicator) markRetried(pid int64, path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	item := r.findQueueItem(pid, path)
	if item != nil {
		item.isFaulting = false
	}
}

// listQueuedPaths returns the activity path of each queue item of instance pid.
func (r *replicator) listQueuedPaths(pid int64) (paths []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, item := range r.queue[pid] {
		paths = append(paths, item.path)
	}
	return paths
}

func writeQueueUpdates(ctx context.Context, tx *mirror.Tx, updates []queueUpdate) error {
	for _, update := range updates {
		err := tx.Exec("DELETE FROM activebpel_fault WHERE pid = " + sqldb.BindInt(update.instance.PID))
		if err != nil {
			return err
		}
	}
	return tx.Insert(ctx, "REPLACE INTO activebpel_fault", 8, func(addRow func(...any) error) error {
		for _, update := range updates {
			pid, process := update.instance.PID, update.instance.Name.toProcess()
			for _, item := range update.items {
				_, name := parseActivityPath(item.path)
				err := addRow(item.id, pid, process.Domain, process.Name,
					toTimeColumn(item.firstSeenTime), item.path, name, item.cause)
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
