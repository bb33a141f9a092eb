package flowable

import (
	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// mapAuditTrail maps variables, activities and failed jobs. It includes ACT_RU_ACTINST, because ACT_HI_ACTINST is empty
// below the history level activity.
func (s schema) mapAuditTrail() []sqlsource.Steps {
	steps := s.MapVariableSteps("last_updated_time_")
	addActivities := func(table *sqldb.Table, where sqldb.SQL) {
		if table != nil {
			steps = append(steps, s.MapActivitySteps(table, "transaction_order_", "a.DELETE_REASON_ IS NOT NULL",
				"a.ACT_TYPE_ <> 'sequenceFlow'", where))
		}
	}
	historyTable := s.FindTable("act_hi_actinst")
	isRuntimeOnly := sqldb.SQL("")
	if historyTable != nil {
		isRuntimeOnly = "NOT " + activiti.BuildExists(activiti.NewRelation(historyTable, "h", "h.ID_ = a.ID_"))
	}
	addActivities(historyTable, "")
	addActivities(s.FindTable("act_ru_actinst"), isRuntimeOnly)
	for _, itemRelation := range s.mapQueue() {
		steps = append(steps, sqlsource.Steps{
			Relation: itemRelation.Relation, Kind: datasource.StepFailure, ID: itemRelation.ID,
			Instance:  sqlsource.Key{Expr: itemRelation.Owner},
			Timestamp: itemRelation.Since, Open: sqlsource.Always, Event: itemRelation.Kind,
			Activity: s.Coalesce("j.ELEMENT_NAME_", itemRelation.Activity), Detail: itemRelation.Cause,
		})
	}
	return steps
}
