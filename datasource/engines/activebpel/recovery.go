package activebpel

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/wait"
)

// invokeTimeout is the maximum wait for a retried invoke. It is a variable so that tests can override it.
var invokeTimeout = time.Minute

// recoveryMode selects whether a recovery calls retryActivity or completeActivity.
type recoveryMode int

const (
	modeRetry recoveryMode = iota
	modeComplete
)

// newRecoveryOperation returns an operation that recovers the instances of a batch concurrently, and the items of
// one instance in order.
func (r *replicator) newRecoveryOperation(
	mode recoveryMode, effects string,
) datasource.Operation[datasource.RecoveryItem] {
	applyBatch := func(ctx context.Context, batch []datasource.RecoveryItem) []datasource.Result {
		indexesByInstance := map[string][]int{}
		for itemIndex, item := range batch {
			indexesByInstance[item.InstanceID] = append(indexesByInstance[item.InstanceID], itemIndex)
		}
		results := make([]datasource.Result, len(batch))
		var group sync.WaitGroup
		for _, indexes := range indexesByInstance {
			group.Go(func() {
				for _, itemIndex := range indexes {
					item := batch[itemIndex]
					results[itemIndex] = r.applyChange(ctx, item.InstanceID, openCodes,
						func(instance processInstance) datasource.Result {
							return r.recoverActivity(ctx, instance, item.Ref, mode)
						})
					results[itemIndex].ID = item.ID
				}
			})
		}
		group.Wait()
		return results
	}
	return datasource.Operation[datasource.RecoveryItem]{Effects: effects, Apply: applyBatch}
}

// recoverActivity retries or completes the activity at path, according to mode, if it is faulting. It then waits for a
// retried invoke to end, and resumes instance unless an activity is faulting. The engine records a fault in
// faultingActivity only while the instance is running. Resuming with a recorded fault ends the instance. Resuming with
// an unrecorded fault leaves it stranded: in the state running, but blocked.
func (r *replicator) recoverActivity(
	ctx context.Context, instance processInstance, path string, mode recoveryMode,
) datasource.Result {
	queuedPaths := r.listQueuedPaths(instance.PID)
	doc, err := r.admin.getStateDocument(ctx, instance.PID)
	if err != nil {
		return newResult(datasource.OutcomeFailed, err.Error())
	}
	switch faultingPaths := doc.listFaultingPaths(); {
	case slices.Contains(faultingPaths, path):
		if instance.State != codeSuspended { // the engine ignores a retry unless the instance is suspended
			result := r.sendAndConfirm(ctx, "suspendProcess", instance.PID, processInstance.isSuspended)
			if result.Outcome != datasource.OutcomeDone {
				return newResult(datasource.OutcomeFailed, "suspendProcess before the retry: "+result.Reason)
			}
			instance.State, instance.Reason = codeSuspended, reasonManual
		}
		if err := r.stepActivity(ctx, instance.PID, path, mode); err != nil {
			return newErrorResult(err)
		}
	case len(faultingPaths) > 0:
		return newResult(datasource.OutcomeSkipped, "another activity is faulting by now")
	case instance.State != codeSuspended:
		return newResult(datasource.OutcomeSkipped, "it is "+instance.getState().Name)
	}

	doc, err = r.waitForInvokes(ctx, instance.PID, queuedPaths)
	switch faultingPaths := doc.listFaultingPaths(); {
	case err != nil:
		return newResult(datasource.OutcomeUnknown, "the instance was not resumed and stays suspended: "+err.Error())
	case slices.Contains(faultingPaths, path):
		r.admin.loadFaultText(ctx, instance.PID, &doc)
		return newResult(datasource.OutcomeFailed, "it failed again: "+doc.describeFault(path))
	case len(faultingPaths) > 0: // the recovery of the last item resumes the instance
		return newResult(datasource.OutcomeDone, "")
	}
	return r.sendAndConfirm(ctx, "resumeProcess", instance.PID, func(currentInstance processInstance) bool {
		if currentInstance.getStateCode() != instance.getStateCode() || currentInstance.Reason != instance.Reason {
			return true
		}
		doc, err := r.admin.getStateDocument(ctx, instance.PID)
		return err == nil && len(doc.listFaultingPaths()) > 0 // resumed, then suspended by the next fault
	})
}

// stepActivity sends retryActivity or completeActivity, according to mode, for path. Neither resumes instance pid.
func (r *replicator) stepActivity(ctx context.Context, pid int64, path string, mode recoveryMode) error {
	defer r.markRetried(pid, path)
	pidElement, pathElement := formatPIDElement(pid), formatElement("locationPath", path)
	if mode == modeComplete {
		return r.admin.sendOperation(ctx, "completeActivity", pidElement, pathElement)
	}
	return r.admin.sendOperation(ctx, "retryActivity", pidElement, pathElement, formatElement("atScope", "false"))
}

// waitForInvokes polls the state document of instance pid until no invoke at one of paths is running, and returns
// that document. It fails after invokeTimeout. Other activities are not awaited: a receive or a wait may take days,
// and a structured activity cannot end while the instance is suspended.
func (r *replicator) waitForInvokes(ctx context.Context, pid int64, paths []string) (stateDocument, error) {
	isAwaited := func(path string) bool { return slices.Contains(paths, path) }
	deadline := time.Now().Add(invokeTimeout)
	for delay := 10 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		doc, err := r.admin.getStateDocument(ctx, pid)
		switch {
		case err != nil || !slices.ContainsFunc(doc.listRunningInvokes(), isAwaited):
			return doc, err
		case time.Now().After(deadline):
			return doc, fmt.Errorf("the invoke is still running after %s; run recover again", invokeTimeout)
		case !wait.Sleep(ctx, delay):
			return doc, ctx.Err()
		}
	}
}
