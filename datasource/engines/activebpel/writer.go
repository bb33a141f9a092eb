package activebpel

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/webapi"
	"bpmtop/internal/wait"
)

// The engine executes a resume or a termination asynchronously, and reports success for a call that it ignores.
// Every write is therefore preceded by a state check and confirmed by polling.
const (
	confirmTimeout     = 5 * time.Second
	maxConfirmInterval = 100 * time.Millisecond
)

var openCodes = []string{codeLoaded, codeRunning, codeSuspended, codeFaulting}

func (r *replicator) newWriter() datasource.Writer {
	return datasource.Writer{
		Refresh: r.refreshByID,
		Recover: r.newRecoveryOperation(modeRetry, "Each faulting activity runs again, and its instance is resumed "+
			"unless it faults again. A running instance is suspended first."),
		Complete: r.newRecoveryOperation(modeComplete, "Each faulting activity counts as completed WITHOUT running, "+
			"and its instance is resumed. What the activity would have set stays unset."),
		Cancel: r.newInstanceOperation(instanceAction{
			operation: "terminateProcess", allowedCodes: openCodes,
			effects: "Each instance is terminated, with no fault or compensation handler. " +
				"The engine then lists it as faulted.",
			isApplied: func(instance processInstance) bool { return !instance.isOpen() },
		}),
		Suspend: r.newInstanceOperation(instanceAction{
			operation: "suspendProcess", allowedCodes: []string{codeRunning}, isApplied: processInstance.isSuspended,
			effects: "Each instance starts no further activity until it is resumed.",
		}),
		Resume: r.newInstanceOperation(instanceAction{
			operation: "resumeProcess", allowedCodes: []string{codeSuspended}, skipIfFaulting: true,
			effects:   "Each instance continues. An instance with an uncaught fault is skipped: use recover.",
			isApplied: func(instance processInstance) bool { return instance.getStateCode() != codeSuspended },
		}),
		DescribeUnsupported: func(name datasource.OperationName) string {
			return map[datasource.OperationName]string{
				datasource.OperationPurgeInstances: "the admin service cannot delete instances: " +
					"use the storage page of the engine's console",
				datasource.OperationPurgeTasks: noTasksReason,
			}[name]
		},
	}
}

func newResult(outcome datasource.Outcome, reason string) datasource.Result {
	return datasource.Result{Outcome: outcome, Reason: reason}
}

func newErrorResult(err error) datasource.Result {
	if errors.Is(err, webapi.ErrNoResponse) {
		return newResult(datasource.OutcomeUnknown, err.Error())
	}
	return newResult(datasource.OutcomeFailed, err.Error())
}

// applyChange calls applyToInstance if the state code of instance id is in allowedCodes, then refreshes the mirror.
func (r *replicator) applyChange(
	ctx context.Context, id string, allowedCodes []string, applyToInstance func(processInstance) datasource.Result,
) datasource.Result {
	pid, _ := strconv.ParseInt(id, 10, 64) // id comes from an integer column of the mirror
	instance, err := r.admin.getInstance(ctx, pid)
	var result datasource.Result
	switch {
	case ctx.Err() != nil:
		return newResult(datasource.OutcomeSkipped, "stopped before it was sent")
	case errors.Is(err, datasource.ErrNotFound):
		result = newResult(datasource.OutcomeSkipped, "the instance no longer exists")
	case err != nil:
		return newResult(datasource.OutcomeFailed, err.Error())
	case !slices.Contains(allowedCodes, instance.getStateCode()):
		result = newResult(datasource.OutcomeSkipped, "it is "+instance.getState().Name)
	default:
		result = applyToInstance(instance)
	}
	if err := r.refreshInstances(ctx, true, pid); err != nil && result.Outcome == datasource.OutcomeDone {
		return newResult(datasource.OutcomeUnknown, "cannot read the instance after the change: "+err.Error())
	}
	return result
}

// sendAndConfirm sends operation once, then polls instance pid for up to confirmTimeout until isApplied is true.
func (r *replicator) sendAndConfirm(
	ctx context.Context, operation string, pid int64, isApplied func(processInstance) bool,
) datasource.Result {
	unconfirmedResult := newResult(datasource.OutcomeQueued,
		"accepted, but not confirmed within "+confirmTimeout.String())
	if err := r.admin.sendOperation(ctx, operation, formatPIDElement(pid)); err != nil {
		unconfirmedResult = newErrorResult(err)
		if unconfirmedResult.Outcome == datasource.OutcomeFailed {
			return unconfirmedResult
		}
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	for delay := time.Millisecond; ; delay = min(2*delay, maxConfirmInterval) {
		instance, err := r.admin.getInstance(ctx, pid)
		if errors.Is(err, datasource.ErrNotFound) || err == nil && isApplied(instance) {
			return newResult(datasource.OutcomeDone, "")
		}
		if !wait.Sleep(ctx, delay) {
			return unconfirmedResult
		}
	}
}

// instanceAction describes an admin operation on a whole instance.
type instanceAction struct {
	operation, effects string
	allowedCodes       []string // the states in which the engine executes the operation
	isApplied          func(processInstance) bool
	skipIfFaulting     bool
}

func (r *replicator) newInstanceOperation(action instanceAction) datasource.Operation[datasource.Instance] {
	applyToInstance := func(ctx context.Context, target datasource.Instance) datasource.Result {
		result := r.applyChange(ctx, target.ID, action.allowedCodes, func(instance processInstance) datasource.Result {
			if action.skipIfFaulting { // a fault in a suspended instance does not change stateReason
				doc, err := r.admin.getStateDocument(ctx, instance.PID)
				if err != nil {
					return newResult(datasource.OutcomeFailed, err.Error())
				}
				if len(doc.listFaultingPaths()) > 0 {
					return newResult(datasource.OutcomeSkipped, "it is faulting")
				}
			}
			return r.sendAndConfirm(ctx, action.operation, instance.PID, action.isApplied)
		})
		result.ID = target.ID
		return result
	}
	return datasource.Operation[datasource.Instance]{Effects: action.effects,
		Apply: datasource.ApplyEach(applyToInstance)}
}
