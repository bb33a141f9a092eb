package sqlsource

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// splitQueueByOwner returns the queue relations for a lookup by instance. It splits each into the rows whose owner is
// in an indexed column and the rows whose owner is computed.
func (s *Source) splitQueueByOwner() (queue []RecoveryItems) {
	for _, relation := range s.Mapping.Queue {
		column := relation.StoredOwner
		if column != "" {
			storedItems := relation
			storedItems.Where, storedItems.Owner, storedItems.Caller = And(relation.Where, column+" > 0"), column, ""
			relation.Where = And(relation.Where, Or(column+" IS NULL", column+" <= 0"))
			queue = append(queue, storedItems)
		}
		queue = append(queue, relation)
	}
	return queue
}

func (s *Source) matchOwner(relation RecoveryItems, ids ...string) sqldb.SQL {
	return Key{Expr: relation.Owner, Numeric: s.Mapping.Instances[0].ID.Numeric}.MatchAny(s.db, ids...)
}

func (s *Source) matchRelatedItems(relation RecoveryItems, ids ...string) sqldb.SQL {
	isCaller := Key{Expr: relation.Caller}.MatchAny(s.db, ids...)
	if relation.Owner != "" {
		isCaller = And(relation.Owner+" IS NULL", isCaller)
	}
	return Or(s.matchOwner(relation, ids...), isCaller)
}

// buildOwnerQueries selects, as "id", the owner of each stuck or exhausted item in scope, or null if it has none.
// An instance list must join each query separately: a UNION or an OR can use no index, and PostgreSQL may rescan a
// long queue for every instance.
func (s *Source) buildOwnerQueries(queue []RecoveryItems, scope datasource.Scope) (queries []sqldb.SQL) {
	builder := s.newVerdictBuilder(&s.MinAge)
	for _, relation := range queue {
		if relation.Owner != "" {
			fromClause := relation.BuildFromWhere(relation.Process.MatchScope(s.db, scope),
				builder.matchStuckOrExhausted(relation))
			queries = append(queries, "SELECT "+relation.Owner+" AS id"+fromClause)
		}
	}
	return queries
}

// readRelatedItems reads the recovery items that satisfy buildMatch for the instance ids. It may return a superset.
func (s *Source) readRelatedItems(
	ctx context.Context, ids []string, buildMatch func(RecoveryItems, ...string) sqldb.SQL,
) ([]datasource.RecoveryItem, error) {
	builder := s.newVerdictBuilder(&s.MinAge)
	var queries []sqldb.SQL
	for _, relation := range s.splitQueueByOwner() {
		conditions, err := s.buildChunkConditions(ctx, relation, ids, buildMatch)
		if err != nil {
			return nil, err
		}
		for _, where := range conditions {
			columns := append([]sqldb.SQL{relation.Since.Expr, relation.ID}, s.listItemColumns(relation, builder)...)
			queries = append(queries, relation.BuildSelect(columns, where))
		}
	}
	itemsByQuery := make([][]datasource.RecoveryItem, len(queries))
	scanRow := func(row sqldb.Row) (datasource.RecoveryItem, error) { return s.scanItem(row, &cursorPosition{}) }
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(2, 1+len(ids)/sqldb.MaxIn)) // use a second connection only for sqldb.MaxIn or more ids
	for queryIndex, query := range queries {
		// With the planner settings of Count, the ids are looked up by index. With Read, each chunk scans the queue.
		group.Go(func() error { return s.db.Count(ctx, query, newAppender(&itemsByQuery[queryIndex], scanRow)) })
	}
	err := group.Wait()
	return slices.Concat(itemsByQuery...), err
}

// buildChunkConditions returns a condition for each chunk of ids. Each may cost a table scan, so for a small
// relation it returns only Always.
func (s *Source) buildChunkConditions(
	ctx context.Context, relation RecoveryItems, ids []string, buildMatch func(RecoveryItems, ...string) sqldb.SQL,
) (conditions []sqldb.SQL, err error) {
	if len(ids) > sqldb.MaxIn {
		rowCount, threshold := 0, len(ids)/4
		query := "SELECT COUNT(*) FROM (" + s.db.LimitRows(relation.BuildSelect([]sqldb.SQL{"1"}), threshold) + ") bp_n"
		err := s.db.Read(ctx, query, func(row sqldb.Row) error { return row.Scan(&rowCount) })
		if err != nil || rowCount == 0 {
			return nil, err
		}
		if rowCount < threshold {
			return []sqldb.SQL{Always}, nil
		}
	}
	for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
		where := buildMatch(relation, chunk...)
		if where != Never {
			conditions = append(conditions, where)
		}
	}
	return conditions, nil
}

// markTroubled sets the class Troubled on instances with stuck items. It runs its own query: a join might use no index.
func (s *Source) markTroubled(ctx context.Context, instances []datasource.Instance) error {
	var runningIDs []string
	for _, instance := range instances {
		if instance.State.Class == datasource.Running {
			runningIDs = append(runningIDs, instance.ID)
		}
	}
	items, err := s.readRelatedItems(ctx, runningIDs, s.matchOwner)
	applyTroubledClass(instances, items)
	return err
}

func applyTroubledClass(instances []datasource.Instance, items []datasource.RecoveryItem) {
	ownerIDs := map[string]bool{}
	for _, item := range items {
		if item.Relation == datasource.RelationOwner && item.Verdict != datasource.InFlight {
			ownerIDs[item.InstanceID] = true
		}
	}
	for instanceIndex := range instances {
		instance := &instances[instanceIndex]
		if ownerIDs[instance.ID] && instance.State.Class == datasource.Running {
			instance.State.Class = datasource.Troubled
		}
	}
}
