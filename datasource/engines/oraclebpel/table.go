package oraclebpel

import (
	"slices"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// table is a catalog table with an alias. The SQL for a missing column is "", as sqlsource.Mapping expects.
type table struct {
	*sqldb.Table
	alias sqldb.SQL
}

func (t table) exists() bool { return t.Table != nil }

func (t table) withAlias(alias sqldb.SQL) table { return table{Table: t.Table, alias: alias} }

func (t table) buildFrom() sqldb.SQL { return t.FromClause() + " " + t.alias }

func (t table) getColumn(name sqldb.SQL) sqldb.SQL {
	return sqlsource.OptionalColumn(t.Table, t.alias, name)
}

func (t table) newTime(name sqldb.SQL) sqlsource.Time {
	return sqlsource.NewTimeColumn(t.Table, t.alias, name)
}

func (t table) newNameExpr(name sqldb.SQL) sqlsource.NameExpr {
	return sqlsource.NameExpr{Expr: t.getColumn(name)}
}

func (t table) newRelation(conditions ...sqldb.SQL) sqlsource.Relation {
	return sqlsource.Relation{From: t.buildFrom(), Where: sqlsource.And(conditions...)}
}

// selectScalar returns a scalar subquery for expr. Unlike a join, it cannot duplicate the outer row.
func (t table) selectScalar(expr sqldb.SQL, conditions ...sqldb.SQL) sqldb.SQL {
	return "(SELECT " + expr + " FROM " + t.buildFrom() + " WHERE " + sqlsource.And(conditions...) + ")"
}

func (t table) buildNotExists(conditions ...sqldb.SQL) sqldb.SQL {
	return "NOT EXISTS " + t.selectScalar("1", conditions...)
}

// matchColumns returns the conjunction of equalities for those of columns that both t and otherTable have.
func (t table) matchColumns(otherTable table, columns sqldb.SQL) sqldb.SQL {
	return sqlsource.And(t.compareColumns(" = ", otherTable, columns)...)
}

// matchNullable returns the SQL condition that each of columns is equal in t and otherTable, or null in either.
func (t table) matchNullable(otherTable table, columns sqldb.SQL) sqldb.SQL {
	return sqlsource.Not(sqlsource.Or(t.compareColumns(" <> ", otherTable, columns)...))
}

func (t table) compareColumns(operator sqldb.SQL, otherTable table, columns sqldb.SQL) []sqldb.SQL {
	var conditions []sqldb.SQL
	for _, column := range sqldb.Fields(columns) {
		if t.HasColumns(column) && otherTable.HasColumns(column) {
			conditions = append(conditions, t.getColumn(column)+operator+otherTable.getColumn(column))
		}
	}
	return conditions
}

// buildCoalesce returns the COALESCE of the non-empty exprs.
func buildCoalesce(exprs ...sqldb.SQL) sqldb.SQL {
	exprs = slices.DeleteFunc(exprs, func(expr sqldb.SQL) bool { return expr == "" })
	if len(exprs) < 2 {
		return sqldb.Join(exprs, "")
	}
	return "COALESCE(" + sqldb.Join(exprs, ", ") + ")"
}

// wrapIfPresent returns wrapExpr(expr), or "" if expr is "".
func wrapIfPresent(expr sqldb.SQL, wrapExpr func(sqldb.SQL) sqldb.SQL) sqldb.SQL {
	if expr == "" {
		return ""
	}
	return wrapExpr(expr)
}

// buildCaseWhen returns a CASE expression whose value is expr if condition is true, and otherwise null.
func buildCaseWhen(condition, expr sqldb.SQL) sqldb.SQL {
	return "CASE WHEN " + condition + " THEN " + expr + " END"
}

// nullifyZeroKey converts a CIKEY column's 0, which means that the instance is unknown, to null.
func nullifyZeroKey(column sqldb.SQL) sqldb.SQL {
	return wrapIfPresent(column, func(key sqldb.SQL) sqldb.SQL { return buildCaseWhen(key+" > 0", key) })
}
