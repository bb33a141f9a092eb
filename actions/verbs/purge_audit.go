package verbs

import (
	"context"
	"time"

	"bpmtop/actions"
	"bpmtop/datasource"
)

// PurgeAudit archives and deletes rows of an audit log by SQL. EndedBefore selects by the end of a row's instance.
type PurgeAudit struct {
	PurgeCriteria
	// LoggedBefore selects the rows whose own timestamp precedes it.
	LoggedBefore time.Time `json:"logged_before,omitzero"`
	NoArchive    bool      `json:"no_archive,omitempty"`
}

// Name implements actions.Verb.
func (PurgeAudit) Name() actions.Action { return "purge audit" }

// Traits implements actions.Verb.
func (v PurgeAudit) Traits(target *actions.Target) actions.Traits {
	isSupported := target.Writer.Audit != nil
	return actions.Traits{
		Noun: "audit row", DefaultRate: sqlRate, IsTransactional: true, ForbiddenReason: v.getForbiddenReason(target),
		UnsupportedReason: getUnsupportedReason(
			target, datasource.OperationPurgeAudit, isSupported, "this engine has no audit log to purge"),
	}
}

// Validate implements actions.Verb.
func (v PurgeAudit) Validate() error {
	return v.validateCriteria(nil, !v.LoggedBefore.IsZero(), "--older-than AGE, --finished --older-than AGE, or --all")
}

// Describe implements actions.Verb.
func (v PurgeAudit) Describe() string {
	var clauses description
	clauses.addPartIf(!v.LoggedBefore.IsZero(), "logged %s", v.describeCutoff(v.LoggedBefore))
	return v.describeCriteria(clauses)
}

// proveSelection adjusts the cutoffs with proveCutoff, and returns the resulting PurgeSelection.
func (v *PurgeAudit) proveSelection(
	ctx context.Context, target *actions.Target, plan *actions.Plan,
) (datasource.PurgeSelection, error) {
	err := v.proveCutoff(ctx, target, plan, &v.LoggedBefore, "rows logged")
	if err == nil {
		err = v.proveEndedBefore(ctx, target, plan)
	}
	return datasource.PurgeSelection{
		Scope: v.Scope, All: v.All, EndedBefore: v.EndedBefore, LoggedBefore: v.LoggedBefore,
	}, err
}

// Plan implements actions.Verb.
func (v PurgeAudit) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	selection, err := v.proveSelection(ctx, target, plan)
	if err != nil {
		return err
	}
	plan.Verb, plan.Selection = v, v.Describe()
	describePurge(plan, "Removes rows of the audit log by SQL, oldest first, in short transactions.", v.NoArchive)
	if v.EndedBefore.IsZero() {
		plan.Warnf("Instances that still run lose their history too, and with it their start time. " +
			"--finished spares them.")
	}
	addStep := func(id string) error { return plan.AddStep(actions.Step{ID: id}) }
	return target.Writer.Audit.ListCandidates(ctx, selection, addStep)
}

// NewWorker implements actions.Verb.
func (v PurgeAudit) NewWorker(ctx context.Context, run *actions.Run) (actions.Worker, error) {
	selection, err := v.proveSelection(ctx, run.Target, run.Plan) // a stored plan may have an unproven cutoff
	if err != nil {
		return nil, err
	}
	return newPurgeWorker(ctx, run, run.Target.Writer.Audit, selection, v.NoArchive)
}
