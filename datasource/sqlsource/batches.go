package sqlsource

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// Batches maps the record counts of the main relation, for an engine in which each row describes a batch of records.
type Batches struct {
	Layout datasource.BatchLayout
	// Keys, Counters and Values have the same order as the names in Layout. Counters, In and Out are never null.
	Keys             []Key
	Counters, Values []sqldb.SQL
	In, Out          sqldb.SQL
}

const errNoBatches = datasource.UnsupportedError("this engine stores no record counts: they require an audit table")

func (s *Source) getBatchLayout() *datasource.BatchLayout {
	if s.Mapping.Batches == nil {
		return nil
	}
	return &s.Mapping.Batches.Layout
}

// SumBatches implements datasource.BatchReader.
func (s *Source) SumBatches(
	ctx context.Context, scope datasource.Scope, window datasource.Window,
) ([]datasource.BatchSum, error) {
	batches, relation := s.Mapping.Batches, s.Mapping.Instances[0]
	if batches == nil {
		return nil, errNoBatches
	}
	bucket := s.buildBucketIndex(relation.Started, datasource.QuarterHour)
	keys := []sqldb.SQL{s.castText(relation.Process.Name.buildName(s.db)), relation.State.Expr, s.castText(bucket)}
	aggregates := []sqldb.SQL{"COUNT(*)"}
	for i := range batches.Counters {
		aggregates = append(aggregates, "SUM("+getColumnAlias(len(keys)+i)+")")
	}
	subquery := relation.BuildSelect(append(keys, batches.Counters...), s.matchStartWindow(relation, window),
		relation.Process.MatchScope(s.db, scope))
	query := "SELECT c0, c1, c2, " + sqldb.Join(aggregates, ", ") + " FROM (" + subquery + ") bp_r GROUP BY c0, c1, c2"
	return readAggregates(ctx, s.db, []sqldb.SQL{query}, func(row sqldb.Row) (datasource.BatchSum, error) {
		batchSum := datasource.BatchSum{Counters: make([]float64, len(batches.Counters))}
		var stateCode, bucket string
		dests := append(appendTexts(nil, &batchSum.Process.Name, &stateCode, &bucket), &batchSum.Count)
		err := row.Scan(appendNumbers(dests, batchSum.Counters)...)
		bucketStart, startErr := sqldb.ParseBucketKey(bucket, datasource.QuarterHour)
		batchSum.State, batchSum.BucketStart = s.states.getState(stateCode), s.ToInstant(bucketStart)
		return batchSum, cmp.Or(err, startErr)
	})
}

// ListBatchRows implements datasource.BatchReader.
func (s *Source) ListBatchRows(
	ctx context.Context, key string, window datasource.Window,
) ([]datasource.BatchRow, error) {
	batches, relation := s.Mapping.Batches, s.Mapping.Instances[0]
	if batches == nil {
		return nil, errNoBatches
	}
	extraColumns := slices.Concat([]sqldb.SQL{batches.In, batches.Out}, batches.Counters)
	for _, batchKey := range batches.Keys {
		extraColumns = append(extraColumns, s.castText(batchKey.Expr))
	}
	where := And(batches.Keys[0].MatchAny(s.db, key), s.matchWindow(relation.Started, window))
	query := s.selectInstances(relation, where, append(extraColumns, s.castTexts(batches.Values...)...)...)
	query = s.db.LimitRows(query+" ORDER BY 1, 2", datasource.MaxTraceRows+1)
	batchRows, err := readRows(ctx, s.db, query, func(row sqldb.Row) (batchRow datasource.BatchRow, err error) {
		texts := make([]string, len(batches.Keys)+len(batches.Values))
		batchRow.Keys, batchRow.Values = texts[:len(batches.Keys)], texts[len(batches.Keys):]
		batchRow.Counters = make([]float64, len(batches.Counters))
		dests := appendNumbers([]any{&batchRow.In, &batchRow.Out}, batchRow.Counters)
		for i := range texts {
			dests = appendTexts(dests, &texts[i])
		}
		batchRow.Instance, err = s.scanInstance(extraColumnScanner{row, dests}, &cursorPosition{})
		return batchRow, err
	})
	if len(batchRows) > datasource.MaxTraceRows {
		return nil, fmt.Errorf("key %q matches more than %d rows: narrow the window", key, datasource.MaxTraceRows)
	}
	return batchRows, err
}
