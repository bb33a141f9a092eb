package camunda

import (
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// These are values of ACT_INST_STATE_, and of the state columns of the job and external task logs.
const (
	activityCancelled = "2"
	attemptFailed     = "1"
)

func (s schema) mapAuditTrail() []sqlsource.Steps {
	if s.History == nil {
		return nil
	}
	steps := s.MapVariableSteps("create_time_")
	activityTable := s.FindTable("act_hi_actinst")
	if activityTable != nil {
		steps = append(steps,
			s.MapActivitySteps(activityTable, "sequence_counter_", "a.ACT_INST_STATE_ = "+activityCancelled))
	}
	return slices.Concat(steps,
		s.mapFailedAttempts("act_hi_job_log", "l.PROCESS_INSTANCE_ID_", "l.JOB_STATE_", "l.JOB_EXCEPTION_MSG_"),
		s.mapFailedAttempts("act_hi_ext_task_log", "l.PROC_INST_ID_", "l.STATE_", "l.ERROR_MSG_"),
		s.mapIncidentSteps())
}

func (s schema) mapFailedAttempts(
	tableName string, instanceColumn, stateColumn, messageColumn sqldb.SQL,
) []sqlsource.Steps {
	logTable := s.FindTable(tableName)
	if logTable == nil {
		return nil
	}
	return []sqlsource.Steps{{
		Relation: activiti.NewRelation(logTable, "l", stateColumn+" = "+attemptFailed), Kind: datasource.StepFailure,
		ID: "l.ID_", Instance: sqlsource.Key{Expr: instanceColumn},
		Timestamp: sqlsource.NewTimeColumn(logTable, "l", "timestamp_"),
		Event:     "'attempt failed'", Activity: "l.ACT_ID_", Detail: messageColumn,
	}}
}

// mapIncidentSteps maps open incidents from the runtime table, which is populated at every history level, and
// ended incidents from history.
func (s schema) mapIncidentSteps() []sqlsource.Steps {
	mapTable := func(table *sqldb.Table, createdColumn, where sqldb.SQL) sqlsource.Steps {
		return sqlsource.Steps{
			Relation: activiti.NewRelation(table, "i", where), Kind: datasource.StepFailure,
			ID: "i.ID_", Instance: sqlsource.Key{Expr: "i.PROC_INST_ID_"},
			Timestamp: sqlsource.NewTimeColumn(table, "i", createdColumn),
			Event:     "'incident'", Activity: "i.ACTIVITY_ID_",
			Detail: "CASE WHEN i.ID_ <> i.ROOT_CAUSE_INCIDENT_ID_ THEN 'failed below' ELSE " +
				s.Coalesce("i.INCIDENT_MSG_", "i.INCIDENT_TYPE_") + " END",
		}
	}
	openSteps := mapTable(s.incidents, "incident_timestamp_", "")
	openSteps.Open = sqlsource.Always
	historyTable := s.FindTable("act_hi_incident")
	if historyTable == nil {
		return []sqlsource.Steps{openSteps}
	}
	endedSteps := mapTable(historyTable, "create_time_", "i.END_TIME_ IS NOT NULL")
	endedSteps.Ended = sqlsource.NewTimeColumn(historyTable, "i", "end_time_")
	return []sqlsource.Steps{endedSteps, openSteps}
}
