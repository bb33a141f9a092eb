package datasource

import (
	"fmt"
	"sort"
	"time"

	"bpmtop/datasource/internal/timeutil"
)

const (
	// QuarterHour is the default bucket width. Every zone's offset is a multiple of it.
	QuarterHour = 15 * time.Minute
	// MaxBuckets is the maximum number of buckets in a window.
	MaxBuckets = 200_000
)

// Bucket counts the instances that started in one time interval, by their current class.
type Bucket struct {
	Start           time.Time
	Window          Window // intersection with the counted window
	Count           ClassCounts
	Partial         bool // it ends after the current time or after the window
	Ambiguous       bool // its local time occurred twice in the engine's zone; the first occurrence has both counts
	BeforeRetention bool // it precedes the oldest retained instance, so Count is unknown
}

// CheckBuckets returns an error if width does not align with day boundaries, or if window exceeds MaxBuckets.
func CheckBuckets(window Window, width time.Duration) error {
	switch {
	case width < time.Minute || width%time.Minute != 0 || timeutil.Day%width != 0 && width%timeutil.Day != 0:
		return fmt.Errorf("invalid bucket width %s: use whole minutes that divide a day, or whole days", width)
	case window.Until.Sub(window.Since)/width > MaxBuckets:
		return fmt.Errorf("bucket width %s exceeds the limit of %d buckets per window: "+
			"shorten the window or increase the width", width, MaxBuckets)
	default:
		return nil
	}
}

// BucketStart returns the start of the bucket that contains t. A width that divides an hour is elapsed time; any other
// width is local time, so that a day starts at midnight.
func (z Zone) BucketStart(t time.Time, width time.Duration) time.Time {
	localTime := z.ToLocalTime(t)
	if time.Hour%width == 0 {
		return t.Round(0).Add(localTime.Truncate(width).Sub(localTime)).In(z.Location)
	}
	start := z.ToInstant(localTime.Truncate(width))
	for !z.NextBucketStart(start, width).After(t) { // t is in the second occurrence of an ambiguous hour
		start = z.NextBucketStart(start, width)
	}
	return start
}

// NextBucketStart returns the start of the bucket after the one that begins at start.
func (z Zone) NextBucketStart(start time.Time, width time.Duration) time.Time {
	if time.Hour%width == 0 {
		return start.Add(width)
	}
	return z.ToInstant(z.ToLocalTime(start).Truncate(width).Add(width))
}

// Calendar holds the zones and times that determine the boundaries and flags of buckets.
type Calendar struct {
	DisplayZone, EngineZone Zone
	Now                     time.Time
	OldestStart             time.Time // start time of the oldest retained instance; zero if unknown
}

// SplitWindow divides window into buckets of the given width, with zero counts.
func (c Calendar) SplitWindow(window Window, width time.Duration) []Bucket {
	var buckets []Bucket
	for start := c.DisplayZone.BucketStart(window.Since, width); start.Before(window.Until); {
		end := c.DisplayZone.NextBucketStart(start, width)
		bucket := Bucket{Start: start}
		bucket.Window = Window{Since: timeutil.Max(start, window.Since), Until: timeutil.Min(end, window.Until)}
		bucket.Partial = end.After(c.Now) || end.After(window.Until)
		bucket.BeforeRetention = !bucket.Window.Until.After(c.OldestStart)
		for t := start; t.Before(end) && !bucket.Ambiguous; t = t.Add(2 * QuarterHour) {
			bucket.Ambiguous = c.EngineZone.IsAmbiguous(t)
		}
		buckets = append(buckets, bucket)
		start = end
	}
	return buckets
}

// FindBucketIndex returns the index of the last bucket that starts at or before t, or 0 if there is none.
func FindBucketIndex(buckets []Bucket, t time.Time) int {
	return max(0, sort.Search(len(buckets), func(i int) bool { return buckets[i].Start.After(t) })-1)
}
