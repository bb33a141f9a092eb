package verbs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bpmtop/actions"
	"bpmtop/actions/purge"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// Cancel is the verb that cancels open instances. With WholeTree it cancels from the root of each call tree.
type Cancel struct {
	InstanceSelection
	// Skip lists the cancellation stages that the engine must omit, such as "listeners".
	Skip []string `json:"skip,omitempty"`
}

// Name implements actions.Verb.
func (Cancel) Name() actions.Action { return "cancel" }

// Traits implements actions.Verb.
func (Cancel) Traits(target *actions.Target) actions.Traits {
	return newInstanceTraits(target, datasource.OperationCancel, target.Writer.Cancel.Apply != nil)
}

// Validate implements actions.Verb.
func (v Cancel) Validate() error { return v.validateSelection(v.Name()) }

// Describe implements actions.Verb.
func (v Cancel) Describe() string {
	clauses := v.buildDescription()
	clauses.addPartIf(len(v.Skip) > 0, "skipping %s", strings.Join(v.Skip, " and "))
	return clauses.String()
}

// GetAlternative implements AlternativeProvider.
func (v Cancel) GetAlternative(*actions.Executor) (actions.Verb, string) {
	return v.getWholeTreeAlternative(Cancel{v.withWholeTree(), v.Skip})
}

func (v Cancel) getChange(target *actions.Target) (instanceChange, error) {
	change := instanceChange{Operation: target.Writer.Cancel, isApplied: func(instance datasource.Instance) bool {
		return !instance.State.Class.IsOpen() && instance.State.Class != datasource.Unknown
	}}
	for _, skipOption := range v.Skip {
		if !slices.Contains(change.Options, skipOption) {
			return change, actions.Rejectf("this engine does not support the skip option %q: supported: %s",
				skipOption, cmp.Or(strings.Join(change.Options, ", "), "nothing"))
		}
	}
	if len(v.Skip) > 0 {
		change.Operation = change.WithOptions(v.Skip)
	}
	return change, nil
}

// Plan implements actions.Verb.
func (v Cancel) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	change, err := v.getChange(target)
	if err != nil {
		return err
	}
	var childInstances []datasource.Instance // planned instances whose parent is open and is not cancelled by the plan
	var rootIDs []string
	selectMembers := func(tree purge.Tree, requestedIDs map[string]bool) (members purge.Tree) {
		isOpenByID, isCancelledByID := map[string]bool{}, map[string]bool{}
		for _, member := range tree {
			isOpenByID[member.ID] = member.State.Class.IsOpen()
			isSelected := requestedIDs[member.ID]
			if v.WholeTree && isOpenByID[member.ID] {
				isSelected = !isOpenByID[member.ParentID] // cancelling a parent cancels its children
			}
			isCancelledByID[member.ID] = isSelected && isOpenByID[member.ID] || isCancelledByID[member.ParentID]
			if !isSelected {
				continue
			}
			members = append(members, member)
			if !isOpenByID[member.ID] || !isOpenByID[member.ParentID] || isCancelledByID[member.ParentID] {
				continue
			}
			childInstances = append(childInstances, member)
			if len(rootIDs) < actions.MaxListedReasons && !slices.Contains(rootIDs, tree[0].ID) {
				rootIDs = append(rootIDs, tree[0].ID)
				plan.FlagHint = "--tree cancels from the root."
				plan.Warnf("%s was called by %s, which is still open. To end the whole flow, cancel its root %s.",
					member.ID, member.ParentID, tree[0].ID)
			}
		}
		return members
	}
	err = v.planTrees(ctx, target, plan, change, selectMembers)
	if err != nil || change.PredictSideEffects == nil || len(childInstances) == 0 {
		return err
	}
	effects, err := change.PredictSideEffects(ctx, childInstances)
	shownCount := min(len(effects), actions.MaxListedSteps)
	plan.Warnings = append(plan.Warnings, effects[:shownCount]...)
	if len(effects) > shownCount {
		plan.Warnf("The effect on %s is not shown: plan fewer instances to see it.",
			format.Plural(len(effects)-shownCount, "further parent instance"))
	}
	return err
}

// NewWorker implements actions.Verb.
func (v Cancel) NewWorker(_ context.Context, run *actions.Run) (actions.Worker, error) {
	change, err := v.getChange(run.Target)
	return newOpenInstanceWorker(run, change), err
}
