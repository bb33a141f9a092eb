package monitor

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/poll"
)

// The intervals are slightly below the documented latencies (1 and 5 minutes), to allow for the query time.
const (
	queueInterval     = 55 * time.Second  // suspensions, the recovery queue, late commits
	recountInterval   = 285 * time.Second // purges, migrations, commits delayed by more than watermarkLag
	retentionInterval = 3 * recountInterval
	// largeRowCount is the number of instances and recovery items from which the intervals apply in full.
	// Below it they shrink in proportion to the row count, which keeps the database load constant.
	largeRowCount = 200_000
	// minRefreshesPerInterval is the lower bound of a shortened interval, in multiples of Options.Refresh,
	// because each statement also costs CPU time in the console.
	minRefreshesPerInterval = 3
)

// These are the fractions of the Budget that each job may use. The remainder is reserved for the panes.
const (
	countsFraction    = 0.45
	queueFraction     = 0.25
	recountFraction   = 0.2
	retentionFraction = recountFraction / 4
	// throttleFactor scales these fractions while the Budget is exhausted, so that one slow report does not
	// block the cheap queries.
	throttleFactor = 0.1
)

// isDue reports whether job should run at now, given its interval at largeRowCount and its fraction of the Budget.
func (p *poller) isDue(job poll.Job, now time.Time, maxInterval time.Duration, budgetFraction float64) bool {
	scaledInterval := maxInterval / largeRowCount * time.Duration(min(p.rowCount, largeRowCount))
	interval := min(maxInterval, max(scaledInterval, minRefreshesPerInterval*p.Refresh))
	if p.isThrottled {
		budgetFraction *= throttleFactor
	}
	return job.IsDue(now, interval, p.Refresh/2, p.Budget.Fraction()*budgetFraction)
}

// chooseBucketWidth returns a width that keeps the bucket count, and so the memory use, similar for all windows.
func chooseBucketWidth(windowDuration time.Duration) time.Duration {
	const maxBucketCount = 200
	for _, width := range []time.Duration{datasource.QuarterHour, time.Hour, 6 * time.Hour} {
		if windowDuration/width <= maxBucketCount {
			return width
		}
	}
	return timeutil.Day
}
