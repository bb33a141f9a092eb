package events

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/eventstream"
	"bpmtop/internal/wait"
)

const (
	// ringCapacity is the number of events retained per kind, so that a burst of starts evicts no failure.
	ringCapacity = 2000
	// lookback is the duration before the current time at which a new event stream starts.
	lookback = 5 * time.Minute
)

// eventRow is an event with its arrival sequence number.
type eventRow struct {
	datasource.Event
	sequence int
}

// bufferSnapshot is an immutable copy of the buffer's events and counters.
type bufferSnapshot struct {
	rows         []eventRow // sorted by time, descending
	countsByKind map[datasource.EventKind]int
	totalCount   int
	droppedCount int
	since        time.Time // start of the interval that counts covers
	polledAt     time.Time // time of the last successful poll
	err          error
}

// eventBuffer holds the most recent events. Its state is accessed only inside pollLoop, which holds mu.
type eventBuffer struct {
	source  eventstream.Source
	options eventstream.Options

	mu           sync.Mutex
	stream       *eventstream.Stream
	ringBuffers  map[datasource.EventKind][]eventRow
	countsByKind map[datasource.EventKind]int
	totalCount   int
	lastSnapshot bufferSnapshot
}

func newBuffer(source eventstream.Source, options eventstream.Options) *eventBuffer {
	return &eventBuffer{
		source: source, options: options,
		ringBuffers: map[datasource.EventKind][]eventRow{}, countsByKind: map[datasource.EventKind]int{},
	}
}

// pollLoop polls every interval and calls publishState, until ctx is cancelled. If the last successful poll is within
// lookback, it resumes the previous stream, so that no event is missed.
func (b *eventBuffer) pollLoop(ctx context.Context, interval time.Duration, publishState func(bufferSnapshot)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	since := time.Now().Add(-lookback)
	isExpired := !b.lastSnapshot.polledAt.IsZero() && b.lastSnapshot.polledAt.Before(since)
	if b.stream == nil || isExpired {
		b.lastSnapshot.since = cmp.Or(b.lastSnapshot.since, since)
		b.options.From = eventstream.Offset{Starts: since, Endings: since}
		b.stream = eventstream.New(b.source, b.options)
	}
	for b.options.Budget.Wait(ctx) == nil {
		err := b.stream.Poll(ctx, b.addEvent)
		if ctx.Err() != nil {
			return
		}
		publishState(b.takeSnapshot(err))
		wait.Sleep(ctx, interval)
	}
}

func (b *eventBuffer) addEvent(event datasource.Event) {
	b.totalCount++
	newRow, kindCount := eventRow{event, b.totalCount}, b.countsByKind[event.Kind]
	if kindCount < ringCapacity {
		b.ringBuffers[event.Kind] = append(b.ringBuffers[event.Kind], newRow)
	} else {
		b.ringBuffers[event.Kind][kindCount%ringCapacity] = newRow
	}
	b.countsByKind[event.Kind]++
}

func (b *eventBuffer) takeSnapshot(err error) bufferSnapshot {
	s := &b.lastSnapshot
	if s.totalCount != b.totalCount {
		s.rows = slices.Concat(slices.Collect(maps.Values(b.ringBuffers))...)
		s.countsByKind, s.totalCount = maps.Clone(b.countsByKind), b.totalCount
		slices.SortFunc(s.rows,
			func(a, b eventRow) int { return cmp.Or(b.Time.Compare(a.Time), b.sequence-a.sequence) })
	}
	s.droppedCount, s.err = b.stream.DroppedCount(), err
	if err == nil {
		s.polledAt = time.Now()
	}
	return *s
}
