package activiti

import (
	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// MapActivitySteps maps the activity instances in table that satisfy conditions, with the alias a. orderColumn
// breaks ties in start time, and the condition isCancelled identifies the cancelled ones.
func (s *Schema) MapActivitySteps(
	table *sqldb.Table, orderColumn, isCancelled sqldb.SQL, conditions ...sqldb.SQL,
) sqlsource.Steps {
	return sqlsource.Steps{
		Relation: NewRelation(table, "a", conditions...), Kind: datasource.StepActivity,
		ID: "a.ID_", Instance: sqlsource.Key{Expr: "a.PROC_INST_ID_"},
		Timestamp: sqlsource.NewTimeColumn(table, "a", "start_time_"),
		Order:     sqlsource.OptionalColumn(table, "a", orderColumn),
		Ended:     sqlsource.NewTimeColumn(table, "a", "end_time_"), Open: "a.END_TIME_ IS NULL",
		Event: "a.ACT_TYPE_", Activity: s.Coalesce("a.ACT_NAME_", "a.ACT_ID_"), CalledID: "a.CALL_PROC_INST_ID_",
		Detail: s.Coalesce("CASE WHEN "+isCancelled+" THEN 'cancelled' END", "a.CALL_PROC_INST_ID_", "a.ASSIGNEE_"),
	}
}

// MapActivityRuns maps the ended rows of ACT_HI_ACTINST, with the alias a, that satisfy conditions.
func (s *Schema) MapActivityRuns(conditions ...sqldb.SQL) []sqlsource.ActivityExecutions {
	table := s.FindTable("act_hi_actinst")
	if table == nil || s.History == nil {
		return nil
	}
	return []sqlsource.ActivityExecutions{{
		Relation: NewRelation(table, "a", conditions...), Process: s.MapProcess(table, "a", "PROC_DEF_ID_"),
		Activity: s.Coalesce("a.ACT_NAME_", "a.ACT_ID_"),
		Started:  sqlsource.NewTimeColumn(table, "a", "start_time_"),
		Ended:    sqlsource.NewTimeColumn(table, "a", "end_time_"),
	}}
}

// MapVariableSteps maps each variable update if the history level records updates. Otherwise it maps each variable's
// last value, with the timestamp in lastValueTimeColumn.
func (s *Schema) MapVariableSteps(lastValueTimeColumn sqldb.SQL) []sqlsource.Steps {
	mapTable := func(table *sqldb.Table, event string, timeColumn, where sqldb.SQL) sqlsource.Steps {
		return sqlsource.Steps{
			Relation: NewRelation(table, "v", where), Kind: datasource.StepVariable,
			ID: "v.ID_", Instance: sqlsource.Key{Expr: "v.PROC_INST_ID_"},
			Timestamp: sqlsource.NewTimeColumn(table, "v", timeColumn),
			Order:     "v.REV_",
			Event:     s.Literal(event), Activity: "v.NAME_", Detail: s.BuildVariableValue("v.VAR_TYPE_"),
		}
	}
	updateTable := s.FindTable("act_hi_detail")
	valueTable := s.FindTable("act_hi_varinst")
	if updateTable == nil {
		return nil
	}
	steps := []sqlsource.Steps{mapTable(updateTable, "variable set", "time_", "v.TYPE_ = 'VariableUpdate'")}
	if valueTable.HasColumns(lastValueTimeColumn) {
		updates := NewRelation(updateTable, "c", "c.PROC_INST_ID_ = v.PROC_INST_ID_", "c.NAME_ = v.NAME_",
			"c.TYPE_ = 'VariableUpdate'")
		steps = append(steps, mapTable(valueTable, "last value", lastValueTimeColumn, "NOT "+BuildExists(updates)))
	}
	return steps
}
