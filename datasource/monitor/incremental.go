package monitor

import (
	"context"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/poll"
)

// A row is committed later than its timestamp, so consecutive reads of the changes overlap.
const (
	refreshLookback = time.Second // overlap of every read
	watermarkLag    = time.Minute // overlap of lateCommitJob; only a recount finds rows that are committed later
	// maxClockSkew is the maximum lag of the engine's clock. Beyond it, only a recount finds new rows.
	maxClockSkew = 15 * time.Minute
	// maxPollGap is the time without a successful ListChanges after which the poller is reset.
	maxPollGap = time.Hour
)

// pollIncrementally is the strategy for indexed start and end times: it reads the recent changes, and then runs
// the recount steps that are due.
func (p *poller) pollIncrementally(
	ctx context.Context, now time.Time, bypassBudget bool, publishProgress func(),
) error {
	if p.watermark.IsZero() {
		if err := p.readRetention(ctx, now); err != nil {
			return err
		}
		p.changesReadAt = now
		p.latestChangeTime = p.store.newestStart
		p.watermark = p.computeCutoff(watermarkLag)
	}
	if p.isDue(p.countsJob, now, 0, countsFraction) {
		if err := p.countsJob.Run(now, func() error { return p.readChanges(ctx, now) }); err != nil {
			return err
		}
	}
	// While the engine's clock repeats an hour at the end of daylight saving time, new rows precede the watermark.
	if p.sourceInfo.Zone.IsSecondOccurrence(now) {
		p.recountJob.Requested = true
	}
	isPeriodic := !bypassBudget && !p.reconciledAt.IsZero()
	if len(p.recountSteps) == 0 && p.isDue(p.recountJob, now, recountInterval, recountFraction) {
		p.recountSteps = p.planRecount(isPeriodic && p.rowCount >= largeRowCount)
		p.recountStepCount = len(p.recountSteps)
		p.recountJob = poll.Job{LastRun: now}
	}
	for len(p.recountSteps) > 0 && !p.isThrottled {
		if err := p.runRecountStep(ctx); err != nil {
			return err
		}
		if isPeriodic && len(p.recountSteps) > 2 { // spread a long recount over polls, so that countsJob keeps running
			break
		}
		publishProgress()
	}
	return nil
}

// computeCutoff returns the estimated engine time of the last read minus lag, but not less than the watermark.
func (p *poller) computeCutoff(lag time.Duration) time.Time {
	engineTime := timeutil.Min(p.changesReadAt, p.latestChangeTime)
	engineTime = timeutil.Max(engineTime, p.changesReadAt.Add(-maxClockSkew))
	return timeutil.Max(engineTime.Add(-lag).Truncate(datasource.ChangeResolution), p.watermark)
}

// readChanges rereads the most recent changes. If lateCommitJob is due, it rereads all changes since the watermark
// and then advances the watermark.
func (p *poller) readChanges(ctx context.Context, now time.Time) error {
	since := p.computeCutoff(refreshLookback)
	includeLateCommits := p.isDue(p.lateCommitJob, now, queueInterval, 1)
	if includeLateCommits {
		since = p.watermark
	}
	changes, err := p.source.ListChanges(ctx, p.buildQuery(), since)
	if err != nil {
		return err
	}
	p.store.replacePending(since, changes)
	for _, change := range changes {
		p.latestChangeTime = timeutil.Max(p.latestChangeTime, change.Time)
	}
	p.changesReadAt, p.countedAt = now, now
	if includeLateCommits {
		p.lateCommitJob = poll.Job{LastRun: now}
		p.watermark = p.computeCutoff(watermarkLag)
		hasUnderflow := p.store.finalizeBefore(p.watermark)
		if hasUnderflow {
			p.recountJob.Requested = true
		}
	}
	return nil
}
