package sqlsource

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// ListInstances implements datasource.InstanceReader.
func (s *Source) ListInstances(
	ctx context.Context, filter datasource.InstanceFilter, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	var segments []pageSegment
	for i, relation := range s.Mapping.Instances {
		where, err := s.matchInstanceFilter(relation, filter, i == 0)
		if err != nil {
			return datasource.List[datasource.Instance]{}, err
		}
		segments = append(segments, s.buildInstanceSegments(relation, filter, where)...)
	}
	instancePager := pager[datasource.Instance]{Source: s, newestFirst: true, scanRow: s.scanInstance}
	instanceList, err := instancePager.readPage(ctx, segments, page)
	if err != nil {
		return instanceList, err
	}
	return instanceList, s.markTroubled(ctx, instanceList.Rows)
}

// buildInstanceSegments returns a separate query for each kind of search match, exact matches first, because their
// disjunction could use no index.
func (s *Source) buildInstanceSegments(
	relation Instances, filter datasource.InstanceFilter, where sqldb.SQL,
) []pageSegment {
	inWindow, startColumn := s.matchWindow(relation.Started, filter.Window), relation.Started.withWindow(filter.Window)
	if filter.OnlyOlderOpen {
		inWindow, startColumn = s.matchOlderOpen(relation, filter.Window.Since), relation.Started
	}
	classConditions := s.listClassMatches(relation, filter.Classes)
	buildSegments := func(startColumn Time, isSelective bool, conditions ...sqldb.SQL) []pageSegment {
		var branches []unionBranch
		for _, classCondition := range classConditions {
			branches = append(branches, unionBranch{
				Relation: relation.Relation, where: And(append(conditions, where, classCondition)...),
				timeColumn: startColumn, id: relation.ID, columns: s.listInstanceColumns(relation), mayOverlap: true,
			})
		}
		return s.buildSegments(branches, isSelective)
	}
	if filter.Search == "" {
		return buildSegments(startColumn, len(filter.IDs)+len(filter.Keys.Values) > 0, inWindow)
	}
	exactWindow := inWindow
	if filter.ExactMatchIgnoresWindow {
		exactWindow = Always
	}
	var segments []pageSegment
	previousMatches := Never
	for _, match := range s.listExactMatches(relation, filter.Search) {
		segments = append(segments, buildSegments(relation.Started, true, exactWindow, match, Not(previousMatches))...)
		previousMatches = Or(previousMatches, match)
	}
	inTitle := s.matchSubstring(filter.Search, relation.Title)
	return append(segments, buildSegments(startColumn, false, inWindow, inTitle, Not(previousMatches))...)
}

func (s *Source) listExactMatches(relation Instances, search string) []sqldb.SQL {
	alternatives := []sqldb.SQL{relation.ID.MatchAny(s.db, search)}
	for _, key := range relation.Keys {
		condition := s.matchKey(relation, key, []string{search})
		if key.From == "" {
			alternatives[0] = Or(alternatives[0], condition)
		} else {
			alternatives = append(alternatives, condition)
		}
	}
	return alternatives
}

// matchOlderOpen matches the open instances whose start time is before since, or unknown.
func (s *Source) matchOlderOpen(relation Instances, since time.Time) sqldb.SQL {
	return And(s.states.matchOpen(relation), s.matchStartedBefore(relation, since))
}

func (s *Source) matchStartedBefore(relation Instances, since time.Time) sqldb.SQL {
	switch {
	case relation.Started.Expr == "":
		return Always
	case since.IsZero():
		return relation.Started.Expr + " IS NULL"
	case relation.Started.NotNull:
		return s.MatchBefore(relation.Started, since)
	default:
		return Or(s.MatchBefore(relation.Started, since), relation.Started.Expr+" IS NULL")
	}
}

// MatchEndedBefore returns the conditions that an instance of relation is closed and ended before cutoff.
func (s *Source) MatchEndedBefore(relation Instances, cutoff time.Time) []sqldb.SQL {
	return []sqldb.SQL{Not(s.states.matchOpen(relation)), s.MatchBefore(relation.Ended, cutoff)}
}

func (s *Source) matchInstanceFilter(
	relation Instances, filter datasource.InstanceFilter, isMain bool,
) (sqldb.SQL, error) {
	conditions := []sqldb.SQL{relation.Process.MatchScope(s.db, filter.Scope)}
	if len(filter.IDs) > 0 {
		conditions = append(conditions, relation.ID.MatchAny(s.db, filter.IDs...))
	}
	if len(filter.Keys.Values) > 0 {
		key, err := relation.findKey(filter.Keys.Field, isMain)
		if err != nil {
			return "", err
		}
		conditions = append(conditions, s.matchKey(relation, key, filter.Keys.Values))
	}
	if !filter.EndedBefore.IsZero() {
		conditions = append(conditions, s.MatchEndedBefore(relation, filter.EndedBefore)...)
	}
	if !filter.Ended.IsZero() {
		conditions = append(conditions, Not(s.states.matchOpen(relation)), s.matchWindow(relation.Ended, filter.Ended))
	}
	if filter.OnlyRoots && relation.Parent != "" {
		conditions = append(conditions, cmp.Or(relation.Root, relation.Parent+" IS NULL"))
	}
	inStates := matchAny(filter.States, func(name string) sqldb.SQL { return s.states.matchName(relation, name) })
	return And(append(conditions, inStates)...), nil
}

// listClassMatches returns alternative conditions for membership in classes. An instance may match several.
func (s *Source) listClassMatches(relation Instances, classes []datasource.Class) []sqldb.SQL {
	matchStoredClasses := func(classes []datasource.Class) sqldb.SQL {
		return matchAny(classes, func(class datasource.Class) sqldb.SQL { return s.states.matchClass(relation, class) })
	}
	runningCondition := s.states.matchClass(relation, datasource.Running)
	ownerQueries := s.buildOwnerQueries(s.splitQueueByOwner(), datasource.Scope{})
	includesTroubled := slices.Contains(classes, datasource.Troubled)
	if len(ownerQueries) == 0 || includesTroubled == slices.Contains(classes, datasource.Running) {
		return []sqldb.SQL{matchStoredClasses(classes)}
	}
	if !includesTroubled {
		for _, ownerQuery := range ownerQueries {
			nonNullIDs := "SELECT bp_o.id FROM (" + ownerQuery + ") bp_o WHERE bp_o.id IS NOT NULL"
			runningCondition = And(runningCondition, s.db.NotIn(relation.ID.Expr, nonNullIDs))
		}
		alternatives := []sqldb.SQL{runningCondition}
		isRunning := func(c datasource.Class) bool { return c == datasource.Running }
		otherClasses := slices.DeleteFunc(slices.Clone(classes), isRunning)
		if len(otherClasses) > 0 {
			alternatives = append(alternatives, matchStoredClasses(otherClasses))
		}
		return alternatives
	}
	alternatives := []sqldb.SQL{matchStoredClasses(classes)}
	for _, ownerQuery := range ownerQueries {
		// BuildFlag bypasses the state's statistics, so that the planner looks up each id. With statistics that predate
		// an outage it estimates no open instance, and would rescan the ids in a nested loop.
		alternatives = append(alternatives,
			And(BuildFlag(runningCondition)+" = 1", relation.ID.Expr+" IN ("+ownerQuery+")"))
	}
	return alternatives
}

func (s *Source) listInstanceColumns(relation Instances) []sqldb.SQL {
	texts := append(relation.Process.buildNames(s.db), relation.State.Expr, relation.Title, relation.Revision,
		relation.Parent, relation.Flow.Expr)
	return append([]sqldb.SQL{relation.Ended.Expr}, s.castTexts(texts...)...)
}

func (s *Source) scanInstance(row sqldb.Row, sortKey *cursorPosition) (datasource.Instance, error) {
	var instance datasource.Instance
	var endTime sqldb.LocalTimestamp
	var stateCode string
	process := &instance.Process
	err := row.Scan(appendTexts([]any{&sortKey.Wall, sqldb.ScanText(&sortKey.ID), &endTime},
		&process.Domain, &process.Composite, &process.Name, &stateCode,
		&instance.Title, &instance.Revision, &instance.ParentID, &instance.FlowID)...)
	instance.ID, instance.Started, instance.State = sortKey.ID, s.ToInstant(sortKey.Wall), s.states.getState(stateCode)
	if !instance.State.Class.IsOpen() {
		instance.Ended = s.ToInstant(endTime)
	}
	return instance, err
}

// selectInstances returns an unordered query for scanInstance.
func (s *Source) selectInstances(relation Instances, where sqldb.SQL, extraColumns ...sqldb.SQL) sqldb.SQL {
	sortKey := []sqldb.SQL{relation.Started.Expr, relation.ID.Expr}
	return relation.BuildSelect(slices.Concat(sortKey, s.listInstanceColumns(relation), extraColumns), where)
}
