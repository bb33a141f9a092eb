// Package metrics exports a watch's state to Prometheus. A scrape sends no query to the engine.
package metrics

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/watch/outbox"
	"bpmtop/internal/watch/rules"
)

// Snapshot is the state of a watch at the time of a scrape.
type Snapshot struct {
	Up            bool
	Overview      *monitor.Overview // nil until connected
	EventCounts   map[datasource.EventKind]int
	DroppedEvents int
	Rules         []rules.Status
	Outboxes      []outbox.Stats
}

// NewHandler serves /metrics from getSnapshot, with the label target. An unknown value is omitted, never zero.
func NewHandler(target string, getSnapshot func() Snapshot) http.Handler {
	registry := prometheus.NewRegistry()
	labels := prometheus.Labels{"target": sanitizeLabel(target)}
	prometheus.WrapRegistererWith(labels, registry).MustRegister(collector(getSnapshot))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	return mux
}

func sanitizeLabel(label string) string { return strings.ToValidUTF8(label, "\uFFFD") }

type metric struct {
	desc      *prometheus.Desc
	valueType prometheus.ValueType
}

func newMetric(name, help string, labels ...string) metric {
	m := metric{desc: prometheus.NewDesc("bpmtop_"+name, help, labels, nil), valueType: prometheus.GaugeValue}
	if strings.HasSuffix(name, "_total") {
		m.valueType = prometheus.CounterValue
	}
	return m
}

var (
	upMetric        = newMetric("up", "Whether the last reads of the target succeeded.")
	countedTime     = newMetric("counted_timestamp_seconds", "When the instances were last counted.")
	databaseLoad    = newMetric("database_load_ratio", "The fraction of one connection's time recently spent on reads.")
	instancesMetric = newMetric("instances",
		"Instances that started in the last 24 hours, by current class.", "process", "class")
	olderInstances = newMetric("older_instances",
		"Open instances that started before the last 24 hours.", "process", "class")
	stateInstances = newMetric("state_instances",
		"Instances that started in the last 24 hours or are open, by the engine's state.", "state", "class")
	lastStartTime   = newMetric("last_start_timestamp_seconds", "When the newest instance started.")
	recoveryItems   = newMetric("recovery_items", "Items in the recovery queue.", "verdict")
	stuckItems      = newMetric("stuck_items", "Stuck and exhausted recovery items.", "process")
	oldestStuckTime = newMetric("oldest_stuck_timestamp_seconds",
		"When the oldest stuck or exhausted item was queued.")
	eventsMetric     = newMetric("events_total", "Events since the watch started.", "kind")
	lostEvents       = newMetric("events_lost_total", "Events that the engine's log dropped before they were read.")
	ruleFiring       = newMetric("rule_firing", "Whether a rule fires.", "rule", "severity")
	pendingDigests   = newMetric("digests_waiting", "Digests that are yet to be delivered.", "channel")
	unsavedDigests   = newMetric("digests_unsaved", "Pending digests that could not be written to disk.", "channel")
	deliveredDigests = newMetric("digests_delivered_total", "Digests that were delivered.", "channel")
	droppedDigests   = newMetric("digests_dropped_total", "Digests that will never be delivered.", "channel")
	deliveryFailures = newMetric("delivery_failures_total", "Attempts to deliver a digest that failed.", "channel")
)

// sampleSums sums values with identical labels, such as two processes with the same name, since a duplicate sample
// would fail the scrape.
type sampleSums map[sampleKey]float64

type sampleKey struct {
	metric
	labels     [2]string
	labelCount int
}

func (s sampleSums) addSample(m metric, sampleValue float64, labels ...string) {
	key := sampleKey{metric: m, labelCount: len(labels)}
	for i, label := range labels {
		key.labels[i] = sanitizeLabel(label)
	}
	s[key] += sampleValue
}

func (s sampleSums) addCount(m metric, count int, labels ...string) {
	s.addSample(m, float64(count), labels...)
}

func (s sampleSums) addBool(m metric, isSet bool, labels ...string) {
	sampleValue := 0.0
	if isSet {
		sampleValue = 1
	}
	s.addSample(m, sampleValue, labels...)
}

func (s sampleSums) addTimestamp(m metric, t time.Time) {
	if !t.IsZero() {
		s.addSample(m, float64(t.UnixMilli())/1000)
	}
}

type collector func() Snapshot

// Describe sends no descriptors, because the set of metrics depends on which values are known.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(output chan<- prometheus.Metric) {
	snapshot := c()
	samples := sampleSums{}
	samples.addBool(upMetric, snapshot.Up)
	samples.addCount(lostEvents, snapshot.DroppedEvents)
	for eventKind, eventCount := range snapshot.EventCounts {
		samples.addCount(eventsMetric, eventCount, string(eventKind))
	}
	for _, rule := range snapshot.Rules {
		if rule.Err == nil {
			samples.addBool(ruleFiring, rule.Firing, rule.Name, rule.Severity)
		}
	}
	for _, stats := range snapshot.Outboxes {
		samples.addCount(pendingDigests, stats.Pending, stats.Channel)
		samples.addCount(unsavedDigests, stats.Unsaved, stats.Channel)
		samples.addCount(deliveredDigests, stats.Delivered, stats.Channel)
		samples.addCount(droppedDigests, stats.Dropped, stats.Channel)
		samples.addCount(deliveryFailures, stats.Failures, stats.Channel)
	}
	if snapshot.Overview != nil && !snapshot.Overview.CountedAt.IsZero() {
		samples.addOverview(snapshot.Overview)
	}
	for key, sampleValue := range samples {
		output <- prometheus.MustNewConstMetric(key.desc, key.valueType, sampleValue, key.labels[:key.labelCount]...)
	}
}

func (s sampleSums) addOverview(overview *monitor.Overview) {
	s.addTimestamp(countedTime, overview.CountedAt)
	s.addTimestamp(lastStartTime, overview.LastStart)
	s.addSample(databaseLoad, overview.Utilization)
	for _, state := range overview.States {
		s.addCount(stateInstances, state.Count+state.OlderOpen, state.State.Name, string(state.State.Class))
	}
	isQueueKnown := !overview.Queue.CountedAt.IsZero()
	for _, processCount := range overview.Processes {
		name := processCount.Process.String()
		for _, class := range datasource.Classes {
			s.addCount(instancesMetric, processCount.Count.Get(class), name, string(class))
			if class.IsOpen() {
				s.addCount(olderInstances, processCount.OlderOpen.Get(class), name, string(class))
			}
		}
		if isQueueKnown {
			s.addCount(stuckItems, processCount.Stuck, name)
		}
	}
	if isQueueKnown {
		s.addCount(recoveryItems, overview.Queue.InFlight, string(datasource.InFlight))
		s.addCount(recoveryItems, overview.Queue.Stuck, string(datasource.Stuck))
		s.addCount(recoveryItems, overview.Queue.Exhausted, string(datasource.Exhausted))
		s.addTimestamp(oldestStuckTime, overview.Queue.OldestStuck)
	}
}
