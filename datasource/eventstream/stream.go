// Package eventstream derives instance events from an engine's tables or event log.
//
// stream.go runs the polls, lookback.go finds starts and ends, and state_diff.go finds suspended and stuck instances.
package eventstream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
	"bpmtop/internal/wait"
)

// Source is the part of datasource.Source that a Stream polls.
type Source interface {
	datasource.Reader
	datasource.QueueReader
	datasource.EventReader
	datasource.EventLogReader
}

const (
	// MaxCommitDelay is the maximum delay between a row's timestamp and its commit for its event to be emitted.
	MaxCommitDelay = 15 * time.Minute
	// pageSize limits the rows of one statement, and so the memory use and the time between budget checks.
	pageSize = 50_000
)

// Options configures a Stream. Every field is optional.
type Options struct {
	datasource.Scope
	// From excludes events with an earlier timestamp. It defaults to the current time.
	From   Offset
	Budget *poll.Budget
	Now    func() time.Time
	// MaxSeenIDs limits each of the two deduplication sets (starts and ends). Above it, the tolerated commit delay
	// shrinks below MaxCommitDelay.
	MaxSeenIDs int
}

// Offset is the position from which a new Stream resumes reading starts and ends.
type Offset struct {
	Starts  time.Time `json:"starts"`
	Endings time.Time `json:"endings"`
}

// Stream emits each event once. It reads only during Poll and Drain, and is not safe for concurrent use. See
// docs/watch.md.
type Stream struct {
	Options
	source     Source
	sourceInfo datasource.Info
	isIndexed  bool // CountCapabilities.Indexed

	seenStarts, seenEnds seenSet
	lookbacks            []lookback

	suspendedIDs map[string]struct{} // ids of the suspended instances; nil until the first read
	stuckHashes  map[uint64]struct{} // hashed ids of the stuck instances and items; nil until the first read
	stateDiffJob poll.Job

	logUnsupported bool // ListLoggedEvents returned ErrUnsupported
	lastSequence   int64
	droppedCount   int
	lastErr        error // error of the last poll; Poll returns it while throttled
}

// New returns a Stream of source. It does no I/O.
func New(source Source, options Options) *Stream {
	options.Budget = cmp.Or(options.Budget, poll.NewBudget(poll.DefaultBudget))
	options.MaxSeenIDs = cmp.Or(options.MaxSeenIDs, 500_000)
	if options.Now == nil {
		options.Now = time.Now
	}
	stream := &Stream{Options: options, source: source, sourceInfo: source.Info(),
		isIndexed: source.CountCapabilities().Indexed}
	now := stream.readClock()
	stream.resetLookbacks(Offset{Starts: cmp.Or(options.From.Starts, now), Endings: cmp.Or(options.From.Endings, now)},
		now)
	return stream
}

// readClock strips the monotonic reading, because the result is compared with database timestamps.
func (s *Stream) readClock() time.Time { return s.Now().Round(0) }

// Offset returns the position after the newest start and end that were emitted.
func (s *Stream) Offset() Offset {
	return Offset{Starts: s.seenStarts.nextOffset, Endings: s.seenEnds.nextOffset}
}

// DroppedCount returns the number of events that the engine's log discarded before they were read.
func (s *Stream) DroppedCount() int { return s.droppedCount }

// Poll runs the reads that are due within the Budget and calls emitEvent for each new event. It waits for the Budget
// between pages. After an error or cancellation, the next Poll emits the remaining events without duplicates.
func (s *Stream) Poll(ctx context.Context, emitEvent func(datasource.Event)) error {
	if s.Budget.ThrottleDelay() > 0 {
		return s.lastErr
	}
	return pollRound{Stream: s, emitEvent: emitEvent, now: s.readClock()}.runReads(ctx)
}

// Drain runs every read once, bypassing the Budget. Call it before shutdown.
func (s *Stream) Drain(ctx context.Context, emitEvent func(datasource.Event)) error {
	return pollRound{Stream: s, emitEvent: emitEvent, now: s.readClock(), bypassBudget: true}.runReads(ctx)
}

// pollRound is the state of one call to Poll or Drain.
type pollRound struct {
	*Stream
	emitEvent    func(datasource.Event)
	now          time.Time
	bypassBudget bool
	cost         *time.Duration // total statement time, excluding throttle delays
}

func (p pollRound) runReads(ctx context.Context) error {
	p.cost = new(time.Duration)
	err := p.readLog(ctx)
	if p.logUnsupported {
		err = p.readStartsAndEnds(ctx)
	}
	err = cmp.Or(err, p.readStateDiff(ctx))
	if ctx.Err() == nil {
		p.lastErr = err
	}
	return err
}

// runIfDue calls readEvents if job is due. Otherwise it returns the job's last error.
func (p pollRound) runIfDue(
	ctx context.Context, job *poll.Job, interval time.Duration, budgetFraction float64, readEvents func() error,
) (hasRun bool, err error) {
	if !p.bypassBudget && !job.IsDue(p.now, interval, 0, p.Budget.Fraction()*budgetFraction) {
		return false, job.Err
	}
	initialCost := *p.cost
	if err = readEvents(); ctx.Err() == nil { // the duration of a cancelled read is not its cost
		*job = poll.Job{LastRun: p.now, Cost: *p.cost - initialCost, Err: err, Requested: err != nil}
	}
	return true, err
}

// forEachPage calls visitPage with each page that readPage returns for filter, throttling between pages.
func forEachPage[F, T any](
	ctx context.Context, round pollRound,
	readPage func(context.Context, F, datasource.Page) (datasource.List[T], error), filter F, visitPage func([]T),
) error {
	for page := (datasource.Page{Limit: pageSize}); ; {
		startedAt := time.Now()
		resultPage, err := readPage(ctx, filter, page)
		duration := poll.ComputeCost(time.Since(startedAt), err)
		*round.cost += duration
		if err != nil {
			return err
		}
		visitPage(resultPage.Rows)
		page.After = resultPage.Next
		if page.After == "" {
			return nil
		}
		if err := round.waitForBudget(ctx, duration); err != nil {
			return err
		}
	}
}

// waitForBudget sleeps between two pages while the Budget is exhausted. It uses only half of the Budget, so that a
// burst of events does not starve the other readers.
func (p pollRound) waitForBudget(ctx context.Context, duration time.Duration) error {
	if p.bypassBudget || p.Budget.ThrottleDelay() == 0 {
		return ctx.Err()
	}
	wait.Sleep(ctx, p.Budget.MinInterval(duration, 0.5))
	return p.Budget.Wait(ctx)
}

func (p pollRound) readLog(ctx context.Context) error {
	for !p.logUnsupported {
		events, err := p.source.ListLoggedEvents(ctx, p.lastSequence, pageSize)
		p.logUnsupported = errors.Is(err, errors.ErrUnsupported)
		if err != nil {
			return err
		}
		for _, event := range events {
			if p.lastSequence > 0 {
				p.droppedCount += int(event.Sequence - p.lastSequence - 1)
			}
			p.lastSequence = event.Sequence
			if p.Contains(event.Process) &&
				(p.seenStarts.isInitialized || !event.Time.Before(p.seenStarts.initialOffset)) {
				p.seenStarts.advanceOffset(event.Time, p.now)
				p.emitEvent(event.Event)
			}
		}
		if len(events) < pageSize {
			p.seenStarts.isInitialized = true
			return nil
		}
		if err := p.waitForBudget(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

func newEvent(kind datasource.EventKind, timestamp time.Time, instance datasource.Instance) datasource.Event {
	return datasource.Event{Kind: kind, Time: timestamp, Process: instance.Process, InstanceID: instance.ID,
		Title: instance.Title}
}
