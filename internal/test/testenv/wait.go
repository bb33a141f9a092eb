package testenv

import (
	"testing"
	"time"
)

// WaitTimeout bounds every wait in a test. It is long enough for a real engine on a loaded machine.
const WaitTimeout = 2 * time.Minute

// WaitUntil calls condition on the calling goroutine until it returns true, and fails t after WaitTimeout.
// The poll interval is a tenth of the elapsed time, between 1 ms and 100 ms.
// description names the expected state. getDetails, if given, adds the actual state to the failure message.
func WaitUntil(t testing.TB, description string, condition func() bool, getDetails ...func() string) {
	t.Helper()
	for startTime := time.Now(); !condition(); {
		elapsed := time.Since(startTime)
		if elapsed > WaitTimeout {
			for _, getDetail := range getDetails {
				description += "\n" + getDetail()
			}
			t.Fatalf("timeout after %s waiting for %s", WaitTimeout, description)
		}
		time.Sleep(min(max(elapsed/10, time.Millisecond), 100*time.Millisecond))
	}
}
