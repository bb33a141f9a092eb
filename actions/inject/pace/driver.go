package pace

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"bpmtop/internal/wait"
)

// Thread runs conversations sequentially.
type Thread interface {
	// RunConversation runs the conversation with the given shard-local index and scheduled start time.
	RunConversation(localIndex int64, scheduledAt time.Time)
	Close()
}

// Driver schedules conversations on threads. Its Load must be a result of Load.Normalize.
type Driver struct {
	Load      Load
	Count     int64 // at most Load.Count()
	Clock     *Clock
	NewThread func() Thread
}

// Run blocks until every started conversation has ended. Cancelling ctx prevents new conversations.
// If the target rate was not reached, bottleneck describes the cause.
func (d Driver) Run(ctx context.Context) (bottleneck string) {
	if d.Load.Rate.IsZero() {
		d.runClosedLoop(ctx)
		return ""
	}
	return d.runOpenLoop(ctx)
}

func (d Driver) runClosedLoop(ctx context.Context) {
	var (
		threadGroup sync.WaitGroup
		nextIndex   atomic.Int64
	)
	for range d.Load.ThreadCount() {
		threadGroup.Go(func() {
			thread := d.NewThread()
			defer thread.Close()
			for loopIndex := 0; loopIndex < d.Load.Loops || d.Load.Loops == 0; loopIndex++ {
				if loopIndex > 0 && d.Load.Delay > 0 && (nextIndex.Load() >= d.Count || !d.sleepForDelay(ctx)) {
					return
				}
				startTime, elapsed, ok := d.Clock.waitUntil(ctx, 0)
				localIndex := nextIndex.Add(1) - 1
				if !ok || localIndex >= d.Count || d.Load.Duration > 0 && elapsed >= d.Load.Duration {
					return
				}
				thread.RunConversation(localIndex, startTime.Add(elapsed))
			}
		})
	}
	threadGroup.Wait()
}

// sleepForDelay sleeps for Load.Delay. It returns false if the delay exceeds Load.Duration or ctx is cancelled.
func (d Driver) sleepForDelay(ctx context.Context) bool {
	isWithinDuration := d.Load.Duration == 0 || d.Clock.Elapsed()+d.Load.Delay < d.Load.Duration
	return isWithinDuration && wait.Sleep(ctx, d.Load.Delay)
}

// maxOverrun is how long after Load.Duration a run still starts overdue conversations.
const maxOverrun = time.Second

type conversationJob struct {
	localIndex  int64
	scheduledAt time.Time
}

// threadPool starts a new thread whenever all threads are busy, up to Load.ThreadCount.
type threadPool struct {
	Driver
	jobs            chan conversationJob
	threadGroup     sync.WaitGroup
	threadCount     int
	blockedDuration time.Duration // total time spent waiting for an idle thread at maximum size
}

func (d Driver) runOpenLoop(ctx context.Context) (bottleneck string) {
	p := threadPool{Driver: d, jobs: make(chan conversationJob)}
	defer p.threadGroup.Wait()
	defer close(p.jobs)
	var scheduleLag time.Duration
	for localIndex := range d.Count {
		offset := d.Load.computeStartOffset(localIndex)
		scheduledAt, lag, ok := d.Clock.waitUntil(ctx, offset)
		if !ok {
			break
		}
		remainingTime := d.Load.Duration + maxOverrun - offset - lag
		scheduleLag = lag
		if remainingTime <= 0 || !p.submitJob(ctx, conversationJob{localIndex, scheduledAt}, remainingTime) {
			scheduleLag = d.Clock.Elapsed() - offset
			break
		}
	}
	return p.describeBottleneck(scheduleLag)
}

// submitJob passes firstJob to an idle or new thread. It returns false after timeout or if ctx is cancelled.
func (p *threadPool) submitJob(ctx context.Context, firstJob conversationJob, timeout time.Duration) bool {
	select {
	case p.jobs <- firstJob:
		return true
	default:
	}
	if p.threadCount < p.Load.ThreadCount() {
		p.threadCount++
		p.threadGroup.Go(func() {
			thread := p.NewThread()
			defer thread.Close()
			for currentJob, ok := firstJob, true; ok; currentJob, ok = <-p.jobs {
				thread.RunConversation(currentJob.localIndex, currentJob.scheduledAt)
			}
		})
		return true
	}
	defer func(startTime time.Time) { p.blockedDuration += time.Since(startTime) }(time.Now())
	select {
	case p.jobs <- firstJob:
		return true
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return false
}

// describeBottleneck returns the cause of scheduleLag, or "" if it is below 5% of the elapsed time. That threshold
// is clamped to the range from 100 ms to maxOverrun.
func (p *threadPool) describeBottleneck(scheduleLag time.Duration) string {
	switch {
	case scheduleLag < min(maxOverrun, max(p.Clock.Elapsed()/20, 100*time.Millisecond)):
		return ""
	case p.blockedDuration >= scheduleLag/2:
		return fmt.Sprintf("threads: all %d were waiting for replies, "+
			"so the server is that slow or the run needs more threads", p.threadCount)
	}
	return "the injector: this machine could not start requests that fast, so spread the run over shards"
}
