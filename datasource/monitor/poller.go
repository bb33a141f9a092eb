package monitor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/poll"
)

// poller is the polling state of one Selection. It is not safe for concurrent use.
type poller struct {
	Options
	source       Source
	sourceInfo   datasource.Info
	capabilities datasource.CountCapabilities
	bucketWidth  time.Duration

	store       *countStore
	window      datasource.Window // the published window
	oldestStart time.Time
	rowCount    int  // instances and recovery items in the last snapshot
	isThrottled bool // the Budget was exhausted when this poll began

	countsJob, lateCommitJob, queueJob, recountJob, retentionJob poll.Job

	windowLoaded, queueLoaded bool // the first read of each has completed
	countedAt, reconciledAt   time.Time

	// Used only by the incremental strategy.
	watermark        time.Time     // store.finalizedCounts holds the counts as of this time
	changesReadAt    time.Time     // local clock at the last ListChanges
	latestChangeTime time.Time     // engine timestamp of the newest change read
	recountSteps     []recountStep // remaining steps of the recount in progress, newest window first
	recountStepCount int           // total steps of that recount
	rotationEnd      time.Time     // end of the last window returned by getNextRotationWindow

	// These limit CountWithStuckItems to the instances that may have changed.
	allHaveStartTime bool
	dirtyProcesses   dirtyProcessSet
	instanceCache    map[string]datasource.InstanceCount

	backlog      []datasource.BacklogCount
	queueHistory queueHistory
	queueCount   QueueCount
}

func newPoller(source Source, options Options, selection Selection) *poller {
	options.Selection = selection
	p := &poller{Options: options, source: source, sourceInfo: source.Info(), capabilities: source.CountCapabilities()}
	p.store = newCountStore(p.capabilities.RunningState)
	windowDuration := selection.Duration
	fixedWindow := selection.FixedWindow
	if !fixedWindow.Since.IsZero() {
		windowDuration = cmp.Or(fixedWindow.Until, p.Now()).Sub(fixedWindow.Since)
	}
	p.bucketWidth = chooseBucketWidth(windowDuration)
	return p
}

// runPoll runs the jobs that are due and calls publishState with the result. Until the first complete result,
// it also calls publishState with partial results.
func (p *poller) runPoll(ctx context.Context, requests pendingRequests, publishState func(*Overview)) {
	now := p.Now()
	window := p.computeWindow(now)
	// Reset the state when the database responds again after a gap whose changes would cost more to read than
	// a recount, or when the local clock moved backwards into buckets that were already evicted.
	gapExceeded := !p.changesReadAt.IsZero() && now.Sub(p.changesReadAt) > maxPollGap
	reconnected := gapExceeded && p.readRetention(ctx, now) == nil
	if reconnected || window.Since.Before(p.window.Since) {
		*p = *newPoller(p.source, p.Options, p.Selection)
	}
	p.window = window
	if err := datasource.CheckBuckets(window, p.bucketWidth); err != nil {
		publishState(&Overview{Selection: p.Selection, Err: err})
		return
	}
	p.store.evictBefore(toBucketID(p.getBucketStart(window.Since)))
	p.applyRequests(requests)

	bypassBudget := requests.recount || requests.selection != nil
	p.isThrottled = !bypassBudget && p.Budget.ThrottleDelay() > 0
	publishProgress := func() {
		if !p.queueLoaded {
			publishState(p.buildOverview(now, nil))
		}
	}
	var err error
	if !p.isThrottled || !p.reconciledAt.IsZero() {
		err = p.runDueJobs(ctx, now, bypassBudget, publishProgress)
	}
	// A job's error is published until that job is retried.
	err = cmp.Or(err, p.countsJob.Err, p.recountJob.Err, p.queueJob.Err, p.retentionJob.Err)
	publishState(p.buildOverview(now, err))
}

func (p *poller) applyRequests(requests pendingRequests) {
	if requests.invalidate {
		p.queueJob.Requested = true
		p.recountJob.Requested = true
		p.dirtyProcesses.includesAll = true
	}
	if requests.recount {
		for _, job := range []*poll.Job{&p.countsJob, &p.lateCommitJob, &p.queueJob, &p.recountJob, &p.retentionJob} {
			*job = poll.Job{}
		}
		p.recountSteps = nil
	}
}

// runDueJobs updates the instance counts, the queue counts and the retention bounds. It stops at the first error.
func (p *poller) runDueJobs(ctx context.Context, now time.Time, bypassBudget bool, publishProgress func()) error {
	var err error
	if p.capabilities.Indexed {
		err = p.pollIncrementally(ctx, now, bypassBudget, publishProgress)
	} else {
		err = p.pollByFullScan(ctx, now, publishProgress)
	}
	if err == nil && p.isDue(p.queueJob, now, queueInterval, queueFraction) {
		err = p.queueJob.Run(now, func() error { return p.readQueue(ctx, now) })
	}
	if err == nil && p.isDue(p.retentionJob, now, retentionInterval, retentionFraction) {
		err = p.readRetention(ctx, now)
	}
	return err
}

// getBucketStart returns the start of the bucket that contains t.
func (p *poller) getBucketStart(t time.Time) time.Time {
	return p.sourceInfo.Zone.BucketStart(t, p.bucketWidth)
}

// getBucketEnd returns the exclusive end of the bucket that contains t.
func (p *poller) getBucketEnd(t time.Time) time.Time {
	return p.sourceInfo.Zone.NextBucketStart(p.getBucketStart(t), p.bucketWidth)
}

// computeWindow returns the selected window at now. A sliding window is aligned to bucket boundaries, so that it
// can advance without a recount.
func (p *poller) computeWindow(now time.Time) datasource.Window {
	window := p.Selection.FixedWindow
	if window.Since.IsZero() {
		window = datasource.Window{Since: p.getBucketStart(now.Add(-p.Selection.Duration))}
	}
	if window.Until.IsZero() {
		window.Until = p.getBucketEnd(timeutil.Max(now, window.Since))
	}
	return window
}

// buildQuery returns the query for the whole selection. A sliding window has no upper bound, so that rows with
// future timestamps are already counted when the window reaches them.
func (p *poller) buildQuery() datasource.CountQuery {
	return datasource.CountQuery{
		Scope:            p.Selection.Scope,
		Window:           datasource.Window{Since: p.window.Since, Until: p.Selection.FixedWindow.Until},
		IncludeOlderOpen: true,
		BucketWidth:      p.bucketWidth,
		AllHaveStartTime: p.allHaveStartTime,
	}
}

// finishRecount records a recount that began at startedAt. counts must include the older open instances.
func (p *poller) finishRecount(startedAt time.Time, counts []datasource.InstanceCount) {
	p.reconciledAt = startedAt
	p.dirtyProcesses.includesAll = true
	lacksStartTime := func(c datasource.InstanceCount) bool { return c.Newest.IsZero() }
	p.allHaveStartTime = !slices.ContainsFunc(counts, lacksStartTime)
}

// readRetention reads the start times of the oldest and the newest instance.
func (p *poller) readRetention(ctx context.Context, now time.Time) error {
	return p.retentionJob.Run(now, func() error {
		oldestStart, newestStart, err := p.source.ReadStartTimeRange(ctx)
		if err == nil {
			p.oldestStart, p.store.newestStart = oldestStart, newestStart
		}
		return err
	})
}

// buildOverview returns a snapshot of the current counts, and updates rowCount.
func (p *poller) buildOverview(now time.Time, err error) *Overview {
	overview := &Overview{
		Selection: p.Selection, Window: p.window, BucketWidth: p.bucketWidth,
		Queue: p.queueCount, Utilization: p.Budget.Utilization(), Err: err,
	}
	if !p.windowLoaded {
		overview.Progress = float64(p.recountStepCount-len(p.recountSteps)) / float64(max(1, p.recountStepCount))
		return overview
	}
	overview.Progress = 1
	overview.Partial = !p.queueLoaded
	overview.CountedAt, overview.ReconciledAt = p.countedAt, p.reconciledAt
	zone := p.sourceInfo.Zone
	calendar := datasource.Calendar{DisplayZone: zone, EngineZone: zone, Now: now, OldestStart: p.oldestStart}
	overview.Buckets = calendar.SplitWindow(p.window, p.bucketWidth)
	p.rowCount = p.store.populateOverview(overview, p.sourceInfo.States, p.backlog) + p.queueCount.Total()
	overview.LastStart = p.store.newestStart // populateOverview updates it from the pending changes
	return overview
}
