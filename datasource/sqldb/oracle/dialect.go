package oracle

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"bpmtop/datasource/sqldb"
)

type dialect struct{ sqldb.StandardSQL }

// This declaration asserts at compile time that dialect implements these optional interfaces.
var _ interface {
	sqldb.CatalogReader
	sqldb.SynonymResolver
	sqldb.FilteredCatalog
	sqldb.RowLocator
	sqldb.ServerInspector
	sqldb.GrantInspector
	sqldb.ReplicaDetector
	sqldb.RowPolicyDetector
	sqldb.Archiver
	sqldb.ChangeTracker
} = dialect{}

const (
	maxListLength = 1000
	// maxTruncateLength characters fit in VARCHAR2's 4000 bytes in any character set.
	maxTruncateLength = 1000
)

func (dialect) Name() string { return "oracle" }

func (dialect) FormatPlaceholder(position int) sqldb.SQL { return ":" + sqldb.Int(position) }

// buildBeginSQL always returns a statement, which detects a connection that was closed while idle.
func buildBeginSQL(settings sqldb.TxSettings) []sqldb.SQL {
	if settings.Purpose == sqldb.PurposeWrite {
		return []sqldb.SQL{"SET TRANSACTION READ WRITE"}
	}
	return []sqldb.SQL{"SET TRANSACTION READ ONLY"}
}

// BindTime binds text: the driver would send a time with a zone, and Oracle would then convert the column.
func (d dialect) BindTime(timestamp time.Time, kind sqldb.TimeKind) sqldb.SQL {
	if kind == sqldb.Epoch {
		return sqldb.BindInt(timestamp.UnixMilli())
	}
	if kind == sqldb.Date {
		return "TO_DATE(" + sqldb.Bind(timestamp.Format(time.DateTime)) + ", 'YYYY-MM-DD HH24:MI:SS')"
	}
	return d.CastTimestamp(sqldb.Bind(timestamp.Format(time.DateTime + ".000000")))
}

func (dialect) CastTimestamp(expr sqldb.SQL) sqldb.SQL {
	return "TO_TIMESTAMP(" + expr + ", 'YYYY-MM-DD HH24:MI:SS.FF6')"
}

// BucketIndex adds integer days and seconds, since a date difference in fractional days could round down.
func (dialect) BucketIndex(expr sqldb.SQL, width time.Duration) sqldb.SQL {
	return sqldb.Format("FLOOR(((TRUNC(%[1]s) - DATE '1970-01-01') * 86400 + TO_NUMBER(TO_CHAR(%[1]s, 'SSSSS'))) / %s)",
		expr, sqldb.Int(width/time.Second))
}

// CastText applies TO_CHAR to expr. That also converts national character types, which a UNION cannot mix with others.
func (dialect) CastText(expr sqldb.SQL) sqldb.SQL { return "TO_CHAR(" + expr + ")" }

// EpochMillis converts expr without subtraction, which yields days for a DATE and a non-summable TIMESTAMP interval.
func (d dialect) EpochMillis(expr sqldb.SQL, kind sqldb.TimeKind) sqldb.SQL {
	millisExpr := d.BucketIndex(expr, time.Second) + " * 1000"
	if kind == sqldb.Date {
		return "(" + millisExpr + ")"
	}
	return "(" + millisExpr + " + TO_NUMBER(TO_CHAR(" + expr + ", 'FF3')))"
}

func (dialect) FormatTime(expr sqldb.SQL) sqldb.SQL {
	return "TO_CHAR(" + expr + ", 'YYYY-MM-DD HH24:MI:SS')"
}

func (dialect) ToUTC(expr sqldb.SQL) sqldb.SQL { return "SYS_EXTRACT_UTC(" + expr + ")" }

func (dialect) RowID(alias sqldb.SQL) (expr sqldb.SQL, isNumeric bool) {
	return "ROWIDTOCHAR(" + alias + ".ROWID)", false
}

func (dialect) AddMinutes(expr, minutes sqldb.SQL) sqldb.SQL {
	return sqldb.Format("(%s + NUMTODSINTERVAL(%s, 'MINUTE'))", expr, minutes)
}

func (dialect) EncodeHex(expr sqldb.SQL) sqldb.SQL { return "LOWER(RAWTOHEX(" + expr + "))" }

func (dialect) DecodeHex(expr sqldb.SQL) sqldb.SQL { return "HEXTORAW(" + expr + ")" }

func (dialect) CastInteger(expr sqldb.SQL) sqldb.SQL {
	return sqldb.Format(
		"CASE WHEN LENGTH(%[1]s) <= 18 AND LTRIM(%[1]s, '0123456789') IS NULL THEN TO_NUMBER(%[1]s) END", expr)
}

func (d dialect) TruncateText(expr sqldb.SQL, maxLength int) sqldb.SQL {
	return d.CastText(d.StandardSQL.TruncateText(expr, min(maxLength, maxTruncateLength)))
}

// CaptureGroup uses REGEXP_REPLACE, because REGEXP_SUBSTR supports capture groups only from Oracle 11.1.
func (d dialect) CaptureGroup(expr sqldb.SQL, pattern string) sqldb.SQL {
	return sqldb.Format(`CASE WHEN REGEXP_LIKE(%[1]s, %[2]s) THEN REGEXP_REPLACE(%[1]s, %[2]s, '\1') END`,
		expr, d.Literal(pattern))
}

func (dialect) MatchAny(expr sqldb.SQL, values []string, isNumeric bool) sqldb.SQL {
	binds := make([]sqldb.SQL, len(values))
	for i, value := range values {
		binds[i] = sqldb.Bind(value)
		if intValue, err := strconv.ParseInt(value, 10, 64); isNumeric && err == nil {
			binds[i] = sqldb.BindInt(intValue)
		}
	}
	var conditions []sqldb.SQL
	for bindChunk := range slices.Chunk(binds, maxListLength) {
		// Pad the list length to a power of two, to limit the number of distinct statements in the shared pool.
		paddingCount := min(1<<bits.Len(uint(len(bindChunk)-1)), maxListLength) - len(bindChunk)
		bindChunk = append(bindChunk, slices.Repeat(bindChunk[:1], paddingCount)...)
		conditions = append(conditions, expr+" IN ("+sqldb.Join(bindChunk, ", ")+")")
	}
	return "(" + sqldb.Join(conditions, " OR ") + ")"
}

// NotIn uses NOT EXISTS, because Oracle 10.2 evaluates NOT IN per row unless both operands are provably non-null.
func (dialect) NotIn(expr, subquery sqldb.SQL) sqldb.SQL { return sqldb.BuildNotExists(expr, subquery) }

// LimitRows nests query, since ROWNUM is assigned before ORDER BY, and FETCH FIRST needs 12.1.
func (dialect) LimitRows(query sqldb.SQL, rowCount int) sqldb.SQL {
	return sqldb.Format("SELECT * FROM (%s) WHERE ROWNUM <= %s", query, sqldb.Int(rowCount))
}

// CreateIndex ignores Index.Where, since Oracle has no partial indexes. It creates the index in the schema of table.
func (dialect) CreateIndex(table *sqldb.Table, index sqldb.Index) sqldb.SQL {
	schema, _, _ := strings.Cut(string(table.Ref()), `"."`)
	return sqldb.SQL(fmt.Sprintf(`CREATE INDEX %s".%s ON %s (%s) ONLINE`,
		schema, index.Name, table.Ref(), strings.Join(index.Columns, ", ")))
}
