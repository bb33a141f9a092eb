package ibmbpc

import (
	"cmp"
	"slices"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// These mirror tables materialize the derived relations of an export.
const (
	instancesTable = "bpmtop_instances"
	statelessTable = "bpmtop_stateless"
	stopsTable     = "bpmtop_stops"
)

// maxTitleLength is the length of the DESCRIPTION column.
const maxTitleLength = 254

func (s schema) mapInstances() []sqlsource.Instances {
	mapRelation := func(fromClause sqldb.SQL) sqlsource.Instances {
		instances := sqlsource.Instances{
			Relation: sqlsource.Relation{From: fromClause + " i"}, Process: sqlsource.NewProcess("i.process"),
			ID: s.newInstanceKey("i.piid"), State: sqlsource.Key{Expr: "i.state", Numeric: true},
			Revision: "i.revision",
			Parent:   "i.parent", Flow: sqlsource.Key{Expr: "i.top"}, FlowIsRootID: true, Title: "i.title",
			Keys: []sqlsource.BusinessKey{{Name: "description", Values: []sqlsource.Key{{Expr: "i.title"}}}},
		}
		if s.logTable.HasColumns("corr_set_info") {
			instances.Keys = append(instances.Keys, s.mapCorrelationKey())
		}
		return instances
	}
	statefulInstances := mapRelation(s.getInstanceRelation())
	statefulInstances.Started, statefulInstances.Ended = s.newTime("i.started"), s.newTime("i.ended")
	statefulInstances.StartUser = "i.starter"
	table := s.Table(instancesTable)
	if table != nil {
		statefulInstances.Started = sqlsource.NewTimeColumn(table, "i", "started")
		statefulInstances.Ended = sqlsource.NewTimeColumn(table, "i", "ended")
	}
	statelessInstances := mapRelation(s.getDerivedRelation(statelessTable, s.selectStatelessInstances()))
	// The log has no end or suspension event for a stateless instance.
	statelessInstances.Open, statelessInstances.NonRunning = sqlsource.Always, sqlsource.Never
	return []sqlsource.Instances{statefulInstances, statelessInstances}
}

func (s schema) getInstanceRelation() sqldb.SQL {
	return s.getDerivedRelation(instancesTable, s.selectInstances())
}

func listStateEvents() []int {
	events := []int{processDeleted}
	for _, transition := range transitions {
		events = append(events, transition.event)
	}
	return events
}

// rankRadix exceeds len(transitions). An event's sort key is its epoch milliseconds times rankRadix plus its index in
// transitions, so that one MAX yields both the latest timestamp and its event.
const rankRadix = 16

// selectStateEvents selects the events that change an instance's state, and one start event for each live instance.
func (s schema) selectStateEvents() sqldb.SQL {
	rankExpr := sqldb.SQL("CASE a.audit_event")
	for transitionIndex, transition := range transitions {
		rankExpr += sqldb.Format(" WHEN %s THEN %s", sqldb.Int(transition.event), sqldb.Int(transitionIndex))
	}
	eventTime := s.getEventTime()
	// A start event has the sort key 0, even if the system clock was set back after it.
	millis := s.EpochMillis(eventTime.Expr, eventTime.Kind)
	sortKey := buildCaseWhen(matchEvents(processStarted),
		"0 ELSE "+millis+" * "+sqldb.Int(rankRadix)+" + "+rankExpr+" END")
	loggedQuery := selectAs(s.filterLog("a.piid IS NOT NULL", matchEvents(listStateEvents()...)),
		"piid", "a.piid", "audit_event", "a.audit_event", "logged", eventTime.Expr, "stamp", sortKey,
		"process", "a.process_templ_name", "parent", s.getHexColumn("parent_piid"),
		"top", s.getHexColumn("top_level_piid"), "revision", s.buildRevisionExpr(),
		"title", s.TruncateText(s.getColumn("description"), maxTitleLength), "starter", s.getColumn("principal"),
		"live_state", "CAST(NULL AS integer)", "live_end", "NULL")
	if !s.hasLiveViews() {
		return loggedQuery
	}
	liveTable := s.liveInstances
	getOptionalColumn := func(column sqldb.SQL) sqldb.SQL {
		return cmp.Or(sqlsource.OptionalColumn(liveTable, "p", column), "NULL")
	}
	return loggedQuery + " UNION ALL " +
		sqlsource.Relation{From: liveTable.FromClause() + " p"}.BuildSelect([]sqldb.SQL{
			"p.piid", sqldb.Int(processStarted), s.getLiveTime(liveTable, "p", "started"), "", "p.template_name",
			s.convertToHex("piid", getOptionalColumn("parent_piid")),
			s.convertToHex("piid", getOptionalColumn("top_level_piid")), "",
			s.TruncateText(s.CastText(getOptionalColumn("description")), maxTitleLength), getOptionalColumn("starter"),
			"p.state", s.getLiveTime(liveTable, "p", "completed"),
		})
}

// buildRevisionExpr returns VALID_FROM as text, since that timestamp is the template's version.
func (s schema) buildRevisionExpr() sqldb.SQL {
	if s.logTable.HasColumns("valid_from") {
		return s.FormatTime("a.valid_from")
	}
	return s.TruncateText(s.CastText(s.getColumn("valid_from")), len("2006-01-02 15:04:05"))
}

func (s schema) selectInstances() sqldb.SQL {
	selectMax := func(expr sqldb.SQL, events ...int) sqldb.SQL {
		return "MAX(" + buildCaseWhen(matchEvents(events...), expr) + ")"
	}
	countExcess := func(addedEvents []int, subtractedEvent int) sqldb.SQL {
		return "SUM(CASE WHEN " + matchEvents(addedEvents...) + " THEN 1 WHEN " + matchEvents(subtractedEvent) +
			" THEN -1 ELSE 0 END)"
	}
	columns := []sqldb.SQL{
		"piid", "a.piid", "process", "MAX(a.process)", "parent", "MAX(a.parent)", "top", "MAX(a.top)",
		"revision", "MAX(a.revision)", "title", "MAX(a.title)",
		"started", "MIN(" + buildCaseWhen(matchEvents(processStarted), "a.logged") + ")",
		"starter", selectMax("a.starter", processStarted), "ended", selectMax("a.logged", processEndEvents...),
		"deleted", selectMax("a.logged", processDeleted), "doubted", selectMax("a.logged", processInDoubt),
		"last_event", "MAX(a.stamp)", "last_restart", selectMax("a.stamp", processRestarted),
		"last_suspension", selectMax("a.stamp", processSuspended),
		"ends", countExcess(processEndEvents, processRestarted),
		"suspensions", countExcess([]int{processSuspended}, processResumed),
	}
	stateExpr, endTimeExpr := buildStateExpr(), sqldb.SQL("COALESCE(g.ended, g.deleted)")
	if s.hasLiveViews() {
		columns = append(columns, "live_state", "MAX(a.live_state)", "live_end", "MAX(a.live_end)")
		stateExpr, endTimeExpr = "COALESCE(g.live_state, "+stateExpr+")", "COALESCE(g.live_end, g.ended, g.deleted)"
	}
	groupedQuery := selectAs(newSubquery(s.selectStateEvents(), "a"), columns...) + " GROUP BY a.piid"
	return selectAs(newSubquery(groupedQuery, "g"), "piid", "g.piid", "process", "g.process",
		"parent", s.formatID("_PI", "g.parent"), "top", s.formatID("_PI", "g.top"), "revision", "g.revision",
		"title", "g.title", "state", stateExpr, "started", "g.started", "starter", "g.starter", "ended", endTimeExpr,
		"doubted", "g.doubted", "deleted", "g.deleted")
}

// buildStateExpr derives the state from the latest event. If a restart has the same timestamp as an end, or a
// suspension as a resumption, the counts of the two events determine which was last.
func buildStateExpr() sqldb.SQL {
	getRank := func(event int) int {
		return slices.IndexFunc(transitions, func(transition stateTransition) bool { return transition.event == event })
	}
	rankExpr, firstEndRank := sqldb.Format("MOD(g.last_event, %s)", sqldb.Int(rankRadix)), getRank(processEndEvents[0])
	latestStateExpr := "CASE " + rankExpr
	for transitionIndex, transition := range transitions {
		latestStateExpr += sqldb.Format(" WHEN %s THEN %s", sqldb.Int(transitionIndex), sqldb.Int(transition.state))
	}
	restartedAfterEnd := sqldb.Format(
		"g.ends <= 0 AND %[1]s >= %[2]s AND g.last_event - %[1]s = g.last_restart - %[3]s",
		rankExpr, sqldb.Int(firstEndRank), sqldb.Int(getRank(processRestarted)))
	deletedWithNoEnd := sqldb.Format("g.deleted IS NOT NULL AND %s < %s", rankExpr, sqldb.Int(firstEndRank))
	const suspendedAfterResuming = "g.suspensions > 0 AND g.last_event = g.last_suspension + 1"
	return sqldb.Format("CASE WHEN %s THEN %s WHEN %s THEN NULL WHEN %s THEN %s ELSE %s END END",
		restartedAfterEnd, sqldb.Int(stateRunning), deletedWithNoEnd,
		suspendedAfterResuming, sqldb.Int(stateSuspended), latestStateExpr)
}

// selectStatelessInstances selects the instances that have only activity and variable events.
func (s schema) selectStatelessInstances() sqldb.SQL {
	hasNoState := s.NotIn("a.piid",
		selectAs(s.filterLog("a.piid IS NOT NULL", matchEvents(listStateEvents()...)), "id", "a.piid"))
	relation := s.filterLog("a.piid IS NOT NULL", s.isNotLive("a.piid"))
	if s.Table(instancesTable) != nil { // the index on PIID avoids a table scan
		hasNoState = "a.piid IN (SELECT DISTINCT piid FROM " + s.logTable.FromClause() +
			" EXCEPT SELECT piid FROM " + instancesTable + ")"
	}
	relation.Where = sqlsource.And(relation.Where, hasNoState)
	groupedQuery := selectAs(relation, "piid", "a.piid", "process", "MAX(a.process_templ_name)",
		"parent", "MAX("+s.getHexColumn("parent_piid")+")", "top", "MAX("+s.getHexColumn("top_level_piid")+")",
		"revision", "MAX("+s.buildRevisionExpr()+")") + " GROUP BY a.piid"
	return selectAs(newSubquery(groupedQuery, "g"), "piid", "g.piid", "process", "g.process",
		"parent", s.formatID("_PI", "g.parent"), "top", s.formatID("_PI", "g.top"),
		"revision", "g.revision", "title", s.CastText("NULL"), "state", "CAST(NULL AS integer)")
}

func (s schema) isNotLive(piid sqldb.SQL) sqldb.SQL {
	if !s.hasLiveViews() {
		return ""
	}
	return s.NotIn(piid, "SELECT p.piid AS id FROM "+s.liveInstances.FromClause()+" p")
}
