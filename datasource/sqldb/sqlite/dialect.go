package sqlite

import (
	"encoding/json"
	"strings"
	"time"
	"unicode"

	"bpmtop/datasource/sqldb"
)

// Dialect is SQLite's dialect, for statements that are not run through a sqldb.DB.
var Dialect sqldb.Dialect = dialect{}

type dialect struct{ sqldb.StandardSQL }

// This declaration asserts at compile time that dialect implements these optional interfaces.
var _ interface {
	sqldb.CatalogReader
	sqldb.Archiver
	sqldb.ChangeTracker
	sqldb.RowLocator
} = dialect{}

func (dialect) Name() string { return "sqlite" }

func (dialect) FormatPlaceholder(int) sqldb.SQL { return "?" }

// BindTime formats timestamp without trailing zeros, so that "<" and ">=" are correct at any fractional precision.
func (dialect) BindTime(timestamp time.Time, kind sqldb.TimeKind) sqldb.SQL {
	if kind == sqldb.Epoch {
		return sqldb.BindInt(timestamp.UnixMilli())
	}
	return sqldb.Bind(timestamp.Format(sqldb.TimestampLayout))
}

func (dialect) CastTimestamp(expr sqldb.SQL) sqldb.SQL { return expr }

func (dialect) BucketIndex(expr sqldb.SQL, width time.Duration) sqldb.SQL {
	// unixepoch would round 59.9996 s up into the next bucket.
	return sqldb.Format("(unixepoch(substr(%s, 1, 19)) / %s)", expr, sqldb.Int(width/time.Second))
}

func (dialect) EpochMillis(expr sqldb.SQL, _ sqldb.TimeKind) sqldb.SQL {
	return "CAST(unixepoch(" + expr + ", 'subsec') * 1000 + 0.5 AS integer)"
}

func (dialect) AddMinutes(expr, minutes sqldb.SQL) sqldb.SQL {
	return sqldb.Format("(datetime(substr(%[1]s, 1, 19), %[2]s || ' minutes') || substr(%[1]s, 20))", expr, minutes)
}

func (dialect) EncodeHex(expr sqldb.SQL) sqldb.SQL { return "NULLIF(lower(hex(" + expr + ")), '')" }

func (dialect) DecodeHex(expr sqldb.SQL) sqldb.SQL { return "unhex(" + expr + ")" }

func (dialect) CastInteger(expr sqldb.SQL) sqldb.SQL {
	return sqldb.Format("CASE WHEN %[1]s <> '' AND %[1]s NOT GLOB '*[^0-9]*' THEN CAST(%[1]s AS integer) END", expr)
}

func (d dialect) CaptureGroup(expr sqldb.SQL, pattern string) sqldb.SQL {
	return sqldb.Format("capture(%s, %s)", expr, d.Literal(pattern))
}

// MatchSubstring calls a Go function only for a non-ASCII substring, since LOWER in SQLite converts only ASCII letters.
func (d dialect) MatchSubstring(expr sqldb.SQL, substring string) sqldb.SQL {
	if !strings.ContainsFunc(substring, func(r rune) bool { return r > unicode.MaxASCII }) {
		return d.StandardSQL.MatchSubstring(expr, substring)
	}
	return "instr(unicode_lower(" + expr + "), " + sqldb.Bind(strings.ToLower(substring)) + ") > 0"
}

func (dialect) MatchAny(expr sqldb.SQL, values []string, isNumeric bool) sqldb.SQL {
	sqlType := sqldb.SQL("text")
	if isNumeric {
		sqlType = "integer"
	}
	if len(values) == 1 {
		return sqldb.Format("%s = CAST(%s AS %s)", expr, sqldb.Bind(values[0]), sqlType)
	}
	valuesJSON, _ := json.Marshal(values) // strings always encode
	return sqldb.Format("%s IN (SELECT CAST(value AS %s) FROM json_each(%s))", expr, sqlType,
		sqldb.Bind(string(valuesJSON)))
}

func (d dialect) CreateIndex(table *sqldb.Table, index sqldb.Index) sqldb.SQL {
	return sqldb.Format("CREATE INDEX %s ON %s %s",
		sqldb.SQL(index.Name), d.Quote(table.Name), sqldb.BuildIndexDefinition(index))
}

func (dialect) RowID(alias sqldb.SQL) (expr sqldb.SQL, isNumeric bool) { return alias + ".rowid", true }
