package pace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"bpmtop/internal/wait"
)

// Clock measures a run's elapsed time, excluding pauses.
type Clock struct {
	state    atomic.Pointer[clockState]
	isPaused atomic.Bool

	mu              sync.Mutex // serializes updates
	suspensionCount int
}

type clockState struct {
	baseTime     time.Time // start time plus the duration of all completed pauses
	pausedAt     time.Time
	resumeSignal chan struct{} // nil unless paused
}

// NewClock returns a running Clock whose elapsed time starts at zero.
func NewClock() *Clock {
	var c Clock
	c.state.Store(&clockState{baseTime: time.Now()})
	return &c
}

// SetPaused pauses the clock if paused is true, and resumes it otherwise.
func (c *Clock) SetPaused(paused bool) { c.updateState(func() { c.isPaused.Store(paused) }) }

// IsPaused reports the value of the last call to SetPaused.
func (c *Clock) IsPaused() bool { return c.isPaused.Load() }

// Suspend pauses the clock, independently of SetPaused, until resumeClock is called. Call resumeClock exactly once.
func (c *Clock) Suspend() (resumeClock func()) {
	c.updateState(func() { c.suspensionCount++ })
	return func() { c.updateState(func() { c.suspensionCount-- }) }
}

// updateState calls mutateState with c.mu locked, then stops or restarts the clock to match the new state.
func (c *Clock) updateState(mutateState func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	mutateState()
	shouldStop := c.isPaused.Load() || c.suspensionCount > 0
	switch previousState := c.state.Load(); {
	case shouldStop == (previousState.resumeSignal != nil):
	case shouldStop:
		c.state.Store(&clockState{previousState.baseTime, time.Now(), make(chan struct{})})
	default:
		c.state.Store(&clockState{baseTime: previousState.baseTime.Add(time.Since(previousState.pausedAt))})
		close(previousState.resumeSignal)
	}
}

// Elapsed returns the time since the start, excluding pauses.
func (c *Clock) Elapsed() time.Duration {
	state := c.state.Load()
	if state.resumeSignal != nil {
		return state.pausedAt.Sub(state.baseTime)
	}
	return time.Since(state.baseTime)
}

// waitUntil blocks until the clock is not paused and Elapsed is at least offset. It returns the time that
// corresponds to offset and the lag since that time. ok is false if ctx is cancelled first.
func (c *Clock) waitUntil(
	ctx context.Context, offset time.Duration,
) (scheduledAt time.Time, lag time.Duration, ok bool) {
	for ctx.Err() == nil {
		state := c.state.Load()
		if state.resumeSignal != nil {
			select {
			case <-state.resumeSignal:
			case <-ctx.Done():
			}
			continue
		}
		scheduledAt = state.baseTime.Add(offset)
		lag = time.Since(scheduledAt)
		if lag >= 0 {
			return scheduledAt, lag, true
		}
		wait.Sleep(ctx, -lag)
	}
	return scheduledAt, 0, false
}
