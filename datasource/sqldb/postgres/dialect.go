package postgres

import (
	"strings"
	"time"

	"bpmtop/datasource/sqldb"
)

type dialect struct{ sqldb.StandardSQL }

// This declaration asserts at compile time that dialect implements these optional interfaces.
var _ interface {
	sqldb.CatalogReader
	sqldb.UngrantedLister
	sqldb.ColumnNameMapper
	sqldb.ScaleAdapter
	sqldb.RowLocator
	sqldb.ServerInspector
	sqldb.GrantInspector
	sqldb.ReplicaDetector
	sqldb.RowPolicyDetector
	sqldb.Archiver
	sqldb.IndexHinter
	sqldb.IdleLimiter
	sqldb.ChangeTracker
	sqldb.Locker
	sqldb.CommitLog
} = dialect{}

func (dialect) Name() string { return "postgres" }

func (dialect) FormatPlaceholder(position int) sqldb.SQL { return "$" + sqldb.Int(position) }

func buildBeginSQL(settings sqldb.TxSettings) []sqldb.SQL {
	idleTimeout := settings.Timeout + timeoutGrace
	var setupStatements []sqldb.SQL
	if settings.Purpose != sqldb.PurposeWrite {
		if settings.RequiresCompleteView {
			setupStatements = append(setupStatements, requirePrimary)
		}
		setupStatements = append(setupStatements, "SET TRANSACTION READ ONLY")
	}
	setupStatements = append(setupStatements,
		"SET LOCAL statement_timeout = "+sqldb.Int(settings.Timeout.Milliseconds()),
		"SET LOCAL lock_timeout = "+sqldb.Int(sqldb.LockTimeout.Milliseconds()),
		"SET LOCAL jit = off", // compilation costs more time than it saves on these queries
		// After a network failure, the server releases this session's locks once the client has timed out.
		"SET LOCAL idle_in_transaction_session_timeout = "+sqldb.Int(idleTimeout.Milliseconds()))
	if settings.RequiresCompleteView {
		setupStatements = append(setupStatements, rejectRowPolicies)
	}
	if settings.RequiresCompleteView && settings.Purpose == sqldb.PurposeWrite && idleTimeout > stalledClientTimeout {
		setupStatements = append(setupStatements, limitStalledClient)
	}
	if settings.Purpose == sqldb.PurposeCount {
		setupStatements = append(setupStatements, countSettings)
	}
	return []sqldb.SQL{sqldb.Join(setupStatements, "; ")}
}

// countSettings corrects two planner estimates: that the rows of a time range are scattered, which causes a table scan,
// and that each row is its own group, which causes a sort on disk. It also disables parallel workers, whose time the
// budget cannot measure.
const countSettings = `SET LOCAL random_page_cost = 1.1; SET LOCAL enable_sort = off; SET LOCAL work_mem = '32MB';
	SET LOCAL max_parallel_workers_per_gather = 0;
	SELECT set_config('enable_incremental_sort', 'off', true)
	WHERE current_setting('enable_incremental_sort', true) IS NOT NULL` // since version 13

func (d dialect) BindTime(timestamp time.Time, timeKind sqldb.TimeKind) sqldb.SQL {
	if timeKind == sqldb.Epoch {
		return "CAST(" + sqldb.BindInt(timestamp.UnixMilli()) + " AS bigint)"
	}
	return d.CastTimestamp(sqldb.Bind(timestamp.Format(sqldb.TimestampLayout)))
}

func (dialect) CastTimestamp(expr sqldb.SQL) sqldb.SQL { return "CAST(" + expr + " AS timestamp)" }

func (dialect) BucketIndex(expr sqldb.SQL, width time.Duration) sqldb.SQL {
	// date_part works in floating point; EXTRACT, in numeric, is several times slower.
	return sqldb.Format("CAST(floor(date_part('epoch', %s) / %s) AS bigint)", expr, sqldb.Int(width/time.Second))
}

func (dialect) EpochMillis(expr sqldb.SQL, _ sqldb.TimeKind) sqldb.SQL {
	return "CAST(date_part('epoch', " + expr + ") * 1000 AS bigint)"
}

func (dialect) AddMinutes(expr, minutes sqldb.SQL) sqldb.SQL {
	return sqldb.Format("(%s + INTERVAL '1 minute' * %s)", expr, minutes)
}

func (dialect) EncodeHex(expr sqldb.SQL) sqldb.SQL { return "encode(" + expr + ", 'hex')" }

func (dialect) DecodeHex(expr sqldb.SQL) sqldb.SQL { return "decode(" + expr + ", 'hex')" }

func (dialect) CastInteger(expr sqldb.SQL) sqldb.SQL {
	return "CAST(substring(" + expr + " FROM '^[0-9]{1,18}$') AS bigint)" // evaluates expr only once
}

// CaptureGroup omits a leading wildcard, which PostgreSQL does not need and which more than doubles the cost.
func (d dialect) CaptureGroup(expr sqldb.SQL, pattern string) sqldb.SQL {
	return sqldb.Format("substring(%s FROM %s)", expr, d.Literal(strings.TrimPrefix(pattern, "^.*")))
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (dialect) MatchAny(expr sqldb.SQL, values []string, isNumeric bool) sqldb.SQL {
	sqlType := sqldb.SQL("text")
	if isNumeric {
		sqlType = "bigint"
	}
	if len(values) == 1 { // an index keeps its order for "=" but not for ANY
		return sqldb.Format("%s = CAST(%s AS %s)", expr, sqldb.Bind(values[0]), sqlType)
	}
	escapedValues := make([]string, len(values))
	for i, value := range values {
		escapedValues[i] = arrayEscaper.Replace(value)
	}
	return expr + " = ANY(CAST(" + sqldb.Bind(`{"`+strings.Join(escapedValues, `","`)+`"}`) + " AS " + sqlType + "[]))"
}

// NotIn avoids NOT IN, which takes quadratic time once the subquery exceeds work_mem.
func (dialect) NotIn(expr, subquery sqldb.SQL) sqldb.SQL { return sqldb.BuildNotExists(expr, subquery) }

func (dialect) CreateIndex(table *sqldb.Table, index sqldb.Index) sqldb.SQL {
	return sqldb.Format("CREATE INDEX CONCURRENTLY %s ON %s %s",
		sqldb.SQL(index.Name), table.Ref(), quoteColumnNames(table, sqldb.BuildIndexDefinition(index)))
}

// RowID includes tableoid, since each partition has its own ctids.
func (dialect) RowID(alias sqldb.SQL) (expr sqldb.SQL, isNumeric bool) {
	expr = sqldb.Format("(CAST(%[1]s.tableoid AS text) || TRANSLATE(CAST(%[1]s.ctid AS text), '(,)', '..'))", alias)
	return expr, false
}
