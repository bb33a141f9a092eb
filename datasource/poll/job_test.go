package poll

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type lockedError struct{ error }

func (lockedError) IsWaitError() bool { return true }

func TestWaitErrorDoesNotDelayNextRun(t *testing.T) {
	var j Job
	now, timeoutErr := time.Now(), errors.New("query timeout")
	isDueAfter := func(err error) bool {
		_ = j.Run(now, func() error { time.Sleep(time.Millisecond); return err })
		return j.IsDue(now, 0, 0, DefaultBudget)
	}
	require.False(t, isDueAfter(timeoutErr), "a failed read is charged")
	require.True(t, isDueAfter(fmt.Errorf("counting: %w", lockedError{timeoutErr})))
	require.True(t, isDueAfter(nil), "the first success after a wait error is not charged")
	require.False(t, isDueAfter(nil))
}
