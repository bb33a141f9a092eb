package monitor

import (
	"time"

	"bpmtop/datasource"
)

// Overview is an immutable snapshot of the live counts.
type Overview struct {
	Selection   Selection
	Window      datasource.Window // the counted window; use it in an InstanceFilter to list the rows of a count
	BucketWidth time.Duration
	// CountedAt is the time of the last update of the counts. While it is zero they are unknown.
	CountedAt time.Time
	// ReconciledAt is the start time of the last completed recount.
	ReconciledAt time.Time
	// Progress is the fraction of the window that has been read. Below 1 the counts are unknown.
	Progress float64
	// Partial is true until the older open and the troubled instances have been counted. While it is true, the
	// OlderOpen counts are unknown and troubled instances count as running.
	Partial   bool
	States    []StateCount        // in the order of Info.States; states without instances are omitted
	Processes []ProcessCount      // by descending troubled count
	Buckets   []datasource.Bucket // oldest first, including empty buckets
	Queue     QueueCount
	// LastStart is the start time of the newest instance, or zero if unknown.
	LastStart   time.Time
	Utilization float64 // see poll.Budget.Utilization
	Err         error   // error of the last poll; if non-nil, the counts are from the last successful one
}

// Selection is the scope and time window that a Monitor counts.
type Selection struct {
	datasource.Scope
	Duration    time.Duration     // length of a sliding window that ends at the current time
	FixedWindow datasource.Window // overrides Duration if its Since is non-zero
}

// StateCount counts the instances in one state: Count started in the window, OlderOpen started before it.
type StateCount struct {
	State            datasource.State
	Count, OlderOpen int
}

// TrendPoints is the length of ProcessCount.Trend.
const TrendPoints = 24

// ProcessCount holds the counts of one process.
type ProcessCount struct {
	Process     datasource.Process
	Count       datasource.ClassCounts // instances that started in the window
	OlderOpen   datasource.ClassCounts // open instances that started before the window
	Stuck       int                    // stuck and exhausted recovery items
	OldestStuck time.Time
	Trend       [TrendPoints]int // start counts in equal intervals of the window
}

// QueueCount holds the totals of the recovery queue.
type QueueCount struct {
	// CountedAt is the time of the read. While it is zero the counts are unknown, and Err may hold the cause.
	CountedAt                  time.Time
	Err                        error
	InFlight, Stuck, Exhausted int
	OldestStuck                time.Time // earliest RecoveryItem.Since of the stuck and exhausted items
	// Growth is the change in Total over the last GrowthInterval. It is negative while the queue drains.
	Growth         int
	GrowthInterval time.Duration // zero until the second read
}

// Total returns the number of recovery items.
func (q QueueCount) Total() int { return q.InFlight + q.Stuck + q.Exhausted }
