package activiti

import (
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// NewRelation returns the rows of table, with alias, that satisfy conditions. It returns the zero value for a nil
// table.
func NewRelation(table *sqldb.Table, alias sqldb.SQL, conditions ...sqldb.SQL) sqlsource.Relation {
	if table == nil {
		return sqlsource.Relation{}
	}
	return sqlsource.Relation{From: table.FromClause() + " " + alias, Where: sqlsource.And(conditions...)}
}

// BuildExists returns the SQL condition that relation has at least one row.
func BuildExists(relation sqlsource.Relation) sqldb.SQL {
	return "EXISTS (" + relation.BuildSelect([]sqldb.SQL{"1"}) + ")"
}

// MapProcess maps a row's process through a lookup of definitionColumn in ACT_RE_PROCDEF. The definition id is
// never parsed, since it is only a UUID if the process key is long.
func (s *Schema) MapProcess(table *sqldb.Table, alias, definitionColumn sqldb.SQL) sqlsource.Process {
	return sqlsource.Process{
		Domain: sqlsource.NameExpr{Expr: sqlsource.OptionalColumn(table, alias, "tenant_id_")},
		Name: sqlsource.NameExpr{Expr: alias + "." + definitionColumn,
			Lookup: &sqlsource.Lookup{Table: s.Definitions, Code: "ID_", Name: "KEY_"}},
	}
}

// SelectVersion returns a subquery for the version of the definition whose id is the expression definitionID.
func (s *Schema) SelectVersion(definitionID sqldb.SQL) sqldb.SQL {
	return "(SELECT d.VERSION_ FROM " + s.Definitions.FromClause() + " d WHERE d.ID_ = " + definitionID + ")"
}

// MatchID returns a condition that column equals id.
func (s *Schema) MatchID(column sqldb.SQL, id string) sqldb.SQL {
	return sqlsource.Key{Expr: column}.MatchAny(s.DB, id)
}

// Coalesce returns the SQL COALESCE of exprs, each cast to text. Empty strings in exprs are ignored.
func (s *Schema) Coalesce(exprs ...sqldb.SQL) sqldb.SQL {
	var textExprs []sqldb.SQL
	for _, expr := range exprs {
		if expr != "" {
			textExprs = append(textExprs, s.CastText(expr))
		}
	}
	if len(textExprs) == 1 {
		return textExprs[0]
	}
	return "COALESCE(" + sqldb.Join(textExprs, ", ") + ")"
}

// MapRequiredTime maps the timestamp column of table, qualified with alias, and marks it as NotNull.
func MapRequiredTime(table *sqldb.Table, alias, column sqldb.SQL) sqlsource.Time {
	timeColumn := sqlsource.NewTimeColumn(table, alias, column)
	timeColumn.NotNull = true
	return timeColumn
}
