package conformance

import (
	"context"
	"slices"
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/fixture"
)

// decimalIDSource translates between the decimal ids of the test cases and the engine's ids, if the fixture has an
// IDFormat.
type decimalIDSource struct {
	*sqlsource.Source
	idFormat *fixture.IDFormat
}

func (d decimalIDSource) toEngineID(decimalID string) string {
	if numericID, err := strconv.Atoi(decimalID); d.idFormat != nil && err == nil && formatID(numericID) == decimalID {
		return d.idFormat.FormatInstanceID(numericID)
	}
	return decimalID
}

func (d decimalIDSource) toEngineIDs(ids []string) []string {
	ids = slices.Clone(ids)
	for i := range ids {
		ids[i] = d.toEngineID(ids[i])
	}
	return ids
}

func (d decimalIDSource) toDecimalIDs(idPointers ...*string) {
	for _, id := range idPointers {
		if d.idFormat != nil && *id != "" {
			*id = formatID(d.idFormat.ParseID(*id))
		}
	}
}

func (d decimalIDSource) convertInstances(
	instancePage datasource.List[datasource.Instance], err error,
) (datasource.List[datasource.Instance], error) {
	for rowIndex := range instancePage.Rows {
		d.toDecimalIDs(&instancePage.Rows[rowIndex].ID, &instancePage.Rows[rowIndex].ParentID)
	}
	return instancePage, err
}

// ListInstances searches for a numeric filter.Search twice, as text and as an engine id, unless the two are equal.
func (d decimalIDSource) ListInstances(
	ctx context.Context, filter datasource.InstanceFilter, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	filter.IDs = d.toEngineIDs(filter.IDs)
	instancePage, err := d.convertInstances(d.Source.ListInstances(ctx, filter, page))
	engineID := d.toEngineID(filter.Search)
	if engineID != filter.Search && err == nil {
		filter.Search = engineID
		idMatches, err := d.ListInstances(ctx, filter, page)
		return datasource.List[datasource.Instance]{Rows: append(idMatches.Rows, instancePage.Rows...)}, err
	}
	return instancePage, err
}

func (d decimalIDSource) FindInstancesByKey(
	ctx context.Context, keys datasource.KeyMatch, window datasource.Window,
) (map[string][]datasource.Instance, error) {
	instancesByKey, err := d.Source.FindInstancesByKey(ctx, keys, window)
	for _, rows := range instancesByKey {
		_, err = d.convertInstances(datasource.List[datasource.Instance]{Rows: rows}, err)
	}
	return instancesByKey, err
}

func (d decimalIDSource) ReadInstanceDetail(ctx context.Context, id string) ([]datasource.Section, error) {
	return d.Source.ReadInstanceDetail(ctx, d.toEngineID(id))
}

func (d decimalIDSource) ListStarted(
	ctx context.Context, filter datasource.EventFilter, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	return d.convertInstances(d.Source.ListStarted(ctx, filter, page))
}

func (d decimalIDSource) ListEnded(
	ctx context.Context, filter datasource.EventFilter, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	return d.convertInstances(d.Source.ListEnded(ctx, filter, page))
}

func (d decimalIDSource) ListNonRunning(
	ctx context.Context, scope datasource.Scope, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	return d.convertInstances(d.Source.ListNonRunning(ctx, scope, page))
}

func (d decimalIDSource) ReadTree(ctx context.Context, id string) (datasource.Tree, error) {
	tree, err := d.Source.ReadTree(ctx, d.toEngineID(id))
	for nodeIndex := range tree.Nodes {
		d.toDecimalIDs(&tree.Nodes[nodeIndex].ID, &tree.Nodes[nodeIndex].ParentID)
	}
	return tree, err
}

func (d decimalIDSource) ListRecoveryItems(
	ctx context.Context, filter datasource.RecoveryItemFilter, page datasource.Page,
) (datasource.List[datasource.RecoveryItem], error) {
	filter.InstanceIDs = d.toEngineIDs(filter.InstanceIDs)
	itemPage, err := d.Source.ListRecoveryItems(ctx, filter, page)
	for rowIndex := range itemPage.Rows {
		d.toDecimalIDs(&itemPage.Rows[rowIndex].InstanceID)
	}
	return itemPage, err
}

func (d decimalIDSource) ReadRecoveryItemDetail(
	ctx context.Context, item datasource.RecoveryItem,
) ([]datasource.Section, error) {
	item.InstanceID = d.toEngineID(item.InstanceID)
	return d.Source.ReadRecoveryItemDetail(ctx, item)
}

func (d decimalIDSource) ListTasks(
	ctx context.Context, filter datasource.TaskFilter, page datasource.Page,
) (datasource.List[datasource.Task], error) {
	filter.InstanceIDs = d.toEngineIDs(filter.InstanceIDs)
	taskPage, err := d.Source.ListTasks(ctx, filter, page)
	for rowIndex := range taskPage.Rows {
		d.toDecimalIDs(&taskPage.Rows[rowIndex].ID, &taskPage.Rows[rowIndex].InstanceID)
	}
	return taskPage, err
}
