package datasource

import (
	"context"
	"time"
)

// MaxAuditTrailSteps limits AuditTrail.Steps. A longer trail is truncated to its latest steps.
const MaxAuditTrailSteps = 20_000

// AuditTrailReader reads the execution history of an instance.
type AuditTrailReader interface {
	// ReadAuditTrail returns the history of the instance id, or ErrNotFound if the instance does not exist.
	ReadAuditTrail(ctx context.Context, id string) (AuditTrail, error)
}

// AuditTrail is one instance's activities, failures and variable changes, oldest first.
type AuditTrail struct {
	Instance  Instance
	Steps     []Step
	Truncated bool   // earlier steps were omitted
	Note      string // user-facing description of the data that this installation does not record
}

// StepKind is the engine-independent category of a Step.
type StepKind string

// These constants are the values of Step.Kind.
const (
	StepActivity StepKind = "activity"
	StepFailure  StepKind = "failure"
	StepVariable StepKind = "variable"
	StepMessage  StepKind = "message"
)

// Step is one entry of an audit trail: an instant, or an interval if Ended or Open is set.
type Step struct {
	ID       string // unique in its trail
	Kind     StepKind
	Time     time.Time
	Ended    time.Time
	Open     bool
	Event    string // engine-specific event type, such as serviceTask
	Activity string
	Detail   string
	CalledID string // the instance that the step started
}

// Duration returns the time from Time to Ended, or to now for an open step. It is zero if unknown.
func (s Step) Duration(now time.Time) time.Duration {
	if !s.Open {
		now = s.Ended
	}
	if now.IsZero() || s.Time.IsZero() {
		return 0
	}
	return max(0, now.Sub(s.Time))
}
