package datasource

import (
	"context"
	"strings"
)

// HealthCause is the kind of a HealthProblem.
type HealthCause string

// These constants are the values of HealthProblem.Cause.
const (
	CauseReplica   HealthCause = "replica"
	CauseRowPolicy HealthCause = "row-policy"
)

// HealthProblem is one reason why the rows that bpmtop reads may be incomplete or stale.
type HealthProblem struct {
	Cause HealthCause
	// Message names the affected database or tables, and the corrective action.
	Message string
}

// Health lists the problems of a target. It is empty if reads are complete and current.
type Health []HealthProblem

// String returns the Message of each problem, separated by semicolons.
func (h Health) String() string {
	messages := make([]string, len(h))
	for i, problem := range h {
		messages[i] = problem.Message
	}
	return strings.Join(messages, "; ")
}

// HealthReader reads a target's Health.
type HealthReader interface {
	ReadHealth(ctx context.Context) (Health, error)
}
