package verbs

import (
	"context"
	"sync"
	"time"

	"bpmtop/datasource"
)

// ageProof caches the bound on the engine's clock lag for one plan and its run, so that each kind of evidence is read
// at most once, however many batches there are. It is safe for concurrent use.
type ageProof struct {
	mu           sync.Mutex
	nextEvidence datasource.ClockEvidence
	maxLag       time.Duration // valid after the first evidence query
}

// computeTolerance returns the clock lag that is too small, relative to age, to justify a table scan or a warning.
func computeTolerance(age time.Duration) time.Duration { return min(time.Minute, max(0, age)/10) }

// boundClockLag returns an upper bound on the lag of clock. It reads evidence in ascending order of cost until
// isSufficient returns true, and skips the table scan if the bound is at most tolerance.
func (p *ageProof) boundClockLag(
	ctx context.Context, clock datasource.ClockReader, tolerance time.Duration, isSufficient func(time.Duration) bool,
) (time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.nextEvidence <= datasource.EvidenceUnindexed; p.nextEvidence++ {
		hasBound := p.nextEvidence > datasource.EvidenceWithoutQuery
		if hasBound && isSufficient(p.maxLag) ||
			p.nextEvidence == datasource.EvidenceUnindexed && p.maxLag <= tolerance {
			break
		}
		clockLag, err := clock.ReadMaxClockLag(ctx, p.nextEvidence, tolerance)
		if err != nil {
			return 0, err
		}
		if !hasBound || clockLag < p.maxLag {
			p.maxLag = clockLag
		}
	}
	return p.maxLag, nil
}
