package sqlsource

import (
	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// NameExpr is an expression for a name or, with Lookup, for a code that is resolved to a name after grouping.
type NameExpr struct {
	Expr   sqldb.SQL
	Lookup *Lookup
}

// Lookup is a small table that maps each unique Code to a Name.
type Lookup struct {
	Table      *sqldb.Table
	Code, Name sqldb.SQL
}

// buildLookup returns the name for the expression codeExpr, or codeExpr itself if the lookup table has no such row.
func (n NameExpr) buildLookup(dialect sqldb.Dialect, codeExpr sqldb.SQL) sqldb.SQL {
	if n.Lookup == nil || n.Expr == "" {
		return codeExpr
	}
	lookup := n.Lookup
	fromClause := " FROM " + lookup.Table.FromClause() + " bp_l WHERE bp_l." + lookup.Code + " = " + codeExpr
	return "COALESCE((SELECT " + dialect.CastText("bp_l."+lookup.Name) + fromClause + "), " +
		dialect.CastText(codeExpr) +
		")"
}

func (n NameExpr) buildName(dialect sqldb.Dialect) sqldb.SQL { return n.buildLookup(dialect, n.Expr) }

// MatchAny returns the condition that the resolved name equals one of names.
func (n NameExpr) MatchAny(dialect sqldb.Dialect, names ...string) sqldb.SQL {
	if n.Lookup == nil || n.Expr == "" || len(names) == 0 {
		return Key{Expr: n.Expr}.MatchAny(dialect, names...)
	}
	lookup := n.Lookup
	codeQuery := "SELECT bp_l." + lookup.Code + " FROM " + lookup.Table.FromClause() + " bp_l"
	return Or(
		n.Expr+" IN ("+codeQuery+" WHERE "+Key{Expr: "bp_l." + lookup.Name}.MatchAny(dialect, names...)+")",
		And(Key{Expr: dialect.CastText(n.Expr)}.MatchAny(dialect, names...), n.Expr+" NOT IN ("+codeQuery+")"))
}

// matchName matches one name. An empty name matches null and the empty string.
func (n NameExpr) matchName(dialect sqldb.Dialect, name string) sqldb.SQL {
	switch {
	case name != "":
		return n.MatchAny(dialect, name)
	case n.Expr == "":
		return Always
	default:
		return Or(n.Expr+" IS NULL", dialect.CastText(n.Expr)+" = ''")
	}
}

// Process maps the three parts of a process name.
type Process struct {
	Domain, Composite, Name NameExpr
}

// NewProcess returns a Process with neither domain nor composite.
func NewProcess(expr sqldb.SQL) Process { return Process{Name: NameExpr{Expr: expr}} }

func (p Process) listParts() []NameExpr { return []NameExpr{p.Domain, p.Composite, p.Name} }

func (p Process) buildNames(dialect sqldb.Dialect) []sqldb.SQL {
	return []sqldb.SQL{p.Domain.buildName(dialect), p.Composite.buildName(dialect), p.Name.buildName(dialect)}
}

func (p Process) matchNames(dialect sqldb.Dialect, names ...string) sqldb.SQL {
	return Or(p.Name.MatchAny(dialect, names...), p.Composite.MatchAny(dialect, names...))
}

// MatchScope returns the condition that a row's process is in scope.
func (p Process) MatchScope(dialect sqldb.Dialect, scope datasource.Scope) sqldb.SQL {
	var conditions []sqldb.SQL
	if len(scope.Processes) > 0 {
		conditions = append(conditions, p.matchNames(dialect, scope.Processes...))
	}
	if len(scope.Domains) > 0 {
		conditions = append(conditions, p.Domain.MatchAny(dialect, scope.Domains...))
	}
	exactProcess := scope.ExactProcess
	if exactProcess != nil {
		conditions = append(conditions, p.Domain.matchName(dialect, exactProcess.Domain),
			p.Composite.matchName(dialect, exactProcess.Composite), p.Name.matchName(dialect, exactProcess.Name))
	}
	return And(conditions...)
}
