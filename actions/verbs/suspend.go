package verbs

import (
	"context"

	"bpmtop/actions"
	"bpmtop/datasource"
)

// Suspend is the verb that sets the selected open instances to the suspended state.
type Suspend struct{ InstanceSelection }

// Name implements actions.Verb.
func (Suspend) Name() actions.Action { return "suspend" }

// Traits implements actions.Verb.
func (Suspend) Traits(target *actions.Target) actions.Traits {
	return newInstanceTraits(target, datasource.OperationSuspend, target.Writer.Suspend.Apply != nil)
}

// Validate implements actions.Verb.
func (v Suspend) Validate() error { return v.validateSelection(v.Name()) }

// GetAlternative implements AlternativeProvider.
func (v Suspend) GetAlternative(*actions.Executor) (actions.Verb, string) {
	return v.getWholeTreeAlternative(Suspend{v.withWholeTree()})
}

func (Suspend) getChange(target *actions.Target) instanceChange {
	isApplied := func(instance datasource.Instance) bool { return instance.State.Class == datasource.Suspended }
	return instanceChange{Operation: target.Writer.Suspend, isApplied: isApplied}
}

// Plan implements actions.Verb.
func (v Suspend) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	return v.planTrees(ctx, target, plan, v.getChange(target), v.selectMembers)
}

// NewWorker implements actions.Verb.
func (v Suspend) NewWorker(_ context.Context, run *actions.Run) (actions.Worker, error) {
	return newOpenInstanceWorker(run, v.getChange(run.Target)), nil
}
