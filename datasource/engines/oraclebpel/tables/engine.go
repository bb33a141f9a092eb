package tables

import (
	"slices"
	"strings"
)

const workItemKey = "cikey, node_id, scope_id, count_id"

func define10gTables() []Table {
	processColumns := slices.Concat(defineColumns(Integer, "domain_ref"), defineVarchars(100, "process_id"),
		defineVarchars(50, "revision_tag"))
	return []Table{
		{
			Name: "domain", Key: "domain_ref",
			Columns: slices.Concat(defineColumns(Integer, "domain_ref"), defineVarchars(50, "domain_id"),
				defineColumns(Integer, "deleted")),
		},
		{
			Name: "cube_instance", Key: "cikey", Indexes: []string{"domain_ref, process_id, revision_tag, state"},
			Columns: slices.Concat(defineInstanceColumns(), processColumns, defineVarchars(50, "title"),
				defineVarchars(100, "status")),
		},
		defineIndexTable(),
		{Name: "invoke_message", Key: "message_guid", Columns: slices.Concat(defineMessageColumns(), processColumns)},
		{
			Name: "dlv_message", Key: "message_guid", Indexes: []string{"conv_id, operation_name"},
			Columns: slices.Concat(defineMessageColumns(), processColumns, defineVarchars(128, "res_subscriber")),
		},
		{
			Name: "dlv_subscription", Key: "subscriber_id",
			Columns: slices.Concat(defineSubscriptionColumns(), processColumns),
			Indexes: []string{"cikey", "conv_id", "process_id, operation_name"},
		},
		defineWorkItemTable(defineColumns(Integer, "domain_ref")),
		{
			Name: "wi_exception", Indexes: []string{workItemKey},
			Columns: slices.Concat(defineWorkItemKeyColumns(), defineColumns(Integer, "retry_count"),
				defineColumns(Timestamp, "retry_date"),
				defineVarchars(2000, "message")),
		},
		{Name: "xml_document", Key: "dockey",
			Columns: slices.Concat(defineVarchars(200, "dockey"), defineColumns(BLOB, "bin"))},
		{
			Name: "document_dlv_msg_ref", Key: "message_guid, dockey",
			Columns: slices.Concat(defineVarchars(50, "message_guid part_name"), defineVarchars(200, "dockey")),
		},
	}
}

// defineSOATables returns the engine tables of 11g and 12c.
func defineSOATables(layout Layout) []Table {
	processColumns := slices.Concat(defineVarchars(50, "domain_name composite_revision"),
		defineVarchars(500, "composite_name component_name"))
	instanceIndexes := []string{
		"creation_date", "ecid", "domain_name, composite_name, component_name, composite_revision, state",
	}
	if layout == V12c {
		instanceIndexes = append(instanceIndexes, "flow_id")
	}
	return slices.Concat([]Table{
		{
			Name: "cube_instance", Key: "cikey", Indexes: instanceIndexes,
			Columns: slices.Concat(defineInstanceColumns(), processColumns,
				defineSizedColumns(NationalText, 200, "title status"),
				defineVarchars(10, "componenttype"), defineVarchars(100, "cmpst_id"), defineFlowColumns(layout)),
		},
		defineIndexTable(),
		{
			Name: "dlv_message", Key: "message_guid", Indexes: []string{"conv_id, operation_name"},
			Columns: slices.Concat(defineMessageColumns(), processColumns,
				defineColumns(Integer, "dlv_type cikey recover_count"),
				defineVarchars(10, "component_type"), defineVarchars(128, "res_subscriber partner_link"),
				defineFlowColumns(layout)),
		},
		{
			Name: "dlv_subscription", Key: "subscriber_id", Indexes: []string{"cikey", "conv_id"},
			Columns: slices.Concat(defineSubscriptionColumns(), processColumns),
		},
		defineWorkItemTable(nil),
		{
			Name: "xml_document", Key: "document_id",
			Columns: slices.Concat(defineVarchars(200, "document_id"), defineColumns(BLOB, "document")),
		},
		{
			Name: "document_dlv_msg_ref", Key: "message_guid, document_id",
			Columns: slices.Concat(defineVarchars(50, "message_guid part_name"), defineVarchars(200, "document_id")),
		},
	}, defineFlowTables(layout))
}

func defineFlowTables(layout Layout) []Table {
	titleColumns := defineSizedColumns(NationalText, 200, "title")
	if layout == V11g {
		idColumns := defineColumns(Integer, "id")
		return []Table{
			{Name: "composite_instance", Key: "id",
				Columns: slices.Concat(idColumns, defineVarchars(100, "ecid"), titleColumns)},
			{Name: "reference_instance", Key: "id",
				Columns: slices.Concat(idColumns, defineVarchars(100, "ecid parent_id"))},
		}
	}
	return []Table{
		{
			Name: "sca_flow_instance", Key: "flow_id",
			Columns: slices.Concat(defineFlowColumns(layout), titleColumns,
				defineColumns(Timestamp, "created_time updated_time"),
				defineColumns(Integer, "active_component_instances recoverable_faults unhandled_faults admin_state")),
		},
		{
			Name: "sca_common_fault", Key: "id", Indexes: []string{"flow_id"},
			Columns: slices.Concat(defineColumns(Integer, "id flow_id cikey owner_cikey retry_count"),
				defineVarchars(500, "fault_name"), defineColumns(CLOB, "error_message exception_trace"),
				defineColumns(Timestamp, "creation_date modify_date")),
		},
	}
}

func defineFlowColumns(layout Layout) []Column {
	switch layout {
	case V10g:
		return nil
	case V11g:
		return defineVarchars(100, "ecid")
	default:
		return slices.Concat(defineVarchars(100, "ecid"), defineColumns(Integer, "flow_id"))
	}
}

func defineInstanceColumns() []Column {
	return slices.Concat(defineColumns(Integer, "cikey state"), defineColumns(Timestamp, "creation_date modify_date"),
		defineVarchars(100, "conversation_id root_id parent_id creator"))
}

func defineMessageColumns() []Column {
	return slices.Concat(defineVarchars(50, "message_guid"), defineVarchars(256, "conv_id"),
		defineVarchars(128, "operation_name"),
		defineColumns(Timestamp, "receive_date"), defineColumns(Integer, "state"))
}

func defineSubscriptionColumns() []Column {
	return slices.Concat(defineVarchars(128, "subscriber_id"), defineColumns(Integer, "cikey"),
		defineVarchars(256, "conv_id"),
		defineVarchars(128, "operation_name"), defineColumns(Timestamp, "subscription_date"),
		defineColumns(Integer, "state"))
}

func defineIndexTable() Table {
	const columns = "index_1 index_2 index_3 index_4 index_5 index_6"
	return Table{
		Name: "ci_indexes", Key: "cikey", Indexes: strings.Fields(columns),
		Columns: slices.Concat(defineColumns(Integer, "cikey"), defineVarchars(100, columns)),
	}
}

func defineWorkItemKeyColumns() []Column {
	return slices.Concat(defineColumns(Integer, "cikey"), defineVarchars(15, "node_id scope_id"),
		defineColumns(Integer, "count_id"))
}

func defineWorkItemTable(extraColumns []Column) Table {
	return Table{
		Name: "work_item", Key: workItemKey, Indexes: []string{"exp_date", "modify_date"},
		Columns: slices.Concat(defineWorkItemKeyColumns(), defineColumns(Integer, "state execution_type"),
			defineVarchars(50, "label"),
			defineColumns(Timestamp, "creation_date modify_date exp_date"), extraColumns),
	}
}
