package inject

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bpmtop/actions/inject/follow"
	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/result"
	"bpmtop/datasource"
	"bpmtop/internal/wait"
)

const (
	// SampleInterval is the interval between points of Progress.Timeline.
	SampleInterval = 500 * time.Millisecond
	// maxTimelinePoints limits the timeline length. It exceeds the number of points that a wide terminal can plot.
	maxTimelinePoints = 600
	// gracePeriod is the timeout for in-flight conversations after a stop, and then for the last poll.
	gracePeriod = 2 * time.Second
)

// Run is a started Plan. Its methods are safe for concurrent use, and only Wait blocks.
type Run struct {
	plan       *Plan
	clock      *pace.Clock
	recorder   *result.Recorder
	follower   *follow.Follower
	stop       context.CancelFunc
	done       chan struct{}
	journalErr error // journal error; set before done is closed

	credentialLocks      []*credentialLock // indexed by step
	isCredentialRejected atomic.Bool       // set by rejectCredentials

	mu             sync.Mutex
	metadata       result.Result // the fields that the recorder does not set
	timeline       []result.Point
	followSnapshot *follow.Snapshot
}

// Progress is a snapshot of a run.
type Progress struct {
	result.Result
	// Fraction is the completed fraction of the send phase, from 0 to 1.
	Fraction float64
	Paused   bool
	// Done is true after both the send phase and the follow phase have ended.
	Done     bool
	Timeline []result.Point
	// FollowSnapshot is nil unless the run looks up its keys in the engine.
	FollowSnapshot *follow.Snapshot
}

// startRun starts the load, and calls onEnd with the result before Wait returns. Cancelling ctx stops the run.
func (p *Plan) startRun(ctx context.Context, engine follow.Reader, onEnd func(result.Result) error) *Run {
	var stepNames []string
	for _, step := range p.script.Steps {
		stepNames = append(stepNames, step.Name)
	}
	r := &Run{
		plan: p, clock: pace.NewClock(), recorder: result.NewRecorder(stepNames), done: make(chan struct{}),
		metadata: result.Result{Run: p.ID(), Started: time.Now(), TargetRate: p.spec.Load.TargetRate()},
	}
	r.credentialLocks = r.newCredentialLocks()
	shardLabel := p.spec.Load.Shard.String()
	if shardLabel != "" {
		r.metadata.Shards = []string{shardLabel}
	}
	if engine != nil {
		r.follower = follow.New(engine, p.script.Follow.Field, p.newFollowWindow())
		r.followSnapshot = &follow.Snapshot{}
	}
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		defer r.stop()
		sendDone := make(chan struct{})
		var workers sync.WaitGroup
		workers.Go(func() { r.sampleTimeline(sendDone) })
		if r.follower != nil {
			workers.Go(func() { r.followInstances(ctx, sendDone) })
		}
		r.sendLoad(ctx)
		close(sendDone)
		workers.Wait()
		r.journalErr = onEnd(r.Progress().Result)
	}()
	return r
}

// newFollowWindow returns the start time range for instance lookups. If the keys are unique across runs, it begins
// 15 minutes ago to tolerate engine clock skew. Otherwise it begins now, to exclude the instances of previous runs.
func (p *Plan) newFollowWindow() datasource.Window {
	if p.script.Follow.Unique {
		return datasource.Window{Since: time.Now().Add(-15 * time.Minute)}
	}
	return datasource.Window{Since: time.Now().Truncate(time.Second)}
}

// withGracePeriod returns a context that is cancelled gracePeriod after ctx.
func withGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	delayedCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopTimer := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return delayedCtx, func() { stopTimer(); cancel() }
}

func (r *Run) sendLoad(ctx context.Context) {
	inFlightCtx, cancel := withGracePeriod(ctx)
	defer cancel()
	bottleneck := pace.Driver{
		Load: r.plan.spec.Load, Count: r.plan.conversationCount, Clock: r.clock,
		NewThread: func() pace.Thread { return r.newThread(inFlightCtx) },
	}.Run(ctx)
	startedCount := r.recorder.FillCounts(result.Result{}).Conversations

	r.mu.Lock()
	defer r.mu.Unlock()
	r.metadata.Seconds = r.clock.Elapsed().Seconds()
	r.metadata.Bottleneck = bottleneck
	switch {
	case r.isCredentialRejected.Load():
		r.metadata.StopReason = result.CredentialRejected
	case ctx.Err() != nil:
		r.metadata.StopReason = result.Stopped
	case r.plan.isLimitedByData && startedCount == r.plan.conversationCount:
		r.metadata.StopReason = result.OutOfData
	default:
		r.metadata.StopReason = result.Finished
	}
}

func (r *Run) sampleTimeline(sendDone <-chan struct{}) {
	ticker := time.NewTicker(SampleInterval)
	defer ticker.Stop()
	for isSending := true; isSending; {
		select {
		case <-ticker.C:
		case <-sendDone:
			isSending = false
		}
		point := r.recorder.FlushPoint()
		r.mu.Lock()
		r.timeline = append(r.timeline[max(0, len(r.timeline)+1-maxTimelinePoints):], point)
		r.mu.Unlock()
	}
}

// followInstances polls until sendDone is closed, then until the counts are final or unchanged for FollowTimeout.
func (r *Run) followInstances(ctx context.Context, sendDone <-chan struct{}) {
	for interval, isSending := SampleInterval, true; isSending; {
		select {
		case <-time.After(interval):
			// The interval is at least 10 times the poll duration, so that polling does not distort the load.
			pollStart := time.Now()
			r.pollEngine(ctx)
			interval = max(SampleInterval, 10*time.Since(pollStart))
		case <-sendDone:
			isSending = false
		}
	}
	pollCtx, cancel := withGracePeriod(ctx)
	defer cancel()
	var previousCounts [4]int64
	for lastChangeTime := time.Now(); ; {
		pollStart := time.Now()
		snapshot := r.pollEngine(pollCtx)
		stateCounts := [4]int64{snapshot.Completed, snapshot.Failed, snapshot.Open, snapshot.Missing}
		if stateCounts != previousCounts {
			previousCounts, lastChangeTime = stateCounts, time.Now()
		}
		isTimedOut := time.Since(lastChangeTime) >= r.plan.spec.FollowTimeout
		if snapshot.IsFinal() || isTimedOut || !wait.Sleep(ctx, max(SampleInterval, 2*time.Since(pollStart))) {
			return
		}
	}
}

func (r *Run) pollEngine(ctx context.Context) follow.Snapshot {
	snapshot := r.follower.PollInstances(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followSnapshot = &snapshot
	return snapshot
}

// SetPaused suspends or resumes the start of new conversations. Paused time is excluded from the elapsed time.
func (r *Run) SetPaused(paused bool) { r.clock.SetPaused(paused) }

// Stop prevents new conversations, and cancels in-flight ones after gracePeriod.
func (r *Run) Stop() { r.stop() }

// Done returns a channel that is closed when the run has ended.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait blocks until the run ends and returns its result. The error is from writing the final journal record.
func (r *Run) Wait() (result.Result, error) {
	<-r.done
	return r.Progress().Result, r.journalErr
}

// Progress returns the current state of the run.
func (r *Run) Progress() Progress {
	var progress Progress
	select {
	case <-r.done:
		progress.Done = true
	default:
	}
	r.mu.Lock()
	progress.Result = r.metadata
	progress.Timeline = slices.Clone(r.timeline)
	progress.FollowSnapshot = r.followSnapshot
	r.mu.Unlock()
	if progress.StopReason == "" {
		progress.Seconds, progress.Paused = r.clock.Elapsed().Seconds(), r.clock.IsPaused()
	}
	if progress.FollowSnapshot != nil {
		progress.Engine = &progress.FollowSnapshot.EngineCounts
	}
	progress.Result = r.recorder.FillCounts(progress.Result)
	progress.Fraction = float64(progress.Conversations) / float64(max(1, r.plan.conversationCount))
	load := r.plan.spec.Load
	if load.Duration > 0 && load.Rate.IsZero() {
		progress.Fraction = min(1, max(progress.Fraction, progress.Seconds/load.Duration.Seconds()))
	}
	return progress
}
