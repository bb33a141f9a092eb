package monitor

import (
	"cmp"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
)

func (c *StateCount) addCount(bucket bucketID, count int) {
	if bucket == olderOpenBucket {
		c.OlderOpen += count
	} else {
		c.Count += count
	}
}

// compareStates orders a and b by their index in knownStates, with unknown states last.
func compareStates(knownStates []datasource.State, a, b datasource.State) int {
	findIndex := func(name string) int {
		i := slices.IndexFunc(knownStates, func(s datasource.State) bool { return s.Name == name })
		if i >= 0 {
			return i
		}
		return len(knownStates)
	}
	return cmp.Or(findIndex(a.Name)-findIndex(b.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Class, b.Class))
}

// populateOverview sets the States and Processes of overview and the counts of its Buckets. The caller must have
// set its Window and Buckets.
func (s *countStore) populateOverview(
	overview *Overview, knownStates []datasource.State, backlog []datasource.BacklogCount,
) (instanceCount int) {
	stateCounts := map[int32]*StateCount{}
	processCounts := map[int32]*ProcessCount{}
	getProcessCount := func(processID int32) *ProcessCount {
		if processCounts[processID] == nil {
			processCounts[processID] = &ProcessCount{Process: s.processes.values[processID]}
		}
		return processCounts[processID]
	}
	previousBucket, bucketIndex := olderOpenBucket, 0
	s.visitCounts(toBucketLimit(overview.Window.Until), func(bucket bucketID, key countKey, count int) {
		state := s.states.values[key.stateID]
		if stateCounts[key.stateID] == nil {
			stateCounts[key.stateID] = &StateCount{State: state}
		}
		stateCounts[key.stateID].addCount(bucket, count)
		instanceCount += count
		processCount := getProcessCount(key.processID)
		if bucket == olderOpenBucket {
			processCount.OlderOpen.Add(state.Class, count)
			return
		}
		if bucket != previousBucket {
			previousBucket = bucket
			bucketIndex = datasource.FindBucketIndex(overview.Buckets, time.Unix(int64(bucket), 0))
		}
		processCount.Count.Add(state.Class, count)
		processCount.Trend[bucketIndex*TrendPoints/len(overview.Buckets)] += count
		overview.Buckets[bucketIndex].Count.Add(state.Class, count)
		overview.Buckets[bucketIndex].BeforeRetention = false // poller.oldestStart can be staler than the counts
	})
	for _, backlogCount := range backlog {
		if backlogCount.Verdict != datasource.InFlight {
			processCount := getProcessCount(s.processes.internValue(backlogCount.Process))
			processCount.Stuck += backlogCount.Count
			processCount.OldestStuck = timeutil.MinNonZero(processCount.OldestStuck, backlogCount.Oldest)
		}
	}

	for _, state := range stateCounts {
		overview.States = append(overview.States, *state)
	}
	slices.SortFunc(overview.States, func(a, b StateCount) int { return compareStates(knownStates, a.State, b.State) })
	for _, processCount := range processCounts {
		overview.Processes = append(overview.Processes, *processCount)
	}
	slices.SortFunc(overview.Processes, compareBySeverity)
	return instanceCount
}

// compareBySeverity orders by descending troubled count, then by descending failed count, then by process.
func compareBySeverity(a, b ProcessCount) int {
	countTroubled := func(p *ProcessCount) int { return max(p.Stuck, p.Count.Troubled+p.OlderOpen.Troubled) }
	order := cmp.Or(countTroubled(&b)-countTroubled(&a), b.Count.Failed-a.Count.Failed)
	if order != 0 {
		return order
	}
	return a.Process.Compare(b.Process)
}
