package ibmbpc

import (
	"slices"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// maxCauseLength is the truncation length of an exception text in lists. The detail view has the full text.
const maxCauseLength = 1000

// mapQueue maps stopped activities and failed compensations. The engine retries neither, so every item is exhausted.
func (s schema) mapQueue() []sqlsource.RecoveryItems {
	stopsRelation := s.getDerivedRelation(stopsTable, s.selectStoppedActivities())
	ownerExpr := s.newInstanceKey("q.piid").Expr
	id := s.buildActivityID("q.piid", "q.aiid", "q.slot")
	isInDoubt := "q.state = " + sqldb.Int(stateInDoubt)
	isUncompensated := "q.state = " + sqldb.Int(stateCompensationFailed)
	queue := []sqlsource.RecoveryItems{{
		Relation: sqlsource.Relation{From: stopsRelation + " q", Where: s.isNotLive("q.piid")},
		Process:  sqlsource.NewProcess("q.process"), ID: id, Kind: "'activity'", Since: s.newTime("q.logged"),
		Cause: "q.cause", Activity: "q.activity", Attempts: "q.stops", Revision: "q.revision",
		Owner: ownerExpr, Exhausted: sqlsource.Always,
	}, {
		Relation: sqlsource.Relation{
			From:  s.getInstanceRelation() + " q",
			Where: sqlsource.Or(isInDoubt, isUncompensated+" AND q.deleted IS NULL"),
		},
		Process: sqlsource.NewProcess("q.process"), ID: ownerExpr, Kind: "'compensation'", Revision: "q.revision",
		Since: s.newTime("COALESCE(" + buildCaseWhen(isUncompensated, "q.ended") + ", q.doubted, q.started)"),
		Cause: buildCaseWhen(isInDoubt, "'compensation in doubt' ELSE 'compensation failed'"),
		Owner: ownerExpr, Exhausted: sqlsource.Always,
	}}
	if !s.hasLiveViews() {
		return queue
	}
	aiid := s.convertToHex("piid", "l.aiid")
	return append(queue, sqlsource.RecoveryItems{
		Relation: sqlsource.Relation{
			From: s.liveActivities.FromClause() + " l JOIN " + s.liveInstances.FromClause() + " p ON p.piid = l.piid" +
				" LEFT JOIN " + stopsRelation + " q ON q.piid = l.piid AND COALESCE(q.aiid, q.activity) = " +
				buildCaseWhen("q.aiid IS NULL", "l.template_name ELSE "+aiid),
			Where: "l.state = " + activityStateStopped,
		},
		Process: sqlsource.NewProcess("p.template_name"), ID: s.formatID("_AI", aiid), Kind: "'activity'",
		Owner: s.newInstanceKey("l.piid").Expr, Exhausted: sqlsource.Always,
		Since: s.newTime("COALESCE(q.logged, " + s.getLiveTime(s.liveActivities, "l", "started") + ")"),
		Cause: "q.cause", Activity: "l.template_name", Attempts: "q.stops", Revision: "q.revision",
	})
}

// buildActivityKey identifies an activity within its instance by the first non-null of AIID, ATID and ACTIVITY_NAME.
func (s schema) buildActivityKey() sqldb.SQL {
	return "COALESCE(" + s.getHexColumn("aiid") + ", " + s.getHexColumn("atid") + ", " +
		s.getColumn("activity_name") + ", '-')"
}

// buildActivityID returns the AIID or, on a release that does not log it, the instance ID followed by activityKey.
func (s schema) buildActivityID(piid, aiid, activityKey sqldb.SQL) sqldb.SQL {
	fallback := s.Concat(s.newInstanceKey(piid).Expr, "'/'", activityKey)
	return "COALESCE(" + s.formatID("_AI", aiid) + ", " + fallback + ")"
}

// selectStoppedActivities selects the activities whose latest event is a stop, in instances that have not ended since.
// A retry with the same timestamp as a stop precedes it if the stop count exceeds the retry count.
func (s schema) selectStoppedActivities() sqldb.SQL {
	const overClause = " OVER (PARTITION BY a.piid, a.slot"
	countEvent := func(event int) sqldb.SQL {
		return "COUNT(" + buildCaseWhen(matchEvents(event), "1") + ")" + overClause + ")"
	}
	instanceEndEvents := append([]int{processDeleted}, processEndEvents...)
	relevantEvents := slices.Concat(
		[]int{activityStopped, forceRetried, processDeleted, activityReady, activityStarted},
		activityEndEvents, processEndEvents)
	hasStop := "a.piid IN (" + s.filterLog(matchEvents(activityStopped)).BuildSelect([]sqldb.SQL{"a.piid"}) + ")"
	eventQuery := selectAs(s.filterLog(matchEvents(relevantEvents...), hasStop),
		"piid", "a.piid", "slot", s.buildActivityKey(), "aiid", s.getHexColumn("aiid"), "audit_event", "a.audit_event",
		"logged", s.getEventTime().Expr, "alid", "a.alid", "process", "a.process_templ_name",
		"revision", s.buildRevisionExpr(), "activity", s.getColumn("activity_name"),
		"cause", s.TruncateText(s.getColumn("exception_text"), maxCauseLength))
	rankedQuery := "SELECT a.*, " + countEvent(activityStopped) + " AS stops, " +
		countEvent(forceRetried) + " AS retries, " +
		"MAX(" + buildCaseWhen(matchEvents(forceRetried), "a.logged") + ")" + overClause + ") AS retried, " +
		"MAX(" + buildCaseWhen(matchEvents(instanceEndEvents...), "a.logged") +
		") OVER (PARTITION BY a.piid) AS ended, " +
		"ROW_NUMBER()" + overClause + " ORDER BY a.logged DESC, CASE WHEN " + matchEvents(activityEndEvents...) +
		" THEN 0 WHEN " + matchEvents(activityStopped) + " THEN 1 ELSE 2 END, a.alid DESC) AS place" +
		" FROM (" + eventQuery + ") a"
	return "SELECT * FROM (" + rankedQuery + ") a WHERE " + sqlsource.And("a.place = 1", matchEvents(activityStopped),
		"a.retried IS NULL OR a.retried < a.logged OR a.stops > a.retries", "a.ended IS NULL OR a.ended < a.logged")
}
