package sqlsource

import (
	"cmp"
	"context"
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// maxCauseLength is the maximum number of characters of an error text in a list. The detail view shows the full text.
const maxCauseLength = 700

func (s *Source) checkQueueSupport() error {
	if len(s.Mapping.Queue) == 0 {
		return datasource.UnsupportedError(s.getCapabilities().NoQueueReason)
	}
	return nil
}

// ListRecoveryItems implements datasource.QueueReader.
func (s *Source) ListRecoveryItems(
	ctx context.Context, filter datasource.RecoveryItemFilter, page datasource.Page,
) (datasource.List[datasource.RecoveryItem], error) {
	if err := s.checkQueueSupport(); err != nil {
		return datasource.List[datasource.RecoveryItem]{}, err
	}
	builder := s.newVerdictBuilder(cmp.Or(filter.MinAge, &s.MinAge))
	queue := s.Mapping.Queue
	if len(filter.InstanceIDs) > 0 {
		queue = s.splitQueueByOwner()
	}
	var branches []unionBranch
	for _, relation := range queue {
		branches = append(branches, unionBranch{
			Relation: relation.Relation, where: s.matchItemFilter(relation, filter, builder),
			timeColumn: relation.Since.withWindow(filter.Window), id: Key{Expr: relation.ID},
			columns: s.listItemColumns(relation, builder),
		})
	}
	isSelective := len(filter.IDs)+len(filter.InstanceIDs) > 0
	itemPager := pager[datasource.RecoveryItem]{Source: s, scanRow: s.scanItem}
	return itemPager.readPage(ctx, s.buildSegments(branches, isSelective), page)
}

func (s *Source) matchItemFilter(
	relation RecoveryItems, filter datasource.RecoveryItemFilter, builder verdictBuilder,
) sqldb.SQL {
	matchVerdict := func(verdict datasource.Verdict) sqldb.SQL {
		return builder.buildVerdict(relation) + " = " + sqldb.Bind(string(verdict))
	}
	conditions := []sqldb.SQL{
		relation.Process.MatchScope(s.db, filter.Scope), s.matchWindow(relation.Since, filter.Window),
		matchAny(filter.Verdicts, matchVerdict),
		matchAny(filter.Kinds, func(kind string) sqldb.SQL { return relation.Kind + " = " + sqldb.Bind(kind) }),
	}
	if len(filter.IDs) > 0 {
		conditions = append(conditions, Key{Expr: relation.ID}.MatchAny(s.db, filter.IDs...))
		if relation.IndexedPrefilter != nil && len(filter.IDs) <= sqldb.MaxIn { // for more ids, a scan is no slower
			conditions = append(conditions, relation.IndexedPrefilter(filter.IDs))
		}
	}
	if len(filter.InstanceIDs) > 0 {
		conditions = append(conditions, s.matchRelatedItems(relation, filter.InstanceIDs...))
	}
	if filter.Search != "" {
		conditions = append(conditions,
			Or(Key{Expr: relation.ID}.MatchAny(s.db, filter.Search), s.matchRelatedItems(relation, filter.Search),
				s.matchSubstring(filter.Search, s.truncateText(relation.Cause), relation.Activity)))
	}
	return And(conditions...)
}

func (s *Source) truncateText(expr sqldb.SQL) sqldb.SQL {
	if expr == "" {
		return ""
	}
	return s.db.TruncateText(expr, maxCauseLength)
}

func (s *Source) listItemColumns(relation RecoveryItems, builder verdictBuilder) []sqldb.SQL {
	return s.castTexts(append(relation.Process.buildNames(s.db),
		relation.Kind, relation.Owner, relation.Caller, builder.buildVerdict(relation), s.truncateText(relation.Cause),
		relation.Activity, relation.Attempts, relation.Revision, relation.Conversation, relation.Ref,
		BuildFlag(relation.Deferred))...)
}

func (s *Source) scanItem(row sqldb.Row, sortKey *cursorPosition) (datasource.RecoveryItem, error) {
	var item datasource.RecoveryItem
	var ownerID, callerID, attemptsText, deferredFlag string
	process := &item.Process
	err := row.Scan(appendTexts([]any{&sortKey.Wall}, &sortKey.ID, &process.Domain, &process.Composite, &process.Name,
		&item.Kind, &ownerID, &callerID, (*string)(&item.Verdict), &item.Cause,
		&item.Activity, &attemptsText, &item.Revision, &item.ConversationID, &item.Ref, &deferredFlag)...)
	item.ID, item.Since = sortKey.ID, s.ToInstant(sortKey.Wall)
	item.InstanceID, item.Deferred = cmp.Or(ownerID, callerID), deferredFlag == "1"
	switch {
	case ownerID != "":
		item.Relation = datasource.RelationOwner
	case callerID != "":
		item.Relation = datasource.RelationCaller
	default:
		item.Relation = datasource.RelationNone
	}
	if attemptCount, err := strconv.Atoi(attemptsText); err == nil {
		item.Attempts = &attemptCount
	}
	return item, err
}

// CountBacklog implements datasource.QueueCounter. The result may have several rows for one process and verdict.
func (s *Source) CountBacklog(ctx context.Context, scope datasource.Scope) ([]datasource.BacklogCount, error) {
	if err := s.checkQueueSupport(); err != nil {
		return nil, err
	}
	builder := s.newVerdictBuilder(&s.MinAge)
	var queries []sqldb.SQL
	for _, relation := range s.Mapping.Queue {
		queries = append(queries, s.buildAggregate(aggregateSpec{
			Relation: relation.Relation, where: relation.Process.MatchScope(s.db, scope), process: relation.Process,
			timeColumn: relation.Since, groupKeys: []sqldb.SQL{builder.buildVerdict(relation)}, includeOldest: true,
		}))
	}
	return readAggregates(ctx, s.db, queries, func(row sqldb.Row) (datasource.BacklogCount, error) {
		var backlogCount datasource.BacklogCount
		var oldestTime, newestTime sqldb.LocalTimestamp
		process := &backlogCount.Process
		dests := []any{&backlogCount.Count, &newestTime, &oldestTime}
		err := row.Scan(appendTexts(dests, &process.Domain, &process.Composite, &process.Name,
			(*string)(&backlogCount.Verdict))...)
		backlogCount.Oldest, backlogCount.Newest = s.ToInstant(oldestTime), s.ToInstant(newestTime)
		s.clock.observeTimestamp(backlogCount.Newest, s.Now())
		return backlogCount, err
	})
}
