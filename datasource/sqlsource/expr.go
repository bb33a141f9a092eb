package sqlsource

import (
	"cmp"
	"slices"
	"strconv"

	"bpmtop/datasource/sqldb"
)

// Always and Never are constant conditions that And, Or and Not simplify. An empty string means an absent condition.
const (
	Always sqldb.SQL = "1 = 1"
	Never  sqldb.SQL = "1 = 0"
)

// Key is an expression that is compared with values of its own type, so that its index is used.
type Key struct {
	Expr    sqldb.SQL
	Numeric bool
	// Match, if non-nil, builds the condition of MatchAny, for a key whose stored format differs from the input format.
	Match func(values []string) sqldb.SQL
}

// MatchAny returns the condition that k equals one of values. A numeric key ignores non-canonical integer values.
func (k Key) MatchAny(dialect sqldb.Dialect, values ...string) sqldb.SQL {
	if k.Match != nil {
		return k.Match(values)
	}
	if k.Numeric {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool {
			intValue, err := strconv.ParseInt(value, 10, 64)
			return err != nil || strconv.FormatInt(intValue, 10) != value
		})
	}
	if k.Expr == "" {
		return Never
	}
	var conditions []sqldb.SQL
	for chunk := range slices.Chunk(values, sqldb.MaxIn) {
		conditions = append(conditions, dialect.MatchAny(k.Expr, chunk, k.Numeric))
	}
	return Or(conditions...)
}

// OptionalColumn returns alias.column, or an empty expression if table has no such column.
func OptionalColumn(table *sqldb.Table, alias, column sqldb.SQL) sqldb.SQL {
	if !table.HasColumns(column) {
		return ""
	}
	return alias + "." + column
}

// And returns the conjunction of the conditions that are not absent, or Always if there are none.
func And(conditions ...sqldb.SQL) sqldb.SQL {
	return joinConditions(") AND (", conditions, Always, Never)
}

// Or returns the disjunction of the conditions that are not absent, or Never if there are none.
func Or(conditions ...sqldb.SQL) sqldb.SQL {
	return joinConditions(") OR (", conditions, Never, Always)
}

func joinConditions(
	separator sqldb.SQL, conditions []sqldb.SQL, identityElement, absorbingElement sqldb.SQL,
) sqldb.SQL {
	if slices.Contains(conditions, absorbingElement) {
		return absorbingElement
	}
	conditions = slices.DeleteFunc(slices.Clone(conditions),
		func(condition sqldb.SQL) bool { return condition == "" || condition == identityElement })
	switch len(conditions) {
	case 0:
		return identityElement
	case 1:
		return conditions[0]
	default:
		return "(" + sqldb.Join(conditions, separator) + ")"
	}
}

// Not negates condition. Unlike SQL's NOT, it is true if condition is null or absent.
func Not(condition sqldb.SQL) sqldb.SQL {
	switch defaultToNever(condition) {
	case Always:
		return Never
	case Never:
		return Always
	default:
		return BuildFlag(condition) + " = 0"
	}
}

// BuildFlag returns an expression that is 1 if condition is true, and 0 if it is false, null or absent.
func BuildFlag(condition sqldb.SQL) sqldb.SQL {
	if condition == Always {
		return "1"
	}
	return "CASE WHEN " + defaultToNever(condition) + " THEN 1 ELSE 0 END"
}

// defaultToNever replaces an absent condition with Never.
func defaultToNever(condition sqldb.SQL) sqldb.SQL { return cmp.Or(condition, Never) }

// matchAny returns the disjunction of buildMatch over values, or Always if values is empty.
func matchAny[T any](values []T, buildMatch func(T) sqldb.SQL) sqldb.SQL {
	if len(values) == 0 {
		return Always
	}
	conditions := make([]sqldb.SQL, len(values))
	for i, value := range values {
		conditions[i] = buildMatch(value)
	}
	return Or(conditions...)
}

// BuildSelect returns a query of the rows that match all conditions. Its columns are named c0, c1 and so on.
func (r Relation) BuildSelect(columns []sqldb.SQL, conditions ...sqldb.SQL) sqldb.SQL {
	aliasedColumns := make([]sqldb.SQL, len(columns))
	for i, expr := range columns {
		aliasedColumns[i] = cmp.Or(expr, "NULL") + " AS " + getColumnAlias(i)
	}
	return "SELECT " + sqldb.Join(aliasedColumns, ", ") + r.BuildFromWhere(conditions...)
}

// BuildFromWhere returns the FROM and WHERE clauses, with a leading space, for the rows that match all conditions.
func (r Relation) BuildFromWhere(conditions ...sqldb.SQL) sqldb.SQL {
	where := And(append([]sqldb.SQL{r.Where}, conditions...)...)
	if where != Always {
		return " FROM " + r.From + " WHERE " + where
	}
	return " FROM " + r.From
}

func getColumnAlias(columnIndex int) sqldb.SQL { return "c" + sqldb.Int(columnIndex) }

func buildUnionAll(queries []sqldb.SQL) sqldb.SQL { return sqldb.Join(queries, " UNION ALL ") }

// castText casts expr to text, so that the branches of a union have the same column type.
func (s *Source) castText(expr sqldb.SQL) sqldb.SQL { return s.db.CastText(cmp.Or(expr, "NULL")) }

func (s *Source) castTexts(exprs ...sqldb.SQL) []sqldb.SQL {
	columns := make([]sqldb.SQL, len(exprs))
	for i, expr := range exprs {
		columns[i] = s.castText(expr)
	}
	return columns
}

// matchSubstring searches the exprs that are not absent. It casts them to plain text, since Oracle rejects a
// database-charset escape character in a LIKE on a national-charset column.
func (s *Source) matchSubstring(search string, exprs ...sqldb.SQL) sqldb.SQL {
	var conditions []sqldb.SQL
	for _, expr := range exprs {
		if expr != "" {
			conditions = append(conditions, s.db.MatchSubstring(s.castText(expr), search))
		}
	}
	return Or(conditions...)
}
