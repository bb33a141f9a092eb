package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
	"bpmtop/datasource/poll"
)

const (
	// maxStepDuration is the longest window of one recount statement. It prevents a long window from causing a
	// statement timeout or delaying countsJob.
	maxStepDuration = 2 * timeutil.Day
	// rotationCount is the number of summary-based recounts within which every bucket is fully counted once.
	rotationCount = 12
)

// recountStep is one window of a recount. A recount corrects for purges, migrations and very late commits, none of
// which ListChanges returns.
type recountStep struct {
	datasource.Window
	// checkSummary skips the full count if the window's CountSummary matches the stored counts.
	checkSummary bool
}

// planRecount splits the window at bucket boundaries, newest first. The last step has an empty window and counts
// the older open instances.
func (p *poller) planRecount(checkSummary bool) []recountStep {
	since := p.window.Since
	steps := []recountStep{{Window: p.buildQuery().Window, checkSummary: checkSummary}}
	boundary := p.getBucketStart(p.window.Until.Add(-maxStepDuration))
	for boundary.After(since) {
		steps[len(steps)-1].Since = boundary
		remainder := datasource.Window{Since: since, Until: boundary}
		steps = append(steps, recountStep{Window: remainder, checkSummary: checkSummary})
		boundary = p.getBucketStart(boundary.Add(-maxStepDuration))
	}
	if checkSummary {
		steps = append(steps, recountStep{Window: p.getNextRotationWindow()})
	}
	return append(steps, recountStep{Window: datasource.Window{Since: since, Until: since}})
}

// getNextRotationWindow returns the next 1/rotationCount of the window, round-robin. Counting it in full detects
// changes that do not affect a CountSummary, such as a manual UPDATE of an ended instance.
func (p *poller) getNextRotationWindow() datasource.Window {
	since := p.rotationEnd
	if since.Before(p.window.Since) || !since.Before(p.window.Until) {
		since = p.window.Since
	}
	duration := p.window.Until.Sub(p.window.Since) / rotationCount
	p.rotationEnd = timeutil.Min(p.getBucketEnd(since.Add(duration)), p.window.Until)
	return datasource.Window{Since: since, Until: p.rotationEnd}
}

// runRecountStep runs the first of recountSteps, and removes it on success.
func (p *poller) runRecountStep(ctx context.Context) error {
	step := p.recountSteps[0]
	query := p.buildQuery()
	query.IncludeOlderOpen = len(p.recountSteps) == 1
	query.AsOf = p.watermark
	// The window may have advanced into or past the step since planRecount.
	query.Window.Since = timeutil.Max(step.Since, p.window.Since)
	if !step.Until.IsZero() {
		query.Window.Until = timeutil.Max(step.Until, query.Window.Since)
	}
	runRecount := p.recountWindow
	if step.checkSummary {
		runRecount = p.recountOnSummaryMismatch
	}
	startedAt := time.Now()
	err := runRecount(ctx, query)
	p.recountJob.Cost += poll.ComputeCost(time.Since(startedAt), err)
	p.recountJob.Err = err
	if err != nil {
		return err
	}
	p.recountSteps = p.recountSteps[1:]
	if len(p.recountSteps) == 1 { // only the older open instances remain
		p.windowLoaded = true
	}
	return nil
}

// toBucketRange returns the buckets that overlap window.
func (p *poller) toBucketRange(window datasource.Window) bucketRange {
	buckets := bucketRange{since: toBucketID(p.getBucketStart(window.Since)), until: maxBucketID}
	if !window.Until.IsZero() {
		buckets.until = toBucketLimit(window.Until)
	}
	return buckets
}

func (p *poller) recountOnSummaryMismatch(ctx context.Context, query datasource.CountQuery) error {
	summary, err := p.source.SummarizeCounts(ctx, query)
	if err != nil || p.store.matchesSummary(p.toBucketRange(query.Window), summary) {
		return err
	}
	return p.recountWindow(ctx, query)
}

// recountWindow replaces the finalized counts of query.Window, or of olderOpenBucket if query.IncludeOlderOpen.
func (p *poller) recountWindow(ctx context.Context, query datasource.CountQuery) error {
	counts, err := p.countWindow(ctx, query)
	if err != nil {
		return err
	}
	buckets := p.toBucketRange(query.Window)
	if query.IncludeOlderOpen {
		buckets = bucketRange{since: olderOpenBucket, until: p.store.firstBucket}
		p.finishRecount(p.recountJob.LastRun, counts)
		// A purge may have deleted troubled instances, or the oldest instance.
		p.queueJob.Requested = true
		p.retentionJob.Requested = p.queueLoaded
	}
	p.store.replaceFinalized(buckets, counts)
	if !p.queueLoaded { // the first overview is published before readQueue has counted the non-running instances
		maps.Copy(p.store.nonRunningCounts, p.store.filterNonRunning(counts))
	}
	return nil
}

// countWindow calls CountInstances. During the initial load it queries the two halves of the window concurrently,
// to reduce the time to the first overview.
func (p *poller) countWindow(ctx context.Context, query datasource.CountQuery) ([]datasource.InstanceCount, error) {
	since := query.Window.Since
	until := timeutil.Min(cmp.Or(query.Window.Until, p.window.Until), p.window.Until)
	midpoint := p.getBucketStart(since.Add(until.Sub(since) / 2))
	if p.queueLoaded || !midpoint.After(since) {
		return p.source.CountInstances(ctx, query)
	}
	halfQueries := [2]datasource.CountQuery{query, query}
	halfQueries[0].Window.Until = midpoint
	halfQueries[1].Window.Since = midpoint
	var counts [2][]datasource.InstanceCount
	group, ctx := errgroup.WithContext(ctx)
	for i, halfQuery := range halfQueries {
		group.Go(func() (err error) {
			counts[i], err = p.source.CountInstances(ctx, halfQuery)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(counts[:]...), err
}
