package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/wait"
)

const (
	// stopGracePeriod is the delay between a stop request and the cancellation of the current batch's context.
	stopGracePeriod = 5 * time.Second
	// lockCheckInterval is the interval at which watchLock verifies the action lock.
	lockCheckInterval      = 500 * time.Millisecond
	maxConsecutiveFailures = 20
	// maxBatchSteps is the maximum number of steps in a batch, including skipped steps, unless one group is larger.
	maxBatchSteps = 10_000

	reasonInterrupted = "the run was cut off while it was under way; not sent again"
)

// ReasonNotTried is the skip reason of the steps that were not executed because the run stopped early.
const ReasonNotTried = "not tried: the run ended early"

// batchPosition is the offset of a run in Plan.steps.
type batchPosition struct {
	completedCount int // number of steps that a resumed run omits
	batchEndIndex  int
	isIntentLogged bool // true after LogIntent for the current batch
}

// runBatches passes the plan's steps to worker. It returns the error that ended the run early, or nil.
func (r *Run) runBatches(worker Worker) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(r.stopCtx))
	defer cancel(nil)
	defer context.AfterFunc(r.stopCtx, func() { time.AfterFunc(stopGracePeriod, func() { cancel(errStopped) }) })()
	go r.watchLock(ctx, cancel)

	unknownResults := NewResults(r.Plan.resumeState.unansweredIDs, datasource.OutcomeUnknown, reasonInterrupted)
	stopErr := r.FinalizeResults(unknownResults)
	r.consecutiveFailures = 0
	r.ReportProgress()
	getBatchSize := func() int { return r.Limiter.LimitBatchSize(worker.BatchSize()) }
	for batch, err := range splitIntoBatches(r.Plan.steps.All(), getBatchSize) {
		r.position.isIntentLogged = false
		r.position.batchEndIndex = r.position.completedCount + len(batch)
		batch = slices.DeleteFunc(batch, func(step Step) bool { return r.Plan.resumeState.finalizedIDs[step.ID] })
		stopErr = cmp.Or(stopErr, err)
		if stopErr == nil {
			stopErr = r.runBatch(ctx, worker, batch)
		}
		if stopErr != nil {
			r.reportUntried(batch)
		}
	}
	stopErr = cmp.Or(stopErr, worker.Finish(ctx))
	if errors.Is(stopErr, context.Canceled) {
		stopErr = cmp.Or(context.Cause(ctx), errStopped)
	}
	r.ReportProgress()
	return stopErr
}

// watchLock calls cancel with the error when r.lock is no longer held. It returns when ctx is cancelled.
func (r *Run) watchLock(ctx context.Context, cancel context.CancelCauseFunc) {
	for wait.Sleep(ctx, lockCheckInterval) {
		if err := r.lock.verifyHeld(); err != nil {
			cancel(err)
		}
	}
}

func (r *Run) runBatch(ctx context.Context, worker Worker, batch []Step) error {
	var pendingSteps []Step
	var skippedResults []Result
	for _, step := range batch {
		if step.SkipReason == "" {
			pendingSteps = append(pendingSteps, step)
		} else {
			skippedResults = append(skippedResults, NewSkippedResult(step.ID, step.SkipReason))
		}
	}
	if len(pendingSteps) > 0 {
		if r.consecutiveFailures >= maxConsecutiveFailures && r.Options.Canary >= 0 {
			return fmt.Errorf("%d consecutive steps failed", r.consecutiveFailures)
		}
		if err := r.Sleep(r.Limiter.reserveSteps(len(pendingSteps))); err != nil {
			return err
		}
		startedAt := time.Now()
		err := worker.RunBatch(ctx, pendingSteps)
		r.report.LongestBatch = max(r.report.LongestBatch, time.Since(startedAt))
		if err != nil {
			return err
		}
	}
	r.position.completedCount = r.position.batchEndIndex
	_ = r.FinalizeResults(skippedResults) // on a journal error the next LogIntent also fails, before any change
	r.ReportProgress()
	return nil
}

// reportUntried reports the steps of batch that have no result. It does not journal them, so a resumed run has them.
func (r *Run) reportUntried(batch []Step) {
	var results []Result
	for _, step := range batch {
		if step.SkipReason != "" || !r.position.isIntentLogged {
			results = append(results, NewSkippedResult(step.ID, cmp.Or(step.SkipReason, ReasonNotTried)))
		}
	}
	r.ReportResults(results)
}

// splitIntoBatches splits steps into batches of getBatchSize() non-skipped steps. It never splits a group.
func splitIntoBatches(steps iter.Seq2[Step, error], getBatchSize func() int) iter.Seq2[[]Step, error] {
	return func(yield func([]Step, error) bool) {
		var batch []Step
		remainingCapacity := getBatchSize()
		for step, err := range steps {
			if err != nil {
				yield(batch, err)
				return
			}
			isFull := remainingCapacity <= 0 || len(batch) >= maxBatchSteps
			if isFull && !step.InSameGroup(batch[len(batch)-1]) {
				if !yield(batch, nil) {
					return
				}
				batch, remainingCapacity = nil, getBatchSize()
			}
			batch = append(batch, step)
			if step.SkipReason == "" {
				remainingCapacity--
			}
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}
