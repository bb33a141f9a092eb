package sqlsource

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// AggregateTimings implements datasource.StatsReader.
func (s *Source) AggregateTimings(
	ctx context.Context, kind datasource.TimingKind, scope datasource.Scope, window datasource.Window,
) ([]datasource.Timing, error) {
	relations, err := s.listExecutionRelations(kind)
	if err != nil {
		return nil, err
	}
	var branches []sqldb.SQL
	for _, relation := range relations {
		if relation.PrefilteredFrom != nil && !window.IsZero() {
			relation.From = relation.PrefilteredFrom(func(end Time) sqldb.SQL { return s.matchWindow(end, window) })
		}
		end, condition := s.buildUTCMillis(relation.Ended),
			And(s.matchWindow(relation.Ended, window), relation.Ended.Expr+" IS NOT NULL")
		if kind == datasource.TimingOpenAge {
			end = "CAST(" + sqldb.BindInt(window.Until.UnixMilli()) + " AS numeric(18))"
			condition = s.MatchBefore(relation.Started, window.Until)
		}
		where := And(condition, relation.Started.Expr+" IS NOT NULL", relation.Process.MatchScope(s.db, scope))
		branches = append(branches, s.selectDurations(relation, end+" - "+s.buildUTCMillis(relation.Started), where))
	}
	return readAggregates(ctx, s.db, []sqldb.SQL{buildTimingSummary(buildUnionAll(branches), relations)}, scanTiming)
}

// listExecutionRelations returns the relations for kind. Instances and tasks are converted to ActivityExecutions.
func (s *Source) listExecutionRelations(kind datasource.TimingKind) (relations []ActivityExecutions, err error) {
	switch kind {
	case datasource.TimingActivities:
		relations = s.Mapping.ActivityExecutions
		if len(relations) == 0 {
			err = datasource.UnsupportedError("this installation keeps no times of activities that bpmtop can read")
		}
	case datasource.TimingTasks:
		for _, tasks := range s.Mapping.Tasks {
			if tasks.Finished != "" && tasks.Created.Expr != "" && tasks.Ended.Expr != "" {
				tasks.Where = And(tasks.Where, tasks.Finished, "LOWER("+s.castText(tasks.State)+") = 'completed'")
				relations = append(relations, ActivityExecutions{
					Relation: tasks.Relation, Process: tasks.Process, Activity: cmp.Or(tasks.Name, tasks.Title),
					Started: tasks.Created, Ended: tasks.Ended,
				})
			}
		}
		if err = s.checkTaskSupport(); err == nil && len(relations) == 0 {
			err = datasource.UnsupportedError("this installation stores no finished tasks")
		}
	default:
		var relation Instances
		relation, err = s.getTimedInstances(kind != datasource.TimingOpenAge)
		condition := cmp.Or(relation.DurationFilter, s.states.matchClass(relation, datasource.Completed))
		if kind == datasource.TimingOpenAge {
			condition = s.states.matchOpen(relation)
		}
		relation.Where = And(relation.Where, condition)
		relations = []ActivityExecutions{{Relation: relation.Relation, Process: relation.Process,
			Started: relation.Started,
			Ended:   relation.Ended}}
	}
	return relations, err
}

// buildUTCMillis converts column to Unix milliseconds, so that a duration across a DST transition is correct.
func (s *Source) buildUTCMillis(column Time) sqldb.SQL {
	return "(" + s.buildMillis(column) + " - 60000 * " + BuildZoneOffset(s.db, s.Zone, column, false, s.Now()) + ")"
}

func (r ActivityExecutions) listNames() []NameExpr {
	return append(r.Process.listParts(), NameExpr{Expr: r.Activity})
}

// selectDurations selects the process names as c0 to c2, the activity as c3 and duration as c4. It resolves names by
// a join instead of a subquery, since it returns one row per activity execution.
func (s *Source) selectDurations(relation ActivityExecutions, duration, where sqldb.SQL) sqldb.SQL {
	keys, joins := []sqldb.SQL{duration}, sqldb.SQL("")
	var names []sqldb.SQL
	for _, nameExpr := range relation.listNames() {
		name := s.castText("")
		if nameExpr.Expr != "" {
			codeExpr := "bp_r." + getColumnAlias(len(keys))
			keys, name = append(keys, nameExpr.Expr), s.castText(codeExpr)
			lookup, alias := nameExpr.Lookup, "bp_l"+sqldb.Int(len(keys))
			if lookup != nil {
				joins += " LEFT JOIN " + lookup.Table.FromClause() + " " + alias +
					" ON " + alias + "." + lookup.Code + " = " + codeExpr
				name = "COALESCE(" + s.castText(alias+"."+lookup.Name) + ", " + name + ")"
			}
		}
		names = append(names, "NULLIF("+name+", '')")
	}
	subquery := Relation{From: "(" + relation.BuildSelect(keys, where) + ") bp_r" + joins}
	return subquery.BuildSelect(append(names, "bp_r.c0"))
}

var percentiles = []int{50, 90, 95, 99}

// buildTimingSummary computes exact percentiles by rank, since SQLite has no PERCENTILE_DISC. A negative duration,
// which is possible in the repeated hour of a DST change, counts as zero.
func buildTimingSummary(durationQuery sqldb.SQL, relations []ActivityExecutions) sqldb.SQL {
	// The sort is fastest with the most selective name first. A name that is always null would add a second sort.
	names, labels := sqldb.SQL("c2"), []sqldb.SQL{"NULL", "NULL", "c2", "NULL"}
	for _, columnIndex := range []int{3, 1, 0} {
		if slices.ContainsFunc(relations,
			func(r ActivityExecutions) bool { return r.listNames()[columnIndex].Expr != "" }) {
			names, labels[columnIndex] = names+", "+getColumnAlias(columnIndex), getColumnAlias(columnIndex)
		}
	}
	rankedQuery := "SELECT " + names + ", c4 AS ms, ROW_NUMBER() OVER (PARTITION BY " + names +
		" ORDER BY c4) AS place, " +
		"COUNT(c4) OVER (PARTITION BY " + names + ") AS total FROM (" + durationQuery + ") bp_d"
	aggregates := []sqldb.SQL{"COUNT(*)", "SUM(CASE WHEN ms > 0 THEN ms ELSE 0 END)", "MAX(ms)"}
	for _, percentile := range percentiles {
		aggregates = append(aggregates, "MIN(CASE WHEN 100 * place >= "+sqldb.Int(percentile)+" * total THEN ms END)")
	}
	for _, bound := range datasource.HistogramBounds {
		boundMillis := sqldb.Int(bound.Milliseconds())
		aggregates = append(aggregates, "COUNT(CASE WHEN ms < "+boundMillis+" THEN 1 END)")
	}
	columns := sqldb.Join(append(aggregates, labels...), ", ")
	return "SELECT " + columns + " FROM (" + rankedQuery + ") bp_t GROUP BY " + names
}

func scanTiming(row sqldb.Row) (datasource.Timing, error) {
	var timing datasource.Timing
	durations := []*time.Duration{&timing.Mean, &timing.Max, &timing.P50, &timing.P90, &timing.P95, &timing.P99}
	// Sums scan as decimals or as floats, depending on the database.
	aggregates := make([]float64, 1+len(durations)+len(datasource.HistogramBounds))
	process := &timing.Process
	err := row.Scan(appendTexts(appendNumbers(nil, aggregates), &process.Domain, &process.Composite, &process.Name,
		&timing.Name)...)
	timing.Count, aggregates[1] = int(aggregates[0]), math.Round(aggregates[1]/max(1, aggregates[0]))
	for i, duration := range durations {
		*duration = time.Duration(max(0, aggregates[1+i])) * time.Millisecond
	}
	previousCount := 0
	for i, cumulativeCount := range append(aggregates[1+len(durations):], aggregates[0]) {
		timing.Histogram[i], previousCount = int(cumulativeCount)-previousCount, int(cumulativeCount)
	}
	return timing, err
}
