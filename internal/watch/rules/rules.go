// Package rules evaluates a target's alert rules for the console and the watch and check commands.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
)

// defaultMinInstances is the default of min_instances. It prevents one failure in a small sample from firing a rule.
const defaultMinInstances = 10

// Status is the result of evaluating one rule.
type Status struct {
	Name     string
	Severity string
	Firing   bool
	// Err is non-nil if the rule cannot be evaluated. The rule then neither fires nor resolves.
	Err     error
	Message string
	// Value and Threshold are in Unit: "s", "%", or "" for a count.
	Value, Threshold float64
	Unit             string
}

var errNoMetrics = errors.New("no poll has completed yet")

// Evaluate returns the status of each rule at now. metrics may be nil. lastReadAt is the last successful read time.
func Evaluate(rules []config.Rule, metrics *Metrics, lastReadAt, now time.Time) []Status {
	statuses := make([]Status, len(rules))
	for i, rule := range rules {
		s := &statuses[i]
		switch {
		case rule.Stale.Duration > 0:
			*s = evaluateAge(now.Sub(lastReadAt), rule.Stale, "the data is %s old")
		case metrics == nil:
			s.Err = errNoMetrics
		case metrics.Err != nil:
			s.Err = metrics.Err
		case rule.CountsInstances():
			*s = metrics.evaluateOutcomes(rule)
		case rule.NoArrivals.Duration > 0:
			*s = metrics.evaluateNoArrivals(rule)
		default:
			*s = metrics.evaluateStuck(rule)
		}
		if rule.Process+rule.Domain != "" {
			s.Message = datasource.Process{Domain: rule.Domain, Name: rule.Process}.String() + ": " + s.Message
		}
		s.Name = rule.Label()
		s.Severity = rule.EffectiveSeverity()
		s.Firing = s.Firing && s.Err == nil
	}
	return statuses
}

func matchesProcess(rule config.Rule, process datasource.Process) bool {
	var scope datasource.Scope
	if rule.Process != "" {
		scope.Processes = []string{rule.Process}
	}
	if rule.Domain != "" {
		scope.Domains = []string{rule.Domain}
	}
	return scope.Contains(process)
}

func evaluateAge(age time.Duration, threshold config.DurationValue, messageFormat string) Status {
	return Status{
		Value: max(0, age).Truncate(time.Second).Seconds(), Threshold: threshold.Seconds(), Unit: "s",
		Firing: age >= threshold.Duration, Message: fmt.Sprintf(messageFormat, format.Age(age)),
	}
}

func (m *Metrics) evaluateStuck(rule config.Rule) (status Status) {
	stuckCount := 0
	oldestStuckAt := m.ReadAt
	for _, backlogCount := range m.backlogCounts.rows {
		if backlogCount.Verdict == datasource.InFlight || !matchesProcess(rule, backlogCount.Process) {
			continue
		}
		stuckCount += backlogCount.Count
		if !backlogCount.Oldest.IsZero() && backlogCount.Oldest.Before(oldestStuckAt) {
			oldestStuckAt = backlogCount.Oldest
		}
	}
	if rule.Stuck > 0 {
		status = Status{
			Value: float64(stuckCount), Threshold: float64(rule.Stuck),
			Firing: stuckCount >= rule.Stuck, Message: format.Plural(stuckCount, "stuck item"),
		}
	} else {
		status = evaluateAge(m.ReadAt.Sub(oldestStuckAt), rule.OldestStuck, "the oldest stuck item is %s old")
		if stuckCount == 0 {
			status.Message = "nothing is stuck"
		}
	}
	status.Err = m.backlogCounts.err
	return status
}

// evaluateOutcomes counts troubled instances as failed, because some engines have no failed state.
func (m *Metrics) evaluateOutcomes(rule config.Rule) Status {
	startedCounts := m.startedCounts[getWindowLength(rule)]
	troubledCounts := m.troubledCounts[getWindowLength(rule)]
	var classCounts datasource.ClassCounts
	for _, row := range startedCounts.rows {
		if matchesProcess(rule, row.Process) {
			classCounts.Add(row.State.Class, row.Count)
		}
	}
	totalCount := classCounts.Total()
	matchCount, description := classCounts.Failed+classCounts.Troubled, "failed or got stuck"
	for _, row := range troubledCounts.rows {
		if matchesProcess(rule, row.Process) {
			matchCount += row.Count
		}
	}
	if rule.Cancelled > 0 {
		matchCount, description = classCounts.Cancelled, "got cancelled"
	}
	fraction := min(1, float64(matchCount)/float64(max(1, totalCount)))
	status := Status{
		Err: cmp.Or(m.noOutcomesErr, startedCounts.err, troubledCounts.err),
		Message: fmt.Sprintf("%s of %s (%.1f%%) %s in the last %s",
			format.Count(matchCount), format.Plural(totalCount, "instance"), 100*fraction, description,
			format.Age(getWindowLength(rule))),
	}
	threshold := max(rule.Failed, rule.Cancelled)
	if threshold > 0 {
		status.Value, status.Threshold = float64(matchCount), float64(threshold)
		status.Firing = matchCount >= threshold
		return status
	}
	const epsilon = 1e-12 // the tolerance for floating-point error, so that 7 of 100 reaches a threshold of 7%
	status.Value, status.Threshold = 100*fraction, 100*rule.FailureShare.Fraction
	status.Unit = "%"
	status.Firing = fraction+epsilon >= rule.FailureShare.Fraction
	if totalCount < cmp.Or(rule.MinInstances, defaultMinInstances) {
		status.Firing = false
		status.Message += ", too few to evaluate"
	}
	return status
}

// evaluateNoArrivals evaluates a no_arrivals rule. The query window is rule.NoArrivals, which caps the reported age.
func (m *Metrics) evaluateNoArrivals(rule config.Rule) Status {
	startedCounts := m.startedCounts[rule.NoArrivals.Duration]
	status := evaluateAge(rule.NoArrivals.Duration, rule.NoArrivals, "no instance started in the last %s")
	var newestStart time.Time
	for _, row := range startedCounts.rows {
		if matchesProcess(rule, row.Process) && row.Newest.After(newestStart) {
			newestStart = row.Newest
		}
	}
	if !newestStart.IsZero() {
		age := min(m.ReadAt.Sub(newestStart), rule.NoArrivals.Duration-1)
		status = evaluateAge(age, rule.NoArrivals, "the last instance started %s ago")
	}
	status.Err = startedCounts.err
	return status
}
