package sqlsource

import (
	"cmp"
	"context"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

func (s *Source) checkTaskSupport() error {
	if len(s.Mapping.Tasks) == 0 {
		return datasource.UnsupportedError(s.getCapabilities().NoTasksReason)
	}
	return nil
}

// ListTasks implements datasource.TaskReader.
func (s *Source) ListTasks(
	ctx context.Context, filter datasource.TaskFilter, page datasource.Page,
) (datasource.List[datasource.Task], error) {
	if err := s.checkTaskSupport(); err != nil {
		return datasource.List[datasource.Task]{}, err
	}
	var branches []unionBranch
	for _, relation := range s.Mapping.Tasks {
		columns := s.castTexts(append(relation.Process.buildNames(s.db), relation.Title, relation.State,
			relation.Instance.Expr, relation.Assignees)...)
		endTime := cmp.Or(relation.Ended.Expr, s.db.BindTime(nullTime, relation.Created.Kind))
		branches = append(branches, unionBranch{
			Relation: relation.Relation, where: s.MatchTaskFilter(relation, filter),
			timeColumn: relation.Created.withWindow(filter.Window), id: Key{Expr: relation.ID},
			columns: append([]sqldb.SQL{endTime, BuildFlag(relation.Finished), BuildFlag(s.MatchOrphaned(relation))},
				columns...),
		})
	}
	segments := s.buildSegments(branches, len(filter.IDs)+len(filter.InstanceIDs) > 0)
	return pager[datasource.Task]{Source: s, newestFirst: true, scanRow: s.scanTask}.readPage(ctx, segments, page)
}

// MatchOrphaned matches the tasks whose instance does not exist. It excludes a task of unknown age, and one younger
// than the largest minimum age, whose instance may not be committed yet.
func (s *Source) MatchOrphaned(relation Tasks) sqldb.SQL {
	if relation.InstanceMissing == "" || relation.Created.Expr == "" {
		return Never
	}
	isBelowMinAge := s.newVerdictBuilder(&s.MinAge).matchYoungerThan(relation.Created, s.MinAge.Max())
	return And(relation.Created.Expr+" IS NOT NULL", Not(isBelowMinAge), relation.InstanceMissing)
}

// MatchTaskFilter returns the condition that a row of relation matches filter.
func (s *Source) MatchTaskFilter(relation Tasks, filter datasource.TaskFilter) sqldb.SQL {
	conditions := []sqldb.SQL{relation.Process.MatchScope(s.db, filter.Scope),
		s.matchWindow(relation.Created, filter.Window)}
	if filter.Open {
		conditions = append(conditions, Not(relation.Finished))
	}
	if filter.Finished || !filter.EndedBefore.IsZero() {
		conditions = append(conditions, defaultToNever(relation.Finished),
			s.MatchBefore(relation.Ended, filter.EndedBefore))
	}
	if filter.Orphaned {
		conditions = append(conditions, s.MatchOrphaned(relation))
	}
	if len(filter.IDs) > 0 {
		conditions = append(conditions, Key{Expr: relation.ID}.MatchAny(s.db, filter.IDs...))
	}
	if len(filter.InstanceIDs) > 0 {
		conditions = append(conditions, relation.Instance.MatchAny(s.db, filter.InstanceIDs...))
	}
	searchText := filter.Search
	if searchText != "" {
		inText := s.matchSubstring(searchText, relation.Title, relation.Assignees)
		conditions = append(conditions,
			Or(Key{Expr: relation.ID}.MatchAny(s.db, searchText), relation.Instance.MatchAny(s.db, searchText), inText))
	}
	return And(conditions...)
}

func (s *Source) scanTask(row sqldb.Row, sortKey *cursorPosition) (datasource.Task, error) {
	var task datasource.Task
	var endTime sqldb.LocalTimestamp
	process := &task.Process
	dests := []any{&sortKey.Wall, sqldb.ScanText(&sortKey.ID), &endTime, &task.Finished, &task.Orphaned}
	err := row.Scan(appendTexts(dests,
		&process.Domain, &process.Composite, &process.Name, &task.Title, &task.State, &task.InstanceID,
		&task.Assignees)...)
	task.ID, task.Created = sortKey.ID, s.ToInstant(sortKey.Wall)
	if task.Finished {
		task.Ended = s.ToInstant(endTime)
	}
	return task, err
}
