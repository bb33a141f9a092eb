package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/recovery"
	"bpmtop/datasource"
)

const (
	// commandBatchSize is larger than apiBatchSize, since a recover_command may start a JVM for each batch.
	commandBatchSize = 50
	// canaryTimeoutFactor multiplies RunOptions.Watch for a canary that the engine has accepted, because an idle job
	// executor may have a polling interval of one minute.
	canaryTimeoutFactor = 3
	// pollPauseFactor is the delay between polls, as a multiple of the previous poll's duration.
	pollPauseFactor = 4
)

// recoverWorker sends recovery items, starting with the canaries, and polls each until its outcome is final.
type recoverWorker struct {
	*actions.Run
	verb              Recover
	remainingCanaries int
	attempts          []*recovery.Attempt // attempts that have no final result yet
	nextPollAt        time.Time
	firstFailure      actions.Result // the first result that is not OutcomeDone
}

// NewWorker implements actions.Verb.
func (v Recover) NewWorker(_ context.Context, run *actions.Run) (actions.Worker, error) {
	v.proof = cmp.Or(v.proof, &ageProof{})
	worker := &recoverWorker{Run: run, verb: v}
	canaryCount := cmp.Or(run.Options.Canary, actions.DefaultCanary)
	if canaryCount > 0 && canaryCount < run.Plan.Count {
		worker.remainingCanaries = canaryCount
		run.Phase = actions.PhaseCanary
	}
	if v.MinAge != nil {
		run.MinAge = v.MinAge.String()
	}
	return worker, nil
}

func (w *recoverWorker) BatchSize() int {
	batchSize := apiBatchSize
	if len(w.Target.RecoverCommand) > 0 {
		batchSize = commandBatchSize
	}
	if w.remainingCanaries > 0 {
		return min(batchSize, w.remainingCanaries)
	}
	return batchSize
}

func (w *recoverWorker) RunBatch(ctx context.Context, batch []actions.Step) error {
	sentCount, err := w.sendItems(ctx, actions.ListIDs(batch))
	if err != nil {
		return err
	}
	if w.Phase != actions.PhaseCanary {
		if time.Now().Before(w.nextPollAt) {
			return nil
		}
		return w.pollAttempts(ctx)
	}
	w.remainingCanaries -= sentCount
	if w.remainingCanaries > 0 {
		return nil
	}
	if err := w.waitForAttempts(ctx); err != nil {
		return err
	}
	if w.firstFailure.ID != "" {
		return fmt.Errorf("a canary item was not recovered, so the remaining items were not sent (%s: %s)",
			w.firstFailure.ID, w.firstFailure.Reason)
	}
	w.Phase = actions.PhaseRunning
	return nil
}

// sendItems rechecks and sends plannedIDs, and returns the number of items that the engine received and did not skip.
func (w *recoverWorker) sendItems(ctx context.Context, plannedIDs []string) (int, error) {
	items, skippedResults, err := w.verb.recheckItems(ctx, w.Target, plannedIDs)
	if err != nil {
		return 0, err
	}
	snapshot, err := recovery.ReadSnapshot(ctx, w.Target.Source, items)
	if err != nil {
		return 0, err
	}
	var ids []string
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	if err := w.LogIntent(ctx, ids); err != nil {
		return 0, err
	}
	var responses, unverifiedResults []actions.Result
	if len(items) > 0 {
		responses = w.verb.getOperation(w.Target).Apply(ctx, items)
	}
	for i, response := range matchResponses(ids, responses) {
		if response.Outcome == datasource.OutcomeSkipped {
			skippedResults = append(skippedResults, response)
			continue
		}
		attempt := snapshot.NewAttempt(items[i], response, time.Now())
		w.attempts = append(w.attempts, attempt)
		unverifiedResults = append(unverifiedResults, attempt.UnverifiedResult())
	}
	return len(unverifiedResults), cmp.Or(w.LogOutcomes(unverifiedResults), w.FinalizeResults(skippedResults))
}

// pollAttempts rereads the items of w.attempts, and finalises the attempts whose outcome is known.
func (w *recoverWorker) pollAttempts(ctx context.Context) error {
	startedAt := time.Now()
	items := make([]datasource.RecoveryItem, len(w.attempts))
	for i, attempt := range w.attempts {
		items[i] = attempt.Item()
	}
	snapshot, err := recovery.ReadSnapshot(ctx, w.Target.Source, items)
	if err != nil {
		return fmt.Errorf("cannot read the sent items to verify them: %w", err)
	}
	var results []actions.Result
	w.attempts = slices.DeleteFunc(w.attempts, func(attempt *recovery.Attempt) bool {
		timeout := cmp.Or(w.Options.Watch, actions.DefaultWatch)
		if w.Phase == actions.PhaseCanary && attempt.IsRetrying() {
			timeout *= canaryTimeoutFactor
		}
		result, isFinal := attempt.EvaluateSnapshot(snapshot, startedAt, timeout)
		if isFinal {
			results = append(results, result)
		}
		if isFinal && result.Outcome != datasource.OutcomeDone {
			w.firstFailure = cmp.Or(w.firstFailure, result)
		}
		return isFinal
	})
	w.nextPollAt = time.Now().Add(max(minPollInterval, pollPauseFactor*time.Since(startedAt)))
	return w.FinalizeResults(results)
}

func (w *recoverWorker) waitForAttempts(ctx context.Context) error {
	for len(w.attempts) > 0 {
		if err := w.pollAttempts(ctx); err != nil || len(w.attempts) == 0 {
			return err
		}
		w.ReportProgress()
		if err := w.Sleep(time.Until(w.nextPollAt)); err != nil {
			return err
		}
	}
	return nil
}

func (w *recoverWorker) Finish(ctx context.Context) error {
	w.Phase = actions.PhaseVerifying
	err := w.waitForAttempts(ctx)
	var unverifiedResults []actions.Result
	for _, attempt := range w.attempts {
		unverifiedResults = append(unverifiedResults, attempt.UnverifiedResult())
	}
	w.ReportResults(unverifiedResults) // sendItems has journalled them
	return err
}
