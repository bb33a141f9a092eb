package verbs

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/internal/spool"
	"bpmtop/actions/recovery"
	"bpmtop/datasource"
)

const reasonAgeUnproven = "its age is not proven: the engine has written nothing min_age later, so engine_zone " +
	"or the engine's clock may be wrong; to send it anyway, give --min-age with --reason"

// readSkipReasons maps the id of each of items that must not be sent to its skip reason.
func (v Recover) readSkipReasons(
	ctx context.Context, target *actions.Target, items []datasource.RecoveryItem,
) (map[string]string, error) {
	// The skip reasons of Writer.Recover also apply if recover_command is set.
	engineReasons, err := readSkipReasons(ctx, target.Writer.Recover, items)
	if err != nil {
		return nil, err
	}
	suspendedOwners, err := readSuspendedOwners(ctx, target, items)
	if err != nil {
		return nil, err
	}
	reasons := map[string]string{}
	for _, item := range items {
		switch {
		case item.Verdict == datasource.InFlight:
			reasons[item.ID] = "it is in flight"
		case engineReasons[item.ID] != "":
			reasons[item.ID] = engineReasons[item.ID]
		case item.Relation == datasource.RelationOwner && suspendedOwners[item.InstanceID].ID != "":
			reasons[item.ID] = "its instance is suspended: resume the instance first"
		default:
			isProven, err := v.proveAge(ctx, target, item)
			if err != nil {
				return nil, err
			}
			if !isProven {
				reasons[item.ID] = reasonAgeUnproven
			}
		}
	}
	return reasons, nil
}

func readSuspendedOwners(
	ctx context.Context, target *actions.Target, items []datasource.RecoveryItem,
) (map[string]datasource.Instance, error) {
	filter := datasource.InstanceFilter{Classes: []datasource.Class{datasource.Suspended}}
	for _, item := range items {
		if item.Relation == datasource.RelationOwner {
			filter.IDs = append(filter.IDs, item.InstanceID)
		}
	}
	if len(filter.IDs) == 0 {
		return nil, nil
	}
	return readInstances(ctx, target, filter)
}

// proveAge reports whether item is exempt from the age check or has reached its minimum age by the engine's clock.
func (v Recover) proveAge(ctx context.Context, target *actions.Target, item datasource.RecoveryItem) (bool, error) {
	minAge := cmp.Or(v.getMinAge(), &target.MinAge).ForProcess(item.Process)
	if item.Verdict == datasource.Exhausted || minAge == 0 || v.overridesMinAge(target) {
		return true, nil
	}
	if item.Since.IsZero() {
		return false, nil
	}
	zone := target.Source.Info().Zone
	isProven := func(maxLag time.Duration) bool {
		return item.Since.Before(zone.UnambiguousCutoff(time.Now().Add(-maxLag - minAge)))
	}
	maxLag, err := v.proof.boundClockLag(ctx, target.Source, computeTolerance(minAge), isProven)
	return err == nil && isProven(maxLag), err
}

// recheckItems rereads ids. It returns the items that are still eligible, and a skipped result for each other id.
func (v Recover) recheckItems(
	ctx context.Context, target *actions.Target, ids []string,
) (eligibleItems []datasource.RecoveryItem, skippedResults []actions.Result, err error) {
	var items []datasource.RecoveryItem
	itemByID := map[string]datasource.RecoveryItem{}
	filter := datasource.RecoveryItemFilter{IDs: ids, MinAge: v.getMinAge()}
	for item, err := range datasource.All(ctx, target.Source.ListRecoveryItems, filter) {
		if err != nil {
			return nil, nil, err
		}
		items = append(items, item)
		itemByID[item.ID] = item
	}
	skipReasons, err := v.readSkipReasons(ctx, target, items)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		item, found := itemByID[id]
		delete(itemByID, id)
		switch {
		case !found:
			skippedResults = append(skippedResults, actions.NewSkippedResult(id, "it has left the queue"))
		case skipReasons[id] != "":
			skippedResults = append(skippedResults, actions.NewSkippedResult(id, skipReasons[id]))
		default:
			eligibleItems = append(eligibleItems, item)
		}
	}
	return eligibleItems, skippedResults, nil
}

// Export implements actions.Exporter. It writes the items that pass a recheck, in a recover_command's input format.
func (v Recover) Export(ctx context.Context, target *actions.Target, plan *actions.Plan, out io.Writer) (int, error) {
	v.proof = cmp.Or(v.proof, &ageProof{})
	exportedCount := 0
	err := spool.ForEachChunk(plan.Steps(), readBatchSize, func(steps []actions.Step) error {
		steps = slices.DeleteFunc(steps, func(step actions.Step) bool { return step.SkipReason != "" })
		if len(steps) == 0 {
			return nil
		}
		items, _, err := v.recheckItems(ctx, target, actions.ListIDs(steps))
		exportedCount += len(items)
		return cmp.Or(err, recovery.ExportItems(out, items))
	})
	return exportedCount, err
}
