package flowable

import (
	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

func (s schema) buildInstanceDetail(id string) []sqlsource.Section {
	var sections []sqlsource.Section
	for _, jobs := range s.jobs {
		sections = append(sections, jobs.buildSection(s.MatchID("j.PROCESS_INSTANCE_ID_", id)))
	}
	return s.BuildInstanceSections(id, sections...)
}

// buildItemDetail queries every job table, since the job may have moved to another after it was listed.
func (s schema) buildItemDetail(item datasource.RecoveryItem) []sqlsource.Section {
	var sections []sqlsource.Section
	for _, jobs := range s.jobs {
		sections = append(sections, jobs.buildSection(s.MatchID("j.ID_", item.ID)),
			s.BuildStackTraceSection(jobs.Table, "EXCEPTION_STACK_ID_", item.ID))
	}
	return append(sections, s.BuildVariableSections(item.InstanceID)...)
}

func (t jobTable) buildSection(where sqldb.SQL) sqlsource.Section {
	retriesExpr := sqldb.SQL("0")
	if t.HasColumns("retries_") {
		retriesExpr = "j.RETRIES_"
	}
	return activiti.NewSection(t.title, activiti.NewRelation(t.Table, "j", where),
		sqlsource.TextField("activity", "j.ELEMENT_ID_"), sqlsource.TimeField("due", "j.DUEDATE_"),
		sqlsource.TextField("retries left", retriesExpr), sqlsource.TextField("error", "j.EXCEPTION_MSG_"))
}
