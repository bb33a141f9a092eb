package demo

import (
	"cmp"
	"time"

	"bpmtop/internal/demo/bpel"
)

var (
	taskTable = newTable("wftask", `taskid tasknumber version state outcome title instanceid taskgroupid assigneegroups
		createddate updateddate enddate expirationdate domainid processid processname`)
	taskHistory       = newTable("wftaskhistory", "taskid version state updatedby updateddate")
	taskAssignees     = newTable("wfassignee", "taskid version assignee")
	taskAttachments   = newTable("wfattachment", "taskid version name content")
	taskComments      = newTable("wfcomments", "taskid version updatedby commentdate wfcomment")
	taskAttributes    = newTable("wfmessageattribute", "taskid name stringvalue blobvalue")
	taskNotifications = newTable("wfnotification", "taskid action message")
	taskRoutingSlips  = newTable("wfroutingslip", "taskid routingslip")
	taskTimers        = newTable("wftasktimer", "taskid jobname jobdate")
	taskMessages      = newTable("wfnotificationmessages", "taskid taskversion message")

	taskMetadata  = newTable("wftaskmetadata", "id name description")
	vacationTable = newTable("wfuservacation", "userid")
)

// addTaskSettings inserts the configuration rows, which a task purge must not delete.
func (r rowWriter) addTaskSettings() {
	r.insertRow(taskMetadata, "shop_RefundOrder", "RefundOrder", "Approve refund")
	r.insertRow(taskMetadata, "finance_ReviewCredit", "ReviewCredit", "Review credit limit")
	r.insertRow(vacationTable, "treasury")
}

const taskExpiry = 60 * 24 * time.Hour

func (r rowWriter) addTask(t *bpel.Task) {
	version, parentID, p := 1, "", t.Instance.Process
	if !t.Ended.IsZero() {
		version++
	}
	if t.Parent != nil {
		parentID = t.Parent.ID
	}
	toDate := func(timestamp time.Time) any { return r.toLocalTime(timestamp.Truncate(time.Second)) }
	createdAt, expiresAt := toDate(t.Created), toDate(t.Created.Add(taskExpiry))
	r.insertRow(taskTable, t.ID, t.Number, version, nullIfEmpty(t.State), nullIfEmpty(t.Outcome), t.Title,
		formatID(t.Instance.ID), nullIfEmpty(parentID), t.Group,
		createdAt, toDate(cmp.Or(t.Ended, t.Created)), toDate(t.Ended), expiresAt, p.Domain.Name, p.Name, p.Name)

	r.insertRow(taskHistory, t.ID, 1, bpel.TaskAssigned, "workflowsystem", createdAt)
	r.insertRow(taskAssignees, t.ID, 1, t.Group)
	r.insertRow(taskAttributes, t.ID, "key", t.Instance.Key, nil)
	r.insertRow(taskNotifications, t.ID, "ASSIGN", "Action required: "+t.Title)
	r.insertRow(taskMessages, t.ID, 1, "<mail><subject>Action required: "+t.Title+"</subject></mail>")
	r.insertRow(taskRoutingSlips, t.ID, []byte(`<routingSlip><participant group="`+t.Group+`"/></routingSlip>`))
	if t.Parent == nil {
		r.insertRow(taskAttachments, t.ID, 1, "request.txt", []byte(t.Title+"\n"))
	}
	if t.Ended.IsZero() {
		r.insertRow(taskTimers, t.ID, "expiry", expiresAt)
		return
	}
	r.insertRow(taskHistory, t.ID, version, nullIfEmpty(t.State), t.Group, toDate(t.Ended))
	r.insertRow(taskComments, t.ID, version, t.Group, toDate(t.Ended), "Closed by "+t.Group+".")
}
