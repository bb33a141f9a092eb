package sqlsource

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// CountCapabilities implements datasource.Counter.
func (s *Source) CountCapabilities() datasource.CountCapabilities {
	mainRelation := s.Mapping.Instances[0]
	return datasource.CountCapabilities{
		Indexed: mainRelation.Started.Indexed && mainRelation.Ended.Indexed, StartIndexed: mainRelation.Started.Indexed,
		RunningState: s.states.getState(s.Mapping.Running),
	}
}

// buildBucket returns a row's time bucket. If includesOlder, it is null for rows that started before the window.
func (s *Source) buildBucket(startColumn Time, query datasource.CountQuery, includesOlder bool) sqldb.SQL {
	if startColumn.Expr == "" {
		return ""
	}
	bucket := s.buildBucketIndex(startColumn, cmp.Or(query.BucketWidth, 100*365*24*time.Hour))
	inWindow := s.MatchSince(startColumn, query.Window.Since)
	if includesOlder && inWindow != Always {
		return "CASE WHEN " + inWindow + " THEN " + bucket + " END"
	}
	return bucket
}

// buildCountQueries returns one query for scanCount, or none if where is Never.
func (s *Source) buildCountQueries(
	relation Instances, query datasource.CountQuery, where, bucket sqldb.SQL, extraKeys ...sqldb.SQL,
) []sqldb.SQL {
	if where == Never {
		return nil
	}
	keys := append([]sqldb.SQL{relation.State.Expr, bucket}, extraKeys...)
	where = And(where, relation.Process.MatchScope(s.db, query.Scope))
	spec := aggregateSpec{Relation: relation.Relation, where: where, timeColumn: relation.Started, groupKeys: keys}
	if !query.MergeProcesses {
		spec.process = relation.Process
	}
	return []sqldb.SQL{s.buildAggregate(spec)}
}

func (s *Source) scanCount(
	row sqldb.Row, query datasource.CountQuery, extraKeys ...*string,
) (instanceCount datasource.InstanceCount, err error) {
	var newestStart sqldb.LocalTimestamp
	var stateCode, bucket string
	process := &instanceCount.Process
	dests := appendTexts([]any{&instanceCount.Count, &newestStart}, &process.Domain, &process.Composite, &process.Name,
		&stateCode, &bucket)
	if err := row.Scan(appendTexts(dests, extraKeys...)...); err != nil {
		return instanceCount, err
	}
	bucketStart, err := sqldb.ParseBucketKey(bucket, query.BucketWidth)
	instanceCount.State = s.states.getState(stateCode)
	instanceCount.Newest = s.ToInstant(newestStart)
	instanceCount.BucketStart = s.ToInstant(bucketStart)
	s.clock.observeTimestamp(instanceCount.Newest, s.Now())
	return instanceCount, err
}

func (s *Source) readCounts(
	ctx context.Context, query datasource.CountQuery, queries []sqldb.SQL,
) ([]datasource.InstanceCount, error) {
	scanRow := func(row sqldb.Row) (datasource.InstanceCount, error) { return s.scanCount(row, query) }
	return readAggregates(ctx, s.db, queries, scanRow)
}

func (s *Source) matchStartWindow(relation Instances, window datasource.Window) sqldb.SQL {
	switch {
	case relation.Started.Expr == "" || !window.Since.IsZero() && window.Since.Equal(window.Until):
		return Never
	case window.IsZero():
		return relation.Started.Expr + " IS NOT NULL"
	default:
		return s.matchWindow(relation.Started, window)
	}
}

// CountInstances implements datasource.Counter.
func (s *Source) CountInstances(ctx context.Context, query datasource.CountQuery) ([]datasource.InstanceCount, error) {
	s.cache.clearEntries()
	var queries []sqldb.SQL
	for _, relation := range s.Mapping.Instances {
		inWindow, isOlderOpen := And(s.matchStartWindow(relation, query.Window),
			s.MatchBefore(relation.Started, query.AsOf)), Never
		relationAsOf, openStates, endedSince := s.buildStatesAsOf(relation, query.AsOf)
		if query.IncludeOlderOpen {
			cutoff := query.Window.Since
			if !query.AsOf.IsZero() && query.AsOf.Before(cutoff) {
				cutoff = query.AsOf
			}
			isOlderOpen = s.matchOlderOpen(relation, cutoff)
			wasOpen := And(endedSince, Not(s.states.matchOpen(relation)), s.matchStartedBefore(relation, cutoff))
			queries = append(queries, s.buildCountQueries(relationAsOf, query, wasOpen, "")...)
		}
		if relation.Started.Indexed {
			queries = append(queries,
				s.buildCountQueries(relationAsOf, query, inWindow, s.buildBucket(relation.Started, query, false))...)
			queries = append(queries, s.buildCountQueries(openStates, query, isOlderOpen, "")...)
		} else { // one table scan counts both the window and the older open instances
			bucket := s.buildBucket(relation.Started, query, true)
			queries = append(queries, s.buildCountQueries(relationAsOf, query, Or(inWindow, isOlderOpen), bucket)...)
		}
	}
	return s.readCounts(ctx, query, queries)
}

// SummarizeCounts implements datasource.IncrementalCounter.
func (s *Source) SummarizeCounts(
	ctx context.Context, query datasource.CountQuery,
) (summary datasource.CountSummary, err error) {
	relation := s.Mapping.Instances[0]
	inWindow := And(s.matchStartWindow(relation, query.Window), s.MatchBefore(relation.Started, query.AsOf))
	bucket := s.buildBucket(relation.Started, query, false)
	relationAsOf, openStates, endedSince := s.buildStatesAsOf(relation, query.AsOf)
	summary.Mutable, err = s.readCounts(ctx, query, slices.Concat( // a single query with OR could use no index
		s.buildCountQueries(openStates, query, And(inWindow, s.states.matchOpen(relation)), bucket),
		s.buildCountQueries(relationAsOf, query, And(inWindow, endedSince, Not(s.states.matchOpen(relation))), bucket),
		s.buildCountQueries(relationAsOf, query,
			And(inWindow, defaultToNever(relation.MutableAfterEnd), Not(endedSince)),
			bucket)))
	if err != nil {
		return summary, err
	}
	totalQuery := relation.BuildSelect([]sqldb.SQL{"COUNT(*)"}, inWindow,
		relation.Process.MatchScope(s.db, query.Scope))
	err = s.db.Count(ctx, totalQuery, func(row sqldb.Row) error { return row.Scan(&summary.Total) })
	return summary, err
}

// buildStatesAsOf returns relation with its states as of asOf, a cheaper variant that is correct only for open
// instances, and the condition that an instance has ended since asOf.
func (s *Source) buildStatesAsOf(
	relation Instances, asOf time.Time,
) (allStates, openStates Instances, endedSince sqldb.SQL) {
	if asOf.IsZero() {
		return relation, relation, Never
	}
	runningLiteral, stateExpr := s.states.buildLiteral(relation.State, s.Mapping.Running),
		cmp.Or(relation.MergedState, relation.State.Expr)
	if !relation.State.Numeric {
		runningLiteral, stateExpr = s.castText(runningLiteral), s.castText(stateExpr)
	}
	allStates, openStates, endedSince = relation, relation, s.MatchSince(relation.Ended, asOf)
	allStates.State.Expr = "CASE WHEN " + endedSince + " THEN " + runningLiteral + " ELSE " + stateExpr + " END"
	if relation.Open == "" || relation.MergedState != "" { // otherwise an open instance may have an unknown state
		openStates.State.Expr = runningLiteral
	}
	return allStates, openStates, endedSince
}

// CountReceived implements datasource.ReceivedCounter. Its counts have no state.
func (s *Source) CountReceived(ctx context.Context, query datasource.CountQuery) ([]datasource.InstanceCount, error) {
	received := s.Mapping.Received
	if received == nil {
		return nil, datasource.UnsupportedError(s.getCapabilities().NoReceivedReason)
	}
	relation := Instances{Relation: received.Relation, Process: received.Process, Started: received.Timestamp}
	bucket := s.buildBucket(relation.Started, query, false)
	return s.readCounts(ctx, query,
		s.buildCountQueries(relation, query, s.matchStartWindow(relation, query.Window), bucket))
}

// ReadStartTimeRange implements datasource.Counter.
func (s *Source) ReadStartTimeRange(ctx context.Context) (oldestStart, newestStart time.Time, err error) {
	relation := s.Mapping.Instances[0]
	if relation.Started.Expr == "" {
		return oldestStart, newestStart, nil
	}
	minStart, maxStart := "MIN("+relation.Started.Expr+")", "MAX("+relation.Started.Expr+")"
	query := relation.BuildSelect([]sqldb.SQL{minStart, maxStart})
	if relation.Started.Indexed { // Oracle and SQLite optimise MIN or MAX by an index only if a query has one of them
		query = relation.BuildSelect([]sqldb.SQL{minStart, minStart}) + " UNION ALL " +
			relation.BuildSelect([]sqldb.SQL{maxStart, maxStart})
	}
	err = s.db.Read(ctx, query, func(row sqldb.Row) error {
		var minStart, maxStart sqldb.LocalTimestamp
		err := row.Scan(&minStart, &maxStart)
		firstStart, lastStart := s.ToInstant(minStart), s.ToInstant(maxStart)
		if oldestStart.IsZero() || firstStart.Before(oldestStart) {
			oldestStart = firstStart
		}
		if lastStart.After(newestStart) {
			newestStart = lastStart
		}
		return err
	})
	return oldestStart, newestStart, err
}
