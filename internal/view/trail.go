package view

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// Trail defines the columns of the trail view, with one row per audit trail step.
var Trail = []Column[datasource.Step]{
	{Name: "time", Value: func(s datasource.Step) Value { return Time(s.Time) }},
	{Name: "event", Value: func(s datasource.Step) Value { return Text(s.Event) }},
	{Name: "activity", Value: func(s datasource.Step) Value { return Text(s.Activity) }},
	{Name: "detail", Value: func(s datasource.Step) Value { return Text(s.Detail) }},
	{Name: "kind", Value: func(s datasource.Step) Value { return Text(s.Kind) }, Visibility: OnlyInExports},
	{Name: "ended", Value: func(s datasource.Step) Value { return Time(s.Ended) }, Visibility: OnlyInExports},
	{Name: "duration_ms", Value: formatStepDuration, Visibility: IfPresent},
	{Name: "open", Value: func(s datasource.Step) Value { return Bool(s.Open) }},
	{Name: "called_id", Value: func(s datasource.Step) Value { return Text(s.CalledID) }, Visibility: OnlyInExports},
}

func formatStepDuration(s datasource.Step) Value {
	if s.Ended.IsZero() {
		return Value{}
	}
	return Int(s.Duration(time.Time{}).Milliseconds())
}

// ListTrailGaps returns a message for each reason why t is incomplete.
func ListTrailGaps(t datasource.AuditTrail) (gaps []string) {
	if t.Truncated {
		gaps = append(gaps, "only the latest "+format.Plural(datasource.MaxAuditTrailSteps, "step")+" are read")
	}
	if t.Note != "" {
		gaps = append(gaps, t.Note)
	}
	return gaps
}
