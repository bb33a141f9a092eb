package verbs

import (
	"context"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/purge"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// PurgeTasks archives and deletes human tasks by SQL.
type PurgeTasks struct {
	// IDs restricts the purge to these tasks. Without another criterion, only orphaned or finished tasks are purged.
	IDs []string `json:"-"`
	PurgeCriteria
	// Orphaned selects the tasks whose instance no longer exists.
	Orphaned  bool `json:"orphaned,omitempty"`
	NoArchive bool `json:"no_archive,omitempty"`
	// OrphanCreatedBefore is the cutoff for the target's minimum age, adjusted by proveCutoff. Plan sets it.
	OrphanCreatedBefore time.Time `json:"orphan_created_before,omitzero"`
}

// Name implements actions.Verb.
func (PurgeTasks) Name() actions.Action { return "purge tasks" }

// Traits implements actions.Verb.
func (v PurgeTasks) Traits(target *actions.Target) actions.Traits {
	isSupported := target.Writer.Tasks != nil
	return actions.Traits{
		Noun: "task", DefaultRate: sqlRate, IsTransactional: true, ForbiddenReason: v.getForbiddenReason(target),
		UnsupportedReason: getUnsupportedReason(
			target, datasource.OperationPurgeTasks, isSupported, "this engine's tasks cannot be purged"),
	}
}

// Validate implements actions.Verb.
func (v PurgeTasks) Validate() error {
	return v.validateCriteria(v.IDs, v.Orphaned, "ids, --orphaned, --finished --older-than AGE, or --all")
}

// Describe implements actions.Verb.
func (v PurgeTasks) Describe() string {
	var clauses description
	clauses.addPartIf(len(v.IDs) > 0, "by id")
	clauses.addPartIf(v.Orphaned, "orphaned")
	return v.describeCriteria(clauses)
}

func (v *PurgeTasks) proveCutoffs(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	if !v.EndedBefore.IsZero() && !v.Orphaned {
		return v.proveEndedBefore(ctx, target, plan)
	}
	if !v.CutoffsProven && !v.All && target.MinAge.Max() > 0 {
		v.OrphanCreatedBefore = plan.CreatedAt.Add(-target.MinAge.Max())
	}
	return v.proveCutoff(ctx, target, plan, &v.OrphanCreatedBefore, "orphans created")
}

func (v PurgeTasks) getSelection() datasource.PurgeSelection {
	return datasource.PurgeSelection{
		Scope: v.Scope, All: v.All, EndedBefore: v.EndedBefore,
		Orphaned: v.Orphaned, OrphanCreatedBefore: v.OrphanCreatedBefore,
	}
}

// Plan implements actions.Verb.
func (v PurgeTasks) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	if err := v.proveCutoffs(ctx, target, plan); err != nil {
		return err
	}
	plan.Selection = v.Describe()
	if !v.All && !v.Orphaned && v.EndedBefore.IsZero() {
		v.Orphaned, v.EndedBefore = true, plan.CreatedAt
	}
	plan.Verb = v
	const effects = "Removes each task, with its sub-tasks and their rows in every task table, by SQL."
	describePurge(plan, effects, v.NoArchive)
	selector := purge.TaskSelector{Purger: target.Writer.Tasks, Instances: target.Source, Selection: v.getSelection()}
	if err := selector.SelectTasks(ctx, normalizeIDs(v.IDs), plan.AddGroup); err != nil {
		return err
	}
	plan.Tables = selector.Tables
	if selector.CountWaitingInstances() > 0 {
		plan.Warnf("%s would be left waiting for a task that no longer exists.",
			format.Plural(selector.CountWaitingInstances(), "running instance"))
	}
	return nil
}

// NewWorker implements actions.Verb.
func (v PurgeTasks) NewWorker(ctx context.Context, run *actions.Run) (actions.Worker, error) {
	if err := v.proveCutoffs(ctx, run.Target, run.Plan); err != nil { // a stored plan may have unproven cutoffs
		return nil, err
	}
	return newPurgeWorker(ctx, run, run.Target.Writer.Tasks, v.getSelection(), v.NoArchive)
}
