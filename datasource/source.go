package datasource

import (
	"cmp"
	"errors"
	"time"
)

// Reader is the interface that every engine must implement. The other interfaces of Source are optional.
type Reader interface {
	InfoProvider
	InstanceReader
	Counter
}

// Source is the union of Reader and the optional interfaces, as NewSource returns it. A method that the engine does
// not support returns an UnsupportedError. A consumer should depend only on the interfaces that it calls.
type Source interface {
	Reader
	ClockReader
	HealthReader
	IncrementalCounter
	QueueCounter
	ReceivedCounter
	KeyReader
	TreeReader
	QueueReader
	TaskReader
	AuditTrailReader
	EventReader
	EventLogReader
	StatsReader
	BatchReader
}

// InfoProvider describes an installation without I/O.
type InfoProvider interface {
	Info() Info
}

// Info holds the static metadata and capabilities of one engine installation.
type Info struct {
	Engine  string // the name used in the config, such as oracle-bpel
	Product string // display name, such as "Oracle SOA 12c"
	Schema  string
	Zone    Zone // time zone of the stored timestamps
	// StoresAbsoluteTimes is true if the timestamps do not depend on engine_zone, which is then optional.
	StoresAbsoluteTimes bool
	States              []State // every state that the engine is known to have, in display order
	// Batches is nil unless the instances are rows of an audit table.
	Batches *BatchLayout
	Capabilities
}

// Capabilities describes what an installation supports. Each reason is user-facing, and empty if it does not apply.
type Capabilities struct {
	NoArrivalsReason      string // start times are unknown
	NoOutcomesReason      string // completed and failed instances are indistinguishable
	NoQueueReason         string // there is no readable recovery queue
	IncompleteQueueReason string // recovery items are omitted because a table is unreadable
	NoTasksReason         string // there are no readable human tasks
	NoReceivedReason      string // the times of receipt of requests are unknown
	// AuditTrailLimitation describes what the audit trail omits, or why there is none.
	AuditTrailLimitation string
	// StaleStates names the states of instances that the engine has marked as stale.
	StaleStates []string
}

// ResolveReasons clears NoQueueReason, NoTasksReason and NoReceivedReason if the corresponding argument is true, and
// otherwise replaces an empty reason with a default.
func (c Capabilities) ResolveReasons(hasQueue, hasTasks, hasReceived bool) Capabilities {
	resolveReason := func(isSupported bool, reason, defaultReason string) string {
		if isSupported {
			return ""
		}
		return cmp.Or(reason, defaultReason)
	}
	c.NoQueueReason = resolveReason(hasQueue, c.NoQueueReason, "this engine has no recovery queue")
	c.NoTasksReason = resolveReason(hasTasks, c.NoTasksReason, "this engine has no human tasks")
	c.NoReceivedReason = resolveReason(hasReceived, c.NoReceivedReason,
		"this engine does not record when requests were received")
	return c
}

// UnsupportedError is a user-facing reason why an engine does not support an operation.
type UnsupportedError string

func (u UnsupportedError) Error() string { return string(u) }

// Is reports whether target is errors.ErrUnsupported.
func (UnsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

// ErrNotFound is returned if the requested id does not exist in the engine.
var ErrNotFound = errors.New("not found")

// Window is the half-open interval [Since, Until). A zero bound means unbounded.
type Window struct {
	Since, Until time.Time
}

// IsZero reports whether the window is unbounded at both ends.
func (w Window) IsZero() bool { return w.Since.IsZero() && w.Until.IsZero() }
