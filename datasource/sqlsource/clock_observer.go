package sqlsource

import (
	"sync"
	"time"
)

// observationTTL is how long an observed clock lag is valid. It expires because a restart can change the engine's zone.
const observationTTL = time.Hour

// clockObserver computes an upper bound on the clock lag from the timestamps that polls return. The bound remains
// valid after the engine stops writing. It is safe for concurrent use.
type clockObserver struct {
	mu                               sync.Mutex
	newestSample, secondNewestSample clockSample
}

// clockSample is an engine-written timestamp, with the local time at which it was first read.
type clockSample struct {
	timestamp, readAt time.Time
}

func (s clockSample) computeLag() time.Duration { return s.readAt.Sub(s.timestamp) }

// observeTimestamp records timestamp if it is one of the two newest, and not after now.
func (o *clockObserver) observeTimestamp(timestamp, now time.Time) {
	if timestamp.After(now) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	sample := clockSample{timestamp: timestamp, readAt: now.Round(0)} // the monotonic clock stops during a suspend
	switch {
	case timestamp.After(o.newestSample.timestamp):
		o.newestSample, o.secondNewestSample = sample, o.newestSample
	case timestamp.Before(o.newestSample.timestamp) && timestamp.After(o.secondNewestSample.timestamp):
		o.secondNewestSample = sample
	}
}

// getMaxLag returns the larger lag of the two samples, so that one outlier cannot lower the bound.
func (o *clockObserver) getMaxLag(now time.Time) (lag time.Duration, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.secondNewestSample.timestamp.IsZero() || now.Sub(o.newestSample.readAt) > observationTTL {
		return 0, false
	}
	return max(o.newestSample.computeLag(), o.secondNewestSample.computeLag()), true
}
