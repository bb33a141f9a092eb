package sqldb

import (
	"strings"
	"time"
)

// StandardSQL implements the methods of Dialect that most databases share. A dialect embeds it and overrides the rest.
type StandardSQL struct{}

// Quote encloses name in double quotes, and doubles any double quote in it.
func (StandardSQL) Quote(name string) SQL {
	return SQL(`"` + strings.ReplaceAll(name, `"`, `""`) + `"`)
}

// Literal encloses constant in single quotes, and doubles any single quote in it.
func (StandardSQL) Literal(constant string) SQL {
	return SQL("'" + strings.ReplaceAll(constant, "'", "''") + "'")
}

// Concat joins exprs with the || operator.
func (StandardSQL) Concat(exprs ...SQL) SQL { return Join(exprs, " || ") }

// CastText casts expr to the SQL type text.
func (StandardSQL) CastText(expr SQL) SQL { return "CAST(" + expr + " AS text)" }

// TruncateText returns an expression for the first maxLength characters of expr.
func (StandardSQL) TruncateText(expr SQL, maxLength int) SQL {
	return Format("SUBSTR(%s, 1, %s)", expr, Int(maxLength))
}

// FormatTime casts expr to text and truncates it to the length of time.DateTime.
func (d StandardSQL) FormatTime(expr SQL) SQL {
	return d.TruncateText(d.CastText(expr), len(time.DateTime))
}

// ToUTC converts expr to UTC with AT TIME ZONE.
func (StandardSQL) ToUTC(expr SQL) SQL { return "(" + expr + " AT TIME ZONE 'UTC')" }

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// MatchSubstring returns a case-insensitive LIKE condition on expr. Wildcards in substring are escaped.
func (StandardSQL) MatchSubstring(expr SQL, substring string) SQL {
	return "LOWER(" + expr + ") LIKE LOWER(" + Bind("%"+likeEscaper.Replace(substring)+"%") + ") ESCAPE '!'"
}

// NotIn returns the condition "expr NOT IN (subquery)".
func (StandardSQL) NotIn(expr, subquery SQL) SQL { return expr + " NOT IN (" + subquery + ")" }

// LimitRows appends a LIMIT clause for rowCount rows to query.
func (StandardSQL) LimitRows(query SQL, rowCount int) SQL {
	return Format("%s LIMIT %s", query, Int(rowCount))
}

// BuildNotExists returns a NOT EXISTS condition that is true if no "id" of subquery equals expr.
func BuildNotExists(expr, subquery SQL) SQL {
	return "NOT EXISTS (SELECT 1 FROM (" + subquery + ") excluded_ids WHERE excluded_ids.id = " + expr + ")"
}

// BuildIndexDefinition returns the key list and the predicate of CREATE INDEX, for a database with partial indexes.
func BuildIndexDefinition(index Index) SQL {
	keys := "(" + SQL(strings.Join(index.Columns, ", ")) + ")"
	if index.Where != "" {
		return keys + " WHERE " + index.Where
	}
	return keys
}
