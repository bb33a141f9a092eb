package camunda

import (
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// These item kinds can be retried. Any other kind is the type of a custom incident.
const (
	kindJob          = "failedJob"
	kindExternalTask = "failedExternalTask"
)

// mapQueue maps the recovery items. The item id is the job or external task id, with or without an incident, so it is
// stable across a retry, and the item is listed until the job or task succeeds.
func (s schema) mapQueue() []sqlsource.RecoveryItems {
	return []sqlsource.RecoveryItems{s.mapIncidentItems(), s.mapJobItems(), s.mapExternalTaskItems()}
}

// mapIncidentItems maps root cause incidents. It excludes the copies that the engine creates in each ancestor.
func (s schema) mapIncidentItems() sqlsource.RecoveryItems {
	isBuiltIn := "i.INCIDENT_TYPE_ IN (" + s.Literal(kindJob) + ", " + s.Literal(kindExternalTask) + ")"
	// For a plain equality, the planner estimates a selectivity of 1/200 and chooses plans that are slow on a large
	// queue.
	const isRootCause = "CASE WHEN i.ID_ = i.ROOT_CAUSE_INCIDENT_ID_ THEN 1 END IS NOT NULL"
	return sqlsource.RecoveryItems{
		Relation: activiti.NewRelation(s.incidents, "i", isRootCause),
		Process:  s.MapProcess(s.incidents, "i", "PROC_DEF_ID_"), Revision: s.SelectVersion("i.PROC_DEF_ID_"),
		ID:   "CASE WHEN " + isBuiltIn + " THEN COALESCE(i.CONFIGURATION_, i.ID_) ELSE i.ID_ END",
		Kind: "i.INCIDENT_TYPE_", Since: activiti.MapRequiredTime(s.incidents, "i", "incident_timestamp_"),
		Owner: "i.PROC_INST_ID_", Exhausted: isBuiltIn, Cause: "i.INCIDENT_MSG_",
		Activity: s.Coalesce(sqlsource.OptionalColumn(s.incidents, "i", "failed_activity_id_"), "i.ACTIVITY_ID_"),
		IndexedPrefilter: func(ids []string) sqldb.SQL {
			return sqlsource.Or(sqlsource.Key{Expr: "i.CONFIGURATION_"}.MatchAny(s.Dialect, ids...),
				sqlsource.Key{Expr: "i.ID_"}.MatchAny(s.Dialect, ids...))
		},
	}
}

// mapJobItems maps the failed jobs without an incident: those with retries left, or all if incident creation is
// disabled. EXCEPTION_STACK_ID_ is the only indexed column that indicates a failure.
func (s schema) mapJobItems() sqlsource.RecoveryItems {
	incident := activiti.NewRelation(s.incidents, "i", "i.CONFIGURATION_ = j.ID_", "i.INCIDENT_TYPE_ = '"+kindJob+"'")
	return sqlsource.RecoveryItems{
		Relation: activiti.NewRelation(s.jobs, "j", "j.EXCEPTION_STACK_ID_ IS NOT NULL",
			"NOT "+activiti.BuildExists(incident)),
		Process: s.MapProcess(s.jobs, "j", "PROCESS_DEF_ID_"), Revision: s.SelectVersion("j.PROCESS_DEF_ID_"),
		ID: "j.ID_", Kind: "'" + kindJob + "'", Since: sqlsource.NewTimeColumn(s.jobs, "j", "create_time_"),
		Owner: "j.PROCESS_INSTANCE_ID_", Exhausted: "j.RETRIES_ <= 0", Retrying: sqlsource.Always,
		Cause: "j.EXCEPTION_MSG_", Activity: sqlsource.OptionalColumn(s.jobs, "j", "failed_act_id_"),
	}
}

// mapExternalTaskItems maps the failed external tasks with RETRIES_ > 0. Those with 0 always have an incident.
func (s schema) mapExternalTaskItems() sqlsource.RecoveryItems {
	return sqlsource.RecoveryItems{
		Relation: activiti.NewRelation(s.externalTasks, "x", "x.RETRIES_ > 0", "x.ERROR_MSG_ IS NOT NULL"),
		Process:  s.MapProcess(s.externalTasks, "x", "PROC_DEF_ID_"), Revision: s.SelectVersion("x.PROC_DEF_ID_"),
		ID: "x.ID_", Kind: "'" + kindExternalTask + "'",
		Since: sqlsource.NewTimeColumn(s.externalTasks, "x", "create_time_"),
		Owner: "x.PROC_INST_ID_", Retrying: sqlsource.Always, Cause: "x.ERROR_MSG_", Activity: "x.ACT_ID_",
	}
}
