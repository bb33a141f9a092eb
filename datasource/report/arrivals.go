package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
)

// ProcessBucket is one bucket's count for one process.
type ProcessBucket struct {
	Process datasource.Process
	datasource.Bucket
}

// ArrivalsQuery holds the parameters of CountArrivals.
type ArrivalsQuery struct {
	datasource.Scope
	Window      datasource.Window
	BucketWidth time.Duration
	Zone        *time.Location // zone in which the buckets are aligned
	// Received counts requests by time of receipt, instead of instances by start time.
	Received bool
	// ByProcess groups by process. Arrivals.ByProcess requires it.
	ByProcess bool
	Now       time.Time
}

// chooseQueryWidth returns the largest bucket width that is aligned both in engineZone and with query.BucketWidth.
func (query ArrivalsQuery) chooseQueryWidth(engineZone datasource.Zone) time.Duration {
	alignment := datasource.QuarterHour
	if engineZone.String() == query.Zone.String() && query.BucketWidth > time.Hour {
		alignment = timeutil.Day
	}
	width := alignment
	for query.BucketWidth%width != 0 || alignment%width != 0 {
		width -= time.Minute
	}
	return width
}

// Arrivals is a histogram of instance starts or received requests, in total or by process.
type Arrivals struct {
	Newest       time.Time // the latest arrival in the window
	emptyBuckets []datasource.Bucket
	counts       []datasource.InstanceCount
}

// CountArrivals queries source once for the histogram that query specifies. Troubled instances count as running.
func CountArrivals(ctx context.Context, source Source, query ArrivalsQuery) (Arrivals, error) {
	if err := datasource.CheckBuckets(query.Window, query.BucketWidth); err != nil {
		return Arrivals{}, err
	}
	calendar := Query{Zone: query.Zone, Now: query.Now}.buildCalendar(source)
	readCounts := source.CountInstances
	if query.Received {
		readCounts = source.CountReceived
	}
	counts, err := readCounts(ctx, datasource.CountQuery{
		Scope: query.Scope, Window: query.Window, BucketWidth: query.chooseQueryWidth(calendar.EngineZone),
		MergeProcesses: !query.ByProcess,
	})
	if err != nil {
		return Arrivals{}, err
	}
	arrivals := Arrivals{counts: counts}
	firstStart := query.Window.Until
	for _, instanceCount := range counts {
		firstStart = timeutil.Min(firstStart, instanceCount.BucketStart)
		arrivals.Newest = timeutil.Max(arrivals.Newest, instanceCount.Newest)
	}
	startsEmpty := firstStart.After(query.Window.Since)
	if startsEmpty && !query.Received {
		if calendar.OldestStart, _, err = source.ReadStartTimeRange(ctx); err != nil {
			return Arrivals{}, err
		}
	}
	arrivals.emptyBuckets = calendar.SplitWindow(query.Window, query.BucketWidth)
	return arrivals, nil
}

// Total returns all buckets in chronological order, with the counts summed over all processes.
func (a Arrivals) Total() []datasource.Bucket {
	buckets := slices.Clone(a.emptyBuckets)
	for _, instanceCount := range a.counts {
		buckets[datasource.FindBucketIndex(buckets, instanceCount.BucketStart)].Count.Add(instanceCount.State.Class,
			instanceCount.Count)
	}
	return buckets
}

// ByProcess yields every bucket, oldest first, for each process that has any arrival.
func (a Arrivals) ByProcess(yield func(ProcessBucket, error) bool) {
	bucketCounts, processSet := make([][]datasource.InstanceCount, len(a.emptyBuckets)), map[datasource.Process]bool{}
	for _, instanceCount := range a.counts {
		bucketIndex := datasource.FindBucketIndex(a.emptyBuckets, instanceCount.BucketStart)
		bucketCounts[bucketIndex] = append(bucketCounts[bucketIndex], instanceCount)
		processSet[instanceCount.Process] = true
	}
	processes := slices.SortedFunc(maps.Keys(processSet), datasource.Process.Compare)
	for bucketIndex, bucket := range a.emptyBuckets {
		classCounts := map[datasource.Process]datasource.ClassCounts{}
		for _, instanceCount := range bucketCounts[bucketIndex] {
			processCounts := classCounts[instanceCount.Process]
			processCounts.Add(instanceCount.State.Class, instanceCount.Count)
			classCounts[instanceCount.Process] = processCounts
		}
		for _, process := range processes {
			bucket.Count = classCounts[process]
			if !yield(ProcessBucket{Process: process, Bucket: bucket}, nil) {
				return
			}
		}
	}
}
