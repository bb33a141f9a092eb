// Package result records, stores and merges the metrics of a run, and checks them against thresholds.
package result

import (
	"cmp"
	"slices"
	"time"
)

// StopReason is the reason that a run ended.
type StopReason string

// These constants are the values of StopReason, which is empty while a run is in progress.
const (
	Finished  StopReason = "finished"
	OutOfData StopReason = "data ran out"
	Stopped   StopReason = "stopped"
	// CredentialRejected means that a request with a fixed credential received HTTP 401.
	CredentialRejected StopReason = "credential rejected"
)

// Result holds the metrics of one run or of several merged runs.
type Result struct {
	Run        string     `json:"run"`
	Shards     []string   `json:"shards,omitempty"`
	Started    time.Time  `json:"started"`
	Seconds    float64    `json:"seconds"`
	StopReason StopReason `json:"ending"`
	// Conversations is the number of started conversations.
	Conversations int64 `json:"conversations"`
	Counts
	// Rate is the number of requests per second.
	Rate float64 `json:"rate"`
	// TargetRate is the requested rate in conversations per second. Bottleneck is the cause if it was not reached.
	TargetRate float64       `json:"wanted_rate,omitempty"`
	Bottleneck string        `json:"limit,omitempty"`
	Steps      []Step        `json:"steps"`
	Failures   []Failure     `json:"failures"`
	Engine     *EngineCounts `json:"engine,omitempty"`
}

// Counts holds request counts. Sent equals OK + Failed + Retried.
type Counts struct {
	Sent   int64 `json:"sent"`
	OK     int64 `json:"ok"`
	Failed int64 `json:"failed"`
	// Retried is the number of requests whose response matched no_match and that were sent again.
	Retried int64   `json:"no_match_yet"`
	Latency Latency `json:"latency_ms"`
}

func (c Counts) mergeCounts(otherCounts Counts) Counts {
	c.Sent += otherCounts.Sent
	c.OK += otherCounts.OK
	c.Failed += otherCounts.Failed
	c.Retried += otherCounts.Retried
	c.Latency = c.Latency.mergeLatency(otherCounts.Latency)
	return c
}

// Step holds the request counts of one step.
type Step struct {
	Name string `json:"name"`
	Counts
}

// Kind is the category of a request failure.
type Kind string

// These are the values of Kind. After Timeout or Unknown the engine may have processed the request; after Transport
// it has not.
const (
	SOAPFault     Kind = "SOAP fault"
	HTTPStatus    Kind = "HTTP status"
	Timeout       Kind = "timeout"
	Transport     Kind = "transport"
	Unknown       Kind = "unknown outcome"
	NoMatch       Kind = "no match"
	NotInResponse Kind = "not in reply"
)

// Failure is a group of failed requests with equal Step, Kind and Code. Example is from the first request.
type Failure struct {
	Step    string `json:"step"`
	Kind    Kind   `json:"kind"`
	Code    string `json:"code"`
	Count   int64  `json:"count"`
	Example string `json:"example"`
}

func (f Failure) isSameGroup(otherFailure Failure) bool {
	return otherFailure.Code == f.Code && otherFailure.Kind == f.Kind && otherFailure.Step == f.Step
}

// maxFailureGroups limits memory use when every error from the server has a different code.
const maxFailureGroups = 50

// addToGroup adds failure to the matching element of groups. It returns the group if it was created, or else nil.
func addToGroup(groups *[]Failure, failure Failure) *Failure {
	groupIndex := slices.IndexFunc(*groups, failure.isSameGroup)
	if groupIndex < 0 && len(*groups) >= maxFailureGroups {
		failure.Code = "others"
		groupIndex = slices.IndexFunc(*groups, failure.isSameGroup)
	}
	if groupIndex >= 0 {
		(*groups)[groupIndex].Count += failure.Count
		return nil
	}
	*groups = append(*groups, failure)
	return &(*groups)[len(*groups)-1]
}

// EngineCounts holds the instance counts for the conversations whose first request succeeded.
// Followed equals Created + Missing, unless one key started several instances.
type EngineCounts struct {
	Field    string `json:"field"`
	Accepted int64  `json:"accepted"`
	// Followed is less than Accepted if the run exceeds follow.MaxKeys.
	Followed  int64 `json:"followed"`
	Created   int64 `json:"created"`
	Completed int64 `json:"completed"`
	Failed    int64 `json:"failed"` // includes cancelled instances
	Open      int64 `json:"open"`
	// Troubled is the number of open instances that require operator action.
	Troubled int64 `json:"troubled"`
	Missing  int64 `json:"missing"`
	// Duration is the start-to-end time of completed instances, measured by the engine's clock.
	Duration Latency `json:"start_to_end_ms"`
	Error    string  `json:"error,omitempty"`
}

func (f EngineCounts) mergeCounts(otherCounts EngineCounts) *EngineCounts {
	f.Field = cmp.Or(f.Field, otherCounts.Field)
	f.Accepted += otherCounts.Accepted
	f.Followed += otherCounts.Followed
	f.Created += otherCounts.Created
	f.Completed += otherCounts.Completed
	f.Failed += otherCounts.Failed
	f.Open += otherCounts.Open
	f.Troubled += otherCounts.Troubled
	f.Missing += otherCounts.Missing
	f.Duration = f.Duration.mergeLatency(otherCounts.Duration)
	f.Error = cmp.Or(f.Error, otherCounts.Error)
	return &f
}

// computeTotals derives Counts and Rate from Steps and Seconds, and sorts Failures by descending count.
func (r *Result) computeTotals() {
	r.Counts = Counts{}
	for _, step := range r.Steps {
		r.Counts = r.mergeCounts(step.Counts)
	}
	if r.Seconds > 0 {
		r.Rate = float64(r.Sent) / r.Seconds
	}
	slices.SortStableFunc(r.Failures, func(a, b Failure) int { return cmp.Compare(b.Count, a.Count) })
}
