package datasource

import (
	"context"
	"time"
)

// ClockReader bounds the engine's clock lag: how far its current timestamp, converted with the configured Zone,
// is behind the local clock. A zone east of the true one or a slow clock adds that lag to every apparent age.
type ClockReader interface {
	// ReadMaxClockLag returns the smallest upper bound on the lag that sampleScope yields. It is never negative.
	// No further table is scanned once the bound is at most tolerance.
	ReadMaxClockLag(ctx context.Context, sampleScope ClockEvidence, tolerance time.Duration) (time.Duration, error)
}

// ClockEvidence selects the data from which ReadMaxClockLag computes its bound.
type ClockEvidence int

// These constants are the ClockEvidence values, in ascending order of query cost.
const (
	// EvidenceWithoutQuery is the range of possible zones, and the rows that earlier polls have returned.
	EvidenceWithoutQuery ClockEvidence = iota
	// EvidenceIndexed is the newest engine-written timestamps that an index finds.
	EvidenceIndexed
	// EvidenceUnindexed is the newest timestamps of the unindexed columns. Each column can cost a table scan.
	EvidenceUnindexed
)

const (
	// minZoneOffset is the westernmost UTC offset.
	minZoneOffset = -12 * time.Hour
	// maxClockError is the assumed lag of the engine's clock if no row provides an upper bound.
	maxClockError = time.Hour
)

// MaxClockLag returns the worst-case lag at now: the greater of maxClockError and the lag in the westernmost zone.
// If storesAbsoluteTimes is true, the zone has no effect and the result is maxClockError.
func (z Zone) MaxClockLag(now time.Time, storesAbsoluteTimes bool) time.Duration {
	if storesAbsoluteTimes {
		return maxClockError
	}
	return max(maxClockError, now.Sub(z.ToInstant(now.UTC().Add(minZoneOffset))))
}
