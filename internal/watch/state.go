package watch

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/eventstream"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/internal/watch/digest"
	"bpmtop/internal/watch/metrics"
	"bpmtop/internal/watch/rules"
)

// maxCatchUp is the maximum age of the start and end events that a watch reads after a restart.
const maxCatchUp = 24 * time.Hour

// unreadableRule is added if the config has no stale rule, so that a watch alerts when it cannot read its target.
var unreadableRule = config.Rule{Name: "unreadable", Stale: config.DurationValue{Duration: 5 * time.Minute}}

// watchState holds the results of the readers. It is safe for concurrent use, except that only the goroutine that
// calls endInterval may access intervalCheckpoint.
type watchState struct {
	rules              []config.Rule
	log                *slog.Logger
	startedAt          time.Time
	intervalCheckpoint checkpoint

	mu           sync.Mutex
	checkpoint   checkpoint
	collector    digest.Collector
	monitor      *monitor.Monitor
	ruleMetrics  *rules.Metrics
	statuses     []rules.Status
	eventCounts  map[datasource.EventKind]int // has a key for each enabled kind
	droppedCount int
	pollErr      error     // the last error of connectTarget or of an event poll
	polledAt     time.Time // the time of the last successful event poll
	loggedError  string    // the read error that was last logged
}

func newWatchState(
	configuredRules []config.Rule, previousCheckpoint checkpoint, now time.Time, log *slog.Logger,
) *watchState {
	ws := &watchState{rules: configuredRules, log: log, startedAt: now, eventCounts: map[datasource.EventKind]int{}}
	if !slices.ContainsFunc(configuredRules, func(rule config.Rule) bool { return rule.Stale.Duration > 0 }) {
		ws.rules = append(slices.Clip(configuredRules), unreadableRule)
	}
	getResumeTime := func(savedTime time.Time) time.Time {
		return slices.MaxFunc([]time.Time{cmp.Or(savedTime, now), now.Add(-maxCatchUp)}, time.Time.Compare)
	}
	offset := eventstream.Offset{
		Starts:  getResumeTime(previousCheckpoint.Offset.Starts),
		Endings: getResumeTime(previousCheckpoint.Offset.Endings),
	}
	ws.checkpoint = checkpoint{IntervalEnd: now, Firing: map[string]bool{}, Offset: offset}
	for _, rule := range ws.rules {
		ws.checkpoint.Firing[rule.Label()] = previousCheckpoint.Firing[rule.Label()]
	}
	if !previousCheckpoint.IntervalEnd.IsZero() {
		ws.collector.AddNote(fmt.Sprintf(
			"No watch ran for %s before %s. Of that time only starts and endings are reported, %s back at most.",
			format.Age(now.Sub(previousCheckpoint.IntervalEnd)), now.Format(view.TimeLayout), format.Age(maxCatchUp)))
	}
	return ws
}

func (ws *watchState) withLock(applyUpdate func()) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	applyUpdate()
}

func (ws *watchState) getOffset() (offset eventstream.Offset) {
	ws.withLock(func() { offset = ws.checkpoint.Offset })
	return offset
}

func (ws *watchState) addNote(noteText string) {
	ws.withLock(func() { ws.collector.AddNote(noteText) })
}
func (ws *watchState) setRuleMetrics(ruleMetrics *rules.Metrics) {
	ws.withLock(func() { ws.ruleMetrics = ruleMetrics })
}

func (ws *watchState) setConnected(monitor *monitor.Monitor, kinds []datasource.EventKind) {
	ws.withLock(func() {
		ws.monitor = monitor
		ws.pollErr = nil
		for _, eventKind := range kinds {
			ws.eventCounts[eventKind] = 0
		}
	})
}

func (ws *watchState) addEvent(event datasource.Event, isEnabled bool, offset eventstream.Offset) {
	ws.withLock(func() {
		ws.checkpoint.Offset = offset
		if isEnabled {
			ws.eventCounts[event.Kind]++
			ws.collector.Add(event)
		}
	})
}

func (ws *watchState) recordPoll(err error, totalDropped int) {
	ws.withLock(func() {
		ws.collector.AddDroppedEvents(totalDropped - ws.droppedCount)
		ws.droppedCount = totalDropped
		ws.pollErr = err
		if err == nil {
			ws.polledAt = time.Now()
		}
	})
}

// getReadStatus returns the oldest of the readers' last success times, which is zero if a reader has never
// succeeded, and the current read error. The caller holds ws.mu.
func (ws *watchState) getReadStatus() (lastReadAt time.Time, err error) {
	if ws.monitor == nil {
		return time.Time{}, ws.pollErr
	}
	overview := ws.monitor.Latest()
	lastReadAt = overview.CountedAt
	if len(ws.eventCounts) > 0 && ws.polledAt.Before(lastReadAt) {
		lastReadAt = ws.polledAt
	}
	err = cmp.Or(overview.Err, ws.pollErr)
	if err == nil && ws.ruleMetrics != nil {
		err = ws.ruleMetrics.Err
	}
	return lastReadAt, err
}

// evaluateRules evaluates the rules at now, and adds an alert for each rule that starts or stops firing.
func (ws *watchState) evaluateRules(now time.Time) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	lastReadAt, err := ws.getReadStatus()
	ws.logReadError(err)
	ws.statuses = rules.Evaluate(ws.rules, ws.ruleMetrics, cmp.Or(lastReadAt, ws.startedAt), now)
	for i, rule := range ws.rules {
		status := &ws.statuses[i]
		if rule.Stale.Duration > 0 {
			// Data that is stale only because the budget throttles reads does not fire unreadableRule.
			status.Firing = status.Firing && (rule != unreadableRule || err != nil)
			// After a restart, a firing rule resolves only once a read has succeeded.
			if lastReadAt.IsZero() && ws.checkpoint.Firing[status.Name] {
				status.Firing = true
			}
			if err != nil {
				status.Message += ": " + err.Error()
			}
		}
		if status.Err == nil && status.Firing != ws.checkpoint.Firing[status.Name] {
			ws.addAlert(*status, now)
		}
	}
}

func (ws *watchState) addAlert(s rules.Status, now time.Time) {
	alert := digest.Alert{Rule: s.Name, State: digest.Resolved, Severity: s.Severity, Time: now, Message: s.Message}
	ws.checkpoint.Firing[s.Name] = s.Firing
	if s.Firing {
		alert.State = digest.Firing
	}
	ws.collector.AddAlert(alert)
	ws.log.Info(alert.State, "rule", alert.Rule, "message", alert.Message)
}

// logReadError logs err if it differs from the previous read error, and logs recovery when err becomes nil.
func (ws *watchState) logReadError(err error) {
	switch {
	case err == nil && ws.loggedError != "":
		ws.loggedError = ""
		ws.log.Info("the target can be read again")
	case err != nil && ws.loggedError != err.Error():
		ws.loggedError = err.Error()
		ws.log.Warn("the target cannot be read", "error", err)
	}
}

// endInterval returns the digest of the interval that ends at now, and sets intervalCheckpoint.
// hasDigest is false if the interval was empty.
func (ws *watchState) endInterval(target string, now time.Time) (intervalDigest digest.Digest, hasDigest bool) {
	ws.withLock(func() {
		intervalDigest, hasDigest = ws.collector.BuildDigest(target, ws.checkpoint.IntervalEnd, now)
		ws.checkpoint.IntervalEnd = now
		ws.intervalCheckpoint = ws.checkpoint
		ws.intervalCheckpoint.Firing = maps.Clone(ws.checkpoint.Firing)
	})
	return intervalDigest, hasDigest
}

func (ws *watchState) buildSnapshot() (snapshot metrics.Snapshot) {
	ws.withLock(func() {
		lastReadAt, err := ws.getReadStatus()
		snapshot = metrics.Snapshot{
			Up: err == nil && !lastReadAt.IsZero(), EventCounts: maps.Clone(ws.eventCounts),
			DroppedEvents: ws.droppedCount, Rules: ws.statuses,
		}
		if ws.monitor != nil {
			snapshot.Overview = ws.monitor.Latest()
		}
	})
	return snapshot
}
