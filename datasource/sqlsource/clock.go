package sqlsource

import (
	"context"
	"fmt"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

const (
	// maxSingleRowLag is the maximum lag for which a column's newest timestamp is sufficient evidence. Above it the
	// second newest is used, because the newest may be an outlier that is in the future on the engine's clock.
	maxSingleRowLag = 2 * time.Minute
	// keyScanRowCount is the number of instances read in descending key order if the start time has no index.
	keyScanRowCount = 100
)

// timestampColumn is a column in which the engine stores the time of a past event, never a due date.
type timestampColumn struct {
	Relation
	Time
}

// ReadMaxClockLag implements datasource.ClockReader.
func (s *Source) ReadMaxClockLag(
	ctx context.Context, sampleScope datasource.ClockEvidence, tolerance time.Duration,
) (time.Duration, error) {
	maxLag := s.Zone.MaxClockLag(s.Now(), s.Mapping.UTC)
	if observedLag, ok := s.clock.getMaxLag(s.Now()); ok {
		maxLag = min(maxLag, observedLag)
	}
	if sampleScope == datasource.EvidenceWithoutQuery {
		return maxLag, nil
	}
	for _, column := range s.listTimestampColumns() {
		if column.Indexed != (sampleScope == datasource.EvidenceIndexed) || !column.Indexed && maxLag <= tolerance {
			continue
		}
		lag, err := s.readColumnLag(ctx, column, maxLag)
		switch errorKind := sqldb.GetErrorKind(err); {
		case err == nil:
			maxLag = lag
		case ctx.Err() == nil && (errorKind == sqldb.KindTimeout || errorKind == sqldb.KindPrivilege):
			// Skip the unreadable column. maxLag remains a valid upper bound.
		default:
			return 0,
				fmt.Errorf("cannot read the newest timestamps of %s to verify the minimum age: %w", column.Expr, err)
		}
	}
	return maxLag, nil
}

// readColumnLag returns the lag bound from the newest values of column, at most maxLag. It ignores future timestamps.
func (s *Source) readColumnLag(
	ctx context.Context, column timestampColumn, maxLag time.Duration,
) (time.Duration, error) {
	now := s.Now()
	query := column.BuildSelect([]sqldb.SQL{column.Expr},
		s.MatchSince(column.Time, now.Add(-maxLag)), s.MatchBefore(column.Time, now))
	var timestamps []time.Time
	scanTimestamp := func(row sqldb.Row) (time.Time, error) {
		var timestamp sqldb.LocalTimestamp
		err := row.Scan(&timestamp)
		return s.ToInstant(timestamp), err
	}
	query = s.db.LimitRows(query+" ORDER BY "+column.Expr+" DESC", 2)
	if err := s.db.Read(ctx, query, newAppender(&timestamps, scanTimestamp)); err != nil {
		return 0, err
	}
	now = s.Now() // a row may have been written while the query ran
	for timestampIndex, timestamp := range timestamps {
		lag := max(0, now.Sub(timestamp))
		if timestampIndex > 0 || lag <= maxSingleRowLag {
			return min(maxLag, lag), nil
		}
	}
	return maxLag, nil
}

func (s *Source) listTimestampColumns() []timestampColumn {
	auditLog := s.Mapping.Audit
	if auditLog != nil { // the other relations are aggregates of the log
		return []timestampColumn{{auditLog.Relation, auditLog.Timestamp}}
	}
	instances := s.Mapping.Instances[0]
	columns := []timestampColumn{{instances.Relation, instances.Started}, {instances.Relation, instances.Ended}}
	if instances.ID.Numeric && instances.Started.Expr != "" && !instances.Started.Indexed {
		queryByKey := instances.BuildSelect([]sqldb.SQL{instances.Started.Expr}) + " ORDER BY " + instances.ID.Expr +
			" DESC"
		columns = append(columns, timestampColumn{
			Relation{From: "(" + s.db.LimitRows(queryByKey, keyScanRowCount) + ") bp_newest"},
			Time{Expr: "bp_newest." + getColumnAlias(0), Kind: instances.Started.Kind, Indexed: true},
		})
	}
	receivedRelation := s.Mapping.Received
	if receivedRelation != nil {
		columns = append(columns, timestampColumn{receivedRelation.Relation, receivedRelation.Timestamp})
	}
	for _, itemRelation := range s.Mapping.Queue {
		columns = append(columns, timestampColumn{itemRelation.Relation, itemRelation.Since})
	}
	for _, tasks := range s.Mapping.Tasks {
		finishedTasks := Relation{From: tasks.From, Where: And(tasks.Where, defaultToNever(tasks.Finished))}
		columns = append(columns,
			timestampColumn{tasks.Relation, tasks.Created}, timestampColumn{finishedTasks, tasks.Ended})
	}
	return slices.DeleteFunc(columns,
		func(candidate timestampColumn) bool { return candidate.Expr == "" || candidate.Where == Never })
}
