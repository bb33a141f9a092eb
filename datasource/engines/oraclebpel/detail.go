package oraclebpel

import (
	"slices"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// maxPayloadBytes is the size limit for fetching a payload, since drivers load an entire LOB into memory.
const maxPayloadBytes = 1 << 20

var (
	messageStates      = []sqldb.SQL{"undelivered", "resolved", "handled", "cancelled", "exhausted"}
	subscriptionStates = []sqldb.SQL{"waiting", "resolved", "handled", "cancelled"}
	workItemStates     = []sqldb.SQL{
		"inactive", "active", "suspended", "awaiting completion", "open, faulted", "completed", "finalized",
		"cancel pending", "cancelled", "faulted", "aborted", "compensated", "stale", "awaiting recovery",
	}
)

func (s *schema) buildInstanceDetail(id string) []sqlsource.Section {
	matchInstance := func(sourceTable table) sqldb.SQL {
		return sqlsource.Key{Expr: sourceTable.getColumn("cikey"), Numeric: true}.MatchAny(s, id)
	}
	instances, indexes := s.instances, s.businessIndexes
	workItems, messages := s.workItems, s.messages
	conversationQuery := "SELECT ci.conversation_id FROM " + instances.buildFrom() + " WHERE " +
		matchInstance(instances)
	if s.subscriptions.exists() {
		conversationQuery += " UNION SELECT s.conv_id FROM " + s.subscriptions.buildFrom() +
			" WHERE " + matchInstance(s.subscriptions)
	}
	if !instances.HasColumns("conversation_id") {
		messages = table{}
	}
	ownerCondition := sqlsource.Key{Expr: s.faults.getColumn("owner_cikey"), Numeric: true}.MatchAny(s, id)
	return slices.Concat(
		s.buildSubscriptionSection("Waiting for", matchInstance(s.subscriptions)),
		buildSection("Work items", workItems, matchInstance(workItems), "w.modify_date DESC",
			textField("activity", s.buildActivityName()), s.buildStateField(workItems, workItemStates),
			newTimeField("changed", workItems, "modify_date"), newTimeField("due", workItems, "exp_date"),
			textField("node", "w.node_id")),
		s.buildExceptionSection(matchInstance(s.exceptions)),
		s.buildFaultSection(sqlsource.Or(matchInstance(s.faults), ownerCondition),
			"f.flow_id IN "+instances.selectScalar("ci.flow_id", matchInstance(instances))),
		buildSection("Messages", messages, "m.conv_id IN ("+conversationQuery+")", "m.receive_date DESC",
			textField("id", "m.message_guid"), textField("operation", messages.getColumn("operation_name")),
			s.buildStateField(messages, messageStates),
			newTimeField("received", messages, "receive_date"),
			textField("attempts", messages.getColumn("recover_count"))),
		buildSection("Identifiers", instances, matchInstance(instances), "",
			textField("conversation", instances.getColumn("conversation_id")),
			textField("ecid", instances.getColumn("ecid")),
			textField("flow", instances.getColumn("flow_id")), textField("type", instances.getColumn("componenttype")),
			textField("status", instances.getColumn("status"))),
		buildSection("Business indexes", indexes, matchInstance(indexes), "",
			textField("1", indexes.getColumn("index_1")), textField("2", indexes.getColumn("index_2")),
			textField("3", indexes.getColumn("index_3")),
			textField("4", indexes.getColumn("index_4")), textField("5", indexes.getColumn("index_5")),
			textField("6", indexes.getColumn("index_6"))))
}

func (s *schema) buildItemDetail(item datasource.RecoveryItem) []sqlsource.Section {
	switch item.Kind {
	case kindActivity:
		if !s.exceptions.exists() {
			return nil
		}
		instanceCondition := sqlsource.Key{Expr: "x.cikey", Numeric: true}.MatchAny(s, item.InstanceID)
		return s.buildExceptionSection(sqlsource.And(instanceCondition,
			s.buildWorkItemID(s.exceptions)+" = "+sqldb.Bind(item.ID)))
	case kindFault:
		faultID := strings.TrimPrefix(item.ID, faultPrefix)
		return s.buildFaultSection(sqlsource.Key{Expr: "f.id", Numeric: true}.MatchAny(s, faultID))
	case kindCallback:
		return append(s.buildCandidateSection(item), s.buildPayloadSections(item.ID)...)
	default:
		return s.buildPayloadSections(item.ID)
	}
}

// buildCandidateSection lists the subscriptions to the operation of item, an unmatched callback, with their CONV_ID.
func (s *schema) buildCandidateSection(item datasource.RecoveryItem) []sqlsource.Section {
	if item.Relation == datasource.RelationOwner || !s.messages.HasColumns("operation_name") ||
		!s.subscriptions.exists() {
		return nil
	}
	subscriptions, messages := s.subscriptions, s.messages
	return s.buildSubscriptionSection("Waiting on this operation", "EXISTS "+messages.selectScalar("1",
		"m.message_guid = "+sqldb.Bind(item.ID), messages.matchColumns(subscriptions, "operation_name"),
		messages.matchNullable(subscriptions, s.getProcessColumns())))
}

func (s *schema) buildSubscriptionSection(title string, where sqldb.SQL) []sqlsource.Section {
	subscriptions := s.subscriptions
	return buildSection(title, subscriptions, sqlsource.And(isWaiting, where), "s.cikey",
		textField("operation", "s.operation_name"), textField("conversation", "s.conv_id"),
		textField("instance", "s.cikey"),
		s.buildStateField(subscriptions, subscriptionStates), newTimeField("since", subscriptions, "subscription_date"))
}

func (s *schema) buildExceptionSection(where sqldb.SQL) []sqlsource.Section {
	return buildSection("Failed attempts", s.exceptions, where, "x.retry_count DESC",
		newTimeField("time", s.exceptions, "retry_date"), textField("node", "x.node_id"),
		textField("attempt", "x.retry_count"), textField("error", "x.message"))
}

func (s *schema) buildFaultSection(conditions ...sqldb.SQL) []sqlsource.Section {
	faults := s.faults
	return buildSection("Faults", faults, sqlsource.And(conditions...), "f.id DESC",
		newTimeField("time", faults, "creation_date"), textField("fault", faults.getColumn("fault_name")),
		textField("error", faults.getColumn("error_message")), textField("trace", faults.getColumn("exception_trace")))
}

func (s *schema) buildPayloadSections(messageID string) []sqlsource.Section {
	documents, documentRefs := s.documents, s.documentRefs
	if !documents.exists() || !documentRefs.exists() {
		return nil
	}
	bodyColumn := documents.getColumn(s.getDocumentBody())
	sizeExpr := "LENGTH(" + bodyColumn + ")"
	buildPartSection := func(title string, operator sqldb.SQL, valueField sqlsource.Field) sqlsource.Section {
		return sqlsource.Section{
			Title: title, OrderBy: documentRefs.getColumn(s.getDocumentKey()),
			Fields: dropMissingFields(textField("part", documentRefs.getColumn("part_name")), valueField),
			Relation: sqlsource.Relation{
				From: documentRefs.buildFrom() + " JOIN " + documents.buildFrom() + " ON " +
					documents.getColumn(s.getDocumentKey()) + " = " + documentRefs.getColumn(s.getDocumentKey()),
				Where: sqldb.Format("dr.message_guid = %s AND %s %s %s",
					sqldb.Bind(messageID), sizeExpr, operator, sqldb.Int(maxPayloadBytes)),
			},
		}
	}
	return []sqlsource.Section{
		buildPartSection("Payload", "<=", textField("content", bodyColumn)),
		buildPartSection("Payload too large to show", ">", textField("bytes", sizeExpr)),
	}
}

// buildSection returns a section that selects fields from sourceTable, or nil if the table or every field is missing.
func buildSection(
	title string, sourceTable table, where, orderBy sqldb.SQL, fields ...sqlsource.Field,
) []sqlsource.Section {
	fields = dropMissingFields(fields...)
	if !sourceTable.exists() || len(fields) == 0 {
		return nil
	}
	return []sqlsource.Section{{Title: title, Relation: sourceTable.newRelation(where), OrderBy: orderBy,
		Fields: fields}}
}

func dropMissingFields(fields ...sqlsource.Field) []sqlsource.Field {
	return slices.DeleteFunc(fields, func(field sqlsource.Field) bool { return field.Expr == "" })
}

var textField = sqlsource.TextField

func newTimeField(name string, sourceTable table, column sqldb.SQL) sqlsource.Field {
	return sqlsource.TimeField(name, sourceTable.getColumn(column))
}

// buildStateField formats STATE of sourceTable as "name (code)", since not every entry of stateNames is confirmed.
func (s *schema) buildStateField(sourceTable table, stateNames []sqldb.SQL) sqlsource.Field {
	expr := "CASE " + sourceTable.getColumn("state")
	for stateCode, name := range stateNames {
		expr += sqldb.Format(" WHEN %s THEN '%s (%[1]s)'", sqldb.Int(stateCode), name)
	}
	return textField("state", expr+" ELSE "+s.CastText(sourceTable.getColumn("state"))+" END")
}
