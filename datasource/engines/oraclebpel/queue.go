package oraclebpel

import (
	"cmp"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// These are the values of datasource.RecoveryItem.Kind for this engine.
const (
	kindInvoke   = "invoke"
	kindCallback = "callback"
	kindActivity = "activity"
	kindFault    = "fault"
)

// A message's STATE is 0 (unresolved), 1 (resolved), 2 (handled), 3 (cancelled) or, in 11g and later, 4 (exhausted).
const (
	isUnhandled = "m.state IN (0, 1)"
	isInvoke    = "m.dlv_type = 1"
	// isQueuedMessage selects the DLV_MESSAGE rows that are recovery items on 11g and later.
	isQueuedMessage = "m.state IN (0, 1, 4) AND (m.dlv_type = 2 OR " + isInvoke + " AND m.state <> 1)"
)

func (s *schema) mapQueue() []sqlsource.RecoveryItems {
	var queue []sqlsource.RecoveryItems
	if s.invokes.exists() {
		queue = append(queue, s.mapMessages(s.invokes, isUnhandled, s.Literal(kindInvoke), ""))
	}
	switch {
	case !s.messages.exists():
	case s.schemaVersion == v10g:
		queue = append(queue,
			s.mapMessages(s.messages, isUnhandled, s.Literal(kindCallback), s.buildReceiverExpr()))
	default:
		queue = append(queue, s.mapDeliveries())
	}
	if s.workItems.exists() {
		queue = append(queue, s.mapActivities())
	}
	if s.faults.exists() && s.flows.exists() {
		queue = append(queue, s.mapRecoverableFaults())
	}
	return queue
}

func (s *schema) mapMessages(messages table, where, kindExpr, owner sqldb.SQL) sqlsource.RecoveryItems {
	return sqlsource.RecoveryItems{
		Relation: messages.newRelation(where), Process: s.mapProcess(messages), ID: "m.message_guid", Kind: kindExpr,
		Since: messages.newTime("receive_date"), Owner: owner, Caller: s.buildInitiatorExpr(),
		Conversation: "m.conv_id",
		Activity:     messages.getColumn("operation_name"), Attempts: messages.getColumn("recover_count"),
		Revision: s.getRevision(messages),
	}
}

// mapDeliveries maps the invokes and callbacks in DLV_MESSAGE that match isQueuedMessage, in one table scan.
func (s *schema) mapDeliveries() sqlsource.RecoveryItems {
	itemRelation := s.mapMessages(s.messages, isQueuedMessage,
		"CASE WHEN "+isInvoke+" THEN "+s.Literal(kindInvoke)+" ELSE "+s.Literal(kindCallback)+" END",
		buildCoalesce(nullifyZeroKey(s.messages.getColumn("cikey")),
			buildCaseWhen("m.dlv_type = 2", s.buildReceiverExpr())))
	itemRelation.Exhausted = "m.state = 4"
	if s.messages.IsIndexed("cikey") {
		itemRelation.StoredOwner = "m.cikey"
	}
	return itemRelation
}

// buildInitiatorExpr extracts CIKEY from the CONV_ID bpel://host/domain/Process~revision/CIKEY-node-scope-count.
func (s *schema) buildInitiatorExpr() sqldb.SQL {
	return buildCaseWhen("m.conv_id LIKE 'bpel://_%/%'", s.CaptureGroup("m.conv_id", "^.*/([0-9]+)(-[^/]+)?$"))
}

// buildReceiverExpr returns the CIKEY of a callback's recipient: the resolved subscriber, else the only waiting
// subscriber, else the initiator of the conversation if it is an instance of the same process.
func (s *schema) buildReceiverExpr() sqldb.SQL {
	messages, subscriptions := s.messages, s.subscriptions
	var candidates []sqldb.SQL
	if subscriptions.HasColumns("subscriber_id") && messages.HasColumns("res_subscriber") {
		candidates = append(candidates,
			subscriptions.selectScalar("MAX(s.cikey)", "s.subscriber_id = m.res_subscriber"))
	}
	if subscriptions.exists() {
		candidates = append(candidates,
			subscriptions.selectScalar(buildCaseWhen("MIN(s.cikey) = MAX(s.cikey)", "MIN(s.cikey)"),
				subscriptions.matchColumns(messages, "conv_id operation_name"),
				subscriptions.matchNullable(messages, s.getProcessColumns()), isWaiting))
	}
	processName := cmp.Or(s.mapProcess(messages).Name.Expr, "'%'")
	likePattern := s.Concat("'bpel://%/'", processName, "'~%'")
	initiatorExpr := buildCaseWhen("m.conv_id LIKE "+likePattern, s.CastInteger(s.buildInitiatorExpr()))
	return buildCoalesce(append(candidates, initiatorExpr)...)
}

// isWaiting matches the subscription states 0 and 1. State 1 (resolved) accepts no message and blocks the instance.
const isWaiting = "s.state IN (0, 1)"

// mapActivities maps the active work items that are not timers.
func (s *schema) mapActivities() sqlsource.RecoveryItems {
	workItems, instances := s.workItems, s.instances
	itemRelation := sqlsource.RecoveryItems{
		Relation: sqlsource.Relation{
			From:  workItems.buildFrom() + " JOIN " + instances.buildFrom() + " ON ci.cikey = w.cikey",
			Where: s.matchQueuedActivity(),
		},
		Process: s.mapProcess(instances), ID: s.buildWorkItemID(workItems), Kind: s.Literal(kindActivity),
		Since: workItems.newTime("modify_date"),
		Owner: "w.cikey", Activity: s.buildActivityName(), Revision: s.getRevision(instances),
		Conversation:     instances.getColumn("conversation_id"),
		IndexedPrefilter: s.newPrefilter("w.cikey", func(id string) string { return strings.Split(id, "-")[0] }),
	}
	if s.exceptions.exists() {
		attempts, laterAttempts := s.exceptions, s.exceptions.withAlias("y")
		isLatest := laterAttempts.buildNotExists(laterAttempts.matchColumns(attempts, workItemKey),
			"y.retry_count > x.retry_count")
		itemRelation.Cause = attempts.selectScalar("MAX("+s.TruncateText("x.message", 1000)+")",
			attempts.matchColumns(workItems, workItemKey), isLatest)
		itemRelation.Attempts = attempts.selectScalar("MAX(x.retry_count)",
			attempts.matchColumns(workItems, workItemKey))
	}
	return itemRelation
}

// matchQueuedActivity returns the condition under which WORK_ITEM row w is a recovery item.
func (s *schema) matchQueuedActivity() sqldb.SQL {
	isNotTimer := func(executionType sqldb.SQL) sqldb.SQL { return sqlsource.Not(executionType + " = 1") }
	return sqlsource.And("w.state = 1", wrapIfPresent(s.workItems.getColumn("execution_type"), isNotTimer))
}

// buildActivityName returns the SQL for LABEL or NODE_ID. It casts LABEL, as COALESCE rejects mixed character sets.
func (s *schema) buildActivityName() sqldb.SQL {
	return buildCoalesce(wrapIfPresent(s.workItems.getColumn("label"), s.CastText), "w.node_id")
}

// buildWorkItemID returns the SQL that joins the key columns of workItems with hyphens, as in a conversation ID.
func (s *schema) buildWorkItemID(workItems table) sqldb.SQL {
	return s.Concat(s.CastText(workItems.getColumn("cikey")), "'-'", workItems.getColumn("node_id"), "'-'",
		workItems.getColumn("scope_id"), "'-'", s.CastText(workItems.getColumn("count_id")))
}

// newPrefilter returns a prefilter that compares column with the result of extractNumber for each item ID.
func (s *schema) newPrefilter(column sqldb.SQL, extractNumber func(id string) string) func(ids []string) sqldb.SQL {
	return func(ids []string) sqldb.SQL {
		numbers := make([]string, len(ids))
		for i, id := range ids {
			numbers[i] = extractNumber(id)
		}
		return sqlsource.Key{Expr: column, Numeric: true}.MatchAny(s.Dialect, numbers...)
	}
}

// mapReceived maps the invoke messages, which are one-way requests. A synchronous request stores no message.
func (s *schema) mapReceived() *sqlsource.Received {
	messages, where := s.invokes, sqldb.SQL("")
	if s.schemaVersion > v10g {
		messages, where = s.messages, isInvoke
	}
	if !messages.exists() {
		return nil
	}
	return &sqlsource.Received{
		Relation: messages.newRelation(where), Process: s.mapProcess(messages),
		Timestamp: messages.newTime("receive_date"),
	}
}
