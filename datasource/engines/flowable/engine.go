// Package flowable reads Flowable 6.8 to 8 from its tables, and changes it through REST.
package flowable

import (
	"context"
	"errors"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Engine is Flowable's entry in the engine registry. It is detected by ACT_RU_EXTERNAL_JOB, which Activiti lacks.
var Engine = sqlsource.Engine{
	Name: "flowable", SignatureTable: "act_ru_external_job", AllowsPrefix: true, Map: mapSchema, NewWriter: newWriter,
}

const (
	stateRunning   = "running"
	stateSuspended = "suspended"
)

var states = []sqlsource.StateCode{
	activiti.NewState(stateRunning, datasource.Running),
	activiti.NewState(stateSuspended, datasource.Suspended),
	activiti.NewState("completed", datasource.Completed),
	activiti.NewState("terminated", datasource.Completed),
	activiti.NewState("interrupted", datasource.Cancelled),
	activiti.NewState("cancelled", datasource.Cancelled),
}

// endedStateExpr derives the state from DELETE_REASON_, whose prefixes are engine constants. Version 8 has a state
// column, but its schema upgrade leaves that null in existing rows.
const endedStateExpr = `CASE WHEN h.DELETE_REASON_ IS NULL THEN 'completed'
	WHEN h.DELETE_REASON_ LIKE 'terminate end event%' THEN 'terminated'
	WHEN h.DELETE_REASON_ LIKE 'boundary event%' OR h.DELETE_REASON_ LIKE 'event subprocess%'
		OR h.DELETE_REASON_ LIKE 'transaction canceled%' THEN 'interrupted'
	ELSE 'cancelled' END`

const (
	historyLevelNote = "Flowable keeps no past failures; it keeps activities from history level activity, " +
		"and every variable change at full"
	historyDisabledNote = "history holds no instance, so its level seems to be none: " +
		"the engine keeps no ended instances or finished tasks"
)

type schema struct {
	activiti.DetailBuilder
	jobs []jobTable
}

func mapSchema(ctx context.Context, dbSchema sqlsource.Schema) (sqlsource.Mapping, error) {
	commonSchema, err := activiti.Open(ctx, dbSchema, activiti.Flowable)
	if err != nil {
		return sqlsource.Mapping{}, err
	}
	s := schema{DetailBuilder: commonSchema.NewDetailBuilder()}
	for _, jobs := range jobTables {
		jobs.Table = s.RequireTable(jobs.name)
		s.jobs = append(s.jobs, jobs)
	}
	if err := s.CheckRequiredTables(); err != nil {
		return sqlsource.Mapping{}, err
	}
	version, versionErr := s.ReadProperty(ctx, "schema.version")
	isDisabled, historyErr := s.isHistoryDisabled(ctx)
	mapping := sqlsource.Mapping{
		Product: "Flowable " + version[:min(len(version), len("7.2"))], States: states, Running: stateRunning,
		Instances: s.mapInstances(), Queue: s.mapQueue(), Tasks: s.MapTasks(s.UserTasks, "t.DELETE_REASON_ IS NULL"),
		ActivityExecutions: s.MapActivityRuns("a.DELETE_REASON_ IS NULL", "a.ACT_TYPE_ <> 'sequenceFlow'"),
		Trail:              s.mapAuditTrail(), AuditTrailLimitation: historyLevelNote,
		InstanceDetail: s.buildInstanceDetail, ItemDetail: s.buildItemDetail,
		IndexRecommendations: s.recommendIndexes(),
	}
	if s.UngrantedTable("act_hi_procinst") != nil {
		mapping.NoArrivalsReason = "ACT_HI_PROCINST is not granted to this user: run bpmtop doctor"
	} else if isDisabled {
		mapping.NoArrivalsReason = historyDisabledNote
		mapping.Notes = []string{historyDisabledNote}
	}
	s.RecordTables(&mapping)
	return mapping, errors.Join(versionErr, historyErr)
}

// isHistoryDisabled infers the history level, which Flowable does not store: it reports true if there are
// executions but no history rows. For an engine that has run no instance it reports false.
func (s schema) isHistoryDisabled(ctx context.Context) (bool, error) {
	if s.History == nil {
		return true, nil
	}
	executions := activiti.NewRelation(s.Executions, "e",
		"NOT "+activiti.BuildExists(activiti.NewRelation(s.History, "h")))
	executionID, err := s.ReadValue(ctx, executions.BuildSelect([]sqldb.SQL{"e.ID_"}))
	return executionID != "", err
}

// mapInstances leaves Flow unset: only ACT_RU_EXECUTION has root ids, and it has no rows for ended child instances.
func (s schema) mapInstances() []sqlsource.Instances {
	runtimeRows := s.MapRuntimeOnlyInstances(stateRunning, stateSuspended)
	runtimeRows.Title = s.Coalesce("e.BUSINESS_KEY_", "e.NAME_")
	if s.History == nil {
		return []sqlsource.Instances{runtimeRows}
	}
	historyRows := s.MapHistoricInstances()
	historyRows.Title = s.Coalesce("h.BUSINESS_KEY_", "h.NAME_")
	historyRows.State.Expr, historyRows.NonRunning = s.DeriveState(stateRunning, stateSuspended, endedStateExpr)
	historyRows.MergedState = "CASE WHEN h.END_TIME_ IS NULL THEN " + s.Literal(stateRunning) + " ELSE " +
		endedStateExpr + " END"
	if !historyRows.Started.Indexed && historyRows.Ended.Indexed {
		historyRows.Started.IndexedUpperBound = new(historyRows.Ended)
	}
	return []sqlsource.Instances{historyRows, runtimeRows}
}

func (s schema) recommendIndexes() []sqlsource.IndexRecommendation {
	recommendations := []sqlsource.IndexRecommendation{s.RecommendSuspendedIndex()}
	if s.History == nil {
		return recommendations
	}
	recommendations = append(recommendations, s.RecommendParentIndex(), s.RecommendOpenIndex("proc_def_id_"))
	recommendations = append(recommendations, sqlsource.IndexRecommendation{
		Table: s.History, Reason: "lets each poll read only the instances that started since the last",
		Index: sqldb.Index{Name: "bpmtop_hi_started", Columns: []string{"start_time_"}},
	})
	taskTable := s.FindTable("act_hi_taskinst")
	if taskTable != nil {
		recommendations = append(recommendations, sqlsource.IndexRecommendation{
			Table: taskTable, Reason: "lists the newest tasks without sorting all of them",
			Index: sqldb.Index{Name: "bpmtop_hi_task_started", Columns: []string{"start_time_"}},
		})
	}
	return recommendations
}
