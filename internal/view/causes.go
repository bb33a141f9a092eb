package view

import (
	"bpmtop/actions/recovery"
	"bpmtop/datasource"
)

// Causes defines the columns of the recovery queue grouped by cause, with one row per recovery.Group.
var Causes = appendProcessColumns([]Column[recovery.Group]{
	{Name: "count", Value: func(g recovery.Group) Value { return Int(g.Count) }},
	{Name: "verdict", Value: func(g recovery.Group) Value { return Text(g.Verdict()) }},
	{Name: "process", Value: func(g recovery.Group) Value { return Text(g.Process.Name) }},
	{Name: "kind", Value: func(g recovery.Group) Value { return Text(g.Kind) }},
	{Name: "activity", Value: func(g recovery.Group) Value { return Text(g.Activity) }},
	{Name: "since", Value: func(g recovery.Group) Value { return Time(g.Oldest) }},
	{Name: "newest", Value: func(g recovery.Group) Value { return Time(g.Newest) }},
	{Name: "cause", Value: func(g recovery.Group) Value { return Text(g.Cause) }},
	{Name: "exhausted", Value: func(g recovery.Group) Value { return Int(g.Exhausted) }, Visibility: OnlyInExports},
	{Name: "first_id", Value: func(g recovery.Group) Value { return Text(g.First.ID) }, Visibility: OnlyInExports},
}, func(g recovery.Group) datasource.Process { return g.Process })
