package sqlpurge

import (
	"cmp"
	"context"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
	"bpmtop/datasource/sqlsource/internal/worklist"
)

// groupCollector collects task groups: the tasks that are connected through Purge.GroupColumns, directly or by
// referencing the same missing parent.
type groupCollector struct {
	*purger
	tx                 *sqldb.Tx
	layout             *purgeLayout
	selectionCondition sqldb.SQL // the condition that a task is in the PurgeSelection
	members            []datasource.TaskGroupMember
	indexByID          map[string]int
	// pendingIDs are the ids of tasks and missing parents whose linked tasks have not been read.
	pendingIDs worklist.List
	// parentByID is a union-find forest over the ids of tasks and missing parents.
	parentByID map[string]string
}

func (p *purger) newGroupCollector(
	tx *sqldb.Tx, layout *purgeLayout, selection datasource.PurgeSelection, expectedCount int,
) *groupCollector {
	return &groupCollector{
		purger: p, tx: tx, layout: layout, selectionCondition: p.buildSelection(selection),
		indexByID: make(map[string]int, expectedCount), parentByID: map[string]string{},
	}
}

// buildQuery also selects rows that are not human tasks, since a group with such a row must be skipped.
func (c *groupCollector) buildQuery(where sqldb.SQL) sqldb.SQL {
	columns := []sqldb.SQL{
		sqlsource.BuildFlag(c.selectionCondition), sqlsource.BuildFlag(c.tasks.Finished),
		c.tasks.ID, c.db.CastText(cmp.Or(c.tasks.Instance.Expr, "NULL")),
	}
	return sqlsource.Relation{From: c.tasks.From}.BuildSelect(append(columns, c.purgeMapping.GroupColumns...), where)
}

func (c *groupCollector) scanMember(row sqldb.Row) error {
	var member datasource.TaskGroupMember
	linkedIDs := make([]string, len(c.purgeMapping.GroupColumns))
	dests := []any{&member.Selected, &member.Finished, sqldb.ScanText(&member.ID), sqldb.ScanText(&member.InstanceID)}
	for i := range linkedIDs {
		dests = append(dests, sqldb.ScanText(&linkedIDs[i]))
	}
	if err := row.Scan(dests...); err != nil || c.hasMember(member.ID) {
		return err
	}
	c.indexByID[member.ID] = len(c.members)
	c.members = append(c.members, member)
	c.pendingIDs.Add(member.ID)
	for _, linkedID := range linkedIDs {
		c.pendingIDs.Add(linkedID)
		memberRoot, linkRoot := c.findRoot(member.ID), c.findRoot(linkedID)
		if linkedID != "" && memberRoot != linkRoot {
			c.parentByID[memberRoot] = linkRoot
		}
	}
	return nil
}

func (c *groupCollector) hasMember(id string) bool {
	_, found := c.indexByID[id]
	return found
}

func (c *groupCollector) findRoot(id string) string {
	root := id
	for c.parentByID[root] != "" {
		root = c.parentByID[root]
	}
	if root != id {
		c.parentByID[id] = root
	}
	return root
}

// readTasks reads the tasks with these ids. wrapQuery may add a locking clause.
func (c *groupCollector) readTasks(ctx context.Context, ids []string, wrapQuery func(sqldb.SQL) sqldb.SQL) error {
	for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
		if err := c.tx.Query(ctx, wrapQuery(c.buildQuery(c.matchIDs(chunk))), c.scanMember); err != nil {
			return err
		}
	}
	return nil
}

// collectGroups follows the links of the tasks that readTasks has read.
func (c *groupCollector) collectGroups(ctx context.Context) ([]datasource.TaskGroup, error) {
	for len(c.purgeMapping.GroupColumns) > 0 && !c.pendingIDs.IsEmpty() {
		for ids := range slices.Chunk(c.pendingIDs.Drain(), sqldb.MaxIn) {
			conditions := []sqldb.SQL{c.matchIDs(slices.DeleteFunc(slices.Clone(ids), c.hasMember))}
			for _, column := range c.purgeMapping.GroupColumns {
				conditions = append(conditions, sqlsource.Key{Expr: column}.MatchAny(c.db, ids...))
			}
			if err := c.tx.Query(ctx, c.buildQuery(sqlsource.Or(conditions...)), c.scanMember); err != nil {
				return nil, err
			}
		}
	}
	for _, reference := range c.layout.references {
		if err := c.markReferenced(ctx, reference); err != nil {
			return nil, err
		}
	}
	var groups []datasource.TaskGroup
	indexByRoot := make(map[string]int, len(c.members))
	for _, member := range c.members {
		root := c.findRoot(member.ID)
		_, hasGroup := indexByRoot[root]
		if !hasGroup {
			indexByRoot[root] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexByRoot[root]] = append(groups[indexByRoot[root]], member)
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b datasource.TaskGroupMember) int { return cmp.Compare(a.ID, b.ID) })
	}
	return groups, nil
}

// markReferenced sets ReferencedBy on the members that own a referenced row. A row that belongs to several tasks is
// tagged with only one of them, so it repeats until no further member is found.
func (c *groupCollector) markReferenced(ctx context.Context, reference externalReference) error {
	for hasMarked := true; hasMarked; {
		hasMarked = false
		var ids []string
		for _, member := range c.members {
			if member.ReferencedBy == "" {
				ids = append(ids, member.ID)
			}
		}
		for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
			err := c.tx.Query(ctx, reference.buildQuery(c.db, chunk), scanText(func(id string) error {
				if memberIndex, found := c.indexByID[id]; found && c.members[memberIndex].ReferencedBy == "" {
					c.members[memberIndex].ReferencedBy = reference.label
					hasMarked = true
				}
				return nil
			}))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
