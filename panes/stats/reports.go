package stats

import (
	"cmp"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/panes"
	"bpmtop/tui"
)

func newProcessScope(p datasource.Process) datasource.Scope {
	return datasource.Scope{ExactProcess: &p}
}

func buildRowID(p datasource.Process, suffix string) string {
	return strings.Join([]string{p.Domain, p.Composite, p.Name, suffix}, "\x00")
}

// showEndedInstances opens the list of the instances of p and class that ended within window.
func showEndedInstances(env *panes.Env, p datasource.Process, class datasource.Class, window datasource.Window) {
	filter := datasource.InstanceFilter{Scope: newProcessScope(p), Classes: []datasource.Class{class}, Ended: window}
	env.Open.ShowInstances(panes.JoinTitle(p.Name, string(class)), filter)
}

func newRunTimesPage(env *panes.Env) page {
	statsPage := newTimingPage(env, view.RunTimes, "")
	statsPage.openRow = func(t datasource.Timing) {
		showEndedInstances(env, t.Process, datasource.Completed, statsPage.getLoadedQuery().Window)
	}
	return statsPage
}

func newTimingPage(
	env *panes.Env, definition view.Report[datasource.Timing], nameColumn string,
) *reportPage[datasource.Timing] {
	type row = datasource.Timing
	statsPage := newReportPage(env, definition, func(t row) string { return buildRowID(t.Process, t.Name) })
	columns := []tui.Column[row]{newProcessColumn(env, func(t row) datasource.Process { return t.Process })}
	if nameColumn != "" {
		columns = append(columns, newTextColumn(nameColumn, func(t row) string { return t.Name }))
	}
	columns = append(columns, newCountColumn("count", tui.Plain, func(t row) int { return t.Count }))
	dropPriorities := map[string]int{"p90": 6, "p99": 2, "max": 1}
	for _, statistic := range view.DurationStats {
		columns = append(columns,
			newDurationColumn(statistic.Name, dropPriorities[statistic.Name], statistic.GetDuration))
		if statistic.Name == "mean" {
			columns = append(columns, statsPage.newBarColumn(tui.Info))
		}
	}
	statsPage.table.Columns = columns
	statsPage.getBarValue = func(t row) float64 { return float64(t.Mean) }
	statsPage.buildChart = func(t row) (string, []tui.Bar, int) {
		return cmp.Or(t.Name, t.Process.Name) + ": how many took how long", buildHistogram(t), -1
	}
	return statsPage
}

// newOutcomesPage returns a page with only the process column. The caller appends the other columns.
func newOutcomesPage(env *panes.Env, definition view.Report[report.OutcomeCount]) *reportPage[report.OutcomeCount] {
	statsPage := newReportPage(env, definition, func(o report.OutcomeCount) string { return buildRowID(o.Process, "") })
	getProcess := func(o report.OutcomeCount) datasource.Process { return o.Process }
	statsPage.table.Columns = []tui.Column[report.OutcomeCount]{newProcessColumn(env, getProcess)}
	return statsPage
}

func newFailuresPage(env *panes.Env) page {
	type row = report.OutcomeCount
	getStuckCount := func(o row) int { return *cmp.Or(o.Stuck, new(0)) }
	statsPage := newOutcomesPage(env, view.Failures)
	statsPage.table.Columns = append(statsPage.table.Columns,
		newCountColumn("failed", tui.Danger, func(o row) int { return o.Count.Failed }),
		statsPage.newBarColumn(tui.Danger),
		newCountColumn("ended", tui.Plain, func(o row) int { return o.Count.Total() }),
		tui.Column[row]{Title: "share", AlignRight: true, Cell: func(o row) tui.Line {
			return tui.Plain.Textf("%.1f%%", 100*float64(o.Count.Failed)/float64(max(1, o.Count.Total())))
		}},
		newTimeColumn(env, "last", func(o row) time.Time { return o.LastFailure }),
		newCountColumn("stuck now", tui.Warn, getStuckCount))
	statsPage.getBarValue = func(o row) float64 { return float64(o.Count.Failed) }
	statsPage.buildChart = func(o row) (string, []tui.Bar, int) {
		title := o.Process.Name + ": ended per " + format.Age(statsPage.getLoadedQuery().BucketWidth) +
			", the failed at the foot"
		newBar := func(c datasource.ClassCounts) tui.Bar { return tui.Bar{Value: c.Total(), Failed: c.Failed} }
		return title, buildTimeSeries(o.Buckets, env.Zone, newBar), -1
	}
	statsPage.openRow = func(o row) {
		if o.Count.Failed > 0 {
			showEndedInstances(env, o.Process, datasource.Failed, statsPage.getLoadedQuery().Window)
		} else {
			verdicts := []datasource.Verdict{datasource.Stuck, datasource.Exhausted}
			filter := datasource.RecoveryItemFilter{Scope: newProcessScope(o.Process), Verdicts: verdicts}
			env.Open.ShowRecovery(o.Process.Name, filter)
		}
	}
	return statsPage
}

func newCompletionsPage(env *panes.Env) page {
	type row = report.OutcomeCount
	statsPage := newOutcomesPage(env, view.Completions)
	statsPage.table.Columns = append(statsPage.table.Columns,
		newCountColumn("completed", tui.Success, func(o row) int { return o.Count.Completed }),
		statsPage.newBarColumn(tui.Success),
		newTimeColumn(env, "last", func(o row) time.Time { return o.LastCompleted }))
	statsPage.getBarValue = func(o row) float64 { return float64(o.Count.Completed) }
	statsPage.buildChart = func(o row) (string, []tui.Bar, int) {
		title := o.Process.Name + ": completed per " + format.Age(statsPage.getLoadedQuery().BucketWidth)
		newBar := func(c datasource.ClassCounts) tui.Bar { return tui.Bar{Value: c.Completed} }
		return title, buildTimeSeries(o.Buckets, env.Zone, newBar), -1
	}
	statsPage.openRow = func(o row) {
		showEndedInstances(env, o.Process, datasource.Completed, statsPage.getLoadedQuery().Window)
	}
	return statsPage
}

func newOpenInstancesPage(env *panes.Env) page {
	type row = report.OpenCount
	statsPage := newReportPage(env, view.OpenInstances, func(o row) string { return buildRowID(o.Process, "") })
	newAgeColumn := func(title string, getDuration func(row) time.Duration) tui.Column[row] {
		column := newDurationColumn(title, 0, getDuration)
		column.Cell = func(o row) tui.Line {
			if o.Ages.Count == 0 {
				return nil
			}
			return tui.Plain.Text(format.Age(getDuration(o)))
		}
		return column
	}
	statsPage.table.Columns = []tui.Column[row]{
		newProcessColumn(env, func(o row) datasource.Process { return o.Process }),
		newCountColumn("open", tui.Strong, func(o row) int { return o.Count.Total() }),
		statsPage.newBarColumn(tui.Info),
		newCountColumn("running", tui.Info, func(o row) int { return o.Count.Running }),
		newCountColumn("suspended", tui.Neutral, func(o row) int { return o.Count.Suspended }),
		newCountColumn("troubled", tui.Warn, func(o row) int { return o.Count.Troubled }),
		newAgeColumn("median age", func(o row) time.Duration { return o.Ages.P50 }),
		newAgeColumn("oldest", func(o row) time.Duration { return o.Ages.Max }),
	}
	statsPage.getBarValue = func(o row) float64 { return float64(o.Count.Total()) }
	statsPage.buildChart = func(o row) (string, []tui.Bar, int) {
		return o.Process.Name + ": how many are how old", buildHistogram(o.Ages), -1
	}
	statsPage.openRow = func(o row) {
		openClasses := []datasource.Class{datasource.Running, datasource.Suspended, datasource.Troubled}
		filter := datasource.InstanceFilter{Scope: newProcessScope(o.Process), Classes: openClasses}
		env.Open.ShowInstances(panes.JoinTitle(o.Process.Name, "open"), filter)
	}
	return statsPage
}

// maxChartUsers is the maximum number of users in a process's chart, in addition to the selected user.
const maxChartUsers = 8

func newStartersPage(env *panes.Env) page {
	type row = datasource.UserStartCount
	formatUser := func(r row) string { return cmp.Or(r.User, "(none)") }
	statsPage := newReportPage(env, view.Starters, func(r row) string { return buildRowID(r.Process, r.User) })
	statsPage.table.Columns = []tui.Column[row]{
		newTextColumn("user", formatUser), newProcessColumn(env, func(r row) datasource.Process { return r.Process }),
		newCountColumn("starts", tui.Plain, func(r row) int { return r.Count }), statsPage.newBarColumn(tui.Info),
		newTimeColumn(env, "last", func(r row) time.Time { return r.Newest }),
	}
	statsPage.getBarValue = func(r row) float64 { return float64(r.Count) }
	statsPage.buildChart = func(selectedRow row) (title string, bars []tui.Bar, cursorIndex int) {
		for _, r := range statsPage.loader.Value.rows {
			if r == selectedRow {
				cursorIndex = len(bars)
			}
			if r == selectedRow || r.Process == selectedRow.Process && len(bars) < maxChartUsers {
				bars = append(bars, tui.Bar{Value: r.Count, Label: formatUser(r)})
			}
		}
		return selectedRow.Process.Name + ": who started it most", bars, cursorIndex
	}
	return statsPage
}
