package cli

import (
	"slices"

	"bpmtop/actions/inject/result"
	"bpmtop/internal/view"
)

// nestColumns converts columns of a field type into columns of the row type. They are null if getField returns nil.
func nestColumns[Row, Field any](
	prefix string, columns []view.Column[Field], getField func(Row) *Field,
) []view.Column[Row] {
	nestedColumns := make([]view.Column[Row], len(columns))
	for i, column := range columns {
		getValue := func(row Row) view.Value {
			field := getField(row)
			if field == nil {
				return view.Value{}
			}
			return column.Value(*field)
		}
		nestedColumns[i] = view.Column[Row]{Name: prefix + column.Name, Visibility: column.Visibility, Value: getValue}
	}
	return nestedColumns
}

func toNullableLatency(l *result.Latency) *result.Latency {
	if l.Max == 0 {
		return nil
	}
	return l
}

func toNullableInt(count int64) view.Value {
	if count == 0 {
		return view.Value{}
	}
	return view.Int(count)
}

var (
	latencyColumns = []view.Column[result.Latency]{
		{Name: "p50_ms", Value: func(l result.Latency) view.Value { return view.Float(float64(l.P50), 2) }},
		{Name: "p90_ms", Value: func(l result.Latency) view.Value { return view.Float(float64(l.P90), 2) }},
		{Name: "p99_ms", Value: func(l result.Latency) view.Value { return view.Float(float64(l.P99), 2) }},
		{Name: "max_ms", Value: func(l result.Latency) view.Value { return view.Float(float64(l.Max), 2) }},
	}
	countColumns = slices.Concat([]view.Column[result.Counts]{
		{Name: "sent", Value: func(c result.Counts) view.Value { return view.Int(c.Sent) }},
		{Name: "ok", Value: func(c result.Counts) view.Value { return view.Int(c.OK) }},
		{Name: "failed", Value: func(c result.Counts) view.Value { return view.Int(c.Failed) }},
		{
			Name: "no_match_yet", Visibility: view.IfPresent,
			Value: func(c result.Counts) view.Value { return toNullableInt(c.Retried) },
		},
	}, nestColumns("", latencyColumns, func(c result.Counts) *result.Latency { return toNullableLatency(&c.Latency) }))
	stepColumns = slices.Concat([]view.Column[result.Step]{
		{Name: "step", Value: func(s result.Step) view.Value { return view.Text(s.Name) }},
	}, nestColumns("", countColumns, func(s result.Step) *result.Counts { return &s.Counts }))
	failureColumns = []view.Column[result.Failure]{
		{Name: "count", Value: func(f result.Failure) view.Value { return view.Int(f.Count) }},
		{Name: "step", Value: func(f result.Failure) view.Value { return view.Text(f.Step) }},
		{Name: "failure", Value: func(f result.Failure) view.Value { return view.Text(f.Kind) }},
		{Name: "code", Value: func(f result.Failure) view.Value { return view.Text(f.Code) }},
		{Name: "example", Value: func(f result.Failure) view.Value { return view.Text(f.Example) }},
	}
	engineCountColumns = slices.Concat([]view.Column[result.EngineCounts]{
		{Name: "accepted", Value: func(f result.EngineCounts) view.Value { return view.Int(f.Accepted) }},
		{
			Name: "not_followed", Visibility: view.IfPresent,
			Value: func(f result.EngineCounts) view.Value { return toNullableInt(f.Accepted - f.Followed) },
		},
		{Name: "created", Value: func(f result.EngineCounts) view.Value { return view.Int(f.Created) }},
		{Name: "completed", Value: func(f result.EngineCounts) view.Value { return view.Int(f.Completed) }},
		{Name: "failed", Value: func(f result.EngineCounts) view.Value { return view.Int(f.Failed) }},
		{Name: "open", Value: func(f result.EngineCounts) view.Value { return view.Int(f.Open) }},
		{
			Name: "troubled", Visibility: view.IfPresent,
			Value: func(f result.EngineCounts) view.Value { return toNullableInt(f.Troubled) },
		},
		{Name: "missing", Value: func(f result.EngineCounts) view.Value { return view.Int(f.Missing) }},
	}, nestColumns("end_", view.SelectColumns(latencyColumns, "p50_ms", "p99_ms"),
		func(f result.EngineCounts) *result.Latency { return toNullableLatency(&f.Duration) }))
	runColumns = slices.Concat([]view.Column[result.Result]{
		{Name: "run", Value: func(r result.Result) view.Value { return view.Text(r.Run) }},
		{Name: "started", Value: func(r result.Result) view.Value { return view.Time(r.Started) }},
		{Name: "ending", Value: func(r result.Result) view.Value { return view.Text(r.StopReason) }},
		{Name: "seconds", Value: func(r result.Result) view.Value { return view.Float(r.Seconds, 2) }},
		{Name: "rate", Value: func(r result.Result) view.Value { return view.Float(r.Rate, 1) }},
	},
		nestColumns("", countColumns, func(r result.Result) *result.Counts { return &r.Counts }),
		nestColumns("engine_", engineCountColumns, func(r result.Result) *result.EngineCounts { return r.Engine }))
)
