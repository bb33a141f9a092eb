package datasource

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// EventKind is the engine-independent type of an Event.
type EventKind string

// These constants are the values of Event.Kind.
const (
	EventStarted   EventKind = "started"
	EventEnded     EventKind = "ended"  // ended in a class other than Failed
	EventFailed    EventKind = "failed" // ended in the class Failed
	EventSuspended EventKind = "suspended"
	EventResumed   EventKind = "resumed"
	EventStuck     EventKind = "stuck" // an instance became Troubled, or an ownerless item became stuck
)

// EventKinds lists every kind, by descending severity.
var EventKinds = []EventKind{EventStuck, EventFailed, EventSuspended, EventResumed, EventEnded, EventStarted}

// ParseEventKind parses name case-insensitively. It returns an error if name is not in EventKinds.
func ParseEventKind(name string) (EventKind, error) {
	kind := EventKind(strings.ToLower(name))
	if slices.Contains(EventKinds, kind) {
		return kind, nil
	}
	return "", fmt.Errorf("unknown event kind %q: expected one of %v", name, EventKinds)
}

// Event is a state change of one instance. Absent values are zero.
type Event struct {
	Kind EventKind
	// Time is the engine's timestamp if it stores one, and otherwise the time of detection.
	Time       time.Time
	Process    Process
	InstanceID string
	ItemID     string // id of the recovery item that caused an EventStuck
	Title      string
	Detail     string // name of the final state, or the cause of an EventStuck
}

// EventFilter selects the rows from which events are derived.
type EventFilter struct {
	Scope
	Since time.Time
}

// EventReader provides the queries for package eventstream. An instance with a stuck item may have the class Running.
type EventReader interface {
	// ListStarted lists the instances that started at or after filter.Since, by start time.
	ListStarted(ctx context.Context, filter EventFilter, page Page) (List[Instance], error)
	// ListEnded lists the instances that ended at or after filter.Since, by end time.
	ListEnded(ctx context.Context, filter EventFilter, page Page) (List[Instance], error)
	// ListNonRunning lists the open instances, of any age, in any other state than CountCapabilities.RunningState.
	ListNonRunning(ctx context.Context, scope Scope, page Page) (List[Instance], error)
}

// EventLogReader lists the events that an engine has pushed.
type EventLogReader interface {
	// ListLoggedEvents lists up to limit logged events whose Sequence exceeds afterID, in ascending order. It
	// returns an UnsupportedError if the engine has no event log.
	ListLoggedEvents(ctx context.Context, afterID int64, limit int) ([]LoggedEvent, error)
}

// LoggedEvent is an event with its sequence number. Numbers are consecutive from 1, so a gap is the number of events
// dropped before they were read.
type LoggedEvent struct {
	Event
	Sequence int64
}
