package sqlsource

import (
	"context"
	"slices"

	"bpmtop/datasource/sqldb"
)

// TreeSteps maps the steps that a tree shows inside each instance, as Instances. Flow is the owning instance, Parent
// the enclosing step, and Process the step's name.
type TreeSteps struct {
	Instances
	Calls *Calls
}

// Calls maps each called instance to the step that started it.
type Calls struct {
	Relation
	Caller       Key
	Step, Called sqldb.SQL
}

// addSteps adds the steps of the instances with ids, and makes each calling step the parent of the called instance.
func (w *treeWalker) addSteps(ctx context.Context, ids []string) error {
	steps := w.Mapping.TreeSteps
	if steps == nil {
		return nil
	}
	if err := w.loadFromRelations(ctx, []Instances{steps.Instances}, ids,
		func(relation Instances) Key { return relation.Flow }); err != nil {
		return err
	}
	stepIDByCalledID, err := w.readCalls(ctx, steps.Calls, ids)
	for memberIndex := range w.members {
		member := &w.members[memberIndex]
		if memberIndex >= len(ids) {
			member.StepOwnerID, member.FlowID = member.FlowID, ""
			if !w.isMember[member.ParentID] {
				member.ParentID = member.StepOwnerID
			}
		} else if w.isMember[stepIDByCalledID[member.ID]] {
			member.ParentID = stepIDByCalledID[member.ID]
		}
	}
	return err
}

func (w *treeWalker) readCalls(ctx context.Context, calls *Calls, ids []string) (map[string]string, error) {
	stepIDByCalledID := map[string]string{}
	if calls == nil {
		return stepIDByCalledID, nil
	}
	for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
		query := calls.BuildSelect([]sqldb.SQL{calls.Called, calls.Step}, calls.Caller.MatchAny(w.db, chunk...))
		err := w.db.Read(ctx, query, func(row sqldb.Row) error {
			var calledID, stepID string
			err := row.Scan(appendTexts(nil, &calledID, &stepID)...)
			stepIDByCalledID[calledID] = stepID
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return stepIDByCalledID, nil
}
