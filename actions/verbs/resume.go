package verbs

import (
	"context"

	"bpmtop/actions"
	"bpmtop/datasource"
)

// Resume is the verb that returns the selected suspended instances to the running state.
type Resume struct{ InstanceSelection }

// Name implements actions.Verb.
func (Resume) Name() actions.Action { return "resume" }

// Traits implements actions.Verb.
func (Resume) Traits(target *actions.Target) actions.Traits {
	return newInstanceTraits(target, datasource.OperationResume, target.Writer.Resume.Apply != nil)
}

// Validate implements actions.Verb.
func (v Resume) Validate() error { return v.validateSelection(v.Name()) }

// GetAlternative implements AlternativeProvider.
func (v Resume) GetAlternative(*actions.Executor) (actions.Verb, string) {
	return v.getWholeTreeAlternative(Resume{v.withWholeTree()})
}

func (Resume) getChange(target *actions.Target) instanceChange {
	isApplied := func(instance datasource.Instance) bool { return instance.State.Class != datasource.Suspended }
	return instanceChange{Operation: target.Writer.Resume, isApplied: isApplied}
}

// Plan implements actions.Verb.
func (v Resume) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	return v.planTrees(ctx, target, plan, v.getChange(target), v.selectMembers)
}

// NewWorker implements actions.Verb.
func (v Resume) NewWorker(_ context.Context, run *actions.Run) (actions.Worker, error) {
	return newOpenInstanceWorker(run, v.getChange(run.Target)), nil
}
