package view

import (
	"context"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
)

// Report defines a statistics table: the function that reads its rows of type T, and its columns.
type Report[T any] struct {
	ReportInfo
	Read    func(context.Context, report.Source, report.Query) ([]T, error)
	Columns []Column[T]
	// LayoutColumns, if non-nil, builds the columns from an audit table's layout. ForSource calls it.
	LayoutColumns func(datasource.BatchLayout) []Column[T]
}

// ForSource returns a copy of the report with the columns for source.
func (r Report[T]) ForSource(source report.Source) Report[T] {
	layout := source.Info().Batches
	if layout != nil && r.LayoutColumns != nil {
		r.Columns = r.LayoutColumns(*layout)
	}
	return r
}

// ReportInfo is a report's static metadata.
type ReportInfo struct {
	Name, Description string
	Coverage          Coverage
}

// Coverage specifies how a report uses the query's time window.
type Coverage int

// Coverage values specify whether a report reads the time window, the current state, whole days or one batch.
const (
	CoversWindow Coverage = iota
	CoversPresent
	CoversWholeDays // reads whole days; the default window is one week
	CoversKey       // reads one batch key; the default window is unbounded
)

// AnyReport is a Report with its row type erased.
type AnyReport interface {
	Info() ReportInfo
	Write(ctx context.Context, source report.Source, q report.Query, out Output) error
}

// Info returns the report's name, description and coverage. It implements AnyReport.
func (r ReportInfo) Info() ReportInfo { return r }

// Write reads the rows that match q from source and encodes them to out. It implements AnyReport.
func (r Report[T]) Write(ctx context.Context, source report.Source, q report.Query, out Output) error {
	rows, err := r.Read(ctx, source, q)
	if err != nil {
		return err
	}
	return Write(out, r.ForSource(source).Columns, IterateRows(rows))
}

// Reports lists all statistics reports in display order.
var Reports = []AnyReport{RunTimes, Failures, OpenInstances, Completions, Starters, TaskTimes, ActivityTimes,
	DailyArrivals, WorkflowTotals, QuarterTotals, BatchTrace}

// These reports aggregate the instances, tasks and activities of a workflow engine.
var (
	RunTimes = newTimingReport("runtime", "How long the instances that completed took",
		datasource.TimingInstances, "")
	TaskTimes = newTimingReport("tasks", "How long human tasks waited to be completed", datasource.TimingTasks,
		"task")
	ActivityTimes = newTimingReport("activities", "The slowest activities", datasource.TimingActivities, "activity")

	Failures = Report[report.OutcomeCount]{
		ReportInfo: ReportInfo{Name: "failures", Description: "Instances that failed, and items that are stuck now"},
		Read:       report.CountFailures,
		Columns: wrapInProcessColumns(func(o report.OutcomeCount) datasource.Process {
			return o.Process
		}, []Column[report.OutcomeCount]{
			{Name: "failed", Value: func(o report.OutcomeCount) Value { return Int(o.Count.Failed) }},
			{Name: "ended", Value: func(o report.OutcomeCount) Value { return Int(o.Count.Total()) }},
			{Name: "failed_percent", Value: func(o report.OutcomeCount) Value {
				return formatPercent(o.Count.Failed, o.Count.Total())
			}},
			{Name: "last_failure", Value: func(o report.OutcomeCount) Value { return Time(o.LastFailure) }},
			{Name: "stuck", Visibility: IfPresent, Value: func(o report.OutcomeCount) Value {
				return formatOptional(o.Stuck, Int)
			}},
		}),
	}

	Completions = Report[report.OutcomeCount]{
		ReportInfo: ReportInfo{Name: "completed", Description: "Instances that completed, whenever they started"},
		Read:       report.CountCompleted,
		Columns: wrapInProcessColumns(func(o report.OutcomeCount) datasource.Process {
			return o.Process
		}, []Column[report.OutcomeCount]{
			{Name: "count", Value: func(o report.OutcomeCount) Value { return Int(o.Count.Completed) }},
			{Name: "last_completed", Value: func(o report.OutcomeCount) Value { return Time(o.LastCompleted) }},
		}),
	}

	OpenInstances = Report[report.OpenCount]{
		ReportInfo: ReportInfo{Name: "running", Description: "Instances that are still open, of any age",
			Coverage: CoversPresent}, Read: report.CountOpen,
		Columns: wrapInProcessColumns(func(o report.OpenCount) datasource.Process {
			return o.Process
		}, []Column[report.OpenCount]{
			{Name: "count", Value: func(o report.OpenCount) Value { return Int(o.Count.Total()) }},
			{Name: "running", Value: func(o report.OpenCount) Value { return Int(o.Count.Running) }},
			{Name: "suspended", Value: func(o report.OpenCount) Value { return Int(o.Count.Suspended) }},
			{Name: "troubled", Value: func(o report.OpenCount) Value { return Int(o.Count.Troubled) }},
			{Name: "p50_age_seconds", Value: func(o report.OpenCount) Value {
				return formatSeconds(o.Ages, o.Ages.P50)
			}},
			{Name: "max_age_seconds", Value: func(o report.OpenCount) Value {
				return formatSeconds(o.Ages, o.Ages.Max)
			}},
		}),
	}

	Starters = Report[datasource.UserStartCount]{
		ReportInfo: ReportInfo{Name: "starters", Description: "Starts by user and process"},
		Read:       report.CountStartsByUser,
		Columns: wrapInProcessColumns(func(s datasource.UserStartCount) datasource.Process {
			return s.Process
		}, []Column[datasource.UserStartCount]{
			{Name: "user", Value: func(s datasource.UserStartCount) Value { return Text(s.User) }},
			{Name: "count", Value: func(s datasource.UserStartCount) Value { return Int(s.Count) }},
			{Name: "last_start", Value: func(s datasource.UserStartCount) Value { return Time(s.Newest) }},
		}),
	}

	DailyArrivals = Report[report.DayArrivals]{
		ReportInfo: ReportInfo{Name: "arrivals",
			Description: "Daily starts and the peak quarter-hour, against the week before",
			Coverage:    CoversWholeDays}, Read: report.CountDailyArrivals,
		Columns: wrapInProcessColumns(func(d report.DayArrivals) datasource.Process {
			return d.Process
		}, []Column[report.DayArrivals]{
			{Name: "day", Value: func(d report.DayArrivals) Value { return Text(d.Date) }},
			{Name: "count", Value: func(d report.DayArrivals) Value { return Int(d.Count) }},
			{Name: "peak", Value: func(d report.DayArrivals) Value { return Int(d.Peak) }},
			{Name: "peak_start", Value: func(d report.DayArrivals) Value { return Time(d.PeakTime) }},
			newPreviousWeekColumn("week_before", func(_, previousWeek report.ArrivalStats) Value {
				return Int(previousWeek.Count)
			}),
			newPreviousWeekColumn("week_before_peak", func(_, previousWeek report.ArrivalStats) Value {
				return Int(previousWeek.Peak)
			}),
			newPreviousWeekColumn("change_percent", func(currentWeek, previousWeek report.ArrivalStats) Value {
				return formatPercent(currentWeek.Count-previousWeek.Count, previousWeek.Count)
			}),
			{Name: "partial", Value: func(d report.DayArrivals) Value { return Bool(d.Partial) }},
		}),
	}
)

func newTimingReport(name, description string, timingKind datasource.TimingKind,
	nameColumn string) Report[datasource.Timing] {
	var columns []Column[datasource.Timing]
	if nameColumn != "" {
		columns = append(columns, Column[datasource.Timing]{Name: nameColumn, Value: func(t datasource.Timing) Value {
			return Text(t.Name)
		}})
	}
	columns = append(columns, Column[datasource.Timing]{Name: "count", Value: func(t datasource.Timing) Value {
		return Int(t.Count)
	}})
	for _, statistic := range DurationStats {
		columns = append(columns, Column[datasource.Timing]{Name: statistic.Name + "_seconds",
			Value: func(t datasource.Timing) Value { return formatSeconds(t, statistic.GetDuration(t)) }})
	}
	return Report[datasource.Timing]{
		ReportInfo: ReportInfo{Name: name, Description: description}, Read: report.NewTimingReport(timingKind),
		Columns: wrapInProcessColumns(func(t datasource.Timing) datasource.Process { return t.Process }, columns),
	}
}

// DurationStats lists the name and accessor of each duration statistic in a datasource.Timing.
var DurationStats = []struct {
	Name        string
	GetDuration func(datasource.Timing) time.Duration
}{
	{"mean", func(t datasource.Timing) time.Duration { return t.Mean }},
	{"p50", func(t datasource.Timing) time.Duration { return t.P50 }},
	{"p90", func(t datasource.Timing) time.Duration { return t.P90 }},
	{"p95", func(t datasource.Timing) time.Duration { return t.P95 }},
	{"p99", func(t datasource.Timing) time.Duration { return t.P99 }},
	{"max", func(t datasource.Timing) time.Duration { return t.Max }},
}

func newPreviousWeekColumn(
	name string, getValue func(currentWeek, previousWeek report.ArrivalStats) Value,
) Column[report.DayArrivals] {
	return Column[report.DayArrivals]{Name: name, Value: func(d report.DayArrivals) Value {
		return formatOptional(d.PreviousWeek, func(previousWeek report.ArrivalStats) Value {
			return getValue(d.ArrivalStats, previousWeek)
		})
	}}
}

func formatSeconds(t datasource.Timing, duration time.Duration) Value {
	if t.Count == 0 {
		return Value{}
	}
	return Float(duration.Seconds(), 3)
}

func formatPercent(partialCount, totalCount int) Value {
	if totalCount == 0 {
		return Value{}
	}
	return Float(100*float64(partialCount)/float64(totalCount), 1)
}

// wrapInProcessColumns prepends the process name to columns, and appends the domain and composite.
func wrapInProcessColumns[T any](getProcess func(T) datasource.Process, columns []Column[T]) []Column[T] {
	nameColumn := Column[T]{Name: "process", Value: func(row T) Value { return Text(getProcess(row).Name) }}
	return appendProcessColumns(append([]Column[T]{nameColumn}, columns...), getProcess)
}
