package activiti

import (
	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

func mapBusinessKey(alias sqldb.SQL) []sqlsource.BusinessKey {
	return []sqlsource.BusinessKey{{Name: "business_key", Values: []sqlsource.Key{{Expr: alias + ".BUSINESS_KEY_"}}}}
}

// MapHistoricInstances maps ACT_HI_PROCINST with the alias h. The caller must set State.
func (s *Schema) MapHistoricInstances() sqlsource.Instances {
	return sqlsource.Instances{
		Relation: NewRelation(s.History, "h"),
		Process:  s.MapProcess(s.History, "h", "PROC_DEF_ID_"),
		ID:       sqlsource.Key{Expr: "h.ID_"},
		Started:  MapRequiredTime(s.History, "h", "start_time_"),
		Ended:    sqlsource.NewTimeColumn(s.History, "h", "end_time_"),
		Open:     "h.END_TIME_ IS NULL",
		Title:    "h.BUSINESS_KEY_", Keys: mapBusinessKey("h"),
		Revision:  s.SelectVersion("h.PROC_DEF_ID_"),
		Parent:    "h.SUPER_PROCESS_INSTANCE_ID_",
		StartUser: "h.START_USER_ID_",
	}
}

// MapRuntimeOnlyInstances maps, with the alias e, the runtime instances that have no open history row, because history
// is disabled or was cleaned up. runningCode and suspendedCode are the engine's state codes.
func (s *Schema) MapRuntimeOnlyInstances(runningCode, suspendedCode string) sqlsource.Instances {
	relation := NewRelation(s.Executions, "e", "e.PARENT_ID_ IS NULL")
	const isSuspended = "e.SUSPENSION_STATE_ = " + Suspended
	state := "CASE WHEN " + isSuspended + " THEN " + s.Literal(suspendedCode) +
		" ELSE " + s.Literal(runningCode) + " END"
	if s.History != nil { // the condition on END_TIME_ lets the planner read only the open rows
		relation.Where = sqlsource.And(relation.Where,
			"NOT "+BuildExists(NewRelation(s.History, "h", "h.ID_ = e.ID_", "h.END_TIME_ IS NULL")))
	}
	return sqlsource.Instances{
		Relation: relation,
		Process:  s.MapProcess(s.Executions, "e", "PROC_DEF_ID_"),
		ID:       sqlsource.Key{Expr: "e.ID_"},
		State:    sqlsource.Key{Expr: state},
		Open:     sqlsource.Always, NonRunning: isSuspended,
		Title: "e.BUSINESS_KEY_", Keys: mapBusinessKey("e"),
		Revision: s.SelectVersion("e.PROC_DEF_ID_"),
		// SUPER_EXEC_ references an execution of the parent instance, not the instance itself.
		Parent: "(SELECT up.PROC_INST_ID_ FROM " + s.Executions.FromClause() + " up WHERE up.ID_ = e.SUPER_EXEC_)",
		Root:   "e.SUPER_EXEC_ IS NULL",
	}
}

// RecommendSuspendedIndex returns an index that avoids a scan for suspended instances in each poll.
func (s *Schema) RecommendSuspendedIndex() sqlsource.IndexRecommendation {
	return sqlsource.IndexRecommendation{
		Table: s.Executions, Reason: "finds suspended instances without reading every execution",
		Index: sqldb.Index{
			Name: "bpmtop_exec_suspended", Columns: []string{"suspension_state_"},
			Where: "suspension_state_ = " + Suspended,
		},
	}
}

// MapTasks maps the open user tasks in runtimeTable, which exist at every history level, and the finished ones.
// The condition isCompleted distinguishes completed tasks from cancelled ones.
func (s *Schema) MapTasks(runtimeTable *sqldb.Table, isCompleted sqldb.SQL) []sqlsource.Tasks {
	mapTable := func(table *sqldb.Table, conditions ...sqldb.SQL) sqlsource.Tasks {
		return sqlsource.Tasks{
			Relation: NewRelation(table, "t", conditions...), Process: s.MapProcess(table, "t", "PROC_DEF_ID_"),
			ID: "t.ID_", Instance: sqlsource.Key{Expr: "t.PROC_INST_ID_"}, Title: "t.NAME_", Assignees: "t.ASSIGNEE_",
		}
	}
	openTasks := mapTable(runtimeTable)
	openTasks.Created = sqlsource.NewTimeColumn(runtimeTable, "t", "create_time_")
	openTasks.State = "CASE WHEN t.SUSPENSION_STATE_ = " + Suspended + " THEN 'suspended'" +
		" WHEN t.ASSIGNEE_ IS NULL THEN 'open' ELSE 'assigned' END"
	historyTable := s.FindTable("act_hi_taskinst")
	if historyTable == nil || s.History == nil {
		return []sqlsource.Tasks{openTasks}
	}
	finishedTasks := mapTable(historyTable, "t.END_TIME_ IS NOT NULL")
	finishedTasks.Created = MapRequiredTime(historyTable, "t", "start_time_")
	finishedTasks.Ended = sqlsource.NewTimeColumn(historyTable, "t", "end_time_")
	finishedTasks.State = "CASE WHEN " + isCompleted + " THEN 'completed' ELSE 'cancelled' END"
	finishedTasks.Finished = sqlsource.Always
	finishedTasks.InstanceMissing = sqlsource.And("t.PROC_INST_ID_ IS NOT NULL",
		"NOT "+BuildExists(NewRelation(s.History, "h", "h.ID_ = t.PROC_INST_ID_")),
		"NOT "+BuildExists(NewRelation(s.Executions, "e", "e.ID_ = t.PROC_INST_ID_")))
	return []sqlsource.Tasks{openTasks, finishedTasks}
}

// NewState returns a state of class whose code equals its name.
func NewState(name string, class datasource.Class) sqlsource.StateCode {
	return sqlsource.NewStateCode(name, name, class)
}

// DeriveState returns the state expression of history row h and its suspension condition, for a history table that does
// not record suspension. The state is runningCode, suspendedCode or the value of endedStateExpr.
func (s *Schema) DeriveState(
	runningCode, suspendedCode string, endedStateExpr sqldb.SQL,
) (state, suspendedCondition sqldb.SQL) {
	isSuspended := BuildExists(NewRelation(s.Executions, "e", "e.ID_ = h.ID_", "e.SUSPENSION_STATE_ = "+Suspended))
	state = "CASE WHEN h.END_TIME_ IS NOT NULL THEN " + endedStateExpr + " WHEN " + isSuspended + " THEN " +
		s.Literal(suspendedCode) + " ELSE " + s.Literal(runningCode) + " END"
	// sqlsource.Not makes the query planner look up the suspended rows instead of scanning every open row.
	return state, sqlsource.And(sqlsource.Not("h.END_TIME_ IS NOT NULL"), isSuspended)
}

// RecommendOpenIndex returns a partial covering index for counts of open instances, with columns appended.
func (s *Schema) RecommendOpenIndex(columns ...string) sqlsource.IndexRecommendation {
	return sqlsource.IndexRecommendation{
		Table:  s.History,
		Reason: "counts the open instances, which lie scattered through history, from the index alone",
		Index: sqldb.Index{
			Name: "bpmtop_hi_open", Where: "end_time_ IS NULL",
			Columns: append([]string{"end_time_", "id_", "start_time_", "tenant_id_"}, columns...),
		},
	}
}

// RecommendParentIndex returns an index on the parent id, for a history table without root ids.
func (s *Schema) RecommendParentIndex() sqlsource.IndexRecommendation {
	return sqlsource.IndexRecommendation{
		Table: s.History, Reason: "loads a call tree without one scan of history for each level",
		Index: sqldb.Index{Name: "bpmtop_hi_caller", Columns: []string{"super_process_instance_id_"}},
	}
}
