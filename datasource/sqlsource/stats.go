package sqlsource

import (
	"cmp"
	"context"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// getTimedInstances returns the main relation, or an error if it has no start time or, if needsEnd, no end time.
func (s *Source) getTimedInstances(needsEnd bool) (Instances, error) {
	relation := s.Mapping.Instances[0]
	if relation.Started.Expr == "" || needsEnd && relation.Ended.Expr == "" {
		reason := cmp.Or(s.Mapping.NoArrivalsReason, "this engine does not record when instances start and end")
		return relation, datasource.UnsupportedError(reason)
	}
	return relation, nil
}

// CountEnded implements datasource.StatsReader.
func (s *Source) CountEnded(ctx context.Context, query datasource.CountQuery) ([]datasource.InstanceCount, error) {
	relation, err := s.getTimedInstances(true)
	if err != nil {
		return nil, err
	}
	relation.Started = relation.Ended // buildCountQueries filters and groups by Started
	where := And(Not(s.states.matchOpen(relation)), s.matchStartWindow(relation, query.Window))
	return s.readCounts(ctx, query,
		s.buildCountQueries(relation, query, where, s.buildBucket(relation.Ended, query, false)))
}

// CountStartsByUser implements datasource.StatsReader.
func (s *Source) CountStartsByUser(
	ctx context.Context, scope datasource.Scope, window datasource.Window,
) ([]datasource.UserStartCount, error) {
	relation, err := s.getTimedInstances(false)
	if err != nil {
		return nil, err
	}
	if relation.StartUser == "" {
		return nil, datasource.UnsupportedError("this engine does not record who starts an instance")
	}
	query := s.buildAggregate(aggregateSpec{
		Relation: relation.Relation,
		where:    And(s.matchStartWindow(relation, window), relation.Process.MatchScope(s.db, scope)),
		process:  relation.Process, timeColumn: relation.Started, groupKeys: []sqldb.SQL{relation.StartUser},
	})
	queries := []sqldb.SQL{query}
	groups, err := readAggregates(ctx, s.db, queries, func(row sqldb.Row) (group datasource.UserStartCount, err error) {
		var newestStart sqldb.LocalTimestamp
		process := &group.Process
		err = row.Scan(appendTexts([]any{&group.Count, &newestStart}, &process.Domain, &process.Composite,
			&process.Name, &group.User)...)
		group.Newest = s.ToInstant(newestStart)
		return group, err
	})
	return mergeRevisions(groups), err
}

// mergeRevisions sums the groups whose process codes resolve to the same name.
func mergeRevisions(groups []datasource.UserStartCount) (mergedGroups []datasource.UserStartCount) {
	slices.SortFunc(groups, func(a, b datasource.UserStartCount) int {
		return cmp.Or(cmp.Compare(a.User, b.User), a.Process.Compare(b.Process), b.Newest.Compare(a.Newest))
	})
	for _, group := range groups {
		mergedCount := len(mergedGroups)
		if mergedCount > 0 && mergedGroups[mergedCount-1].User == group.User &&
			mergedGroups[mergedCount-1].Process == group.Process {
			mergedGroups[mergedCount-1].Count += group.Count
		} else {
			mergedGroups = append(mergedGroups, group)
		}
	}
	return mergedGroups
}
