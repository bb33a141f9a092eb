package ibmbpc

import (
	"slices"
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// maxValueBytes is the size limit for reading a variable, which can be as large as 1 GB.
const maxValueBytes = 4 << 20

func (s schema) mapTrail() sqlsource.Steps {
	detailExpr := "COALESCE(" + s.TruncateText(s.getColumn("exception_text"), maxCauseLength) + ", " +
		s.TruncateText(s.getColumn("corr_set_info"), maxCauseLength) + ", " +
		s.buildSizeExpr() + ", " + s.getColumn("user_name") + ", " + s.getColumn("principal") + ")"
	return sqlsource.Steps{
		Relation: s.filterLog(), ID: s.getHexColumn("alid"), Instance: s.newInstanceKey("a.piid"),
		Timestamp: s.getEventTime(),
		// Other events with the same timestamp are ordered by ALID, which begins with its creation time.
		Order: "CASE WHEN " + matchEvents(processStarted) + " THEN 0 WHEN " + matchEvents(processEndEvents...) +
			" THEN 2 WHEN " + matchEvents(processDeleted) + " THEN 3 ELSE 1 END",
		Event: "a.audit_event", Detail: detailExpr, Data: s.buildValueExpr(), Decode: decodeStep,
		PostProcess: pairSteps,
		Activity: "COALESCE(" + buildCaseWhen(matchEvents(variableUpdated), s.getColumn("variable_name")) + ", " +
			s.getColumn("control_link_name") + ", " + s.getColumn("activity_name") + ")",
	}
}

// buildValueExpr returns VARIABLE_DATA, or NULL if it exceeds maxValueBytes.
func (s schema) buildValueExpr() sqldb.SQL {
	if !s.logTable.HasColumns("variable_data") {
		return ""
	}
	return buildCaseWhen(sqldb.Format("LENGTH(a.variable_data) <= %s", sqldb.Int(maxValueBytes)), "a.variable_data")
}

func (s schema) buildSizeExpr() sqldb.SQL {
	if !s.logTable.HasColumns("variable_data") {
		return s.CastText("NULL")
	}
	return buildCaseWhen("LENGTH(a.variable_data) > 0", s.Concat(s.CastText("LENGTH(a.variable_data)"), "' bytes'"))
}

// decodeStep replaces the numeric step.Event by its name, if known, and sets step.Kind and step.Detail.
func decodeStep(step *datasource.Step, stepData string) {
	event, _ := strconv.Atoi(step.Event) // a non-numeric value is an unknown event
	if name, ok := eventNames[event]; ok {
		step.Event = name
	}
	step.Kind = datasource.StepActivity
	switch {
	case slices.Contains(failureEvents, event):
		step.Kind = datasource.StepFailure
	case event == correlationSetInitialized:
		step.Kind, step.Detail = datasource.StepVariable, describeCorrelation(step.Detail)
	case event == variableUpdated && stepData == "":
		step.Kind = datasource.StepVariable
	case event == variableUpdated:
		step.Kind, step.Detail = datasource.StepVariable, describeValue(stepData)
	}
}

func hasEvent(step datasource.Step, events ...int) bool {
	return slices.ContainsFunc(events, func(event int) bool { return eventNames[event] == step.Event })
}

// pairSteps sets Ended or Open on each activity start. An end that ALID order puts before its start, with the same
// timestamp, is swapped with that start.
func pairSteps(steps []datasource.Step) {
	openStarts, unpairedEnds := map[string][]int{}, map[string]int{}
	for stepIndex, step := range steps {
		activityName := step.Activity
		switch {
		case hasEvent(step, activityReady, activityStarted):
			if index, ok := unpairedEnds[activityName]; ok && steps[index].Time.Equal(step.Time) {
				steps[stepIndex], steps[index] = steps[index], step
				steps[index].Ended = step.Time
			} else {
				openStarts[activityName] = append(openStarts[activityName], stepIndex)
				steps[stepIndex].Open = true
			}
			delete(unpairedEnds, activityName)
		case hasEvent(step, runEndEvents...) && len(openStarts[activityName]) == 0:
			unpairedEnds[activityName] = stepIndex
		case hasEvent(step, runEndEvents...):
			startStep := &steps[openStarts[activityName][0]]
			startStep.Open, startStep.Ended = false, step.Time
			openStarts[activityName] = openStarts[activityName][1:]
		case hasEvent(step, processEndEvents...):
			for _, indexes := range openStarts {
				for _, index := range indexes {
					steps[index].Open = false
				}
			}
			clear(openStarts)
		}
	}
}
