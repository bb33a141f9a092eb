// Package camunda reads Camunda 7, Operaton and CIB seven from their tables, and changes them through REST.
package camunda

import (
	"context"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Engine is Camunda's entry in the engine registry.
var Engine = sqlsource.Engine{
	Name: "camunda7", SignatureTable: "act_ru_incident", AllowsPrefix: true, Map: mapSchema, NewWriter: newWriter,
}

// These are the state codes of an open instance. There is no failed state: an instance with an incident is ACTIVE.
const (
	stateActive    = "ACTIVE"
	stateSuspended = "SUSPENDED"
)

var states = []sqlsource.StateCode{
	activiti.NewState(stateActive, datasource.Running),
	activiti.NewState(stateSuspended, datasource.Suspended),
	activiti.NewState("COMPLETED", datasource.Completed),
	activiti.NewState("EXTERNALLY_TERMINATED", datasource.Cancelled),
	activiti.NewState("INTERNALLY_TERMINATED", datasource.Cancelled),
}

// These are the values of the property historyLevel below full. Any other value is full or a custom level.
const (
	levelNone     = "0"
	levelActivity = "1"
	levelAudit    = "2"
)

var historyLevelNotes = map[string]string{
	levelNone:     "history is off, so the engine keeps no start times, ended instances, finished tasks or trail",
	levelActivity: "history level activity keeps no variables of ended instances and no past failures",
	levelAudit:    "history level audit keeps only each variable's last value, and no past failures",
}

type schema struct {
	activiti.DetailBuilder
	incidents, jobs, externalTasks *sqldb.Table
	historyLevel                   string
}

func mapSchema(ctx context.Context, dbSchema sqlsource.Schema) (sqlsource.Mapping, error) {
	commonSchema, err := activiti.Open(ctx, dbSchema, activiti.Camunda)
	if err != nil {
		return sqlsource.Mapping{}, err
	}
	s := schema{
		DetailBuilder: commonSchema.NewDetailBuilder(), incidents: commonSchema.RequireTable("act_ru_incident"),
		jobs: commonSchema.RequireTable("act_ru_job"), externalTasks: commonSchema.RequireTable("act_ru_ext_task"),
	}
	s.historyLevel, err = s.ReadProperty(ctx, "historyLevel")
	if err != nil {
		return sqlsource.Mapping{}, err
	}
	if s.historyLevel == levelNone {
		s.History = nil
	} else {
		s.RequireTable("act_hi_procinst")
	}
	if err := s.CheckRequiredTables(); err != nil {
		return sqlsource.Mapping{}, err
	}
	product, err := s.detectProduct(ctx)
	return s.buildMapping(product), err
}

// detectProduct returns "Operaton" if the property operaton.installation.id is set, and otherwise "Camunda 7".
func (s schema) detectProduct(ctx context.Context) (string, error) {
	installationID, err := s.ReadProperty(ctx, "operaton.installation.id")
	if installationID != "" || err != nil {
		return "Operaton", err
	}
	return "Camunda 7", nil
}

func (s schema) buildMapping(product string) sqlsource.Mapping {
	mapping := sqlsource.Mapping{
		Product: product, States: states, Running: stateActive,
		Instances: s.mapInstances(), Queue: s.mapQueue(),
		Tasks:              s.MapTasks(s.UserTasks, "t.DELETE_REASON_ = 'completed'"),
		ActivityExecutions: s.MapActivityRuns(sqlsource.Not("a.ACT_INST_STATE_ = " + activityCancelled)),
		Trail:              s.mapAuditTrail(), AuditTrailLimitation: historyLevelNotes[s.historyLevel],
		InstanceDetail: s.buildInstanceDetail, ItemDetail: s.buildItemDetail,
		IndexRecommendations: s.recommendIndexes(),
	}
	if s.History == nil {
		mapping.NoArrivalsReason = mapping.AuditTrailLimitation
	}
	if mapping.AuditTrailLimitation != "" {
		mapping.Notes = []string{mapping.AuditTrailLimitation}
	}
	s.FindTable("act_ru_jobdef") // readRecoverySkipReasons queries this table
	s.RecordTables(&mapping)
	return mapping
}

func (s schema) mapInstances() []sqlsource.Instances {
	runtimeRows := s.MapRuntimeOnlyInstances(stateActive, stateSuspended)
	runtimeRows.Flow.Expr = sqlsource.OptionalColumn(s.Executions, "e", "root_proc_inst_id_")
	runtimeRows.FlowIsRootID = true
	if s.History == nil {
		return []sqlsource.Instances{runtimeRows}
	}
	historyRows := s.MapHistoricInstances()
	// PROC_DEF_KEY_ remains set after the definition is deleted.
	historyRows.Process.Name = sqlsource.NameExpr{Expr: "h.PROC_DEF_KEY_"}
	historyRows.Flow.Expr = sqlsource.OptionalColumn(s.History, "h", "root_proc_inst_id_")
	historyRows.FlowIsRootID = true
	if s.History.HasColumns("state_") {
		historyRows.State.Expr = "h.STATE_"
		if !slices.ContainsFunc(s.History.Indexes,
			func(index sqldb.Index) bool { return index.Columns[0] == "state_" }) {
			// Scanning the runtime table is much faster than reading the open history rows, which are not clustered.
			_, historyRows.NonRunning = s.DeriveState(stateActive, stateSuspended, "")
		}
	} else { // versions before 7.6 have no STATE_ column
		historyRows.State.Expr, historyRows.NonRunning = s.DeriveState(stateActive, stateSuspended,
			"CASE WHEN h.DELETE_REASON_ IS NULL THEN 'COMPLETED' ELSE 'EXTERNALLY_TERMINATED' END")
	}
	return []sqlsource.Instances{historyRows, runtimeRows}
}

func (s schema) recommendIndexes() []sqlsource.IndexRecommendation {
	recommendations := []sqlsource.IndexRecommendation{s.RecommendSuspendedIndex(), {
		Table: s.externalTasks, Reason: "finds failing external tasks without reading all that wait",
		Index: sqldb.Index{Name: "bpmtop_ext_retrying", Columns: []string{"retries_"}, Where: "retries_ > 0"},
	}, {
		Table: s.incidents, Reason: "pages through a long recovery queue without sorting it for each page",
		Index: sqldb.Index{Name: "bpmtop_incident_since", Columns: []string{"incident_timestamp_"}},
	}}
	if s.History.HasColumns("state_") {
		recommendations = append(recommendations, s.RecommendOpenIndex("state_", "proc_def_key_"),
			sqlsource.IndexRecommendation{
				Table: s.History, Reason: "counts suspended instances without reading all that are open",
				Index: sqldb.Index{
					Name: "bpmtop_hi_suspended", Where: "state_ = " + s.Literal(stateSuspended),
					Columns: []string{"state_", "end_time_", "start_time_", "tenant_id_", "proc_def_key_"},
				},
			})
	}
	if s.History != nil && !s.History.HasColumns("root_proc_inst_id_") {
		recommendations = append(recommendations, s.RecommendParentIndex())
	}
	return recommendations
}
