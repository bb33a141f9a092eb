package actions

import "time"

// RateLimiter limits a run's steps per second. It accumulates no burst capacity while idle.
type RateLimiter struct {
	rate                     float64 // steps per second; <= 0 means unlimited
	startedAt, nextStartTime time.Time
	reservedCount            int
}

// IsUnlimited reports whether rate limiting is disabled.
func (l *RateLimiter) IsUnlimited() bool { return l.rate <= 0 }

// LimitBatchSize returns batchSize capped at the number of steps allowed per second. The result is at least 1.
func (l *RateLimiter) LimitBatchSize(batchSize int) int {
	if l.rate > 0 && l.rate < float64(batchSize) {
		batchSize = int(l.rate)
	}
	return max(1, batchSize)
}

// ComputeDuration returns the minimum duration of stepCount steps at the rate limit, or 0 if it is unlimited.
func (l *RateLimiter) ComputeDuration(stepCount int) time.Duration {
	if l.IsUnlimited() {
		return 0
	}
	return time.Duration(float64(stepCount) / l.rate * float64(time.Second))
}

// reserveSteps reserves capacity for stepCount steps, and returns the delay before they may start.
func (l *RateLimiter) reserveSteps(stepCount int) time.Duration {
	now := time.Now()
	if l.startedAt.IsZero() {
		l.startedAt = now
	}
	l.reservedCount += stepCount
	delay := max(0, l.nextStartTime.Sub(now))
	l.nextStartTime = now.Add(delay + l.ComputeDuration(stepCount))
	return delay
}

func (l *RateLimiter) estimateRemaining(totalCount int) time.Duration {
	if l.reservedCount == 0 {
		return 0
	}
	stepDuration := max(time.Since(l.startedAt)/time.Duration(l.reservedCount), l.ComputeDuration(1))
	return stepDuration * time.Duration(totalCount-l.reservedCount)
}
