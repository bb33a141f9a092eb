package activiti

import (
	"slices"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

var textField, timeField = sqlsource.TextField, sqlsource.TimeField

// NewSection returns a detail section with title that selects fields from relation, ordered by the first field.
func NewSection(title string, relation sqlsource.Relation, fields ...sqlsource.Field) sqlsource.Section {
	return sqlsource.Section{Title: title, Relation: relation, OrderBy: "1", Fields: fields}
}

// DetailBuilder builds the detail sections that Camunda and Flowable have in common.
type DetailBuilder struct {
	*Schema
	// UserTasks is the table ACT_RU_TASK, which holds the open user tasks.
	UserTasks                                               *sqldb.Table
	subscriptions, variables, historicVariables, byteArrays *sqldb.Table
}

// NewDetailBuilder looks up the tables of the detail sections. Only ACT_RU_TASK is required, because a monitoring
// account often has no SELECT privilege on the tables with business data.
func (s *Schema) NewDetailBuilder() DetailBuilder {
	return DetailBuilder{
		Schema: s, UserTasks: s.RequireTable("act_ru_task"), subscriptions: s.FindTable("act_ru_event_subscr"),
		variables: s.FindTable("act_ru_variable"), historicVariables: s.FindTable("act_hi_varinst"),
		byteArrays: s.FindTable("act_ge_bytearray"),
	}
}

// MatchInstanceExecutions returns the SQL condition that executionColumn references an execution of instanceID. It is
// for tables that have an index on the execution id and none on the instance id.
func (s *Schema) MatchInstanceExecutions(executionColumn sqldb.SQL, instanceID string) sqldb.SQL {
	return executionColumn + " IN (" +
		NewRelation(s.Executions, "e", s.MatchID("e.PROC_INST_ID_", instanceID)).BuildSelect([]sqldb.SQL{"e.ID_"}) + ")"
}

// BuildInstanceSections returns the activities, tasks, event subscriptions and end reason of instance id, then
// engineSections, then its variables.
func (d DetailBuilder) BuildInstanceSections(id string, engineSections ...sqlsource.Section) []sqlsource.Section {
	sections := []sqlsource.Section{
		NewSection("At activity",
			NewRelation(d.Executions, "e", d.MatchID("e.PROC_INST_ID_", id), "e.ACT_ID_ IS NOT NULL"),
			textField("activity", "e.ACT_ID_"), textField("execution", "e.ID_")),
		NewSection("User tasks", NewRelation(d.UserTasks, "t", d.MatchID("t.PROC_INST_ID_", id)),
			timeField("created", "t.CREATE_TIME_"), textField("task", "t.NAME_"), textField("assignee", "t.ASSIGNEE_"),
			timeField("due", "t.DUE_DATE_")),
		NewSection("Waiting for events",
			NewRelation(d.subscriptions, "w", d.MatchInstanceExecutions("w.EXECUTION_ID_", id)),
			timeField("since", "w.CREATED_"), textField("type", "w.EVENT_TYPE_"), textField("name", "w.EVENT_NAME_"),
			textField("activity", "w.ACTIVITY_ID_")),
	}
	if d.History != nil {
		sections = append(sections,
			NewSection("Ending", NewRelation(d.History, "h", d.MatchID("h.ID_", id), "h.END_TIME_ IS NOT NULL"),
				textField("activity", "h.END_ACT_ID_"), textField("reason", "h.DELETE_REASON_")))
	}
	return slices.Concat(sections, engineSections, d.BuildVariableSections(id))
}

// BuildVariableSections returns the runtime variables of instance id, or its historic ones if it has ended.
// It returns nil for an empty id.
func (d DetailBuilder) BuildVariableSections(id string) []sqlsource.Section {
	if id == "" {
		return nil
	}
	newSection := func(title string, table *sqldb.Table, typeColumn, where sqldb.SQL) sqlsource.Section {
		return NewSection(title, NewRelation(table, "v", d.MatchID("v.PROC_INST_ID_", id), where),
			textField("name", "v.NAME_"), textField("type", typeColumn),
			textField("value", d.BuildVariableValue(typeColumn)))
	}
	return []sqlsource.Section{
		newSection("Variables", d.variables, "v.TYPE_", ""),
		newSection("Final variables", d.historicVariables, "v.VAR_TYPE_",
			"NOT "+BuildExists(NewRelation(d.Executions, "e", d.MatchID("e.ID_", id)))),
	}
}

// BuildVariableValue returns a text expression for the value of variable row v, whose type is in typeColumn.
func (s *Schema) BuildVariableValue(typeColumn sqldb.SQL) sqldb.SQL {
	return "CASE WHEN " + typeColumn + " = 'boolean' AND v.LONG_ = 1 THEN 'true'" +
		" WHEN " + typeColumn + " = 'boolean' AND v.LONG_ = 0 THEN 'false'" +
		" WHEN v.BYTEARRAY_ID_ IS NOT NULL THEN '(stored as bytes)'" +
		" ELSE " + s.Coalesce("v.TEXT_", "v.LONG_", "v.DOUBLE_", "'null'") + " END"
}

// BuildStackTraceSection returns a section with the stack trace of row jobID in jobs. column is its ACT_GE_BYTEARRAY
// id.
func (d DetailBuilder) BuildStackTraceSection(jobs *sqldb.Table, column sqldb.SQL, jobID string) sqlsource.Section {
	byteArrayID := NewRelation(jobs, "j", d.MatchID("j.ID_", jobID)).BuildSelect([]sqldb.SQL{"j." + column})
	return sqlsource.Section{
		Title: "Stack trace", Relation: NewRelation(d.byteArrays, "b", "b.ID_ IN ("+byteArrayID+")"),
		Fields: []sqlsource.Field{textField("trace", "b.BYTES_")},
	}
}
