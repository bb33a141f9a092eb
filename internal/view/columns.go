package view

import (
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/report"
	"bpmtop/internal/format"
)

// Column names are a public interface. Append new columns at the end, and do not rename any.

// States defines the columns of the states view, with one row per process and state.
var States = appendProcessColumns([]Column[monitor.ProcessState]{
	{Name: "process", Value: func(r monitor.ProcessState) Value { return Text(r.Process.Name) }},
	{Name: "state", Value: func(r monitor.ProcessState) Value { return Text(r.State.Name) }},
	{Name: "class", Value: func(r monitor.ProcessState) Value { return Text(r.State.Class) }},
	{Name: "count", Value: func(r monitor.ProcessState) Value { return Int(r.Count) }},
	{Name: "older", Value: func(r monitor.ProcessState) Value { return Int(r.OlderOpen) }},
}, func(r monitor.ProcessState) datasource.Process { return r.Process })

// Arrivals defines the columns of the arrivals view, with one row per time bucket.
var Arrivals = []Column[datasource.Bucket]{
	{Name: "start", Value: func(b datasource.Bucket) Value { return Time(b.Start) }},
	{Name: "count", Value: func(b datasource.Bucket) Value { return Int(b.Count.Total()) }},
	{Name: "failed", Value: func(b datasource.Bucket) Value { return Int(b.Count.Failed) }},
	{Name: "note", Value: func(b datasource.Bucket) Value { return Text(describeBucket(b)) }, Visibility: IfPresent},
}

// describeBucket returns the reason why bucket is not comparable with other buckets, or "".
func describeBucket(bucket datasource.Bucket) string {
	switch {
	case bucket.BeforeRetention:
		return "before the oldest instance"
	case bucket.Ambiguous:
		return "repeated hour"
	case bucket.Partial:
		return "unfinished"
	case !bucket.Start.Equal(bucket.Window.Since):
		return "partial"
	default:
		return ""
	}
}

// ArrivalsByProcess defines the columns of the arrivals view with one row per process and time bucket.
var ArrivalsByProcess = appendProcessColumns(
	append(adaptColumns(Arrivals, func(r report.ProcessBucket) datasource.Bucket { return r.Bucket }),
		Column[report.ProcessBucket]{Name: "process", Value: func(r report.ProcessBucket) Value {
			return Text(r.Process.Name)
		}}),
	func(r report.ProcessBucket) datasource.Process { return r.Process })

// Instances defines the columns of the instances view, with one row per process instance.
var Instances = appendProcessColumns([]Column[datasource.Instance]{
	{Name: "id", Value: func(i datasource.Instance) Value { return Text(i.ID) }},
	{Name: "process", Value: func(i datasource.Instance) Value { return Text(i.Process.Name) }},
	{Name: "state", Value: func(i datasource.Instance) Value { return Text(i.State.Name) }},
	{Name: "class", Value: func(i datasource.Instance) Value { return Text(i.State.Class) }},
	{Name: "title", Value: func(i datasource.Instance) Value { return Text(i.Title) }},
	{Name: "parent_id", Value: func(i datasource.Instance) Value { return Text(i.ParentID) }},
	{Name: "started", Value: func(i datasource.Instance) Value { return Time(i.Started) }},
	{Name: "ended", Value: func(i datasource.Instance) Value { return Time(i.Ended) }, Visibility: OnlyInExports},
	{Name: "revision", Value: func(i datasource.Instance) Value { return Text(i.Revision) }, Visibility: OnlyInExports},
	{Name: "flow_id", Value: func(i datasource.Instance) Value { return Text(i.FlowID) }, Visibility: OnlyInExports},
}, func(i datasource.Instance) datasource.Process { return i.Process })

// Tree defines the columns of the tree view, with one row per node of the call tree.
var Tree = slices.Concat(
	selectNodeColumns("id", "parent_id"),
	[]Column[datasource.Node]{{Name: "depth", Value: func(n datasource.Node) Value { return Int(n.Depth) }}},
	selectNodeColumns("process", "state", "class", "title", "started", "ended", "domain", "composite"),
	[]Column[datasource.Node]{{Name: "note", Value: func(n datasource.Node) Value {
		return Text(DescribeNode(n))
	}, Visibility: IfPresent}},
)

func selectNodeColumns(names ...string) []Column[datasource.Node] {
	return adaptColumns(SelectColumns(Instances, names...), func(n datasource.Node) datasource.Instance {
		return n.Instance
	})
}

// DescribeNode returns a note if node is a placeholder, has recovery items or has a failed descendant, or else "".
func DescribeNode(node datasource.Node) string {
	switch {
	case node.Placeholder:
		return "purged, or not a process"
	case len(node.Items) > 0:
		return format.Plural(len(node.Items), "recovery item")
	case node.HasFailedDescendant:
		return "failed below"
	default:
		return ""
	}
}

// Recovery defines the columns of the recovery view, with one row per recovery item.
var Recovery = appendProcessColumns([]Column[datasource.RecoveryItem]{
	{Name: "id", Value: func(i datasource.RecoveryItem) Value { return Text(i.ID) }},
	{Name: "kind", Value: func(i datasource.RecoveryItem) Value { return Text(i.Kind) }},
	{Name: "process", Value: func(i datasource.RecoveryItem) Value { return Text(i.Process.Name) }},
	{Name: "instance_id", Value: func(i datasource.RecoveryItem) Value { return Text(i.InstanceID) }},
	{Name: "since", Value: func(i datasource.RecoveryItem) Value { return Time(i.Since) }},
	{Name: "verdict", Value: func(i datasource.RecoveryItem) Value { return Text(i.Verdict) }},
	{Name: "cause", Value: func(i datasource.RecoveryItem) Value { return Text(i.Cause) }},
	{Name: "tie", Value: func(i datasource.RecoveryItem) Value { return Text(i.Relation) }},
	{Name: "activity", Value: func(i datasource.RecoveryItem) Value { return Text(i.Activity) }, Visibility: IfPresent},
	{Name: "attempts", Value: func(i datasource.RecoveryItem) Value {
		return formatOptional(i.Attempts, Int)
	}, Visibility: IfPresent},
	{Name: "revision", Value: func(i datasource.RecoveryItem) Value {
		return Text(i.Revision)
	}, Visibility: OnlyInExports},
	{Name: "conversation_id", Value: func(i datasource.RecoveryItem) Value {
		return Text(i.ConversationID)
	}, Visibility: OnlyInExports},
}, func(i datasource.RecoveryItem) datasource.Process { return i.Process })

// Tasks defines the columns of the tasks view, with one row per human task.
var Tasks = appendProcessColumns([]Column[datasource.Task]{
	{Name: "id", Value: func(t datasource.Task) Value { return Text(t.ID) }},
	{Name: "title", Value: func(t datasource.Task) Value { return Text(t.Title) }},
	{Name: "state", Value: func(t datasource.Task) Value { return Text(t.State) }},
	{Name: "instance_id", Value: func(t datasource.Task) Value { return Text(t.InstanceID) }},
	{Name: "created", Value: func(t datasource.Task) Value { return Time(t.Created) }},
	{Name: "assignees", Value: func(t datasource.Task) Value { return Text(t.Assignees) }, Visibility: IfPresent},
	{Name: "orphaned", Value: func(t datasource.Task) Value { return Bool(t.Orphaned) }},
	{Name: "ended", Value: func(t datasource.Task) Value { return Time(t.Ended) }, Visibility: OnlyInExports},
	{Name: "process", Value: func(t datasource.Task) Value { return Text(t.Process.Name) }},
}, func(t datasource.Task) datasource.Process { return t.Process })

// appendProcessColumns appends the domain and composite columns, which disambiguate equal process names.
func appendProcessColumns[T any](columns []Column[T], getProcess func(T) datasource.Process) []Column[T] {
	return append(columns,
		Column[T]{Name: "domain", Value: func(row T) Value { return Text(getProcess(row).Domain) },
			Visibility: IfPresent},
		Column[T]{Name: "composite", Value: func(row T) Value {
			return Text(getProcess(row).Composite)
		}, Visibility: IfPresent})
}
