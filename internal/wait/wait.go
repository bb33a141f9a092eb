// Package wait provides a cancellable sleep.
package wait

import (
	"context"
	"time"
)

// Sleep blocks for d or until ctx is done, and reports whether ctx.Err() is nil.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
