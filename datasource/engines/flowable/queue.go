package flowable

import (
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// jobTable is one of the ACT_RU_*JOB tables. The engine moves a job's row between them when its state changes.
type jobTable struct {
	*sqldb.Table
	name, title string
	// failedCondition selects the jobs whose last attempt failed. It is empty if that is true of every row.
	failedCondition sqldb.SQL
}

const (
	deadLetterTable = "act_ru_deadletter_job"
	timerTable      = "act_ru_timer_job"                  // holds a failed job until its next attempt
	hasStackTrace   = "j.EXCEPTION_STACK_ID_ IS NOT NULL" // the only indexed column that indicates a failure
	// An external worker may report a failure without a stack trace.
	hasError = hasStackTrace + " OR j.EXCEPTION_MSG_ IS NOT NULL"
)

var jobTables = []jobTable{
	{name: deadLetterTable, title: "Dead letters"},
	{name: "act_ru_job", title: "Jobs", failedCondition: hasStackTrace},
	{name: timerTable, title: "Timers", failedCondition: hasStackTrace},
	{name: "act_ru_suspended_job", title: "Suspended jobs", failedCondition: hasError},
	{name: "act_ru_external_job", title: "External jobs", failedCondition: hasError},
}

// mapQueue maps every job table. A job's id and error are preserved when it moves between them.
func (s schema) mapQueue() (queue []sqlsource.RecoveryItems) {
	for _, jobs := range s.jobs {
		itemRelation := s.mapJobItems(jobs)
		if jobs.name == deadLetterTable {
			itemRelation.Kind = "'deadletter'"
			itemRelation.Exhausted = sqlsource.Always
		} else {
			itemRelation.Kind = "'retrying'"
			itemRelation.Retrying = sqlsource.Always
		}
		if jobs.name == timerTable {
			itemRelation.Deferred = sqlsource.Always
		}
		queue = append(queue, itemRelation)
	}
	return queue
}

// mapJobItems maps the failed jobs in jobs. It excludes CMMN jobs, which are stored in the same tables.
func (s schema) mapJobItems(jobs jobTable) sqlsource.RecoveryItems {
	return sqlsource.RecoveryItems{
		Relation: activiti.NewRelation(jobs.Table, "j", jobs.failedCondition,
			"j.SCOPE_TYPE_ IS NULL OR j.PROCESS_INSTANCE_ID_ IS NOT NULL"),
		Process: s.MapProcess(jobs.Table, "j", "PROC_DEF_ID_"), Revision: s.SelectVersion("j.PROC_DEF_ID_"),
		ID: "j.ID_", Since: sqlsource.NewTimeColumn(jobs.Table, "j", "create_time_"),
		Owner: "j.PROCESS_INSTANCE_ID_", Cause: "j.EXCEPTION_MSG_", Activity: "j.ELEMENT_ID_",
	}
}
