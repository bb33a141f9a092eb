// Package bpel is a discrete-event simulation of a BPEL engine. The caller advances its clock, so the same code
// generates history and live traffic. It contains no SQL: Drain passes the changed records to the caller.
package bpel

import (
	"container/heap"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Engine is the simulation state. It is not safe for concurrent use.
type Engine struct {
	now       time.Time
	random    *rand.Rand
	events    eventQueue
	lastID    int64
	taskCount int64
	// changedRecords holds the records modified since the last Drain.
	changedRecords []Record

	// currentTime is the end of the history and the start of live traffic.
	currentTime time.Time
	zone        *time.Location
	// outageStart is the start of the card gateway outage, or zero after it has ended.
	outageStart time.Time
	// retryFuncs maps the ID of a recoverable record to the function that retries it.
	retryFuncs   map[string]func() error
	correlations correlationIndex
}

const firstID = 4_200_000

// New returns an engine with no instances, whose history ends at currentTime. seed initializes its random generator.
func New(seed uint64, currentTime time.Time, zone *time.Location) *Engine {
	return &Engine{
		now: currentTime, currentTime: currentTime, zone: zone, lastID: firstID,
		random:       rand.New(rand.NewPCG(seed, 0)),
		outageStart:  currentTime.Add(-outageAge),
		retryFuncs:   map[string]func() error{},
		correlations: newCorrelationIndex(),
	}
}

// RunUntil advances the clock to t and runs all events scheduled at or before t.
func (e *Engine) RunUntil(t time.Time) {
	for len(e.events) > 0 && !e.events[0].scheduledAt.After(t) {
		nextEvent := heap.Pop(&e.events).(event)
		e.now = nextEvent.scheduledAt
		nextEvent.callback()
	}
	e.now = t
}

// HasChanges reports whether any record has changed since the last Drain.
func (e *Engine) HasChanges() bool { return len(e.changedRecords) > 0 }

// Drain calls saveRecord for each record that was created or changed since the last call.
func (e *Engine) Drain(saveRecord func(Record) error) error {
	for _, record := range e.changedRecords {
		if err := saveRecord(record); err != nil {
			return err
		}
		*record.getChangeState() = changeState{isSaved: true}
	}
	clear(e.changedRecords)
	e.changedRecords = e.changedRecords[:0]
	return nil
}

func (e *Engine) markChanged(record Record) {
	t := record.getChangeState()
	if !t.isChanged {
		t.isChanged = true
		e.changedRecords = append(e.changedRecords, record)
	}
}

func (e *Engine) scheduleAfter(delay time.Duration, callback func()) {
	heap.Push(&e.events, event{e.now.Add(delay), callback})
}

// sampleDuration returns a log-normally distributed duration with median medianDuration.
func (e *Engine) sampleDuration(medianDuration time.Duration) time.Duration {
	return time.Duration(float64(medianDuration) * math.Exp(e.random.NormFloat64()/2))
}

func (e *Engine) newGUID() string {
	return fmt.Sprintf("%016x%016x", e.random.Uint64(), e.random.Uint64())
}

func pickRandom[T any](e *Engine, choices ...T) T { return choices[e.random.IntN(len(choices))] }

type event struct {
	scheduledAt time.Time
	callback    func()
}

// eventQueue is a min-heap of events ordered by time.
type eventQueue []event

func (a eventQueue) Len() int           { return len(a) }
func (a eventQueue) Less(i, j int) bool { return a[i].scheduledAt.Before(a[j].scheduledAt) }
func (a eventQueue) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *eventQueue) Push(x any)        { *a = append(*a, x.(event)) }

func (a *eventQueue) Pop() any {
	lastIndex := len(*a) - 1
	poppedEvent := (*a)[lastIndex]
	(*a)[lastIndex] = event{}
	*a = (*a)[:lastIndex]
	return poppedEvent
}
