package rules

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
	"bpmtop/internal/config"
	"bpmtop/internal/wait"
)

// Source is the part of datasource.Source that the rules read.
type Source interface {
	datasource.InfoProvider
	datasource.Counter
	datasource.QueueCounter
}

// Metrics is a snapshot of the counts that a set of rules requires. They are read separately from the monitor's
// counts, whose window and scope the user can change.
type Metrics struct {
	ReadAt time.Time
	Err    error // the first read error other than errors.ErrUnsupported

	noOutcomesErr error // non-nil if the engine does not record whether instances failed

	backlogCounts  queryResult[datasource.BacklogCount]
	startedCounts  countsByWindow
	troubledCounts countsByWindow
}

// countsByWindow maps the length of a window to the instance counts in it.
type countsByWindow map[time.Duration]queryResult[datasource.InstanceCount]

type queryResult[T any] struct {
	rows []T
	err  error
}

func runQuery[T any](metrics *Metrics, runQuery func() ([]T, error)) queryResult[T] {
	if metrics.Err != nil {
		return queryResult[T]{err: metrics.Err}
	}
	rows, err := runQuery()
	if !errors.Is(err, errors.ErrUnsupported) {
		metrics.Err = err
	}
	return queryResult[T]{rows, err}
}

// ReadMetrics reads the counts that rules need at now. Rules with the same window share one query.
func ReadMetrics(ctx context.Context, source Source, rules []config.Rule, now time.Time) *Metrics {
	metrics := &Metrics{ReadAt: now, startedCounts: countsByWindow{}, troubledCounts: countsByWindow{}}
	sourceInfo := source.Info()
	if sourceInfo.NoOutcomesReason != "" {
		metrics.noOutcomesErr = datasource.UnsupportedError(sourceInfo.NoOutcomesReason)
	}
	type countFunc func(context.Context, datasource.CountQuery) ([]datasource.InstanceCount, error)
	readCounts := func(results countsByWindow, windowLength time.Duration, countStates countFunc) {
		if _, ok := results[windowLength]; ok {
			return
		}
		results[windowLength] = runQuery(metrics, func() ([]datasource.InstanceCount, error) {
			if sourceInfo.NoArrivalsReason != "" {
				return nil, datasource.UnsupportedError(sourceInfo.NoArrivalsReason)
			}
			window := datasource.Window{Since: computeWindowStart(sourceInfo.Zone, now, windowLength)}
			return countStates(ctx, datasource.CountQuery{Window: window})
		})
	}
	needsBacklog := false
	for _, rule := range rules {
		switch {
		case rule.CountsInstances():
			readCounts(metrics.startedCounts, getWindowLength(rule), source.CountInstances)
			readCounts(metrics.troubledCounts, getWindowLength(rule), source.CountWithStuckItems)
		case rule.NoArrivals.Duration > 0:
			readCounts(metrics.startedCounts, rule.NoArrivals.Duration, source.CountInstances)
		case rule.Stale.Duration == 0:
			needsBacklog = true
		}
	}
	if needsBacklog {
		metrics.backlogCounts = runQuery(metrics, func() ([]datasource.BacklogCount, error) {
			return source.CountBacklog(ctx, datasource.Scope{})
		})
	}
	return metrics
}

// computeWindowStart returns the start of the windowLength interval that ends at now. When daylight saving time
// ends, timestamps in the repeated hour resolve to its first occurrence, so the window extends back to include it.
func computeWindowStart(zone datasource.Zone, now time.Time, windowLength time.Duration) time.Time {
	firstOccurrence := zone.ToInstant(zone.ToLocalTime(now).Add(-windowLength))
	if firstOccurrence.Before(now.Add(-windowLength)) {
		return firstOccurrence
	}
	return zone.ToInstant(zone.ToLocalTime(now.Add(-windowLength)))
}

func getWindowLength(r config.Rule) time.Duration { return cmp.Or(r.Window.Duration, time.Hour) }

// budgetFraction is the fraction of a target's polling budget that the rule queries may use.
const budgetFraction = 0.15

// Poll calls onMetrics with new Metrics every interval, or less often if budget requires, until ctx is done.
func Poll(
	ctx context.Context, source Source, budget *poll.Budget, interval time.Duration,
	rules []config.Rule, onMetrics func(*Metrics),
) {
	for budget.Wait(ctx) == nil {
		m := ReadMetrics(ctx, source, rules, time.Now())
		delay := max(interval, budget.MinInterval(poll.ComputeCost(time.Since(m.ReadAt), m.Err), budgetFraction))
		if ctx.Err() == nil {
			onMetrics(m)
		}
		wait.Sleep(ctx, delay)
	}
}
