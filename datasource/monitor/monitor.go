// Package monitor keeps the live instance and queue counts of one target. See "The monitor" in docs/architecture.md.
//
// Monitor runs a poller and publishes each result as an Overview. One poll (poller.go) updates the instance counts,
// either incrementally (incremental.go, recount.go) or by a full scan (full_scan.go), and then the queue counts
// (queue.go). count_store.go stores the counts, snapshot.go aggregates them, and schedule.go has the intervals.
package monitor

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
)

// Source is the part of datasource.Source that a Monitor polls.
type Source interface {
	datasource.InfoProvider
	datasource.Counter
	datasource.IncrementalCounter
	datasource.QueueCounter
}

// These are the default values of Options.Refresh and Selection.Duration.
const (
	DefaultRefresh        = 2 * time.Second
	DefaultWindowDuration = 24 * time.Hour
)

// Options configures a Monitor. Every field is optional.
type Options struct {
	Selection Selection
	Refresh   time.Duration // interval between polls
	Budget    *poll.Budget
	Now       func() time.Time
}

// Monitor polls the instance and queue counts of one target. Only Run and Poll block.
type Monitor struct {
	source         Source
	options        Options
	latestOverview atomic.Pointer[Overview]
	updates        chan struct{}
	wakeup         chan struct{}

	mu         sync.Mutex
	requests   pendingRequests
	cancelPoll context.CancelFunc // cancels the poll in progress

	poller *poller
}

// pendingRequests records the calls to SetSelection, RequestRecount and Invalidate since the last poll.
type pendingRequests struct {
	selection           *Selection
	recount, invalidate bool
}

// New returns a Monitor of source. It does no I/O.
func New(source Source, options Options) *Monitor {
	options.Refresh = cmp.Or(options.Refresh, DefaultRefresh)
	options.Budget = cmp.Or(options.Budget, poll.NewBudget(poll.DefaultBudget))
	if options.Now == nil {
		options.Now = time.Now
	}
	m := &Monitor{
		source:     source,
		options:    options,
		updates:    make(chan struct{}, 1),
		wakeup:     make(chan struct{}, 1),
		cancelPoll: func() {},
	}
	m.SetSelection(options.Selection)
	return m
}

// Latest returns the most recent snapshot. It is never nil.
func (m *Monitor) Latest() *Overview { return m.latestOverview.Load() }

// Updates returns a channel that receives a value after Latest changes. Notifications are coalesced.
func (m *Monitor) Updates() <-chan struct{} { return m.updates }

// SetSelection changes the window and scope, cancels the poll in progress and publishes an empty Overview.
func (m *Monitor) SetSelection(selection Selection) {
	selection.Duration = cmp.Or(selection.Duration, DefaultWindowDuration)
	m.enqueueRequest(func(r *pendingRequests) {
		r.selection = &selection
		m.cancelPoll()
		m.publishOverview(&Overview{Selection: selection})
	})
}

// RequestRecount makes the next poll reread all counts, bypassing the Budget.
func (m *Monitor) RequestRecount() { m.enqueueRequest(func(r *pendingRequests) { r.recount = true }) }

// Invalidate marks the counts as stale, so that they are reread as soon as the Budget allows. Call it after a write.
func (m *Monitor) Invalidate() { m.enqueueRequest(func(r *pendingRequests) { r.invalidate = true }) }

// enqueueRequest calls applyUpdate with mu held, and signals Run.
func (m *Monitor) enqueueRequest(applyUpdate func(*pendingRequests)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	applyUpdate(&m.requests)
	sendNonBlocking(m.wakeup)
}

func (m *Monitor) publishOverview(overview *Overview) {
	m.latestOverview.Store(overview)
	sendNonBlocking(m.updates)
}

func sendNonBlocking(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Run polls until ctx is done. A failed poll sets Overview.Err and does not stop the loop.
func (m *Monitor) Run(ctx context.Context) {
	ticker := time.NewTicker(m.options.Refresh)
	defer ticker.Stop()
	for {
		select {
		case <-m.wakeup:
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		m.Poll(ctx)
	}
}

// Poll runs the jobs that are due and returns the latest snapshot. It must not be called concurrently with Run.
func (m *Monitor) Poll(ctx context.Context) *Overview {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m.mu.Lock()
	requests := m.requests
	m.requests = pendingRequests{}
	m.cancelPoll = cancel
	m.mu.Unlock()

	if requests.selection != nil {
		m.poller = newPoller(m.source, m.options, *requests.selection)
	}
	m.poller.runPoll(ctx, requests, func(overview *Overview) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if ctx.Err() == nil {
			m.publishOverview(overview)
		}
	})
	return m.Latest()
}
