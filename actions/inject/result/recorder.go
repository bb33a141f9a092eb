package result

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Recorder counts completed requests. It is safe for concurrent use.
type Recorder struct {
	mu                sync.Mutex
	conversationCount int64
	steps             []Step
	latencies         []Histogram
	failures          []Failure
	currentPoint      Point
	intervalLatencies Histogram
}

// Point holds the metrics of one sampling interval.
type Point struct {
	From, To     time.Time
	Sent, Failed int64
	P50, P99     Millis
}

// Rate returns eventCount divided by the point's duration in seconds.
func (p Point) Rate(eventCount int64) float64 {
	return float64(eventCount) / max(p.To.Sub(p.From).Seconds(), 0.001)
}

// NewRecorder returns a Recorder with separate counters and a histogram for each of stepNames.
func NewRecorder(stepNames []string) *Recorder {
	r := &Recorder{intervalLatencies: NewHistogram(), currentPoint: Point{From: time.Now()}}
	for _, name := range stepNames {
		r.steps = append(r.steps, Step{Name: name})
		r.latencies = append(r.latencies, NewHistogram())
	}
	return r
}

// Request is the outcome of one completed request.
type Request struct {
	Step      int
	IsFirst   bool // first request of a conversation
	Latency   time.Duration
	Failure   *Failure
	WillRetry bool // the response matched no_match and a retry follows
	// Redact removes secrets from response text. It is called only for text that may be stored.
	Redact func(string) string
}

// RecordRequest adds request to the counts and histograms.
func (r *Recorder) RecordRequest(request Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step := &r.steps[request.Step]
	step.Sent++
	r.currentPoint.Sent++
	if request.IsFirst {
		r.conversationCount++
	}
	switch {
	case request.WillRetry:
		step.Retried++
	case request.Failure == nil:
		step.OK++
	default:
		step.Failed++
		r.currentPoint.Failed++
		r.recordFailure(step.Name, *request.Failure, request.Redact)
	}
	// After a Transport failure nothing was sent, so the duration is not a server latency.
	if request.Failure == nil || request.Failure.Kind != Transport {
		r.latencies[request.Step].Add(request.Latency)
		r.intervalLatencies.Add(request.Latency)
	}
}

func (r *Recorder) recordFailure(stepName string, failure Failure, redactSecrets func(string) string) {
	failure.Step, failure.Count = stepName, 1
	// Only a SOAP fault code is server-supplied text. A code that equals an existing group's is already redacted.
	if failure.Kind == SOAPFault && !slices.ContainsFunc(r.failures, failure.isSameGroup) {
		failure.Code = redactSecrets(failure.Code)
	}
	failure.Code = fmt.Sprintf("%.120s", failure.Code)
	newGroup := addToGroup(&r.failures, failure)
	if newGroup != nil {
		newGroup.Example = fmt.Sprintf("%.300s", strings.Join(strings.Fields(redactSecrets(failure.Example)), " "))
	}
}

// FlushPoint returns the metrics since the previous call and starts a new interval.
func (r *Recorder) FlushPoint() Point {
	r.mu.Lock()
	defer r.mu.Unlock()
	point := r.currentPoint
	point.To = time.Now()
	point.P50, point.P99 = r.intervalLatencies.computePercentile(50), r.intervalLatencies.computePercentile(99)
	r.currentPoint = Point{From: point.To}
	r.intervalLatencies.micros.Reset()
	return point
}

// FillCounts returns result with the current counts, failures and latencies.
func (r *Recorder) FillCounts(result Result) Result {
	r.mu.Lock()
	result.Conversations = r.conversationCount
	result.Steps = slices.Clone(r.steps)
	result.Failures = append([]Failure{}, r.failures...)
	histogramCopies := make([]Histogram, len(r.latencies))
	for i, latencies := range r.latencies {
		histogramCopies[i] = latencies.cloneHistogram()
	}
	r.mu.Unlock()
	for i, latencies := range histogramCopies {
		result.Steps[i].Latency = latencies.Latency()
	}
	result.computeTotals()
	return result
}
