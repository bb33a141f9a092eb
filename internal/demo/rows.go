package demo

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/demo/bpel"
)

const schemaLayout = tables.V10g

// table is a table name and the columns that the simulation writes.
type table struct {
	name    string
	columns []string
}

func newTable(name, columns string) *table { return &table{name, strings.Fields(columns)} }

const (
	processColumns  = " domain_ref process_id revision_tag"
	messageColumns  = "message_guid conv_id operation_name receive_date state" + processColumns
	workItemColumns = "cikey node_id scope_id count_id "
)

var (
	domainTable   = newTable("domain", "domain_ref domain_id deleted")
	instanceTable = newTable("cube_instance",
		"cikey root_id parent_id state title status conversation_id creation_date modify_date"+processColumns)
	indexTable        = newTable("ci_indexes", "cikey index_1")
	invokeTable       = newTable("invoke_message", messageColumns)
	callbackTable     = newTable("dlv_message", messageColumns+" res_subscriber")
	documentTable     = newTable("xml_document", "dockey bin")
	documentLinkTable = newTable("document_dlv_msg_ref", "message_guid part_name dockey")
	subscriptionTable = newTable("dlv_subscription",
		"subscriber_id cikey conv_id operation_name subscription_date state"+processColumns)
	workItemTable = newTable("work_item",
		workItemColumns+"state execution_type label creation_date modify_date domain_ref")
	exceptionTable = newTable("wi_exception", workItemColumns+"retry_count retry_date message")
)

// rowWriter converts engine records to rows of the 10g schema. A value is nil, an int64, an int, a string,
// a []byte, or a time.Time with the engine's local time.
type rowWriter struct {
	zone      datasource.Zone
	insertRow func(t *table, values ...any)
}

// addSettings inserts the configuration rows, which belong to no instance.
func (r rowWriter) addSettings() {
	for _, domain := range bpel.Domains {
		r.insertRow(domainTable, domain.Ref, domain.Name, 0)
	}
	r.addTaskSettings()
}

func (r rowWriter) addRecord(record bpel.Record) {
	switch record := record.(type) {
	case *bpel.Instance:
		r.addInstance(record)
	case *bpel.Message:
		r.addMessage(record)
	case *bpel.Subscription:
		r.addSubscription(record)
	case *bpel.Activity:
		r.addActivity(record)
	case *bpel.Task:
		r.addTask(record)
	}
}

const titleWidth = 50

func (r rowWriter) addInstance(i *bpel.Instance) {
	p := i.Process
	title := fmt.Sprintf("%.*s", titleWidth, i.Title)
	r.insertRow(instanceTable, i.ID, formatID(i.RootID), formatID(i.ParentID), int(i.State), title, i.Stage,
		i.Conversation, r.toLocalTime(i.Created), r.toLocalTime(i.Modified), p.Domain.Ref, p.Name, p.Revision)
	if i.Key != "" {
		r.insertRow(indexTable, i.ID, i.Key)
	}
}

func (r rowWriter) addMessage(m *bpel.Message) {
	p := m.Process
	values := []any{
		m.GUID, m.Conversation, m.Operation, r.toLocalTime(m.Received), int(m.State), p.Domain.Ref, p.Name, p.Revision,
	}
	if m.Callback {
		r.insertRow(callbackTable, append(values, nullIfEmpty(m.Subscriber))...)
	} else {
		r.insertRow(invokeTable, values...)
	}
	if m.State != bpel.Handled { // the engine deletes the payload of a handled message
		r.insertRow(documentTable, m.GUID, []byte(m.Payload))
		r.insertRow(documentLinkTable, m.GUID, "payload", m.GUID)
	}
}

func (r rowWriter) addSubscription(s *bpel.Subscription) {
	a := s.Activity
	p := a.Instance.Process
	r.insertRow(subscriptionTable, a.Key(), a.Instance.ID, s.Conversation, a.Label, r.toLocalTime(a.Created),
		int(s.State),
		p.Domain.Ref, p.Name, p.Revision)
}

func (r rowWriter) addActivity(a *bpel.Activity) {
	const immediateExecution = 0
	r.insertRow(workItemTable, a.Instance.ID, a.Node, bpel.Scope, bpel.Count, int(a.State), immediateExecution, a.Label,
		r.toLocalTime(a.Created), r.toLocalTime(a.Modified), a.Instance.Process.Domain.Ref)
	r.addException(a)
}

func (r rowWriter) addException(a *bpel.Activity) {
	if a.Fault != "" && a.State == bpel.Active {
		r.insertRow(exceptionTable, a.Instance.ID, a.Node, bpel.Scope, bpel.Count,
			a.Attempts, r.toLocalTime(a.Modified), a.Fault)
	}
}

func (r rowWriter) toLocalTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return r.zone.ToLocalTime(t)
}

// formatID formats an instance ID for a text column. It returns nil for 0.
func formatID(id int64) any {
	if id == 0 {
		return nil
	}
	return strconv.FormatInt(id, 10)
}

func nullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
