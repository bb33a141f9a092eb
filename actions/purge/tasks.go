// Package purge selects what a purge may delete: complete task groups, and call trees whose members have all ended.
package purge

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"bpmtop/actions/internal/spool"
	"bpmtop/datasource"
)

// ReasonNotFound is the skip reason of an id that does not exist.
const ReasonNotFound = "not found"

// chunkSize is the number of ids per planning query.
const chunkSize = 5000

// EmitFunc receives ids to delete in one transaction or, if skipReason is not empty, ids to skip.
type EmitFunc func(ids []string, skipReason string) error

// TaskSelector selects tasks and counts their dependent rows.
type TaskSelector struct {
	Purger    datasource.Purger
	Instances datasource.InstanceReader
	Selection datasource.PurgeSelection

	// Tables and waitingInstanceIDs are set by SelectTasks.
	Tables             []datasource.TableCount
	waitingInstanceIDs map[string]bool
	// rowCounter counts one chunk's rows while the next chunk is read.
	rowCounter errgroup.Group
}

// CountWaitingInstances returns the number of open instances that have a selected open task.
func (t *TaskSelector) CountWaitingInstances() int { return len(t.waitingInstanceIDs) }

// SelectTasks calls emitGroup for taskIDs or, if taskIDs is empty, for all tasks that match t.Selection.
func (t *TaskSelector) SelectTasks(ctx context.Context, taskIDs []string, emitGroup EmitFunc) error {
	t.waitingInstanceIDs = map[string]bool{}
	var candidateIDs spool.List[string]
	isSelected := func(string) bool { return true }
	if len(taskIDs) > 0 {
		idSet := NewIDSet(taskIDs)
		isSelected = func(id string) bool { return idSet[id] }
	} else if err := t.Purger.ListCandidates(ctx, t.Selection, candidateIDs.Add); err != nil {
		return err
	}
	for _, id := range taskIDs {
		if err := candidateIDs.Add(id); err != nil {
			return err
		}
	}
	err := spool.ForEachChunk(candidateIDs.All(), chunkSize, func(ids []string) error {
		return t.selectChunk(ctx, ids, isSelected, emitGroup)
	})
	return cmp.Or(err, t.rowCounter.Wait())
}

func (t *TaskSelector) selectChunk(
	ctx context.Context, ids []string, isSelected func(string) bool, emitGroup EmitFunc,
) error {
	groups, err := t.Purger.ListTaskGroups(ctx, t.Selection, ids)
	if err != nil {
		return err
	}
	pendingIDs := NewIDSet(ids)
	var purgeIDs, instanceIDs []string
	for _, group := range groups {
		skipReason := group.GetSkipReason(isSelected)
		// A purgeable group can span chunks. The chunk that contains its first member emits all members.
		isPurged := skipReason == "" && pendingIDs[group[0].ID]
		var memberIDs []string
		for _, task := range group {
			if isPurged || skipReason != "" && pendingIDs[task.ID] {
				memberIDs = append(memberIDs, task.ID)
			}
			if isPurged && !task.Finished && task.InstanceID != "" {
				instanceIDs = append(instanceIDs, task.InstanceID)
			}
			delete(pendingIDs, task.ID)
		}
		if isPurged {
			purgeIDs = append(purgeIDs, memberIDs...)
		}
		if err := emitGroup(memberIDs, skipReason); err != nil {
			return err
		}
	}
	if err := emitGroup(slices.Sorted(maps.Keys(pendingIDs)), ReasonNotFound); err != nil {
		return err
	}
	if err := cmp.Or(t.collectWaitingInstances(ctx, instanceIDs), t.rowCounter.Wait()); err != nil {
		return err
	}
	t.rowCounter.Go(func() error {
		tableCounts, err := t.Purger.CountRows(ctx, purgeIDs)
		t.Tables = AddCounts(t.Tables, tableCounts...)
		return err
	})
	return nil
}

func (t *TaskSelector) collectWaitingInstances(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	for instance, err := range datasource.All(ctx, t.Instances.ListInstances, datasource.InstanceFilter{IDs: ids}) {
		if err != nil {
			return err
		}
		if instance.State.Class.IsOpen() {
			t.waitingInstanceIDs[instance.ID] = true
		}
	}
	return nil
}

// AddCounts adds the Rows of counts to the entries of totals with the same Table, and returns totals.
func AddCounts(totals []datasource.TableCount, counts ...datasource.TableCount) []datasource.TableCount {
	for _, tableCount := range counts {
		index := slices.IndexFunc(totals, func(c datasource.TableCount) bool { return c.Table == tableCount.Table })
		if index >= 0 {
			totals[index].Rows += tableCount.Rows
		} else {
			totals = append(totals, tableCount)
		}
	}
	return totals
}

// NewIDSet returns a map with the value true for each of ids.
func NewIDSet(ids []string) map[string]bool {
	idSet := make(map[string]bool, len(ids))
	for _, id := range ids {
		idSet[id] = true
	}
	return idSet
}
