package view

import (
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
)

// These reports read an audit table. Their columns depend on its datasource.BatchLayout.
var (
	WorkflowTotals = Report[report.BatchTotal]{
		ReportInfo:    ReportInfo{Name: "totals", Description: "Each workflow's counters, over its committed rows"},
		Read:          report.SumByWorkflow,
		LayoutColumns: buildTotalColumns,
	}

	QuarterTotals = Report[report.BatchTotal]{
		ReportInfo: ReportInfo{Name: "quarters", Description: "Each workflow's counters, per 15 minutes"},
		Read:       report.SumByQuarterHour,
		LayoutColumns: func(layout datasource.BatchLayout) []Column[report.BatchTotal] {
			return slices.Insert(buildTotalColumns(layout), 0, Column[report.BatchTotal]{Name: "quarter",
				Value: func(t report.BatchTotal) Value { return Time(t.QuarterHour) }})
		},
	}

	BatchTrace = Report[report.TraceRow]{
		ReportInfo: ReportInfo{Name: "trace",
			Description: "One batch across the workflows, and where records went missing", Coverage: CoversKey},
		Read:          report.TraceBatch,
		LayoutColumns: buildTraceColumns,
	}
)

func formatAmount(amount float64) Value { return Float(amount, -1) }

func buildTotalColumns(layout datasource.BatchLayout) []Column[report.BatchTotal] {
	type row = report.BatchTotal
	return appendCustomColumns([]Column[row]{
		{Name: "workflow", Value: func(t row) Value { return Text(t.Process.Name) }},
		{Name: "committed", Value: func(t row) Value { return Int(t.Rows.Completed) }},
		{Name: "cancelled", Value: func(t row) Value { return Int(t.Rows.Cancelled) }},
		{Name: "uncommitted", Value: func(t row) Value { return Int(t.Rows.Running) }},
	}, layout.Counters, func(t row, i int) Value { return formatAmount(t.Counters[i]) })
}

func buildTraceColumns(layout datasource.BatchLayout) []Column[report.TraceRow] {
	type row = report.TraceRow
	formatRecordCount := func(traceRow row, recordCount float64) Value {
		if !layout.HasRecordCounts || traceRow.State.Class != datasource.Completed {
			return Value{}
		}
		return formatAmount(recordCount)
	}
	return appendCustomColumns([]Column[row]{
		{Name: "workflow", Value: func(traceRow row) Value { return Text(traceRow.Process.Name) }},
		{Name: "time", Value: func(traceRow row) Value { return Time(traceRow.Started) }},
		{Name: "state", Value: func(traceRow row) Value { return Text(traceRow.State.Name) }},
		{Name: "in", Visibility: IfPresent,
			Value: func(traceRow row) Value { return formatRecordCount(traceRow, traceRow.In) }},
		{Name: "out", Visibility: IfPresent,
			Value: func(traceRow row) Value { return formatRecordCount(traceRow, traceRow.Out) }},
		{Name: "missing", Visibility: IfPresent, Value: func(traceRow row) Value {
			return formatOptional(traceRow.Missing, formatAmount)
		}},
		{Name: "note", Visibility: IfPresent,
			Value: func(traceRow row) Value { return Text(describeTraceRow(traceRow)) }},
		{Name: "id", Visibility: OnlyInExports, Value: func(traceRow row) Value { return Text(traceRow.ID) }},
	}, slices.Concat(layout.Keys, layout.Counters, layout.Values), func(traceRow row, i int) Value {
		counterIndex := i - len(layout.Keys)
		switch {
		case traceRow.ID == "":
			return Value{}
		case counterIndex < 0:
			return Text(traceRow.Keys[i])
		case counterIndex < len(layout.Counters):
			return formatAmount(traceRow.Counters[counterIndex])
		default:
			return Text(traceRow.Values[counterIndex-len(layout.Counters)])
		}
	})
}

func describeTraceRow(traceRow report.TraceRow) string {
	switch {
	case traceRow.ID == "":
		return "no row"
	case traceRow.State.Class != datasource.Completed:
		return "not counted"
	case traceRow.Duplicate:
		return "equal keys: not compared"
	case traceRow.Missing == nil || *traceRow.Missing == 0:
		return ""
	case *traceRow.Missing < 0:
		return fmt.Sprintf("more than %s passed on", traceRow.Upstream)
	default:
		return "lost after " + traceRow.Upstream
	}
}

// appendCustomColumns appends a column for each of names. A duplicate name gets the suffix "_".
func appendCustomColumns[T any](columns []Column[T], names []string, getValue func(row T, i int) Value) []Column[T] {
	for i, name := range names {
		name = strings.ToLower(name)
		for slices.ContainsFunc(columns, func(c Column[T]) bool { return c.Name == name }) {
			name += "_"
		}
		columns = append(columns, Column[T]{Name: name, Value: func(row T) Value { return getValue(row, i) }})
	}
	return columns
}
