package verbs

import (
	"context"
	"slices"

	"bpmtop/actions"
	"bpmtop/actions/purge"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// InstanceSelection selects open instances by id.
type InstanceSelection struct {
	IDs []string `json:"-"`
	// WholeTree extends the selection to the open members of their call trees.
	WholeTree bool `json:"-"`
}

func newInstanceTraits(target *actions.Target, name datasource.OperationName, isSupported bool) actions.Traits {
	reason := getUnsupportedReason(target, name, isSupported, "this engine has no API to "+string(name))
	return actions.Traits{Noun: "instance", DefaultRate: apiRate, UnsupportedReason: reason}
}

func (s InstanceSelection) validateSelection(action actions.Action) error {
	if len(s.IDs) == 0 {
		return actions.Rejectf("%s requires at least one instance id", action)
	}
	return validateNotBlank(s.IDs)
}

func (s InstanceSelection) buildDescription() description {
	clauses := description{"by id"}
	clauses.addPartIf(s.WholeTree, "whole trees")
	return clauses
}

// Describe implements actions.Verb.
func (s InstanceSelection) Describe() string { return s.buildDescription().String() }

func (s InstanceSelection) withWholeTree() InstanceSelection {
	return InstanceSelection{IDs: s.IDs, WholeTree: true}
}

// getWholeTreeAlternative returns wholeTreeVerb as the alternative, unless s already selects whole trees.
func (s InstanceSelection) getWholeTreeAlternative(wholeTreeVerb actions.Verb) (actions.Verb, string) {
	if s.WholeTree {
		return nil, ""
	}
	return wholeTreeVerb, "the whole tree instead"
}

// selectMembers returns the members of tree that are in requestedIDs or, if s.WholeTree is true, open.
func (s InstanceSelection) selectMembers(tree purge.Tree, requestedIDs map[string]bool) purge.Tree {
	return slices.DeleteFunc(slices.Clone(tree), func(member datasource.Instance) bool {
		isOpenTreeMember := s.WholeTree && member.State.Class.IsOpen()
		return !requestedIDs[member.ID] && !isOpenTreeMember
	})
}

// planTrees reads the call tree of each id, and adds a step for each member that selectMembers returns.
func (s InstanceSelection) planTrees(
	ctx context.Context, target *actions.Target, plan *actions.Plan, change instanceChange,
	selectMembers func(tree purge.Tree, requestedIDs map[string]bool) purge.Tree,
) error {
	plan.Effects = change.Effects
	ids := normalizeIDs(s.IDs)
	if err := refreshInstances(ctx, target, ids); err != nil {
		return err
	}
	trees, err := purge.ReadTrees(ctx, target.Source, ids)
	if err != nil {
		return err
	}
	unmatchedIDs := purge.NewIDSet(ids)
	unselectedOpenCount := 0
	for _, tree := range trees {
		selectedMembers := selectMembers(tree, unmatchedIDs)
		unselectedOpenCount += countOpenInstances(tree) - countOpenInstances(selectedMembers)
		for _, member := range selectedMembers {
			if err := plan.AddStep(actions.Step{ID: member.ID, SkipReason: change.getSkipReason(member)}); err != nil {
				return err
			}
		}
		for _, member := range tree {
			delete(unmatchedIDs, member.ID)
		}
	}
	if unselectedOpenCount > 0 && !s.WholeTree {
		plan.Warnf("The same call trees have %s besides.", format.Plural(unselectedOpenCount, "open instance"))
	}
	isMatched := func(id string) bool { return !unmatchedIDs[id] }
	return plan.AddGroup(slices.DeleteFunc(ids, isMatched), purge.ReasonNotFound)
}

func countOpenInstances(instances []datasource.Instance) (openCount int) {
	for _, instance := range instances {
		if instance.State.Class.IsOpen() {
			openCount++
		}
	}
	return openCount
}

func refreshInstances(ctx context.Context, target *actions.Target, ids []string) error {
	if target.Writer.Refresh == nil {
		return nil
	}
	return target.Writer.Refresh(ctx, ids)
}

// readSkipReasons calls operation.ReadSkipReasons with batch, or returns nil if that function is nil.
func readSkipReasons[T any](
	ctx context.Context, operation datasource.Operation[T], batch []T,
) (map[string]string, error) {
	if operation.ReadSkipReasons == nil {
		return nil, nil
	}
	return operation.ReadSkipReasons(ctx, batch)
}

func listInstanceIDs(instances []datasource.Instance) []string {
	ids := make([]string, len(instances))
	for i, instance := range instances {
		ids[i] = instance.ID
	}
	return ids
}
