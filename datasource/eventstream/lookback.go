package eventstream

import (
	"context"
	"hash/maphash"
	"maps"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/poll"
)

// lookback is a periodic read of recent starts and ends. A row is committed later than its timestamp, so a longer,
// less frequent lookback finds the rows that a shorter one missed.
type lookback struct {
	overlap, interval time.Duration
	budgetFraction    float64 // fraction of the Budget
	poll.Job
	coveredAt time.Time // time of the last successful run of this or a longer lookback
}

// resetLookbacks clears the seen sets. The next read adds the rows before startOffset without emitting events.
func (s *Stream) resetLookbacks(startOffset Offset, now time.Time) {
	since := timeutil.Min(now, timeutil.Min(startOffset.Starts, startOffset.Endings))
	s.lookbacks = []lookback{
		{overlap: MaxCommitDelay, interval: 30 * time.Second, budgetFraction: 0.1},
		{overlap: time.Minute, interval: 10 * time.Second, budgetFraction: 0.1},
		{overlap: 3 * time.Second, budgetFraction: 0.5},
	}
	if !s.isIndexed { // every read is a table scan, so a short lookback is barely cheaper
		s.lookbacks[2].budgetFraction = 0.2
	}
	for i := range s.lookbacks {
		s.lookbacks[i].coveredAt = since
	}
	lowerBound := s.computeLowerBound(since, MaxCommitDelay)
	s.seenStarts, s.seenEnds = newSeenSet(startOffset.Starts, lowerBound), newSeenSet(startOffset.Endings, lowerBound)
}

// computeLowerBound returns t minus overlap. If that is in an ambiguous local hour, it moves back to before that hour.
func (s *Stream) computeLowerBound(t time.Time, overlap time.Duration) time.Time {
	for t = t.Add(-overlap); s.sourceInfo.Zone.IsAmbiguous(t); {
		t = t.Add(-time.Minute)
	}
	return t
}

// readStartsAndEnds runs the longest lookback that is due.
func (p pollRound) readStartsAndEnds(ctx context.Context) error {
	if p.now.Before(p.lookbacks[0].coveredAt.Add(-MaxCommitDelay)) { // the clock moved back beyond the seen sets
		p.resetLookbacks(Offset{Starts: p.now, Endings: p.now}, p.now)
	}
	var err error
	for i := range p.lookbacks {
		entry := &p.lookbacks[i]
		var hasRun bool
		hasRun, err = p.runIfDue(ctx, &entry.Job, entry.interval, entry.budgetFraction, func() error {
			return p.readEventsSince(ctx, p.computeLowerBound(timeutil.Min(entry.coveredAt, p.now), entry.overlap))
		})
		if hasRun && err == nil {
			p.markCovered(i)
		}
		if hasRun || !p.seenEnds.isInitialized {
			break
		}
	}
	return err
}

// markCovered records a successful run of lookbacks[lookbackIndex] and of the shorter lookbacks, which it includes.
func (p pollRound) markCovered(lookbackIndex int) {
	for i := lookbackIndex; i < len(p.lookbacks); i++ {
		entry := &p.lookbacks[i]
		entry.coveredAt = p.now
		entry.Job = poll.Job{LastRun: p.now, Cost: entry.Cost}
		if entry.Cost == 0 && !p.isIndexed { // not measured yet: assume the same table scan
			entry.Cost = p.lookbacks[lookbackIndex].Cost
		}
	}
	if lookbackIndex == 0 {
		lowerBound := p.computeLowerBound(p.now, MaxCommitDelay)
		p.seenStarts.evictBefore(lowerBound)
		p.seenEnds.evictBefore(lowerBound)
		p.seenStarts.isInitialized, p.seenEnds.isInitialized = true, true
	}
}

func (p pollRound) readEventsSince(ctx context.Context, since time.Time) error {
	filter := datasource.EventFilter{Scope: p.Scope, Since: timeutil.Max(since, p.seenStarts.lowerBound)}
	err := forEachPage(ctx, p, p.source.ListStarted, filter, func(instances []datasource.Instance) {
		for _, instance := range instances {
			p.emitStart(instance)
			p.seenStarts.shrinkToLimit(p.MaxSeenIDs, instance.Started)
		}
	})
	if err != nil {
		return err
	}
	filter.Since = timeutil.Max(since, p.seenEnds.lowerBound)
	return forEachPage(ctx, p, p.source.ListEnded, filter, func(instances []datasource.Instance) {
		for _, instance := range instances {
			p.emitStart(instance) // the row may have been committed between the two queries
			p.emitEnd(instance)
			p.seenEnds.shrinkToLimit(p.MaxSeenIDs, instance.Ended)
		}
	})
}

func (p pollRound) emitStart(instance datasource.Instance) {
	if p.seenStarts.markIfUnseen(instance.ID, instance.Started, p.now) {
		p.emitEvent(newEvent(datasource.EventStarted, instance.Started, instance))
	}
}

func (p pollRound) emitEnd(instance datasource.Instance) {
	if !p.seenEnds.markIfUnseen(instance.ID, instance.Ended, p.now) {
		return
	}
	p.removeSuspended(instance)
	event := newEvent(datasource.EventEnded, instance.Ended, instance)
	event.Detail = instance.State.Name
	if instance.State.Class == datasource.Failed {
		event.Kind = datasource.EventFailed
	}
	p.emitEvent(event)
}

// seenSet deduplicates the instances whose timestamp is at or after lowerBound.
type seenSet struct {
	timestamps                map[uint64]int64 // hashed id to timestamp in Unix microseconds
	lowerBound                time.Time
	initialOffset, nextOffset time.Time // the initial offset, and the offset to resume from
	isInitialized             bool      // the first read is complete, so an unseen row was committed after it
	shrinkThreshold           int
}

func newSeenSet(startTime, lowerBound time.Time) seenSet {
	return seenSet{timestamps: map[uint64]int64{}, lowerBound: lowerBound, initialOffset: startTime,
		nextOffset: startTime}
}

var hashSeed = maphash.MakeSeed()

// hashID returns a key that needs a sixth of the memory of id. With a million keys stored, the probability that a new
// id collides is below 1e-13.
func hashID(id string) uint64 { return maphash.String(hashSeed, id) }

// markIfUnseen adds id to the set, and reports whether its event must be emitted.
func (s *seenSet) markIfUnseen(id string, timestamp, now time.Time) bool {
	if timestamp.Before(s.lowerBound) {
		return false
	}
	key := hashID(id)
	_, found := s.timestamps[key]
	s.timestamps[key] = timestamp.UnixMicro()
	if !s.isInitialized && timestamp.After(now.Add(MaxCommitDelay)) { // future timestamp: the commit time is unknown
		return false
	}
	if found || !s.isInitialized && timestamp.Before(s.initialOffset) {
		return false
	}
	s.advanceOffset(timestamp, now)
	return true
}

// advanceOffset ignores a timestamp MaxCommitDelay or more in the future, which would make a resumed Stream skip
// events.
func (s *seenSet) advanceOffset(timestamp, now time.Time) {
	if timestamp.Before(now.Add(MaxCommitDelay)) {
		s.nextOffset = timeutil.Max(s.nextOffset, timestamp.Add(time.Microsecond))
	}
}

func (s *seenSet) evictBefore(lowerBound time.Time) {
	s.lowerBound = timeutil.Max(s.lowerBound, lowerBound.Truncate(time.Microsecond))
	s.shrinkThreshold = 0
	cutoff := s.lowerBound.UnixMicro()
	maps.DeleteFunc(s.timestamps, func(_ uint64, timestamp int64) bool { return timestamp < cutoff })
}

// shrinkToLimit raises lowerBound, halving its distance to readPosition, while the set is above maxSize. It never
// passes readPosition, so only late commits with earlier timestamps are lost.
func (s *seenSet) shrinkToLimit(maxSize int, readPosition time.Time) {
	if len(s.timestamps) <= max(maxSize, s.shrinkThreshold) {
		return
	}
	for len(s.timestamps) > maxSize*3/4 && readPosition.Sub(s.lowerBound) > time.Millisecond {
		s.evictBefore(s.lowerBound.Add(readPosition.Sub(s.lowerBound) / 2))
	}
	s.shrinkThreshold = len(s.timestamps) + maxSize/4 // avoids repeated scans when many rows have the same timestamp
}
