package verbs

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"bpmtop/actions"
	"bpmtop/actions/internal/spool"
	"bpmtop/actions/purge"
	"bpmtop/datasource"
)

// PurgeInstances deletes the history of ended call trees through the engine's API.
type PurgeInstances struct {
	IDs []string `json:"-"`
	PurgeCriteria
}

// Name implements actions.Verb.
func (PurgeInstances) Name() actions.Action { return "purge instances" }

// Traits implements actions.Verb.
func (v PurgeInstances) Traits(target *actions.Target) actions.Traits {
	traits := newInstanceTraits(target, datasource.OperationPurgeInstances, target.Writer.PurgeInstances.Apply != nil)
	traits.ForbiddenReason = v.getForbiddenReason(target)
	return traits
}

// Validate implements actions.Verb.
func (v PurgeInstances) Validate() error {
	return v.validateCriteria(v.IDs, false, "ids, --finished --older-than AGE, or --all")
}

// Describe implements actions.Verb.
func (v PurgeInstances) Describe() string {
	var clauses description
	clauses.addPartIf(len(v.IDs) > 0, "by id")
	return v.describeCriteria(clauses)
}

// Plan implements actions.Verb.
func (v PurgeInstances) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	if err := v.proveEndedBefore(ctx, target, plan); err != nil {
		return err
	}
	plan.Verb, plan.Selection = v, v.Describe()
	plan.Effects = target.Writer.PurgeInstances.Effects
	plan.Warnf("Whole instance histories go, with their tasks and every member of their call trees. " +
		"They cannot be restored.")
	plannedIDs := map[string]bool{}
	isPlanned := func(id string) bool { return plannedIDs[id] }
	planTrees := func(ids []string) error {
		unplannedIDs := slices.DeleteFunc(slices.Clone(ids), isPlanned)
		trees, skipReasons, err := readTreesWithSkipReasons(ctx, target, unplannedIDs)
		for _, tree := range trees {
			reason := tree.GetSkipReason(v.EndedBefore, skipReasons)
			if reason == "" && !v.Scope.Contains(tree[0].Process) {
				reason = "a tree is purged whole, and its root is of process " + tree[0].Process.Name
			}
			memberIDs := tree.ListLeavesFirst()
			maps.Copy(plannedIDs, purge.NewIDSet(memberIDs))
			err = cmp.Or(err, plan.AddGroup(memberIDs, reason))
		}
		return cmp.Or(err, plan.AddGroup(slices.DeleteFunc(ids, isPlanned), purge.ReasonNotFound))
	}
	if len(v.IDs) > 0 {
		return planTrees(normalizeIDs(v.IDs))
	}
	endedInstances := datasource.All(ctx, target.Source.ListInstances, datasource.InstanceFilter{
		Scope: v.Scope, EndedBefore: v.EndedBefore,
		Classes: []datasource.Class{datasource.Completed, datasource.Failed, datasource.Cancelled},
	})
	return spool.ForEachChunk(endedInstances, readBatchSize, func(instances []datasource.Instance) error {
		return planTrees(listInstanceIDs(instances))
	})
}

// readTreesWithSkipReasons returns the call trees of ids, and the engine's skip reason for their members by id.
func readTreesWithSkipReasons(
	ctx context.Context, target *actions.Target, ids []string,
) ([]purge.Tree, map[string]string, error) {
	trees, err := purge.ReadTrees(ctx, target.Source, ids)
	if err != nil {
		return nil, nil, err
	}
	skipReasons, err := readSkipReasons(ctx, target.Writer.PurgeInstances, slices.Concat(trees...))
	return trees, skipReasons, err
}

// NewWorker implements actions.Verb.
func (v PurgeInstances) NewWorker(ctx context.Context, run *actions.Run) (actions.Worker, error) {
	err := v.proveEndedBefore(ctx, run.Target, run.Plan) // a stored plan may have an unproven cutoff
	isDeleted := func(instance datasource.Instance) bool { return instance.ID == "" }
	return instanceWorker{
		Run: run, change: instanceChange{Operation: run.Target.Writer.PurgeInstances, isApplied: isDeleted},
		recheckIDs: func(ctx context.Context, ids []string) (recheckedBatch, error) {
			return v.recheckBatch(ctx, run.Target, ids)
		},
	}, err
}

// recheckBatch rereads the trees of ids and orders the members leaves first, even if the plan file was reordered.
func (v PurgeInstances) recheckBatch(
	ctx context.Context, target *actions.Target, ids []string,
) (recheckedBatch, error) {
	trees, skipReasons, err := readTreesWithSkipReasons(ctx, target, ids)
	batch := recheckedBatch{callers: purge.NewCallers(trees)}
	pendingIDs := purge.NewIDSet(ids)
	for _, tree := range trees {
		reason := tree.GetSkipReason(v.EndedBefore, skipReasons)
		unplannedIndex := slices.IndexFunc(tree,
			func(instance datasource.Instance) bool { return !pendingIDs[instance.ID] })
		if unplannedIndex >= 0 {
			reason = cmp.Or(reason, "a tree is purged whole, and "+tree[unplannedIndex].ID+" is not in the plan")
		}
		for _, member := range slices.Backward(tree) {
			if pendingIDs[member.ID] {
				batch.addInstance(member.ID, member, reason)
				delete(pendingIDs, member.ID)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(pendingIDs)) {
		batch.addInstance(id, datasource.Instance{}, purge.ReasonNotFound)
	}
	return batch, err
}
