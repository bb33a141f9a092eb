package verbs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/purge"
	"bpmtop/datasource"
)

const (
	// verifyTimeout is the maximum time to poll for the result of an asynchronously committed change.
	verifyTimeout   = 3 * time.Second
	minPollInterval = 100 * time.Millisecond
)

// instanceChange is an engine's operation on instances, with its postcondition.
type instanceChange struct {
	datasource.Operation[datasource.Instance]
	// isApplied reports whether an instance is in the resulting state. A missing instance is the zero value.
	isApplied func(datasource.Instance) bool
}

// getSkipReason returns a skip reason if instance is missing, closed or already in the target state, or "".
func (c instanceChange) getSkipReason(instance datasource.Instance) string {
	switch {
	case instance.ID == "":
		return purge.ReasonNotFound
	case !instance.State.Class.IsOpen() || c.isApplied(instance):
		return "it is " + instance.State.Name
	}
	return ""
}

// recheckedBatch holds the result of the recheck that immediately precedes the modification of a batch.
type recheckedBatch struct {
	eligibleInstances []datasource.Instance
	skippedResults    []actions.Result
	callers           purge.Callers
}

func (b *recheckedBatch) addInstance(id string, instance datasource.Instance, skipReason string) {
	if skipReason != "" {
		b.skippedResults = append(b.skippedResults, actions.NewSkippedResult(id, skipReason))
	} else {
		b.eligibleInstances = append(b.eligibleInstances, instance)
	}
}

// instanceWorker applies an instanceChange through the engine's API, and verifies each instance in the database.
type instanceWorker struct {
	*actions.Run
	change     instanceChange
	recheckIDs func(ctx context.Context, ids []string) (recheckedBatch, error)
}

func newOpenInstanceWorker(run *actions.Run, change instanceChange) actions.Worker {
	recheckIDs := func(ctx context.Context, ids []string) (batch recheckedBatch, err error) {
		if err := refreshInstances(ctx, run.Target, ids); err != nil {
			return batch, err
		}
		instancesByID, err := readInstances(ctx, run.Target, datasource.InstanceFilter{IDs: ids})
		for _, id := range ids {
			batch.addInstance(id, instancesByID[id], change.getSkipReason(instancesByID[id]))
		}
		return batch, err
	}
	return instanceWorker{Run: run, change: change, recheckIDs: recheckIDs}
}

func (instanceWorker) BatchSize() int { return apiBatchSize }

func (instanceWorker) Finish(context.Context) error { return nil }

func (w instanceWorker) RunBatch(ctx context.Context, steps []actions.Step) error {
	batch, err := w.recheckIDs(ctx, actions.ListIDs(steps))
	if err != nil {
		return err
	}
	if err := w.LogIntent(ctx, listInstanceIDs(batch.eligibleInstances)); err != nil {
		return err
	}
	err = w.FinalizeResults(batch.skippedResults)
	// A tree of any size is one batch, so the rate limit and a stop also apply within it.
	var nextStartTime time.Time
	for chunk := range slices.Chunk(batch.eligibleInstances, w.Limiter.LimitBatchSize(apiBatchSize)) {
		if err == nil && !nextStartTime.IsZero() {
			err = w.Sleep(time.Until(nextStartTime))
		}
		nextStartTime = time.Now().Add(w.Limiter.ComputeDuration(len(chunk)))
		for _, levelInstances := range batch.callers.GroupByHeight(chunk) {
			if err != nil {
				untriedResults := actions.NewResults(listInstanceIDs(levelInstances), datasource.OutcomeSkipped,
					actions.ReasonNotTried)
				_ = w.FinalizeResults(untriedResults) // err takes precedence
				continue
			}
			err = w.FinalizeResults(w.applyChange(ctx, levelInstances, batch.callers))
			w.ReportProgress()
		}
	}
	return err
}

// applyChange applies w.change to the instances that have no retained descendant in callers, and skips the others.
func (w instanceWorker) applyChange(
	ctx context.Context, instances []datasource.Instance, callers purge.Callers,
) []actions.Result {
	var batch recheckedBatch
	for _, instance := range instances {
		batch.addInstance(instance.ID, instance, callers.GetSkipReason(instance))
	}
	if len(batch.eligibleInstances) == 0 {
		return batch.skippedResults
	}
	ids := listInstanceIDs(batch.eligibleInstances)
	responses := matchResponses(ids, w.change.Apply(ctx, batch.eligibleInstances))
	results, unchangedIDs := w.verifyResponses(ctx, ids, responses)
	for _, id := range unchangedIDs {
		callers.MarkRetained(id)
	}
	return append(results, batch.skippedResults...)
}

// verifyResponses polls the database for up to verifyTimeout and corrects responses to match the state of ids.
// unchangedIDs lists the ids whose change is not confirmed, regardless of their outcome.
func (w instanceWorker) verifyResponses(
	ctx context.Context, ids []string, responses []actions.Result,
) (results []actions.Result, unchangedIDs []string) {
	deadline := time.Now().Add(verifyTimeout)
	for {
		instancesByID, err := readInstances(ctx, w.Target, datasource.InstanceFilter{IDs: ids})
		results = slices.Clone(responses)
		isPending := false
		for i, response := range responses {
			result, instance := &results[i], instancesByID[response.ID]
			switch {
			case response.Outcome == datasource.OutcomeSkipped || response.Outcome == datasource.OutcomeFailed:
			case err != nil:
				result.Outcome, result.Reason = datasource.OutcomeUnknown, "cannot read it back: "+err.Error()
			case w.change.isApplied(instance):
				result.Outcome, result.Reason = datasource.OutcomeDone, ""
			case response.Outcome == datasource.OutcomeDone:
				isPending = true
				result.Outcome = datasource.OutcomeFailed
				stateName := cmp.Or(instance.State.Name, "gone")
				result.Reason = "the engine reported success, but it reads back as " + stateName
			default:
				isPending = true
			}
		}
		if !isPending || time.Now().After(deadline) || w.Sleep(minPollInterval) != nil {
			isChanged := func(id string) bool { return err == nil && w.change.isApplied(instancesByID[id]) }
			return results, slices.DeleteFunc(ids, isChanged)
		}
	}
}

// readInstances returns the instances that match filter, by id.
func readInstances(
	ctx context.Context, target *actions.Target, filter datasource.InstanceFilter,
) (map[string]datasource.Instance, error) {
	instances := map[string]datasource.Instance{}
	for instance, err := range datasource.All(ctx, target.Source.ListInstances, filter) {
		if err != nil {
			return nil, err
		}
		instances[instance.ID] = instance
	}
	return instances, nil
}
