package overview

import (
	"slices"
	"time"

	"bpmtop/datasource"
)

const day = 24 * time.Hour

// barDurations lists the supported durations of one chart bar, in ascending order.
var barDurations = []time.Duration{
	15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 14 * day, 28 * day,
	91 * day, 364 * day,
}

// mergeBuckets merges adjacent buckets until at most maxBars remain. It returns them and their width.
func mergeBuckets(
	buckets []datasource.Bucket, bucketDuration time.Duration, zone *time.Location, maxBars int,
) ([]datasource.Bucket, time.Duration) {
	mergedBuckets, mergedDuration := buckets, bucketDuration
	for _, barDuration := range barDurations {
		if len(mergedBuckets) > maxBars && barDuration > bucketDuration && barDuration%bucketDuration == 0 {
			mergedBuckets, mergedDuration = mergeByDuration(buckets, barDuration, zone), barDuration
		}
	}
	return mergedBuckets[max(0, len(mergedBuckets)-maxBars):], mergedDuration
}

func mergeByDuration(
	buckets []datasource.Bucket, bucketDuration time.Duration, zone *time.Location,
) []datasource.Bucket {
	var mergedBuckets []datasource.Bucket
	truncateStart := func(bucket datasource.Bucket) time.Time {
		return toLocalTime(bucket.Start, zone).Truncate(bucketDuration)
	}
	for i, bucket := range buckets {
		if i == 0 || !truncateStart(bucket).Equal(truncateStart(buckets[i-1])) {
			mergedBuckets = append(mergedBuckets, bucket)
			continue
		}
		lastBucket := &mergedBuckets[len(mergedBuckets)-1]
		lastBucket.Window.Until = bucket.Window.Until
		lastBucket.Partial = bucket.Partial
		lastBucket.Ambiguous = lastBucket.Ambiguous || bucket.Ambiguous
		lastBucket.BeforeRetention = lastBucket.BeforeRetention && bucket.BeforeRetention
		for _, class := range datasource.Classes {
			lastBucket.Count.Add(class, bucket.Count.Get(class))
		}
	}
	return mergedBuckets
}

func toLocalTime(t time.Time, zone *time.Location) time.Time {
	return datasource.Zone{Location: zone}.ToLocalTime(t)
}

// formatLabel formats start in zone if it is a multiple of labelInterval, and returns "" otherwise.
func formatLabel(start time.Time, labelInterval time.Duration, zone *time.Location) string {
	localTime := toLocalTime(start, zone)
	switch {
	case !localTime.Truncate(labelInterval).Equal(localTime):
		return ""
	case localTime.Truncate(day).Equal(localTime):
		return localTime.Format("Jan 2")
	default:
		return localTime.Format("15:04")
	}
}

// selectLabelInterval returns the smallest of barWidths at which axis labels are at least cellsPerLabel apart.
func selectLabelInterval(bucketDuration time.Duration, barCount, maxBars int) time.Duration {
	const cellsPerLabel = 8
	for _, labelInterval := range barDurations {
		if labelInterval%bucketDuration == 0 && int(labelInterval/bucketDuration)*maxBars >= cellsPerLabel*barCount {
			return labelInterval
		}
	}
	return bucketDuration
}

// findBucket returns the index of the bucket that contains t, or of the nearest bucket.
func findBucket(buckets []datasource.Bucket, t time.Time) int {
	bucketIndex, isExactMatch := slices.BinarySearchFunc(buckets, t, func(b datasource.Bucket, t time.Time) int {
		return b.Start.Compare(t)
	})
	if isExactMatch {
		return bucketIndex
	}
	return max(0, bucketIndex-1)
}

// replaceCounts returns a copy of buckets in which each Count is the sum of instanceCounts in that bucket.
func replaceCounts(buckets []datasource.Bucket, instanceCounts []datasource.InstanceCount) []datasource.Bucket {
	updatedBuckets := slices.Clone(buckets)
	for i := range updatedBuckets {
		updatedBuckets[i].Count = datasource.ClassCounts{}
	}
	for _, instanceCount := range instanceCounts {
		if len(updatedBuckets) > 0 {
			b := &updatedBuckets[findBucket(updatedBuckets, instanceCount.BucketStart)]
			b.Count.Add(datasource.Unknown, instanceCount.Count)
			b.BeforeRetention = false
		}
	}
	return updatedBuckets
}
