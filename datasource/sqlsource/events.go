package sqlsource

import (
	"context"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// EventLog maps a table with one row per event, for an engine that pushes events. It replaces the polling of
// instances, so it must contain every event kind except "stuck", which is derived from the queue, including events
// found by reconciliation. Insert a row in the transaction that updates its instance. Any row but the newest may be
// deleted; a reader reports the number of rows that were deleted before it read them.
type EventLog struct {
	Relation
	// Sequence numbers the rows from 1 without gaps, in commit order. It must be indexed.
	Sequence  sqldb.SQL
	Timestamp Time
	Kind      sqldb.SQL // the text of a datasource.EventKind
	Process   Process

	Instance, Title, Detail sqldb.SQL
}

// ListLoggedEvents implements datasource.EventLogReader.
func (s *Source) ListLoggedEvents(
	ctx context.Context, afterSequence int64, limit int,
) ([]datasource.LoggedEvent, error) {
	eventLog := s.Mapping.Events
	if eventLog == nil {
		return nil, datasource.UnsupportedError("this engine has no event log")
	}
	texts := s.castTexts(append(eventLog.Process.buildNames(s.db), eventLog.Kind, eventLog.Instance, eventLog.Title,
		eventLog.Detail)...)
	columns := append([]sqldb.SQL{eventLog.Sequence, eventLog.Timestamp.Expr}, texts...)
	query := s.db.LimitRows(eventLog.BuildSelect(columns,
		eventLog.Sequence+" > "+sqldb.BindInt(afterSequence))+" ORDER BY 1",
		limit)
	return readRows(ctx, s.db, query, func(row sqldb.Row) (datasource.LoggedEvent, error) {
		var event datasource.LoggedEvent
		var timestamp sqldb.LocalTimestamp
		process := &event.Process
		err := row.Scan(appendTexts([]any{&event.Sequence, &timestamp},
			&process.Domain, &process.Composite, &process.Name, (*string)(&event.Kind), &event.InstanceID, &event.Title,
			&event.Detail)...)
		event.Time = s.ToInstant(timestamp)
		return event, err
	})
}

// ListStarted implements datasource.EventReader.
func (s *Source) ListStarted(
	ctx context.Context, filter datasource.EventFilter, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	relation, window := s.Mapping.Instances[0], datasource.Window{Since: filter.Since}
	where := s.matchWindow(relation.Started, window)
	return s.listEventRows(ctx, page,
		s.buildEventBranch(relation, filter.Scope, relation.Started.withWindow(window), where))
}

// ListEnded implements datasource.EventReader.
func (s *Source) ListEnded(
	ctx context.Context, filter datasource.EventFilter, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	relation, window := s.Mapping.Instances[0], datasource.Window{Since: filter.Since}
	where := And(s.MatchSince(relation.Ended, filter.Since), Not(s.states.matchOpen(relation)))
	return s.listEventRows(ctx, page,
		s.buildEventBranch(relation, filter.Scope, relation.Ended.withWindow(window), where))
}

// ListNonRunning implements datasource.EventReader. It sorts by id only, so that the planner scans no time index.
func (s *Source) ListNonRunning(
	ctx context.Context, scope datasource.Scope, page datasource.Page,
) (datasource.List[datasource.Instance], error) {
	var branches []unionBranch
	for _, relation := range s.Mapping.Instances {
		branches = append(branches, s.buildEventBranch(relation, scope, Time{}, s.states.matchNonRunning(relation)))
	}
	return s.listEventRows(ctx, page, branches...)
}

// buildEventBranch selects instances in the order of sortTime. sortTime occupies the column from which scanInstance
// reads the start time, so the start time is selected again as the last column.
func (s *Source) buildEventBranch(
	relation Instances, scope datasource.Scope, sortTime Time, where sqldb.SQL,
) unionBranch {
	startExpr := relation.Started.Expr
	if startExpr == "" {
		startExpr = s.db.BindTime(nullTime, relation.Started.Kind)
	}
	return unionBranch{
		Relation: relation.Relation, where: And(where, relation.Process.MatchScope(s.db, scope)),
		timeColumn: sortTime, id: relation.ID, columns: append(s.listInstanceColumns(relation), startExpr),
	}
}

func (s *Source) listEventRows(
	ctx context.Context, page datasource.Page, branches ...unionBranch,
) (datasource.List[datasource.Instance], error) {
	var segments []pageSegment
	for _, eventBranch := range branches {
		segments = append(segments, s.buildSegments([]unionBranch{eventBranch}, true)...)
	}
	scanRow := func(row sqldb.Row, sortKey *cursorPosition) (datasource.Instance, error) {
		var startTime sqldb.LocalTimestamp
		instance, err := s.scanInstance(extraColumnScanner{row, []any{&startTime}}, sortKey)
		instance.Started = s.ToInstant(startTime)
		return instance, err
	}
	return pager[datasource.Instance]{Source: s, scanRow: scanRow}.readPage(ctx, segments, page)
}
