package verbs

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/internal/spool"
	"bpmtop/actions/purge"
	"bpmtop/actions/recovery"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// Recover is the verb that resubmits recovery items. It selects the union of IDs and Groups; other fields filter.
type Recover struct {
	IDs    []string         `json:"-"`
	Groups []recovery.Group `json:"-"`
	Scope  datasource.Scope `json:"scope,omitzero"`
	// Cause selects the items whose error text contains it.
	Cause       string   `json:"-"`
	InstanceIDs []string `json:"-"`
	// MinAge overrides the target's minimum age. A lower value requires Confirmation.Reason.
	MinAge *time.Duration `json:"min_age_ns,omitempty"`
	// WaiveAgeProof skips the clock lag check for MinAge, as a lower MinAge does. It requires Confirmation.Reason.
	WaiveAgeProof bool `json:"waive_age_proof,omitempty"`
	// Complete marks the failed activities as done, without running them again.
	Complete bool `json:"complete,omitempty"`

	proof *ageProof // shared by a plan and its run
}

// Name implements actions.Verb.
func (Recover) Name() actions.Action { return "recover" }

// Traits implements actions.Verb.
func (v Recover) Traits(target *actions.Target) actions.Traits {
	hasCommand := len(target.RecoverCommand) > 0
	traits := actions.Traits{
		Noun: "item", DefaultRate: apiRate, BypassesAPI: hasCommand, IsExportable: true, RejectsDuplicates: true,
		UnsupportedReason: getUnsupportedReason(
			target, datasource.OperationRecover, hasCommand || target.Writer.Recover.Apply != nil,
			"this engine has no API for recovery: set recover_command, or export the list"),
	}
	if v.Complete && target.Writer.Complete.Apply == nil {
		traits.UnsupportedReason = "this engine cannot complete an activity without running it"
		traits.IsExportable = false
	}
	if v.overridesMinAge(target) {
		traits.ReasonRequirement = "a lower or unproven minimum age can replay messages that are in flight, " +
			"so it needs a reason"
	}
	return traits
}

// overridesMinAge reports whether v lowers the configured minimum age or waives its proof.
func (v Recover) overridesMinAge(target *actions.Target) bool {
	return v.MinAge != nil && (v.WaiveAgeProof || *v.MinAge < target.MinAge.Max())
}

// Validate implements actions.Verb.
func (v Recover) Validate() error {
	selectorCount := len(v.IDs) + len(v.Groups) + len(v.InstanceIDs) + len(v.Scope.Processes)
	switch {
	case v.MinAge != nil && *v.MinAge < 0:
		return actions.Rejectf("--min-age (%s) must not be negative", v.MinAge)
	case v.Cause != "":
		return validateNotBlank(v.IDs, v.InstanceIDs, v.Scope.Processes, v.Scope.Domains, []string{v.Cause})
	case selectorCount == 0 && v.Scope.ExactProcess == nil:
		return actions.RejectedError("recover requires item ids, --cause, --process or --instance")
	}
	return validateNotBlank(v.IDs, v.InstanceIDs, v.Scope.Processes, v.Scope.Domains)
}

// Describe implements actions.Verb.
func (v Recover) Describe() string {
	const maxNamedGroups = 3
	var parts description
	parts.addPartIf(len(v.IDs) > 0, "by id")
	parts.addPartIf(v.Complete, "completing without a retry")
	parts.addPartIf(v.Cause != "", "cause %q", v.Cause)
	for i, group := range v.Groups {
		parts.addPartIf(i < maxNamedGroups, "%s at %s", group.Process, strings.TrimSpace(group.Kind+" "+group.Activity))
	}
	parts.addPartIf(len(v.Groups) > maxNamedGroups, "and %s", format.Plural(len(v.Groups)-maxNamedGroups, "more cause"))
	parts.addPartIf(len(v.InstanceIDs) > 0, "of %s", format.Plural(len(v.InstanceIDs), "instance"))
	parts.addScope(v.Scope)
	return parts.String()
}

// GetAlternative implements AlternativeProvider.
func (v Recover) GetAlternative(executor *actions.Executor) (actions.Verb, string) {
	v.Complete = !v.Complete
	switch {
	case executor.GetUnsupportedReason(v) != "":
		return nil, ""
	case v.Complete:
		return v, "complete without a retry instead"
	}
	return v, "retry instead"
}

func (v Recover) getOperation(target *actions.Target) datasource.Operation[datasource.RecoveryItem] {
	switch {
	case v.Complete:
		return target.Writer.Complete
	case len(target.RecoverCommand) > 0:
		return recovery.Command{Argv: target.RecoverCommand, Timeout: target.RecoverTimeout}.NewOperation()
	}
	return target.Writer.Recover
}

// getMinAge returns v.MinAge for a RecoveryItemFilter, or nil to use the target's minimum age.
func (v Recover) getMinAge() *datasource.MinAge {
	if v.MinAge == nil {
		return nil
	}
	return &datasource.MinAge{Default: *v.MinAge}
}

// Plan implements actions.Verb.
func (v Recover) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	v.IDs, v.proof = normalizeIDs(v.IDs), &ageProof{}
	plan.Verb, plan.Effects = v, v.getOperation(target).Effects
	if v.Complete {
		plan.Warnf("The failed activities are passed over, and their work is never done.")
	}
	if v.overridesMinAge(target) {
		plan.Selection += ", age not proven"
		plan.Warnf("The minimum age is %s, and is not proven against the engine's clock: "+
			"a message that is still being delivered would be delivered twice.", formatDuration(*v.MinAge))
	}
	if err := refreshInstances(ctx, target, v.InstanceIDs); err != nil {
		return err
	}
	missingIDs := purge.NewIDSet(v.IDs)
	err := spool.ForEachChunk(v.selectItems(ctx, target), readBatchSize, func(items []datasource.RecoveryItem) error {
		skipReasons, err := v.readSkipReasons(ctx, target, items)
		for _, item := range items {
			delete(missingIDs, item.ID)
			if err == nil {
				err = plan.AddStep(actions.Step{ID: item.ID, SkipReason: skipReasons[item.ID]})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return plan.AddGroup(slices.Sorted(maps.Keys(missingIDs)), "it is not in the queue")
}

// selectItems yields each selected item once, since a duplicate in a plan could be replayed twice.
func (v Recover) selectItems(ctx context.Context, target *actions.Target) iter.Seq2[datasource.RecoveryItem, error] {
	return func(yield func(datasource.RecoveryItem, error) bool) {
		matchesCause := recovery.NewMatcher(v.Cause)
		seenIDs := map[string]bool{}
		yieldUniqueItem := func(item datasource.RecoveryItem, err error) bool {
			if err == nil && (seenIDs[item.ID] || !matchesCause(item)) {
				return true
			}
			seenIDs[item.ID] = true
			return yield(item, err)
		}
		if len(v.IDs) > 0 || len(v.Groups) == 0 {
			filter := datasource.RecoveryItemFilter{
				Scope: v.Scope, IDs: v.IDs, InstanceIDs: v.InstanceIDs,
				Search: recovery.GetSearchHint(v.Cause), MinAge: v.getMinAge(),
			}
			for item, err := range datasource.All(ctx, target.Source.ListRecoveryItems, filter) {
				if !yieldUniqueItem(item, err) {
					return
				}
			}
		}
		if len(v.Groups) == 0 {
			return
		}
		for item, err := range recovery.ListGroupItems(ctx, target.Source, v.Groups) {
			if v.MinAge != nil && item.Verdict == datasource.InFlight && time.Since(item.Since) >= *v.MinAge {
				item.Verdict = datasource.Stuck // the recheck still skips an item that the engine is retrying
			}
			if !yieldUniqueItem(item, err) {
				return
			}
		}
	}
}
