package view

import "bpmtop/datasource"

// Events defines the columns of the events view, with one row per datasource.Event.
var Events = []Column[datasource.Event]{
	{Name: "time", Value: func(e datasource.Event) Value { return Time(e.Time) }},
	{Name: "event", Value: func(e datasource.Event) Value { return Text(e.Kind) }},
	{Name: "process", Value: func(e datasource.Event) Value { return Text(e.Process.Name) }},
	{Name: "instance_id", Value: func(e datasource.Event) Value { return Text(e.InstanceID) }},
	{Name: "title", Value: func(e datasource.Event) Value { return Text(e.Title) }},
	{Name: "detail", Value: func(e datasource.Event) Value { return Text(e.Detail) }},
	{Name: "item_id", Value: func(e datasource.Event) Value { return Text(e.ItemID) }, Visibility: IfPresent},
	{Name: "domain", Value: func(e datasource.Event) Value {
		return Text(e.Process.Domain)
	}, Visibility: OnlyInExports},
	{Name: "composite", Value: func(e datasource.Event) Value {
		return Text(e.Process.Composite)
	}, Visibility: OnlyInExports},
}
