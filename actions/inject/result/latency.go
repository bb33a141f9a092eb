package result

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// maxLatency is the upper bound to which recorded durations are clamped.
const maxLatency = 24 * time.Hour

// Histogram records durations with three significant digits, in constant memory.
type Histogram struct{ micros *hdrhistogram.Histogram }

// NewHistogram returns an empty Histogram.
func NewHistogram() Histogram { return Histogram{hdrhistogram.New(1, maxLatency.Microseconds(), 3)} }

// Add records duration in the histogram, clamped to the range from 0 to maxLatency.
func (h Histogram) Add(duration time.Duration) {
	h.addBucket(latencyBucket{duration.Microseconds(), 1})
}

func (h Histogram) addBucket(b latencyBucket) {
	_ = h.micros.RecordValues(min(max(b[0], 0), maxLatency.Microseconds()), b[1]) // cannot fail for a clamped value
}

// latencyBucket is a duration in microseconds and its count.
type latencyBucket [2]int64

// Millis is a duration in milliseconds.
type Millis float64

// Duration converts m to a time.Duration.
func (m Millis) Duration() time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond))
}

// String formats m with three significant digits.
func (m Millis) String() string {
	unit := time.Microsecond
	for m.Duration() >= 1000*unit {
		unit *= 10
	}
	return m.Duration().Round(unit).String()
}

// Latency holds the percentiles of a histogram.
type Latency struct {
	P50 Millis `json:"p50"`
	P90 Millis `json:"p90"`
	P99 Millis `json:"p99"`
	Max Millis `json:"max"`

	buckets []latencyBucket // retained because percentiles cannot be merged
}

func (h Histogram) computePercentile(percentile float64) Millis {
	if h.micros.TotalCount() == 0 {
		return 0
	}
	return Millis(h.micros.ValueAtPercentile(percentile)) / 1000
}

// Latency returns the percentiles of h and a copy of its non-empty buckets.
func (h Histogram) Latency() Latency {
	latency := Latency{
		P50: h.computePercentile(50), P90: h.computePercentile(90),
		P99: h.computePercentile(99), Max: h.computePercentile(100),
	}
	for _, bar := range h.micros.Distribution() {
		if bar.Count > 0 {
			latency.buckets = append(latency.buckets, latencyBucket{bar.From, bar.Count})
		}
	}
	return latency
}

func (l Latency) mergeLatency(otherLatency Latency) Latency {
	if len(l.buckets) == 0 {
		return otherLatency
	}
	return mergeBuckets(l.buckets, otherLatency.buckets)
}

func mergeBuckets(bucketLists ...[]latencyBucket) Latency {
	mergedHistogram := NewHistogram()
	for _, buckets := range bucketLists {
		for _, b := range buckets {
			mergedHistogram.addBucket(b)
		}
	}
	return mergedHistogram.Latency()
}

// cloneHistogram copies h, so that percentiles can be computed without holding the Recorder's lock.
func (h Histogram) cloneHistogram() Histogram {
	return Histogram{hdrhistogram.Import(h.micros.Export())}
}
