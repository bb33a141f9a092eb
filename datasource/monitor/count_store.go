package monitor

import (
	"maps"
	"math"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
)

// bucketID is the start of a time bucket, in Unix seconds.
type bucketID int64

const (
	olderOpenBucket bucketID = math.MinInt64 // holds the open instances that started before the window
	maxBucketID     bucketID = math.MaxInt64
)

// toBucketID converts a bucket's start time. The zero time maps to olderOpenBucket.
func toBucketID(start time.Time) bucketID {
	if start.IsZero() {
		return olderOpenBucket
	}
	return bucketID(start.Unix())
}

// toBucketLimit converts an exclusive upper bound, rounding up to a whole second.
func toBucketLimit(until time.Time) bucketID { return toBucketID(until.Add(time.Second - 1)) }

// bucketRange is the half-open interval [since, until).
type bucketRange struct{ since, until bucketID }

func (r bucketRange) contains(bucket bucketID) bool { return r.since <= bucket && bucket < r.until }

// countKey identifies a process and a state by their interned ids.
type countKey struct{ processID, stateID int32 }

// runningStateID is the interned id of CountCapabilities.RunningState.
const runningStateID int32 = 0

// toRunningKey returns the key of the same process in the running state.
func (k countKey) toRunningKey() countKey { return countKey{k.processID, runningStateID} }

// countMap holds instance counts by bucket, process and state. Zero counts are not stored.
type countMap map[bucketID]map[countKey]int32

// addCount adds delta to one count and returns the new value.
func (m countMap) addCount(bucket bucketID, key countKey, delta int) int32 {
	if m[bucket] == nil {
		m[bucket] = map[countKey]int32{}
	}
	updatedCount := m[bucket][key] + int32(delta)
	if updatedCount == 0 {
		delete(m[bucket], key)
	} else {
		m[bucket][key] = updatedCount
	}
	return updatedCount
}

// countStore holds aggregated counts, never individual instances.
//
// A Change that ends an instance does not include its previous state. So finalizedCounts and pendingChanges count every
// open instance under runningStateID. The few suspended and troubled instances are counted separately, and
// visitCounts subtracts them from the running count.
type countStore struct {
	processes   interner[datasource.Process]
	states      interner[datasource.State]
	firstBucket bucketID // earlier buckets map to olderOpenBucket
	newestStart time.Time

	finalizedCounts  countMap            // the counts as of poller.watermark
	pendingChanges   []datasource.Change // changes since the watermark; reread, because late commits can add to them
	nonRunningCounts countMap            // open instances in any other state than the running one
	withStuckItems   countMap            // open instances that own a stuck or exhausted recovery item
}

func newCountStore(runningState datasource.State) *countStore {
	store := &countStore{finalizedCounts: countMap{}, nonRunningCounts: countMap{}, withStuckItems: countMap{}}
	store.firstBucket = olderOpenBucket
	store.states.internValue(runningState) // assigns runningStateID
	return store
}

// locateCount returns the bucket and key under which a countMap stores instanceCount.
func (s *countStore) locateCount(instanceCount datasource.InstanceCount) (bucketID, countKey) {
	bucket := toBucketID(instanceCount.BucketStart)
	if bucket < s.firstBucket {
		bucket = olderOpenBucket
	}
	return bucket, countKey{processID: s.processes.internValue(instanceCount.Process),
		stateID: s.states.internValue(instanceCount.State)}
}

// addByState adds counts to target, each under its own state.
func (s *countStore) addByState(target countMap, counts []datasource.InstanceCount) {
	for _, instanceCount := range counts {
		bucket, key := s.locateCount(instanceCount)
		target.addCount(bucket, key, instanceCount.Count)
	}
}

// addMergingOpenStates adds counts to target, with every open state under runningStateID.
func (s *countStore) addMergingOpenStates(target countMap, counts []datasource.InstanceCount) {
	for _, instanceCount := range counts {
		s.applyChange(target, datasource.Change{InstanceCount: instanceCount})
	}
}

// applyChange adds change to target, and reports whether it made the running count negative.
func (s *countStore) applyChange(target countMap, change datasource.Change) (hasUnderflow bool) {
	bucket, key := s.locateCount(change.InstanceCount)
	s.newestStart = timeutil.Max(s.newestStart, change.Newest)
	// A zero Time marks a row of CountInstances, whose older rows are all open, even those of class Unknown.
	isFullCount := change.Time.IsZero()
	switch {
	case change.State.Class.IsOpen():
		target.addCount(bucket, key.toRunningKey(), change.Count)
	case bucket != olderOpenBucket || isFullCount:
		target.addCount(bucket, key, change.Count)
	}
	return change.Ended && target.addCount(bucket, key.toRunningKey(), -change.Count) < 0
}

// replaceFinalized replaces the finalized counts in buckets with counts.
func (s *countStore) replaceFinalized(buckets bucketRange, counts []datasource.InstanceCount) {
	maps.DeleteFunc(s.finalizedCounts,
		func(bucket bucketID, _ map[countKey]int32) bool { return buckets.contains(bucket) })
	s.addMergingOpenStates(s.finalizedCounts, counts)
}

// matchesSummary reports whether the finalized counts in buckets are consistent with summary.
func (s *countStore) matchesSummary(buckets bucketRange, summary datasource.CountSummary) bool {
	deltas := countMap{}
	s.addMergingOpenStates(deltas, summary.Mutable)
	mutableStateIDs := map[int32]bool{runningStateID: true}
	for _, instanceCount := range summary.Mutable {
		mutableStateIDs[s.states.internValue(instanceCount.State)] = true
	}
	totalCount := 0
	for bucket, bucketCounts := range s.finalizedCounts {
		if !buckets.contains(bucket) {
			continue
		}
		for key, instanceCount := range bucketCounts {
			totalCount += int(instanceCount)
			if mutableStateIDs[key.stateID] {
				deltas.addCount(bucket, key, -int(instanceCount))
			}
		}
	}
	maps.DeleteFunc(deltas, func(_ bucketID, bucketDeltas map[countKey]int32) bool { return len(bucketDeltas) == 0 })
	return totalCount == summary.Total && len(deltas) == 0
}

// replacePending replaces the pending changes at or after since with changes.
func (s *countStore) replacePending(since time.Time, changes []datasource.Change) {
	retainedChanges := slices.DeleteFunc(s.pendingChanges,
		func(c datasource.Change) bool { return !c.Time.Before(since) })
	s.pendingChanges = append(retainedChanges, changes...)
}

// finalizeBefore moves the pending changes before watermark into finalizedCounts. It reports whether a running count
// became negative, which proves that the counts are wrong.
func (s *countStore) finalizeBefore(watermark time.Time) (hasUnderflow bool) {
	for _, isEnd := range []bool{false, true} { // starts first, to avoid a spurious underflow
		for _, change := range s.pendingChanges {
			if change.Ended == isEnd && change.Time.Before(watermark) {
				hasUnderflow = s.applyChange(s.finalizedCounts, change) || hasUnderflow
			}
		}
	}
	s.pendingChanges = slices.DeleteFunc(s.pendingChanges, func(c datasource.Change) bool {
		return c.Time.Before(watermark)
	})
	return hasUnderflow
}

// evictBefore deletes the buckets before firstBucket, and moves their open instances to olderOpenBucket.
func (s *countStore) evictBefore(firstBucket bucketID) {
	s.firstBucket = firstBucket
	for _, counts := range []countMap{s.finalizedCounts, s.nonRunningCounts, s.withStuckItems} {
		for bucket, bucketCounts := range counts {
			if bucket == olderOpenBucket || bucket >= firstBucket {
				continue
			}
			for key, instanceCount := range bucketCounts {
				if s.states.values[key.stateID].Class.IsOpen() {
					counts.addCount(olderOpenBucket, key, int(instanceCount))
				}
			}
			delete(counts, bucket)
		}
	}
}

// filterNonRunning returns those of counts whose state is open and is not the running one.
func (s *countStore) filterNonRunning(counts []datasource.InstanceCount) countMap {
	nonRunningCounts := countMap{}
	for _, instanceCount := range counts {
		if instanceCount.State.Class.IsOpen() && instanceCount.State != s.states.values[runningStateID] {
			bucket, key := s.locateCount(instanceCount)
			nonRunningCounts.addCount(bucket, key, instanceCount.Count)
		}
	}
	return nonRunningCounts
}

// visitCounts merges finalizedCounts, pendingChanges, nonRunningCounts and withStuckItems, and calls visitCount for
// each positive count in the buckets before until.
func (s *countStore) visitCounts(until bucketID, visitCount func(bucket bucketID, key countKey, instanceCount int)) {
	deltas := countMap{}
	for _, change := range s.pendingChanges {
		s.applyChange(deltas, change)
	}
	allBuckets := maps.Clone(s.finalizedCounts)
	maps.Copy(allBuckets, deltas)
	mergedCounts := map[countKey]int32{} // holds one bucket at a time, to bound memory use
	for bucket := range allBuckets {
		if bucket >= until {
			continue
		}
		clear(mergedCounts)
		maps.Copy(mergedCounts, s.finalizedCounts[bucket])
		for key, delta := range deltas[bucket] {
			mergedCounts[key] += delta
		}
		for key, instanceCount := range s.nonRunningCounts[bucket] {
			moveCount(mergedCounts, key.toRunningKey(), key, instanceCount)
		}
		for key, instanceCount := range s.withStuckItems[bucket] {
			state := s.states.values[key.stateID]
			if state.Class == datasource.Running {
				troubledID := s.states.internValue(datasource.State{Name: state.Name, Class: datasource.Troubled})
				moveCount(mergedCounts, key, countKey{processID: key.processID, stateID: troubledID}, instanceCount)
			}
		}
		for key, instanceCount := range mergedCounts {
			if instanceCount > 0 {
				visitCount(bucket, key, int(instanceCount))
			}
		}
	}
}

// moveCount transfers instanceCount from sourceKey to targetKey. It clamps instanceCount to counts[sourceKey], because
// the two values come from queries made at different times.
func moveCount(counts map[countKey]int32, sourceKey, targetKey countKey, instanceCount int32) {
	instanceCount = max(0, min(instanceCount, counts[sourceKey]))
	counts[sourceKey] -= instanceCount
	counts[targetKey] += instanceCount
}

// interner assigns consecutive ids, starting at 0, to distinct values.
type interner[T comparable] struct {
	values []T // indexed by id
	ids    map[T]int32
}

func (in *interner[T]) internValue(value T) int32 {
	id, found := in.ids[value]
	if !found {
		if in.ids == nil {
			in.ids = map[T]int32{}
		}
		id = int32(len(in.values))
		in.ids[value] = id
		in.values = append(in.values, value)
	}
	return id
}
