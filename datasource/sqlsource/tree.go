package sqlsource

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource/internal/worklist"
)

// ReadTree implements datasource.TreeReader.
func (s *Source) ReadTree(ctx context.Context, id string) (datasource.Tree, error) {
	normalizeID := s.Mapping.NormalizeID
	if normalizeID != nil {
		id = normalizeID(id)
	}
	walker, err := s.collectMembers(ctx, id)
	if err != nil {
		return datasource.Tree{}, err
	}
	if !walker.isMember[id] {
		return datasource.Tree{}, fmt.Errorf("instance %s: %w", id, datasource.ErrNotFound)
	}
	ids := make([]string, len(walker.members))
	for i, member := range walker.members {
		ids[i] = member.ID
	}
	items, err := s.readRelatedItems(ctx, ids, s.matchRelatedItems)
	if err != nil {
		return datasource.Tree{}, err
	}
	applyTroubledClass(walker.members, items)
	if err := walker.addSteps(ctx, ids); err != nil {
		return datasource.Tree{}, err
	}
	return datasource.BuildTree(walker.members, items, id), nil
}

// ListTreeMembers implements datasource.TreeReader.
func (s *Source) ListTreeMembers(ctx context.Context, ids []string) ([]datasource.Instance, error) {
	walker, err := s.collectMembers(ctx, ids...)
	return walker.members, err
}

func (s *Source) collectMembers(ctx context.Context, ids ...string) (walker *treeWalker, err error) {
	walker = &treeWalker{Source: s, isMember: map[string]bool{}}
	for _, id := range ids {
		walker.pendingIDs.Add(id)
	}
	for err == nil &&
		(!walker.pendingFlowIDs.IsEmpty() || !walker.pendingIDs.IsEmpty() || !walker.pendingParentIDs.IsEmpty()) {
		err = walker.loadPendingMembers(ctx)
	}
	return walker, err
}

// treeWalker collects the members of a tree. One query by flow usually returns all of them; it follows parent and
// child links only for members that are still missing.
type treeWalker struct {
	*Source
	members                                      []datasource.Instance
	isMember                                     map[string]bool
	pendingFlowIDs, pendingIDs, pendingParentIDs worklist.List
}

func (w *treeWalker) loadPendingMembers(ctx context.Context) error {
	switch {
	case !w.pendingFlowIDs.IsEmpty():
		return w.loadMembers(ctx, w.pendingFlowIDs.Drain(), func(relation Instances) Key { return relation.Flow })
	case !w.pendingIDs.IsEmpty():
		missingIDs := slices.DeleteFunc(w.pendingIDs.Drain(), func(id string) bool { return w.isMember[id] })
		return w.loadMembers(ctx, missingIDs, func(relation Instances) Key { return relation.ID })
	default:
		return w.loadMembers(ctx, w.pendingParentIDs.Drain(),
			func(relation Instances) Key { return Key{Expr: relation.Parent} })
	}
}

func (w *treeWalker) loadMembers(ctx context.Context, values []string, getKey func(Instances) Key) error {
	return w.loadFromRelations(ctx, w.Mapping.Instances, values, getKey)
}

func (w *treeWalker) loadFromRelations(
	ctx context.Context, relations []Instances, values []string, getKey func(Instances) Key,
) error {
	for chunk := range slices.Chunk(values, sqldb.MaxIn) {
		for _, relation := range relations {
			where := getKey(relation).MatchAny(w.db, chunk...)
			if where == Never {
				continue
			}
			query := w.db.LimitRows(w.selectInstances(relation, where), datasource.MaxTreeSize+1)
			err := w.db.Read(ctx, query, func(row sqldb.Row) error {
				member, err := w.scanInstance(row, &cursorPosition{})
				if err != nil {
					return err
				}
				return w.addMember(relation, member)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *treeWalker) addMember(relation Instances, member datasource.Instance) error {
	if w.isMember[member.ID] {
		return nil
	}
	if len(w.members) == datasource.MaxTreeSize {
		return fmt.Errorf("the tree exceeds the limit of %d members", datasource.MaxTreeSize)
	}
	w.isMember[member.ID] = true
	w.members = appendDoubling(w.members, member)
	if !w.isMember[member.ParentID] {
		w.pendingIDs.Add(member.ParentID)
	}
	w.pendingFlowIDs.Add(member.FlowID)
	if member.FlowID == "" {
		w.pendingParentIDs.Add(member.ID)
		w.pendingParentIDs.Add(member.ParentID)
	}
	if relation.FlowIsRootID {
		w.pendingIDs.Add(member.FlowID)
		if member.FlowID == "" {
			w.pendingFlowIDs.Add(member.ID)
		}
	}
	return nil
}
