package camunda

import (
	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

var textField, timeField = sqlsource.TextField, sqlsource.TimeField

func (s schema) buildInstanceDetail(id string) []sqlsource.Section {
	return s.BuildInstanceSections(id, s.buildJobSection(s.MatchID("j.PROCESS_INSTANCE_ID_", id)),
		s.buildExternalTaskSection(s.MatchInstanceExecutions("x.EXECUTION_ID_", id)))
}

func (s schema) buildItemDetail(item datasource.RecoveryItem) []sqlsource.Section {
	var sections []sqlsource.Section
	switch item.Kind {
	case kindJob:
		sections = append(sections, s.buildJobSection(s.MatchID("j.ID_", item.ID)),
			s.BuildStackTraceSection(s.jobs, "EXCEPTION_STACK_ID_", item.ID))
	case kindExternalTask:
		sections = append(sections, s.buildExternalTaskSection(s.MatchID("x.ID_", item.ID)))
		if s.externalTasks.HasColumns("error_details_id_") {
			sections = append(sections, s.BuildStackTraceSection(s.externalTasks, "ERROR_DETAILS_ID_", item.ID))
		}
	default:
		sections = append(sections,
			activiti.NewSection("Incident", activiti.NewRelation(s.incidents, "i", s.MatchID("i.ID_", item.ID)),
				textField("message", "i.INCIDENT_MSG_"), textField("configuration", "i.CONFIGURATION_")))
	}
	return append(sections, s.BuildVariableSections(item.InstanceID)...)
}

func (s schema) buildJobSection(where sqldb.SQL) sqlsource.Section {
	return activiti.NewSection("Jobs", activiti.NewRelation(s.jobs, "j", where),
		timeField("due", "j.DUEDATE_"), textField("handler", "j.HANDLER_TYPE_"),
		textField("retries left", "j.RETRIES_"), textField("error", "j.EXCEPTION_MSG_"))
}

func (s schema) buildExternalTaskSection(where sqldb.SQL) sqlsource.Section {
	return activiti.NewSection("External tasks", activiti.NewRelation(s.externalTasks, "x", where),
		textField("topic", "x.TOPIC_NAME_"), textField("worker", "x.WORKER_ID_"),
		timeField("locked until", "x.LOCK_EXP_TIME_"),
		textField("retries left", "x.RETRIES_"), textField("error", "x.ERROR_MSG_"))
}
