package inject

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"bpmtop/actions/inject/pace"
)

// These constants are the values of credentialLock.state.
const (
	credentialUnverified int32 = iota
	credentialAccepted
	credentialRejected
)

var (
	errCredentialRejected    = errors.New("the server rejected the credential")
	errCredentialLockTimeout = errors.New("no request with this credential received a response within the timeout")
)

// credentialLock serializes the requests of one step with a fixed credential until the server has responded to one,
// so that an invalid password is sent only once. It is per step, because a server may not authenticate all paths.
type credentialLock struct {
	state atomic.Int32
	// semaphore has capacity 1, and is held by the in-flight request while state is credentialUnverified.
	semaphore chan struct{}
	clock     *pace.Clock
	timeout   time.Duration
	// suspendOnce limits the suspension of clock to the first request, so that a run ends even without responses.
	suspendOnce sync.Once
	resumeClock func()
}

// acquirePermit blocks until a request may be sent, and returns the time for which it was blocked. If isLocked is true,
// the caller must call releasePermit after the request. It returns an error if the request must not be sent.
func (l *credentialLock) acquirePermit(ctx context.Context) (isLocked bool, blockedDuration time.Duration, err error) {
	if l.state.Load() == credentialAccepted {
		return false, 0, nil
	}
	select {
	case l.semaphore <- struct{}{}:
	default:
		startTime := time.Now()
		l.suspendOnce.Do(func() { l.resumeClock = l.clock.Suspend() })
		select {
		case l.semaphore <- struct{}{}:
			blockedDuration = time.Since(startTime)
		case <-time.After(l.timeout):
			return false, 0, errCredentialLockTimeout
		case <-ctx.Done():
			return false, 0, ctx.Err()
		}
	}
	switch l.state.Load() {
	case credentialAccepted:
		l.releasePermit(false)
		return false, blockedDuration, nil
	case credentialRejected:
		l.releasePermit(false)
		return false, 0, errCredentialRejected
	}
	return true, blockedDuration, nil
}

// releasePermit releases the semaphore and resumes the clock. If hasResponse is true and state is not
// credentialRejected, later requests are no longer serialized.
func (l *credentialLock) releasePermit(hasResponse bool) {
	if hasResponse {
		l.state.CompareAndSwap(credentialUnverified, credentialAccepted)
	}
	l.suspendOnce.Do(func() {}) // prevents a later suspension, and synchronizes access to resumeClock
	if l.resumeClock != nil {
		l.resumeClock()
		l.resumeClock = nil
	}
	<-l.semaphore
}

// newCredentialLocks returns a lock for each step, or nil for a step without a fixed credential.
func (r *Run) newCredentialLocks() []*credentialLock {
	credentialLocks := make([]*credentialLock, len(r.plan.script.Steps))
	for i, step := range r.plan.script.Steps {
		if step.HasFixedCredential() {
			credentialLocks[i] = &credentialLock{semaphore: make(chan struct{}, 1), clock: r.clock,
				timeout: r.plan.spec.Timeout}
		}
	}
	return credentialLocks
}

// rejectCredentials stops the run, and prevents conversations in progress from sending any fixed credential.
func (r *Run) rejectCredentials() {
	for _, lock := range r.credentialLocks {
		if lock != nil {
			lock.state.Store(credentialRejected)
		}
	}
	r.isCredentialRejected.Store(true)
	r.stop()
}
