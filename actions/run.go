package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"bpmtop/actions/journal"
	"bpmtop/datasource"
	"bpmtop/internal/wait"
)

// Off is the value that disables RunOptions.Rate, RunOptions.Canary or RunOptions.Watch.
const Off = -1

// DefaultCanary and DefaultWatch apply when RunOptions.Canary and RunOptions.Watch are zero.
const (
	DefaultCanary = 3
	DefaultWatch  = 30 * time.Second
)

// RunOptions configures a run. The zero value selects the defaults.
type RunOptions struct {
	Rate float64 // steps per second; 0 means Traits.DefaultRate
	// Canary is the number of items that a recovery verifies first. Off also disables maxConsecutiveFailures.
	Canary int
	// Watch is the polling timeout after which a recovered item is reported as queued.
	Watch time.Duration
	// OnProgress and OnResults are called from the goroutine of Executor.Run. OnResults receives each id once.
	OnProgress func(Progress)
	OnResults  func([]Result)
}

// Run holds the state of one execution attempt of a Plan, and is passed to its Worker.
type Run struct {
	Target  *Target
	Plan    *Plan
	Options RunOptions
	Limiter RateLimiter
	// Phase is reported in Progress.Phase. The Worker may modify it.
	Phase Phase
	// ArchiveDir and MinAge are journalled with the begin record, if Verb.NewWorker sets them.
	ArchiveDir, MinAge string

	journal         journal.Journal
	beginRecord     journal.Record
	isTransactional bool
	// stopCtx is cancelled when the operator stops the run. The Worker's context is cancelled stopGracePeriod later.
	stopCtx             context.Context
	lock                actionLock
	report              Report
	startedAt           time.Time
	position            batchPosition
	consecutiveFailures int
}

var errStopped = errors.New("stopped by the operator")

// Run executes plan. Cancelling ctx stops the run after the current batch and completes its journal. A non-nil error
// means that nothing was modified. Errors after the run has started are returned in the Report.
func (e *Executor) Run(ctx context.Context, plan *Plan, confirmation Confirmation, options RunOptions) (Report, error) {
	if err := e.CheckConfirmation(plan, confirmation); err != nil {
		return Report{}, err
	}
	if err := e.target.CheckHealth(ctx); err != nil {
		return Report{}, err
	}
	traits := plan.Verb.Traits(&e.target)
	if e.target.Writer.Check != nil && plan.Count > 0 && !traits.BypassesAPI {
		if err := e.target.Writer.Check(ctx); err != nil {
			return Report{}, err
		}
	}
	lock, err := e.acquireActionLock(ctx, plan.Verb)
	if err != nil {
		return Report{}, err
	}
	defer lock.releaseLock()
	releasePlanLock, err := e.acquirePlanLock(plan)
	if err != nil {
		return Report{}, err
	}
	defer releasePlanLock()
	r := &Run{
		Target: &e.target, Plan: plan, Options: options, Phase: PhaseRunning,
		Limiter: RateLimiter{rate: cmp.Or(options.Rate, traits.DefaultRate)},
		journal: e.journal, beginRecord: e.newBeginRecord(plan.ID, plan.Verb.Name(), confirmation),
		isTransactional: traits.IsTransactional, stopCtx: ctx, lock: lock,
		startedAt: time.Now(), position: batchPosition{completedCount: plan.resumeState.position},
	}
	worker, err := r.beginRun(e.getPlanPath(plan.ID))
	if err != nil {
		plan.isStarted.Store(false)
		return Report{}, RejectedError(err.Error())
	}
	r.endRun(r.runBatches(worker), e.getPlanPath(plan.ID))
	return r.report, nil
}

// beginRun creates the Worker, saves the plan at planPath and writes the Begin record, so that the run is resumable.
func (r *Run) beginRun(planPath string) (Worker, error) {
	worker, err := r.Plan.Verb.NewWorker(r.stopCtx, r)
	if err == nil && r.Plan.resumeState.recordCount == 0 {
		err = r.Plan.Save(planPath)
	}
	if err != nil {
		return nil, err
	}
	r.report = Report{Run: r.Plan.ID, Archive: r.ArchiveDir}
	record := r.beginRecord
	record.Selection, record.Count = r.Plan.Selection, r.Plan.Count
	record.Archive, record.MinAge = r.ArchiveDir, r.MinAge
	return worker, r.journal.AppendRecords(record)
}

// endRun journals the totals, and removes planPath if no step remains. stopErr is nil unless the run ended early.
func (r *Run) endRun(stopErr error, planPath string) {
	record := newEndRecord(r.beginRecord, stopErr)
	record.To = r.position.completedCount
	record.Summary, _ = json.Marshal(r.report.Totals) // marshalling integer fields cannot fail
	if err := cmp.Or(stopErr, r.journal.AppendRecords(record)); err != nil {
		r.report.StopReason = err.Error()
	}
	r.report.Duration = time.Since(r.startedAt)
	stepCount := r.Plan.resumeState.position + r.Plan.finalizedCount + r.Plan.Count + r.Plan.SkippedCount
	r.report.Resumable = r.position.completedCount < stepCount
	if !r.report.Resumable {
		_ = os.Remove(planPath) // a stale plan file has no remaining steps
	}
}

// LogIntent writes a Sending record for ids, after verifying that the action lock is held and that CheckHealth
// passes. The caller must not modify ids if it returns an error.
func (r *Run) LogIntent(ctx context.Context, ids []string) error {
	if r.stopCtx.Err() != nil {
		return errStopped
	}
	if err := cmp.Or(r.Target.CheckHealth(ctx), r.lock.verifyHeld()); err != nil {
		return err
	}
	record := newRecord(r.beginRecord, journal.Sending)
	record.IDs = ids
	record.From, record.To = r.position.completedCount, r.position.batchEndIndex
	if err := r.journal.AppendRecords(record); err != nil {
		return err
	}
	r.position.isIntentLogged = true
	if !r.isTransactional {
		r.position.completedCount = r.position.batchEndIndex
	}
	return nil
}

// LogOutcomes journals results, with one record for each distinct outcome and reason.
func (r *Run) LogOutcomes(results []Result) error {
	if len(results) == 0 {
		return nil
	}
	var records []journal.Record
	recordIndexByKey := map[Result]int{}
	for _, result := range results {
		groupKey := Result{Outcome: result.Outcome, Reason: result.Reason}
		recordIndex, found := recordIndexByKey[groupKey]
		if !found {
			recordIndex = len(records)
			recordIndexByKey[groupKey] = recordIndex
			records = append(records, newRecord(r.beginRecord, journal.Outcome))
			records[recordIndex].Outcome, records[recordIndex].Reason = groupKey.Outcome, groupKey.Reason
		}
		records[recordIndex].IDs = append(records[recordIndex].IDs, result.ID)
	}
	return r.journal.AppendRecords(records...)
}

// FinalizeResults journals results as final outcomes and passes them to ReportResults. It returns the journal error.
func (r *Run) FinalizeResults(results []Result) error {
	for i := range results {
		results[i] = r.Plan.resumeState.resolveInDoubt(results[i])
		results[i].Reason = strings.ReplaceAll(results[i].Reason, context.Canceled.Error(), "the run was stopped")
	}
	err := r.LogOutcomes(results)
	r.ReportResults(results)
	return err
}

// ReportResults adds results to the Report and passes them to Options.OnResults, without journalling them.
func (r *Run) ReportResults(results []Result) {
	for _, result := range results {
		r.report.addResult(result)
		switch result.Outcome {
		case datasource.OutcomeDone:
			r.consecutiveFailures = 0
		case datasource.OutcomeFailed, datasource.OutcomeUnknown:
			r.consecutiveFailures++
		}
	}
	if r.Options.OnResults != nil && len(results) > 0 {
		r.Options.OnResults(results)
	}
}

// ReportProgress passes the current Progress to Options.OnProgress, if that is non-nil.
func (r *Run) ReportProgress() {
	if r.Options.OnProgress == nil {
		return
	}
	r.Options.OnProgress(Progress{
		Phase: r.Phase, Totals: r.report.Totals,
		Total:   r.Plan.Count + r.Plan.SkippedCount + len(r.Plan.resumeState.unansweredIDs),
		Elapsed: time.Since(r.startedAt), Remaining: r.Limiter.estimateRemaining(r.Plan.Count),
	})
}

// Sleep waits for duration, or returns an error as soon as the run is stopped.
func (r *Run) Sleep(duration time.Duration) error {
	if !wait.Sleep(r.stopCtx, duration) {
		return errStopped
	}
	return nil
}
