package result

import (
	"fmt"
	"time"

	"bpmtop/actions/inject/pace"
)

// Thresholds are the pass criteria of a run. A zero or nil field is not checked.
type Thresholds struct {
	MaxFailed    *pace.Fraction
	MaxP99       time.Duration
	MinRate      float64
	MinCompleted pace.Fraction
}

// ListViolations returns the reasons that r fails. A stopped run, or one with only failed requests, always fails.
func (t Thresholds) ListViolations(r Result) (reasons []string) {
	addReasonIf := func(isViolated bool, reason string) {
		if isViolated {
			reasons = append(reasons, reason)
		}
	}
	addReasonIf(r.StopReason == Stopped, "the run was stopped")
	addReasonIf(r.StopReason == CredentialRejected,
		"the server rejected the credential (HTTP 401), so the run stopped to avoid locking the account")
	addReasonIf(r.OK == 0 && r.Failed > 0, "no request succeeded")
	if t.MaxFailed != nil {
		totalCount := r.OK + r.Failed
		addReasonIf(r.Failed > t.MaxFailed.Scale(totalCount),
			fmt.Sprintf("%d of %d requests failed, more than %s", r.Failed, totalCount, t.MaxFailed))
	}
	addReasonIf(t.MaxP99 > 0 && r.Latency.P99.Duration() > t.MaxP99,
		fmt.Sprintf("p99 latency is %s, above %s", r.Latency.P99, t.MaxP99))
	addReasonIf(r.Rate < t.MinRate, fmt.Sprintf("the rate is %.1f/s, below %g/s", r.Rate, t.MinRate))
	counts := r.Engine
	if t.MinCompleted > 0 && counts != nil {
		addReasonIf(counts.Followed-counts.Completed > t.MinCompleted.Complement().Scale(counts.Followed),
			fmt.Sprintf("%d of %d instances completed, less than %s", counts.Completed, counts.Followed,
				t.MinCompleted))
	} else {
		addReasonIf(t.MinCompleted > 0, "--min-completed cannot be checked: the run was not followed")
	}
	return reasons
}
