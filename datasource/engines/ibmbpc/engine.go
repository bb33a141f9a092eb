// Package ibmbpc reads IBM Business Process Choreographer from its audit log, in a database or as a
// CSV export. The log has a row for each event, so instances, tasks and stopped activities are all
// derived from it.
package ibmbpc

import (
	"context"
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
	"bpmtop/datasource/sqlsource/sqlpurge"
)

// Engine is the registry entry for "ibm-bpc", which reads a database or imports a CSV export.
var Engine = sqlsource.Engine{
	Name: "ibm-bpc", SignatureTable: auditView, Map: mapSchema, NewWriter: newWriter,
	Importer: &sqlsource.Importer{MatchesFile: isExport, Load: importExport},
}

func mapSchema(ctx context.Context, dbSchema sqlsource.Schema) (sqlsource.Mapping, error) {
	s, err := readSchema(ctx, dbSchema)
	if err != nil {
		return sqlsource.Mapping{}, err
	}
	mapping := s.buildMapping()
	if s.needsZone() {
		mapping.UTC = false
		mapping.WithSettings = func(settings sqlsource.Settings) sqlsource.Mapping {
			s.settings = &settings
			return s.buildMapping()
		}
	}
	return mapping, nil
}

func (s schema) buildMapping() sqlsource.Mapping {
	mapping := sqlsource.Mapping{
		Product: "IBM BPC", UTC: s.usesUTC(), NormalizeID: normalizeInstanceID, States: states,
		Running: strconv.Itoa(stateRunning), Instances: s.mapInstances(), Queue: s.mapQueue(),
		Trail: []sqlsource.Steps{s.mapTrail()}, InstanceDetail: s.buildInstanceDetail, ItemDetail: s.buildItemDetail,
		AuditTrailLimitation: "only what is marked as business relevant is in the audit log",
		NoTasksReason:        "the audit log lacks ACTIVITY_KIND or ACTIVITY_NAME",
		NoReceivedReason:     "the audit log records process starts, not incoming requests",
		Audit:                s.mapAudit(), Tables: s.listUsedTables(), Notes: s.buildNotes(),
	}
	if !s.hasLiveViews() {
		mapping.InaccessibleTables = []string{"process_instance", "activity"}
	}
	if s.logTable.HasColumns("activity_kind", "activity_name") {
		mapping.Tasks = []sqlsource.Tasks{s.mapTasks()}
	}
	if s.logTable.HasColumns("activity_name") {
		mapping.ActivityExecutions = []sqlsource.ActivityExecutions{s.mapRuns()}
	}
	return mapping
}

// mapAudit maps the purge to the view's base table, which has more columns to archive. In a copied database AUDIT_LOG_B
// may itself be a table. It returns nil without an index on ALID, which each batch needs and a view cannot have.
func (s schema) mapAudit() *sqlsource.AuditLog {
	s.logTable = s.findPurgeTable()
	if s.logTable == nil {
		return nil
	}
	relation := s.filterLog()
	if s.logTable.HasColumns("object_meta_type") {
		relation.Where = "a.object_meta_type = 1" // the WHERE clause of the view
	}
	newKey := func(column sqldb.SQL) sqlsource.Key {
		return s.newIDKey("_AL", "alid", s.convertToHex("alid", column), column)
	}
	return &sqlsource.AuditLog{
		Purge:    sqlsource.Purge{Table: s.logTable.Name, Key: "alid", NewKey: newKey},
		Relation: relation, Process: sqlsource.NewProcess("a.process_templ_name"),
		ID: newKey("a.alid"), Timestamp: s.getEventTime(),
		Instance: s.newInstanceKey("a.piid"), Restart: matchEvents(processRestarted),
	}
}

func newWriter(source *sqlsource.Source, _ datasource.API) datasource.Writer {
	const explorerHint = "use Business Process Choreographer Explorer"
	describeUnsupported := func(name datasource.OperationName) string {
		switch name {
		case datasource.OperationRecover:
			return "a stopped activity is repaired through IBM's API: " +
				"set recover_command, or export the list and " + explorerHint
		case datasource.OperationPurgeTasks:
			return "tasks are read from the audit log here: see purge audit"
		case datasource.OperationPurgeAudit:
			return "purging needs the table AUDIT_LOG_T, or a table named AUDIT_LOG_B, with an index on ALID: " +
				"the view omits columns that the archive requires"
		}
		return "bpmtop does not call IBM's API: " + explorerHint
	}
	return datasource.Writer{DescribeUnsupported: describeUnsupported, Audit: sqlpurge.NewAuditPurger(source)}
}
