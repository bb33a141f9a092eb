package actions

import (
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"bpmtop/datasource"
)

// Result holds the outcome of an action for one id.
type Result = datasource.Result

// Totals counts results by outcome.
type Totals struct {
	Done    int `json:"done"`
	Queued  int `json:"queued"`
	Skipped int `json:"skipped"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
}

// AddOutcome adds itemCount to the counter for outcome.
func (t *Totals) AddOutcome(outcome datasource.Outcome, itemCount int) {
	switch outcome {
	case datasource.OutcomeDone:
		t.Done += itemCount
	case datasource.OutcomeQueued:
		t.Queued += itemCount
	case datasource.OutcomeSkipped:
		t.Skipped += itemCount
	case datasource.OutcomeFailed:
		t.Failed += itemCount
	default:
		t.Unknown += itemCount
	}
}

// Sum returns the total number of results of all outcomes.
func (t Totals) Sum() int { return t.Done + t.Queued + t.Skipped + t.Failed + t.Unknown }

// String formats Done and the other non-zero counts, such as "35 done, 2 skipped".
func (t Totals) String() string {
	countLabels := []string{humanize.Comma(int64(t.Done)) + " done"}
	for i, itemCount := range []int{t.Queued, t.Skipped, t.Failed, t.Unknown} {
		if itemCount > 0 {
			countLabels = append(countLabels,
				humanize.Comma(int64(itemCount))+[]string{" queued", " skipped", " failed", " unknown"}[i])
		}
	}
	return strings.Join(countLabels, ", ")
}

// Phase is the current stage of a run.
type Phase string

// PhaseCanary, PhaseRunning and PhaseVerifying are the values of Phase, in execution order.
const (
	PhaseCanary    Phase = "trying a few first"
	PhaseRunning   Phase = "running"
	PhaseVerifying Phase = "reading back"
)

// Progress is the state of a run that has finished Totals.Sum() of Total steps.
type Progress struct {
	Phase Phase
	Totals
	Total     int
	Elapsed   time.Duration
	Remaining time.Duration // an estimate; 0 if unknown
}

// Report holds the totals, the sampled results and the stop reason of a run.
type Report struct {
	Run string
	Totals
	// Results holds the first maxReportResults done or queued results, and as many with other outcomes.
	// RunOptions.OnResults receives every result.
	Results []Result
	// StopReason is the error message if the run ended early. The unexecuted steps are counted as skipped.
	StopReason string
	// Resumable is true if Executor.LoadUnfinishedRun can load the remaining steps.
	Resumable bool
	Archive   string // path of the archive directory
	Duration  time.Duration
	// LongestBatch is the maximum batch duration, which is an upper bound for any transaction or API call.
	LongestBatch time.Duration
}

const maxReportResults = 1000

// OK reports whether StopReason is empty and no result is failed or unknown.
func (r Report) OK() bool { return r.StopReason == "" && r.Failed+r.Unknown == 0 }

func (r *Report) addResult(result Result) {
	previousCount := r.Skipped + r.Failed + r.Unknown
	if result.Outcome == datasource.OutcomeDone || result.Outcome == datasource.OutcomeQueued {
		previousCount = r.Done + r.Queued
	}
	if previousCount < maxReportResults {
		r.Results = append(r.Results, result)
	}
	r.AddOutcome(result.Outcome, 1)
}

// NewSkippedResult returns a Result for id with OutcomeSkipped and reason.
func NewSkippedResult(id, reason string) Result {
	return Result{ID: id, Outcome: datasource.OutcomeSkipped, Reason: reason}
}

// NewResults returns a Result with outcome and reason for each of ids.
func NewResults(ids []string, outcome datasource.Outcome, reason string) []Result {
	results := make([]Result, len(ids))
	for i, id := range ids {
		results[i] = Result{ID: id, Outcome: outcome, Reason: reason}
	}
	return results
}
