package sqlsource

import (
	"context"
	"maps"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// CountNonRunning implements datasource.Counter.
func (s *Source) CountNonRunning(
	ctx context.Context, countQuery datasource.CountQuery,
) ([]datasource.InstanceCount, error) {
	var queries []sqldb.SQL
	for _, relation := range s.Mapping.Instances {
		queries = append(queries, s.buildOpenCountQueries(relation, countQuery, s.states.matchNonRunning(relation))...)
	}
	return s.readCounts(ctx, countQuery, queries)
}

// CountWithStuckItems implements datasource.QueueCounter. It reads up to sqldb.MaxIn owner ids first: an id list gives
// the planner the row count, so that it can choose between key lookups and an index of the open instances.
func (s *Source) CountWithStuckItems(
	ctx context.Context, countQuery datasource.CountQuery,
) ([]datasource.InstanceCount, error) {
	ownerQueries := s.buildOwnerQueries(s.Mapping.Queue, countQuery.ItemScope)
	if len(ownerQueries) == 0 {
		return nil, nil
	}
	query := s.db.LimitRows(buildUnionAll(ownerQueries), sqldb.MaxIn+1)
	ids, err := readAggregates(ctx, s.db, []sqldb.SQL{query}, func(row sqldb.Row) (id string, err error) {
		err = row.Scan(sqldb.ScanText(&id))
		return id, err
	})
	if err != nil {
		return nil, err
	}
	if len(ids) > sqldb.MaxIn {
		return s.countBySubquery(ctx, countQuery, ownerQueries)
	}
	slices.Sort(ids)
	return s.countByID(ctx, countQuery, slices.Compact(ids))
}

// countByID returns one count for each open instance among ids, which must be sorted.
func (s *Source) countByID(
	ctx context.Context, countQuery datasource.CountQuery, ids []string,
) (counts []datasource.InstanceCount, err error) {
	if countQuery.InstanceCache == nil {
		countQuery.InstanceCache = map[string]datasource.InstanceCount{}
	}
	// The cache entry of a former owner is never invalidated, so it is evicted.
	maps.DeleteFunc(countQuery.InstanceCache, func(id string, cachedCount datasource.InstanceCount) bool {
		_, isOwner := slices.BinarySearch(ids, id)
		return !isOwner && countQuery.ItemScope.Contains(cachedCount.Process)
	})
	isResolved := func(id string) bool { return id == "" || countQuery.InstanceCache[id].Count > 0 }
	uncachedIDs := slices.DeleteFunc(slices.Clone(ids), isResolved)
	for _, relation := range s.Mapping.Instances {
		isOpen := s.states.matchOpen(relation)
		if relation.Open != "" {
			// The planner assumes that rows with no end time are clustered, and would scan them all.
			isOpen = BuildFlag(isOpen) + " = 1"
		}
		for _, query := range s.buildOpenCountQueries(relation, countQuery,
			And(isOpen, relation.ID.MatchAny(s.db, uncachedIDs...)), relation.ID.Expr) {
			// Use Read, because the planner settings of Count underestimate the cost of thousands of random reads.
			err := s.db.Read(ctx, query, func(row sqldb.Row) error {
				var id string
				instanceCount, err := s.scanCount(row, countQuery, &id)
				countQuery.InstanceCache[id] = instanceCount
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	for _, id := range ids {
		if instanceCount, isOpen := countQuery.InstanceCache[id]; isOpen {
			counts = append(counts, instanceCount)
		}
	}
	return counts, nil
}

// countBySubquery makes the planner estimate many rows on both sides of the join, since for few instances it would
// rescan the owners in a nested loop. It underestimates the distinct rows of a UNION ALL, hence UNION. The CASE
// bypasses column statistics, which may predate an outage.
func (s *Source) countBySubquery(
	ctx context.Context, countQuery datasource.CountQuery, ownerQueries []sqldb.SQL,
) ([]datasource.InstanceCount, error) {
	scope := countQuery.Scope
	countQuery.Scope = datasource.Scope{}
	var queries []sqldb.SQL
	for _, relation := range s.Mapping.Instances {
		isSelected := And(s.states.matchOpen(relation), relation.Process.MatchScope(s.db, scope))
		isOwner := relation.ID.Expr + " IN (" + sqldb.Join(ownerQueries, " UNION ") + ")"
		where := And("CASE WHEN "+isSelected+" THEN 1 END IS NOT NULL", isOwner)
		queries = append(queries, s.buildOpenCountQueries(relation, countQuery, where)...)
	}
	return s.readCounts(ctx, countQuery, queries)
}

// buildOpenCountQueries counts the open instances that match condition, in countQuery.Window and, if requested, before
// it.
func (s *Source) buildOpenCountQueries(
	relation Instances, countQuery datasource.CountQuery, condition sqldb.SQL, extraKeys ...sqldb.SQL,
) []sqldb.SQL {
	where := s.matchStartWindow(relation, countQuery.Window)
	switch {
	case countQuery.AllHaveStartTime && relation.Started.Expr == "":
	case countQuery.IncludeOlderOpen && countQuery.Window.Until.IsZero():
		where = Always
	case countQuery.IncludeOlderOpen:
		where = s.matchStartedBefore(relation, countQuery.Window.Until)
	}
	return s.buildCountQueries(relation, countQuery, And(condition, where),
		s.buildBucket(relation.Started, countQuery, true),
		extraKeys...)
}
