package camunda

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
)

// predictCancelEffects returns one description for each ancestor instance that the cancellation of children affects.
// The engine cancels a child's call activity and, recursively through the parent instances, each enclosing scope that
// has no other execution. It does not evaluate the join or multi-instance body at which the propagation stops, so that
// is never triggered again if all its remaining executions have completed.
func (r runtimeReader) predictCancelEffects(ctx context.Context, children []datasource.Instance) ([]string, error) {
	callExecutions, err := r.ReadCallExecutions(ctx, children)
	if err != nil {
		return nil, err
	}
	simulation := cancelSimulation{
		isCancelled: map[*activiti.Execution]bool{}, effects: map[string]string{}, isBlocked: map[string]bool{},
	}
	for _, callExecution := range callExecutions {
		simulation.cancelExecution(callExecution)
	}
	effects := make([]string, len(simulation.instanceIDs))
	for instanceIndex, id := range simulation.instanceIDs {
		effects[instanceIndex] = "Parent instance " + id + " " + simulation.effects[id]
	}
	return effects, nil
}

// cancelSimulation applies cancellations to execution trees in memory.
type cancelSimulation struct {
	isCancelled map[*activiti.Execution]bool
	instanceIDs []string          // the affected instances, in order of first effect
	effects     map[string]string // by instance id
	isBlocked   map[string]bool   // by instance id
}

// cancelExecution removes execution from its tree, and propagates the cancellation as the engine does.
func (s *cancelSimulation) cancelExecution(execution *activiti.Execution) {
	if execution == nil || s.isCancelled[execution] {
		return
	}
	s.isCancelled[execution] = true
	scope := execution.Parent
	if scope == nil {
		s.setEffect(execution.InstanceID, "is cancelled too: it has no other active branch.")
		s.cancelExecution(execution.Super)
		return
	}
	scope.Children = slices.DeleteFunc(scope.Children,
		func(child *activiti.Execution) bool { return child == execution })
	switch {
	case len(scope.Children) == 0:
		s.cancelExecution(scope)
	case s.isBlocked[scope.InstanceID]: // a later cancellation in another scope does not unblock the instance
	case !hasActiveLeaf(scope):
		s.isBlocked[scope.InstanceID] = true
		s.setEffect(scope.InstanceID, fmt.Sprintf("stays open and WAITS INDEFINITELY at %s: the other iterations or "+
			"branches have completed, and a cancellation does not trigger the join.", scope.Children[0].ActivityID))
	case scope.IterationCount > 0:
		s.setEffect(scope.InstanceID,
			"stays open, and continues when the other iterations of its multi-instance activity complete.")
	default:
		s.setEffect(scope.InstanceID, "stays open with its other branches. The cancelled branch does not continue, "+
			"so a parallel gateway that joins it never fires.")
	}
}

func (s *cancelSimulation) setEffect(instanceID, effect string) {
	if s.effects[instanceID] == "" {
		s.instanceIDs = append(s.instanceIDs, instanceID)
	}
	s.effects[instanceID] = effect
}

// hasActiveLeaf reports whether any leaf of the tree under execution can still run. An inactive leaf waits at a join.
func hasActiveLeaf(execution *activiti.Execution) bool {
	if len(execution.Children) == 0 {
		return execution.IsActive
	}
	return slices.ContainsFunc(execution.Children, hasActiveLeaf)
}
