package recovery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
)

// gracePeriod is how long an item may remain in the queue after evidence that its attempt has finished.
const gracePeriod = 3 * time.Second

// Reader combines the data source interfaces that ReadSnapshot requires.
type Reader interface {
	datasource.QueueReader
	datasource.InstanceReader
}

// Snapshot holds the queue entries and the instances that are related to a batch of items.
type Snapshot struct {
	itemsByID      map[string]datasource.RecoveryItem
	itemsByOwnerID map[string][]datasource.RecoveryItem
	instancesByID  map[string]datasource.Instance
}

// ReadSnapshot rereads items, their owner instances, and the other items of those instances. It sets no minimum age,
// so InFlight means only that the engine is processing the item.
func ReadSnapshot(ctx context.Context, source Reader, items []datasource.RecoveryItem) (Snapshot, error) {
	snapshot := Snapshot{
		itemsByID:      map[string]datasource.RecoveryItem{},
		itemsByOwnerID: map[string][]datasource.RecoveryItem{},
		instancesByID:  map[string]datasource.Instance{},
	}
	var ids, ownerIDs []string
	for _, item := range items {
		ids = append(ids, item.ID)
		if item.Ref != "" {
			ids = append(ids, item.Ref)
		}
		if ownerID := getOwnerID(item); ownerID != "" {
			ownerIDs = append(ownerIDs, ownerID)
		}
	}
	for _, filter := range []datasource.RecoveryItemFilter{{IDs: ids}, {InstanceIDs: ownerIDs}} {
		if len(filter.IDs)+len(filter.InstanceIDs) == 0 {
			return snapshot, nil
		}
		filter.MinAge = &datasource.MinAge{}
		for item, err := range datasource.All(ctx, source.ListRecoveryItems, filter) {
			if err != nil {
				return snapshot, err
			}
			snapshot.itemsByID[item.ID] = item
			if ownerID := getOwnerID(item); ownerID != "" && len(filter.InstanceIDs) > 0 {
				snapshot.itemsByOwnerID[ownerID] = append(snapshot.itemsByOwnerID[ownerID], item)
			}
		}
	}
	for instance, err := range datasource.All(ctx, source.ListInstances, datasource.InstanceFilter{IDs: ownerIDs}) {
		if err != nil {
			return snapshot, err
		}
		snapshot.instancesByID[instance.ID] = instance
	}
	return snapshot, nil
}

func getOwnerID(item datasource.RecoveryItem) string {
	if item.Relation != datasource.RelationOwner {
		return ""
	}
	return item.InstanceID
}

// GetOwner returns the instance that owns item, or the zero Instance.
func (s Snapshot) GetOwner(item datasource.RecoveryItem) datasource.Instance {
	return s.instancesByID[getOwnerID(item)]
}

// Attempt tracks the outcome of one recovery item that was sent to the engine.
type Attempt struct {
	item         datasource.RecoveryItem
	response     datasource.Result
	sentAt       time.Time
	wasOpen      bool
	siblingItems []datasource.RecoveryItem // the owner instance's items before item was sent
	isRetrying   bool                      // true after a snapshot contained item as InFlight
	graceStart   time.Time                 // first evidence that the attempt has finished; starts gracePeriod
}

// NewAttempt starts tracking item. s must have been read before sentAt. response is the operation's result for item.
func (s Snapshot) NewAttempt(item datasource.RecoveryItem, response datasource.Result, sentAt time.Time) *Attempt {
	return &Attempt{
		item: item, response: response, sentAt: sentAt,
		wasOpen: s.GetOwner(item).State.Class.IsOpen(), siblingItems: s.itemsByOwnerID[getOwnerID(item)],
	}
}

// Item returns the recovery item in the state in which it was sent.
func (a *Attempt) Item() datasource.RecoveryItem { return a.item }

// IsRetrying reports whether any evaluated snapshot contained the item with the verdict InFlight.
func (a *Attempt) IsRetrying() bool { return a.isRetrying }

// UnverifiedResult returns the provisional result, which applies until EvaluateSnapshot returns a final result.
func (a *Attempt) UnverifiedResult() datasource.Result {
	if a.response.Outcome == datasource.OutcomeFailed || a.response.Outcome == datasource.OutcomeUnknown {
		return a.response
	}
	return a.newResult(datasource.OutcomeQueued, "accepted, and not yet seen to run")
}

// EvaluateSnapshot derives the attempt's result from s, which was read at now. isFinal is true if s is conclusive or if
// timeout has elapsed since the item was sent.
func (a *Attempt) EvaluateSnapshot(
	s Snapshot, now time.Time, timeout time.Duration,
) (result datasource.Result, isFinal bool) {
	currentItem, isPresent := a.findItem(s)
	isTimedOut := now.Sub(a.sentAt) >= timeout
	outcome := a.response.Outcome
	switch {
	case !isPresent:
		return a.evaluateAbsentItem(s), true
	case outcome == datasource.OutcomeFailed:
		return a.response, true
	case currentItem.Deferred:
		return a.newFailure("it failed again, and the engine will retry it later", currentItem.Cause), true
	case currentItem.Verdict == datasource.InFlight:
		a.isRetrying = true
		return a.UnverifiedResult(), isTimedOut
	case a.isRetrying || currentItem.ID != a.item.ID || !currentItem.Since.Equal(a.item.Since):
		return a.newFailure("it failed again", currentItem.Cause), true
	}
	mayHaveFinished := outcome == datasource.OutcomeDone || outcome == datasource.OutcomeUnknown
	if a.graceStart.IsZero() && (mayHaveFinished || wasRetried(a.item, currentItem)) {
		a.graceStart = now
	}
	isFinal = isTimedOut || !a.graceStart.IsZero() && now.Sub(a.graceStart) >= gracePeriod
	if outcome == datasource.OutcomeUnknown || outcome == datasource.OutcomeQueued && a.graceStart.IsZero() {
		return a.UnverifiedResult(), isFinal
	}
	return a.newFailure("it is still in the queue", currentItem.Cause), isFinal
}

func wasRetried(previousItem, currentItem datasource.RecoveryItem) bool {
	return previousItem.Attempts != nil && currentItem.Attempts != nil &&
		*currentItem.Attempts > *previousItem.Attempts ||
		previousItem.Verdict != datasource.Exhausted && currentItem.Verdict == datasource.Exhausted
}

// findItem looks up the item in s. A retry can change its ID, so the fallbacks are Ref, then Activity and Kind.
func (a *Attempt) findItem(s Snapshot) (datasource.RecoveryItem, bool) {
	if item, found := s.itemsByID[a.item.ID]; found {
		return item, true
	}
	if item, found := s.itemsByID[a.item.Ref]; found {
		return item, true
	}
	for _, item := range s.itemsByOwnerID[getOwnerID(a.item)] {
		hasSameRef := a.item.Ref != "" && item.Ref == a.item.Ref
		if hasSameRef || a.isNewItem(item) && item.Activity == a.item.Activity && item.Kind == a.item.Kind {
			return item, true
		}
	}
	return datasource.RecoveryItem{}, false
}

func (a *Attempt) isNewItem(item datasource.RecoveryItem) bool {
	return !slices.ContainsFunc(a.siblingItems, func(sibling datasource.RecoveryItem) bool {
		return sibling.ID == item.ID || cmp.Or(sibling.Ref, sibling.ID) == cmp.Or(item.Ref, item.ID)
	})
}

// evaluateAbsentItem distinguishes an item that ran from one that was removed with its failed or cancelled instance.
func (a *Attempt) evaluateAbsentItem(s Snapshot) datasource.Result {
	state := s.GetOwner(a.item).State
	if a.wasOpen && (state.Class == datasource.Failed || state.Class == datasource.Cancelled) {
		return a.newResult(datasource.OutcomeFailed, "it left the queue, but its instance ended as "+state.Name)
	}
	for _, item := range s.itemsByOwnerID[getOwnerID(a.item)] {
		if a.isNewItem(item) && item.Verdict == datasource.Exhausted {
			return a.newResult(datasource.OutcomeDone, "its instance then failed further on, at "+item.Activity)
		}
	}
	return a.newResult(datasource.OutcomeDone, "")
}

func (a *Attempt) newResult(outcome datasource.Outcome, reason string) datasource.Result {
	return datasource.Result{ID: a.item.ID, Outcome: outcome, Reason: reason}
}

func (a *Attempt) newFailure(reason, cause string) datasource.Result {
	if cause != "" {
		reason += ": " + cause
	}
	return a.newResult(datasource.OutcomeFailed, reason)
}
