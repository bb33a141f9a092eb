package sqlsource

import (
	"context"

	"bpmtop/datasource/sqldb"
)

// readAggregates runs the queries as one statement, so that they read one snapshot.
func readAggregates[T any](
	ctx context.Context, db *sqldb.DB, queries []sqldb.SQL, scanRow func(sqldb.Row) (T, error),
) (groups []T, err error) {
	if len(queries) == 0 {
		return nil, nil
	}
	err = db.Count(ctx, buildUnionAll(queries), newAppender(&groups, scanRow))
	return groups, err
}

// aggregateSpec describes a row count of one relation, grouped by process and groupKeys.
type aggregateSpec struct {
	Relation
	where         sqldb.SQL
	process       Process
	timeColumn    Time
	includeOldest bool
	groupKeys     []sqldb.SQL // an empty key is selected as null and omitted from GROUP BY
}

// buildAggregate selects the count, the newest time, the oldest time if includeOldest, the three process names and
// the group keys; names and keys as text. It groups by code, and looks up names once per group.
func (s *Source) buildAggregate(spec aggregateSpec) sqldb.SQL {
	var keys, groupBy []sqldb.SQL
	addKey := func(expr sqldb.SQL) sqldb.SQL {
		if expr == "" {
			return ""
		}
		name := "bp_r." + getColumnAlias(len(keys))
		keys, groupBy = append(keys, expr), append(groupBy, name)
		return name
	}
	var labels []sqldb.SQL
	for _, nameExpr := range spec.process.listParts() {
		labels = append(labels, s.castText(nameExpr.buildLookup(s.db, addKey(nameExpr.Expr))))
	}
	for _, expr := range spec.groupKeys {
		labels = append(labels, s.castText(addKey(expr)))
	}
	timeColumn := "bp_r." + getColumnAlias(len(keys))
	aggregates := []sqldb.SQL{"COUNT(*)", "MAX(" + timeColumn + ")"}
	if spec.includeOldest {
		aggregates = append(aggregates, "MIN("+timeColumn+")")
	}
	if spec.timeColumn.Expr == "" {
		spec.timeColumn.Expr = s.db.BindTime(nullTime, spec.timeColumn.Kind)
	}
	subquery := Relation{From: "(" + spec.BuildSelect(append(keys, spec.timeColumn.Expr), spec.where) + ") bp_r"}
	return subquery.BuildSelect(append(aggregates, labels...)) + " GROUP BY " + sqldb.Join(groupBy, ", ")
}
