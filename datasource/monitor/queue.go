package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
)

// readQueue reads the changes that update no indexed timestamp: suspensions and the recovery queue.
func (p *poller) readQueue(ctx context.Context, now time.Time) error {
	if p.capabilities.Indexed {
		counts, err := p.source.CountNonRunning(ctx, p.buildQuery())
		if err != nil {
			return err
		}
		nonRunningCounts := countMap{}
		p.store.addByState(nonRunningCounts, counts)
		p.replaceNonRunning(nonRunningCounts)
	}
	backlog, err := p.source.CountBacklog(ctx, p.Selection.Scope)
	if errors.Is(err, errors.ErrUnsupported) {
		p.queueCount.Err = err
		p.queueLoaded = true
		return nil
	}
	if err == nil {
		p.dirtyProcesses.addChangedProcesses(p.backlog, backlog)
		err = p.readStuckInstances(ctx)
	}
	if err != nil {
		p.queueCount.Err = err
		return err
	}
	p.backlog = backlog
	p.queueCount = p.queueHistory.recordSample(backlog, now)
	p.queueLoaded = true
	return nil
}

// dirtyProcessSet holds the processes whose counts in countStore.withStuckItems may be stale. Recounting costs one
// lookup per recovery item, so the counts of the other processes are reused until the next recount.
type dirtyProcessSet struct {
	includesAll bool
	names       []string
}

// maxDirtyProcesses is the set size above which a query for all processes costs no more than a filtered one.
const maxDirtyProcesses = 500

func (s *dirtyProcessSet) addProcess(process datasource.Process) {
	if process.Name == "" || len(s.names) == maxDirtyProcesses {
		s.includesAll = true
	}
	if !s.includesAll && !slices.Contains(s.names, process.Name) {
		s.names = append(s.names, process.Name)
	}
}

// addChangedProcesses adds each process whose stuck or exhausted items differ between previous and current.
func (s *dirtyProcessSet) addChangedProcesses(previous, current []datasource.BacklogCount) {
	deltas := map[datasource.BacklogCount]int{}
	for sign, backlog := range map[int][]datasource.BacklogCount{-1: previous, 1: current} {
		for _, backlogCount := range backlog {
			backlogCount.Oldest, backlogCount.Newest = backlogCount.Oldest.UTC(), backlogCount.Newest.UTC()
			deltas[backlogCount] += sign
		}
	}
	for backlogCount, delta := range deltas {
		if delta != 0 && backlogCount.Verdict != datasource.InFlight {
			s.addProcess(backlogCount.Process)
		}
	}
}

// replaceNonRunning stores currentCounts as the non-running counts. If a count changed in a bucket and process that
// also has instances with stuck items, the suspended or resumed instance may be one of those, so they are invalidated.
func (p *poller) replaceNonRunning(currentCounts countMap) {
	previous := p.store.nonRunningCounts
	for _, counts := range []countMap{currentCounts, previous} {
		for bucket, bucketCounts := range counts {
			stuckCounts := p.store.withStuckItems[bucket]
			for key := range bucketCounts {
				delta := currentCounts[bucket][key] - previous[bucket][key]
				maybeSuspended := delta > 0 && stuckCounts[key.toRunningKey()] > 0
				maybeResumed := delta < 0 && stuckCounts[key] > 0
				if maybeSuspended || maybeResumed {
					p.invalidateStuckInstances(bucket, key.processID)
				}
			}
		}
	}
	p.store.nonRunningCounts = currentCounts
}

// invalidateStuckInstances marks processID as dirty and evicts its instances in bucket from instanceCache.
func (p *poller) invalidateStuckInstances(bucket bucketID, processID int32) {
	p.dirtyProcesses.addProcess(p.store.processes.values[processID])
	maps.DeleteFunc(p.instanceCache, func(_ string, cachedCount datasource.InstanceCount) bool {
		cachedBucket, cachedKey := p.store.locateCount(cachedCount)
		return cachedBucket == bucket && cachedKey.processID == processID
	})
}

// readStuckInstances recounts the instances with stuck or exhausted items, for the dirty processes only.
func (p *poller) readStuckInstances(ctx context.Context) error {
	query := p.buildQuery()
	if !p.dirtyProcesses.includesAll {
		if len(p.dirtyProcesses.names) == 0 {
			return nil
		}
		query.ItemScope.Processes = p.dirtyProcesses.names
	}
	if p.dirtyProcesses.includesAll || p.instanceCache == nil {
		p.instanceCache = map[string]datasource.InstanceCount{}
	}
	query.InstanceCache = p.instanceCache
	counts, err := p.source.CountWithStuckItems(ctx, query)
	if err != nil {
		return err
	}
	isDirty := query.ItemScope.Contains
	for _, bucketCounts := range p.store.withStuckItems {
		maps.DeleteFunc(bucketCounts, func(key countKey, _ int32) bool {
			return isDirty(p.store.processes.values[key.processID])
		})
	}
	counts = slices.DeleteFunc(counts, func(c datasource.InstanceCount) bool { return !isDirty(c.Process) })
	p.store.addByState(p.store.withStuckItems, counts)
	p.dirtyProcesses = dirtyProcessSet{}
	return nil
}

// growthWindow is the period over which QueueCount.Growth is measured.
const growthWindow = 5 * time.Minute

// queueHistory holds the queue samples of the last growthWindow, oldest first.
type queueHistory []QueueCount

// recordSample appends the totals of backlog, and returns them with the growth since the oldest sample.
func (h *queueHistory) recordSample(backlog []datasource.BacklogCount, now time.Time) QueueCount {
	sample := QueueCount{CountedAt: now}
	for _, backlogCount := range backlog {
		switch backlogCount.Verdict {
		case datasource.InFlight:
			sample.InFlight += backlogCount.Count
			continue
		case datasource.Stuck:
			sample.Stuck += backlogCount.Count
		case datasource.Exhausted:
			sample.Exhausted += backlogCount.Count
		}
		sample.OldestStuck = timeutil.MinNonZero(sample.OldestStuck, backlogCount.Oldest)
	}
	for len(*h) > 1 && now.Sub((*h)[0].CountedAt) > growthWindow {
		*h = (*h)[1:]
	}
	*h = append(*h, sample)
	oldestSample := (*h)[0]
	sample.Growth = sample.Total() - oldestSample.Total()
	sample.GrowthInterval = now.Sub(oldestSample.CountedAt)
	return sample
}
