package ibmbpc

import (
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// runEndEvents includes activityStopped, because a retry logs a new activityStarted event.
var runEndEvents = append([]int{activityStopped}, activityEndEvents...)

// selectRuns selects each run, begun by an event matching isStart, of the activities that match condition, paired with
// its end event if it has one.
//
// In a loop, an iteration's end can have the same timestamp as the next start, or as its own start. Starts and ends
// are therefore numbered separately, and within a timestamp the n-th end follows the n-th start. An end that precedes
// the first start, because its own start was purged, is not numbered.
func (s schema) selectRuns(isStart, condition sqldb.SQL) sqldb.SQL {
	const overClause = " OVER (PARTITION BY a.piid, a.slot"
	eventQuery := selectAs(s.filterLog("a.piid IS NOT NULL", sqlsource.Or(isStart, matchEvents(runEndEvents...)),
		condition),
		"piid", "a.piid", "slot", s.buildActivityKey(), "aiid", s.getHexColumn("aiid"), "audit_event", "a.audit_event",
		"logged", s.getEventTime().Expr, "is_end", buildCaseWhen(matchEvents(runEndEvents...), "1 ELSE 0"),
		"process", "a.process_templ_name", "activity", "a.activity_name", "principal", s.getColumn("principal"))
	firstStartExpr := "MIN(" + buildCaseWhen("a.is_end = 0", "a.logged") + ")" + overClause + ")"
	startedQuery := "SELECT * FROM (SELECT a.*, " + firstStartExpr + " AS begun FROM (" + eventQuery + ") a) a" +
		" WHERE a.logged >= a.begun"
	numberedQuery := "SELECT a.*, ROW_NUMBER()" + overClause + ", a.is_end ORDER BY a.logged, a.audit_event) AS pass" +
		" FROM (" + startedQuery + ") a"
	selectLead := func(column sqldb.SQL) sqldb.SQL {
		return "LEAD(a." + column + ")" + overClause + " ORDER BY a.logged, a.pass, a.is_end)"
	}
	pairedQuery := "SELECT a.*, " + selectLead("audit_event") + " AS outcome, " + selectLead("logged") + " AS ended, " +
		selectLead("principal") + " AS ender FROM (" + numberedQuery + ") a"
	return "(SELECT * FROM (" + pairedQuery + ") a WHERE a.is_end = 0" +
		" AND (a.outcome IS NULL OR a.outcome IN (" + joinInts(runEndEvents) + "))) r"
}

var completionEvents = []int{activityCompleted, forceCompleted, messageReceived}

func (s schema) mapRuns() sqlsource.ActivityExecutions {
	isStart := matchEvents(activityReady, activityStarted)
	return sqlsource.ActivityExecutions{
		PrefilteredFrom: func(isInWindow func(sqlsource.Time) sqldb.SQL) sqldb.SQL {
			endedInstances := s.filterLog(matchEvents(completionEvents...),
				isInWindow(s.getEventTime())).BuildSelect([]sqldb.SQL{"a.piid"})
			return s.selectRuns(isStart, "a.piid IN ("+endedInstances+")")
		},
		Relation: sqlsource.Relation{
			From: s.selectRuns(isStart, ""), Where: "r.outcome IN (" + joinInts(completionEvents) + ")",
		},
		Process: sqlsource.NewProcess("r.process"), Activity: "r.activity",
		Started: s.newTime("r.logged"), Ended: s.newTime("r.ended"),
	}
}

func (s schema) mapTasks() sqlsource.Tasks {
	stateExpr := sqldb.SQL("CASE r.outcome")
	for _, event := range runEndEvents {
		name := strings.TrimPrefix(eventNames[event], "activity ")
		if slices.Contains(completionEvents, event) {
			name = "completed"
		}
		stateExpr += " WHEN " + sqldb.Int(event) + " THEN " + s.Literal(name)
	}
	creationTime := s.newTime("r.logged")
	creationTime.NotNull = true
	iterationSuffix := buildCaseWhen("r.pass > 1", s.Concat("'#'", s.CastText("r.pass"))+" ELSE ''")
	return sqlsource.Tasks{
		Relation: sqlsource.Relation{From: s.selectRuns(matchEvents(activityReady),
			"a.activity_kind = "+kindHumanTask)},
		ID:      s.Concat(s.buildActivityID("r.piid", "r.aiid", "r.slot"), iterationSuffix),
		Process: sqlsource.NewProcess("r.process"), Instance: s.newInstanceKey("r.piid"),
		Created: creationTime, Ended: s.newTime("r.ended"), Finished: "r.outcome IS NOT NULL",
		Title: "r.activity", State: stateExpr + " ELSE 'open' END", Assignees: "r.ender",
	}
}
