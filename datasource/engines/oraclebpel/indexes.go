package oraclebpel

import (
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// recommendIndexes lists the indexes that bpmtop's queries need. A name has at most 30 characters, Oracle's limit
// before 12.2.
func (s *schema) recommendIndexes() []sqlsource.IndexRecommendation {
	instances, processColumns := s.instances, " "+s.getProcessColumns()
	return slices.Concat(
		recommendIndex(instances, "ci_started", "creation_date", "counts a window, and finds the latest starts"),
		recommendIndex(instances, "ci_changed", "modify_date",
			"finds recently ended instances, so that a refresh is incremental"),
		recommendIndex(instances, "ci_state", "state creation_date modify_date cikey"+processColumns,
			"counts and lists the open and the stale instances of any age"),
		recommendIndex(instances, "ci_flow", s.getTreeColumns(), "opens a call tree"),
		recommendIndex(instances, "ci_title", "title", "searches by title at any age"),
		recommendIndex(instances, "ci_conversation", "conversation_id", "searches by conversation id"),
		s.recommendSOAIndexes(),
		s.recommendPurgeIndexes(),
		recommendIndex(s.invokes, "invoke_state", "state receive_date", "reads the recovery queue's invokes"),
		recommendIndex(s.invokes, "invoke_received", "receive_date"+processColumns,
			"counts arrivals by when they were received"),
		recommendIndex(s.messages, "message_state", "state receive_date", "reads the recovery queue's messages"),
		recommendIndex(s.messages, "message_conversation", "conv_id", "finds an instance's messages"),
		recommendIndex(s.subscriptions, "subscription_instance", "cikey", "finds an instance's subscriptions"),
		recommendIndex(s.subscriptions, "subscription_conv", "conv_id", "joins a callback to its instance"),
		recommendIndex(s.workItems, "work_item_state", "state execution_type modify_date",
			"reads the recovery queue's activities"),
		recommendIndex(s.tasks, "task_created", "createddate", "lists tasks"),
		recommendIndex(s.tasks, "task_instance", "instanceid", "finds an instance's tasks"))
}

// getTreeColumns adds PARENT_ID on 10g, since an index on ROOT_ID alone omits the rows where it is null.
func (s *schema) getTreeColumns() sqldb.SQL {
	if s.schemaVersion == v10g {
		return "root_id parent_id"
	}
	return s.getFlowColumn()
}

func (s *schema) recommendSOAIndexes() []sqlsource.IndexRecommendation {
	if s.schemaVersion == v10g {
		return nil
	}
	recommendations := slices.Concat(
		recommendIndex(s.flows, "flow_title", "title", "searches by a flow's title"),
		recommendIndex(s.messages, "message_received", "receive_date dlv_type "+s.getProcessColumns(),
			"counts arrivals by when they were received"),
		recommendIndex(s.messages, "message_instance", "cikey state",
			"finds an instance's messages in a long recovery queue"),
		recommendIndex(s.subscriptions, "subscription_state", "state operation_name",
			"finds the subscriptions to an operation"))
	if s.schemaVersion == v11g {
		return recommendations
	}
	return slices.Concat(recommendations,
		recommendIndex(s.instances, "ci_ecid", "ecid", "searches by ECID"),
		recommendIndex(s.flows, "flow_recoverable", "recoverable_faults", "finds the flows with faults to recover"),
		recommendIndex(s.faults, "fault_flow", "flow_id", "finds a flow's faults"))
}

// recommendIndex recommends an index on those of columns that sourceTable has. It returns nil if it lacks the first.
func recommendIndex(sourceTable table, name, columns sqldb.SQL, reason string) []sqlsource.IndexRecommendation {
	columnNames := strings.Fields(string(columns))
	if !sourceTable.HasColumns(columnNames[0]) {
		return nil
	}
	columnNames = slices.DeleteFunc(columnNames, func(column string) bool { return !sourceTable.HasColumns(column) })
	index := sqldb.Index{Name: "bpmtop_" + string(name), Columns: columnNames}
	return []sqlsource.IndexRecommendation{{Table: sourceTable.Table, Index: index, Reason: reason}}
}
