package poll

import "time"

// Job holds the time, cost and error of the last run of a periodic read.
type Job struct {
	LastRun   time.Time
	Cost      time.Duration
	Err       error
	Requested bool // ignore the interval and run as soon as the budget allows
}

// isBlocked reports whether the last run failed with a wait error, such as a lock timeout. The duration of the next
// successful run is then mostly wait time too.
func (j Job) isBlocked() bool { return j.Err != nil && j.Cost == 0 }

// IsDue reports whether both interval and Cost/timeFraction have elapsed since LastRun. tolerance is subtracted to
// absorb the jitter of the caller's timer. It also returns true if the clock moved backwards.
func (j Job) IsDue(now time.Time, interval, tolerance time.Duration, timeFraction float64) bool {
	if j.Requested {
		interval = 0
	}
	elapsed := now.Sub(j.LastRun)
	return elapsed < 0 || elapsed >= max(interval, time.Duration(float64(j.Cost)/timeFraction))-tolerance
}

// Run calls readData and records the result. A failed read has a cost too; otherwise a read that times out would be
// retried without delay.
func (j *Job) Run(now time.Time, readData func() error) error {
	startedAt := time.Now()
	err := readData()
	cost := ComputeCost(time.Since(startedAt), err)
	if j.isBlocked() && err == nil {
		cost = 0
	}
	*j = Job{LastRun: now, Cost: cost, Err: err, Requested: err != nil}
	return err
}
