package oraclebpel

import (
	"cmp"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

const (
	faultPrefix = "fault-"
	// finalStates lists the CUBE_INSTANCE.STATE codes that allow no recovery: completed, cancelled, aborted and stale.
	// A faulted or rolled back instance can still be recovered.
	finalStates = "(5, 7, 8, 9)"
)

// mapRecoverableFaults maps the faults of the flows whose RECOVERABLE_FAULTS counter is positive, since the codes of
// a fault's own state are undocumented. A failure is one item: a fault is excluded if its instance has a later
// fault row, if a queued message or activity represents it, or if it was handled.
func (s *schema) mapRecoverableFaults() sqlsource.RecoveryItems {
	faults := s.faults
	owner := s.getFaultOwner(faults)
	laterFaults := faults.withAlias("g")
	isNotAborted := func(adminState sqldb.SQL) sqldb.SQL { return sqlsource.Not(adminState + " = 2") }
	return sqlsource.RecoveryItems{
		Relation: sqlsource.Relation{
			From: faults.buildFrom() + " JOIN " + s.flows.buildFrom() + " ON fl.flow_id = f.flow_id" +
				" LEFT JOIN " + s.instances.buildFrom() + " ON ci.cikey = " + owner,
			Where: sqlsource.And("fl.recoverable_faults > 0",
				wrapIfPresent(s.flows.getColumn("admin_state"), isNotAborted),
				laterFaults.buildNotExists("g.flow_id = f.flow_id", "g.id > f.id",
					buildCoalesce(s.getFaultOwner(laterFaults), "0")+" = "+buildCoalesce(owner, "0")),
				s.excludeHandledFaults(), s.excludeMessageFaults(owner), s.excludeActivityFaults(owner)),
		},
		ID: s.Concat(s.Literal(faultPrefix), s.CastText("f.id")), Ref: "f.id", Kind: s.Literal(kindFault),
		Process: s.mapProcess(s.instances), Revision: s.getRevision(s.instances), Owner: owner,
		Since: faults.newTime("creation_date"), Cause: s.buildFaultText(), Activity: faults.getColumn("fault_name"),
		Attempts: faults.getColumn("retry_count"), Conversation: s.instances.getColumn("conversation_id"),
		IndexedPrefilter: s.newPrefilter("f.id", func(id string) string { return strings.TrimPrefix(id, faultPrefix) }),
	}
}

// getFaultOwner returns the expression for the CIKEY of a fault's instance, which is null if it has none.
func (s *schema) getFaultOwner(faults table) sqldb.SQL {
	owner := buildCoalesce(nullifyZeroKey(faults.getColumn("owner_cikey")), nullifyZeroKey(faults.getColumn("cikey")))
	return cmp.Or(owner, s.CastInteger(s.CastText("NULL")))
}

// excludeHandledFaults returns a condition that excludes a fault of an instance in finalStates if the flow also has a
// fault of no such instance. Otherwise the fault is listed, because the flow's RECOVERABLE_FAULTS is positive.
func (s *schema) excludeHandledFaults() sqldb.SQL {
	otherFaults := s.faults.withAlias("g")
	otherOwners := s.instances.withAlias("gi")
	return otherFaults.buildNotExists("g.flow_id = f.flow_id", "ci.state IN "+finalStates,
		otherOwners.buildNotExists("gi.cikey = "+s.getFaultOwner(otherFaults), "gi.state IN "+finalStates))
}

// excludeMessageFaults returns a condition that rejects a fault whose failure is queued as a message: one of the
// instance owner, or one of the same flow that no column attributes to another instance or component.
// Each subquery has an equality with the fault, so that the planner can use a hash anti-join.
func (s *schema) excludeMessageFaults(owner sqldb.SQL) sqldb.SQL {
	messages := s.messages
	if !messages.exists() {
		return ""
	}
	// An unresolved callback that arrived after the fault did not cause it.
	const isUnrelated = "m.dlv_type = 2 AND m.state = 0 AND m.receive_date > f.creation_date"
	isCandidate := sqlsource.And(isQueuedMessage, sqlsource.Not(isUnrelated))
	var conditions []sqldb.SQL
	hasNoInstance := sqlsource.Always
	if messages.HasColumns("cikey") {
		conditions = append(conditions, messages.buildNotExists(isCandidate, "m.cikey = "+owner))
		hasNoInstance = sqlsource.Not("m.cikey > 0")
	}
	if messages.HasColumns("flow_id") {
		isSameComponent := sqlsource.And(hasNoInstance, messages.matchNullable(s.instances, s.getProcessColumns()))
		conditions = append(conditions, messages.buildNotExists(isCandidate, "m.flow_id = f.flow_id",
			sqlsource.Or("ci.cikey IS NULL", "ci.state IN "+finalStates, isSameComponent)))
	}
	return sqlsource.And(conditions...)
}

// excludeActivityFaults returns a condition that rejects a fault if the instance owner has a queued activity.
func (s *schema) excludeActivityFaults(owner sqldb.SQL) sqldb.SQL {
	if !s.workItems.exists() {
		return ""
	}
	return s.workItems.buildNotExists(s.matchQueuedActivity(), "w.cikey = "+owner)
}

// buildFaultText returns ERROR_MESSAGE, or "" if the column is binary, since SQL cannot truncate that as text.
func (s *schema) buildFaultText() sqldb.SQL {
	column, _ := s.faults.Column("error_message")
	if column.Type == "blob" || column.Type == "bytea" {
		return ""
	}
	return s.faults.getColumn("error_message")
}
