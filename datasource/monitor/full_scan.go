package monitor

import (
	"context"
	"time"

	"bpmtop/datasource"
)

// pollByFullScan is the strategy without an index for ListChanges: it recounts everything as often as the Budget
// allows. If the start time is indexed, the cheap count of the window and the table scan for the older open
// instances are separate jobs.
func (p *poller) pollByFullScan(ctx context.Context, now time.Time, publishProgress func()) error {
	useSeparateJobs := p.capabilities.StartIndexed
	if p.isDue(p.countsJob, now, 0, countsFraction) {
		if err := p.countsJob.Run(now, func() error { return p.scanWindow(ctx, now, !useSeparateJobs) }); err != nil {
			return err
		}
		publishProgress()
	}
	if useSeparateJobs && p.isDue(p.recountJob, now, 0, recountFraction) {
		return p.recountJob.Run(now, func() error { return p.scanOlderOpen(ctx, now) })
	}
	return nil
}

func (p *poller) scanWindow(ctx context.Context, now time.Time, includeOlderOpen bool) error {
	query := p.buildQuery()
	query.IncludeOlderOpen = includeOlderOpen
	buckets := bucketRange{since: p.store.firstBucket, until: maxBucketID}
	countInstances := p.countWindow
	if includeOlderOpen {
		buckets.since = olderOpenBucket
		countInstances = p.source.CountInstances
	}
	counts, err := countInstances(ctx, query)
	if err != nil {
		return err
	}
	p.storeScanResult(buckets, counts)
	p.countedAt = now
	p.windowLoaded = true
	if includeOlderOpen {
		p.finishRecount(now, counts)
	}
	return nil
}

func (p *poller) scanOlderOpen(ctx context.Context, now time.Time) error {
	query := p.buildQuery()
	query.Window.Until = query.Window.Since
	counts, err := p.source.CountInstances(ctx, query)
	if err != nil {
		return err
	}
	p.storeScanResult(bucketRange{since: olderOpenBucket, until: p.store.firstBucket}, counts)
	p.finishRecount(now, counts)
	return nil
}

// storeScanResult replaces both the finalized and the non-running counts in buckets, so this strategy needs no
// CountNonRunning query.
func (p *poller) storeScanResult(buckets bucketRange, counts []datasource.InstanceCount) {
	p.store.replaceFinalized(buckets, counts)
	nonRunningCounts := p.store.filterNonRunning(counts)
	for bucket, bucketCounts := range p.store.nonRunningCounts {
		if !buckets.contains(bucket) {
			nonRunningCounts[bucket] = bucketCounts
		}
	}
	p.replaceNonRunning(nonRunningCounts)
}
