package ibmbpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

const auditView = "audit_log_b"

// schema holds the tables of one installation. Columns differ between releases, so most are optional.
type schema struct {
	sqlsource.Schema
	logTable *sqldb.Table
	// liveInstances and liveActivities are nil unless both views are readable.
	liveInstances, liveActivities *sqldb.Table
	// hasLocalTimes is true if EVENT_TIME_UTC is null in some rows, such as those logged before an upgrade.
	hasLocalTimes bool
	settings      *sqlsource.Settings // nil until the engine's zone is known
}

func readSchema(ctx context.Context, dbSchema sqlsource.Schema) (schema, error) {
	s := schema{Schema: dbSchema, logTable: dbSchema.Table(auditView)}
	for _, column := range []string{"alid", "event_time", "audit_event", "piid", "process_templ_name"} {
		if !s.logTable.HasColumns(column) {
			return s, fmt.Errorf("AUDIT_LOG_B has no column %s", strings.ToUpper(column))
		}
	}
	instances, activities := dbSchema.Table("process_instance"), dbSchema.Table("activity")
	if instances.HasColumns("piid", "state", "started", "completed", "template_name") &&
		activities.HasColumns("piid", "aiid", "state", "started", "template_name") {
		fromClause := instances.FromClause() + " p, " + activities.FromClause() + " l"
		_, err := s.hasRows(ctx, sqlsource.Relation{From: fromClause, Where: sqlsource.Never})
		if err == nil {
			s.liveInstances, s.liveActivities = instances, activities
		} else if sqldb.GetErrorKind(err) != sqldb.KindPrivilege {
			return s, err
		}
	}
	var err error
	if s.usesUTC() && dbSchema.Table(instancesTable) == nil {
		s.hasLocalTimes, err = s.hasRows(ctx, s.filterLog("a.event_time_utc IS NULL"))
	}
	return s, err
}

func (s schema) hasRows(ctx context.Context, relation sqlsource.Relation) (found bool, err error) {
	err = s.Read(ctx, s.LimitRows(relation.BuildSelect([]sqldb.SQL{"1"}), 1),
		func(sqldb.Row) error { found = true; return nil })
	return found, err
}

func (s schema) hasLiveViews() bool { return s.liveInstances != nil }

// usesUTC reports whether the mapping's timestamps are in UTC. Without EVENT_TIME_UTC they are in the engine's zone.
func (s schema) usesUTC() bool { return s.logTable.HasColumns("event_time_utc") }

// needsZone reports whether some timestamps must be converted between UTC and the engine's zone.
func (s schema) needsZone() bool { return s.hasLocalTimes || s.hasLiveViews() && !s.usesUTC() }

// getEventTime returns the timestamp of log row a.
func (s schema) getEventTime() sqlsource.Time {
	localTime := sqlsource.NewTimeColumn(s.logTable, "a", "event_time")
	eventTime := localTime
	if s.usesUTC() {
		eventTime = sqlsource.NewTimeColumn(s.logTable, "a", "event_time_utc")
		if s.hasLocalTimes {
			eventTime.Expr = "COALESCE(" + eventTime.Expr + ", " + s.convertZone(localTime, false) + ")"
		}
	}
	return sqlsource.Time{Expr: eventTime.Expr, Kind: eventTime.Kind, NotNull: true}
}

// getLiveTime returns column of a live view, converted from UTC unless the mapping uses UTC.
func (s schema) getLiveTime(table *sqldb.Table, alias, column sqldb.SQL) sqldb.SQL {
	timeColumn := sqlsource.NewTimeColumn(table, alias, column)
	if s.usesUTC() {
		return timeColumn.Expr
	}
	return s.convertZone(timeColumn, true)
}

// convertZone converts t from UTC to the engine's zone if fromUTC is true, and in the opposite direction otherwise.
func (s schema) convertZone(t sqlsource.Time, fromUTC bool) sqldb.SQL {
	if s.settings == nil {
		return t.Expr
	}
	offsetMinutes := sqlsource.BuildZoneOffset(s.Dialect, s.settings.Zone, t, fromUTC, s.settings.Now())
	if !fromUTC {
		offsetMinutes = "0 - " + offsetMinutes
	}
	return s.AddMinutes(t.Expr, "("+offsetMinutes+")")
}

// newTime returns the Time for expr, a timestamp column of a derived relation.
func (s schema) newTime(expr sqldb.SQL) sqlsource.Time {
	return sqlsource.Time{Expr: expr, Kind: s.getEventTime().Kind}
}

// filterLog returns the rows of the audit log, with alias a, that match conditions.
func (s schema) filterLog(conditions ...sqldb.SQL) sqlsource.Relation {
	return sqlsource.Relation{From: s.logTable.FromClause() + " a", Where: sqlsource.And(conditions...)}
}

// getColumn returns the SQL for the column called name in the log row with alias a, or NULL if the log lacks it.
func (s schema) getColumn(name sqldb.SQL) sqldb.SQL {
	return cmp.Or(sqlsource.OptionalColumn(s.logTable, "a", name), s.CastText("NULL"))
}

// getDerivedRelation returns a FROM item: the table tableName if the mirror has it, and otherwise query as a subquery.
func (s schema) getDerivedRelation(tableName string, query sqldb.SQL) sqldb.SQL {
	table := s.Table(tableName)
	if table != nil {
		return table.FromClause()
	}
	return "(" + query + ")"
}

// selectAs returns a SELECT from relation. aliasExprPairs alternates each column's alias and its expression.
func selectAs(relation sqlsource.Relation, aliasExprPairs ...sqldb.SQL) sqldb.SQL {
	var columns []sqldb.SQL
	for pair := range slices.Chunk(aliasExprPairs, 2) {
		columns = append(columns, pair[1]+" AS "+pair[0])
	}
	return "SELECT " + sqldb.Join(columns, ", ") + relation.BuildFromWhere()
}

func newSubquery(query, alias sqldb.SQL) sqlsource.Relation {
	return sqlsource.Relation{From: "(" + query + ") " + alias}
}

func buildCaseWhen(condition, expr sqldb.SQL) sqldb.SQL {
	return "CASE WHEN " + condition + " THEN " + expr + " END"
}

func (s schema) findPurgeTable() *sqldb.Table {
	for _, table := range []*sqldb.Table{s.Table("audit_log_t"), s.logTable} {
		if table.IsIndexed("alid") {
			return table
		}
	}
	return nil
}

func (s schema) listUsedTables() []*sqldb.Table {
	if s.hasLiveViews() {
		return []*sqldb.Table{s.logTable, s.liveInstances, s.liveActivities}
	}
	return []*sqldb.Table{s.logTable}
}

func (s schema) buildNotes() []string {
	notes := []string{"every read scans the audit log, and indexes on it slow the engine: for a large one, read a copy"}
	if !s.hasLiveViews() {
		notes = append(notes,
			"PROCESS_INSTANCE and ACTIVITY cannot be read, so only audited instances and activities are shown")
	}
	return notes
}
