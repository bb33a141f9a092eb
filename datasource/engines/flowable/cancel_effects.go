package flowable

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
)

// predictCancelEffects returns one description for each call activity whose called instance is in children. The engine
// handles a cancelled child in the same way as a completed child.
func (r runtimeReader) predictCancelEffects(ctx context.Context, children []datasource.Instance) ([]string, error) {
	callExecutions, err := r.ReadCallExecutions(ctx, children)
	if err != nil {
		return nil, err
	}
	for _, call := range callExecutions {
		call.IsActive = false
	}
	var effects []string
	isDescribed := map[*activiti.Execution]bool{}
	for _, call := range callExecutions {
		activity := call
		if isIteration(call) {
			activity = call.Parent
		}
		if !isDescribed[activity] {
			isDescribed[activity] = true
			effects = append(effects, "Parent instance "+call.InstanceID+" "+describeCancelEffect(call))
		}
	}
	return effects, nil
}

// isIteration reports whether execution is an iteration of a multi-instance activity, whose root execution has
// the same activity id. A boundary event's execution is also a child of that root, with another id.
func isIteration(execution *activiti.Execution) bool {
	return execution.Parent != nil && execution.Parent.ActivityID == execution.ActivityID
}

// describeCancelEffect describes how cancelling call affects its instance. IsActive must be false on all cancelled
// calls.
func describeCancelEffect(call *activiti.Execution) string {
	const conditionSuffix = ", unless the completion condition then holds."
	continueMessage := "CONTINUES after " + call.ActivityID + " as if the call had completed."
	if call.IsSuspended {
		return "is suspended, so the engine REJECTS the cancellation: resume the parent first, or cancel it instead."
	}
	if !isIteration(call) {
		return continueMessage
	}
	loopRoot := call.Parent
	iterations := slices.DeleteFunc(slices.Clone(loopRoot.Children), func(child *activiti.Execution) bool {
		return !isIteration(child)
	})
	// A parallel loop has an execution for every iteration. A sequential loop reuses one, and counts completions.
	startedCount := max(len(iterations), loopRoot.CompletedCount+1)
	switch {
	case slices.ContainsFunc(iterations, func(iteration *activiti.Execution) bool { return iteration.IsActive }):
		return "counts the call as completed, and waits for the other iterations of " + call.ActivityID +
			conditionSuffix
	case loopRoot.IterationCount == 0 && len(iterations) == 1:
		return "STARTS the next iteration if one remains (ACT_RU_VARIABLE is not granted), or else " + continueMessage
	case startedCount < loopRoot.IterationCount:
		return fmt.Sprintf("STARTS iteration %d of %d of %s, with a new child instance%s",
			startedCount+1, loopRoot.IterationCount, call.ActivityID, conditionSuffix)
	}
	return continueMessage
}
