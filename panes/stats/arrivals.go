package stats

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
	"bpmtop/internal/view"
	"bpmtop/panes"
	"bpmtop/tui"
)

func newDailyArrivalsPage(env *panes.Env) page {
	type row = report.DayArrivals
	p := newReportPage(env, view.DailyArrivals, func(d row) string { return buildRowID(d.Process, d.Date) })
	getStart := func(d row) time.Time { return d.Day.Since }
	formatDay := func(d row) string { return d.Day.Since.In(env.Zone).Format("Mon Jan 2") }
	p.table.Columns = []tui.Column[row]{
		{Title: "day", Compare: panes.CompareByTime(getStart), Cell: func(d row) tui.Line {
			if d.Partial {
				return tui.Join(tui.Plain.Text(formatDay(d)), tui.Dim.Text(" (part)"))
			}
			return tui.Plain.Text(formatDay(d))
		}},
		newProcessColumn(env, func(d row) datasource.Process { return d.Process }),
		newCountColumn("starts", tui.Strong, func(d row) int { return d.Count }), p.newBarColumn(tui.Info),
		{Title: "week before", AlignRight: true, Cell: renderWeekBefore},
		newCountColumn("peak 15m", tui.Plain, func(d row) int { return d.Peak }),
		{Title: "at", DropPriority: 2, Cell: func(d row) tui.Line {
			if d.Peak == 0 {
				return nil
			}
			return tui.Dim.Text(d.PeakTime.In(env.Zone).Format("15:04"))
		}},
		{Title: "hours", DropPriority: 7, Cell: func(d row) tui.Line {
			return tui.RenderSparkline(tui.Info, sumByHour(d.ArrivalStats, env.Zone))
		}},
	}
	p.getBarValue = func(d row) float64 { return float64(d.Count) }
	p.buildChart = func(selectedRow row) (title string, bars []tui.Bar, cursorIndex int) {
		for _, d := range p.loader.Value.rows {
			if d.Process != selectedRow.Process {
				continue
			}
			if d.Date == selectedRow.Date {
				cursorIndex = len(bars)
			}
			label := d.Day.Since.In(env.Zone).Format("Mon 2")
			bars = append(bars, tui.Bar{Value: d.Count, Label: label, IsPartial: d.Partial})
		}
		firstIndex := max(0, min(cursorIndex-maxBars/2, len(bars)-maxBars))
		visibleBars := bars[firstIndex:min(len(bars), firstIndex+maxBars)]
		return selectedRow.Process.Name + ": starts per day", visibleBars, cursorIndex - firstIndex
	}
	p.openRow = func(d row) {
		filter := datasource.InstanceFilter{Scope: newProcessScope(d.Process), Window: d.Day}
		env.Open.ShowInstances(panes.JoinTitle(d.Process.Name, formatDay(d)), filter)
	}
	return p
}

// renderWeekBefore renders the count of the same weekday one week earlier, and the percentage change since then.
func renderWeekBefore(d report.DayArrivals) tui.Line {
	const changeWidth = len(" v 100%")
	previousWeek := d.PreviousWeek
	if previousWeek == nil {
		return tui.Join(tui.Faint.Text("?"), tui.Space(changeWidth))
	}
	var changeLabel tui.Line
	percentChange := 100 * (d.Count - previousWeek.Count) / max(1, previousWeek.Count)
	switch {
	case previousWeek.Count > 0 && percentChange > 0:
		changeLabel = tui.Dim.Textf(" ▲ %d%%", percentChange)
	case percentChange < 0:
		changeLabel = tui.Dim.Textf(" ▼ %d%%", -percentChange)
	}
	return tui.Join(panes.RenderCount(tui.Plain, previousWeek.Count),
		changeLabel.Fit(max(changeWidth, changeLabel.Width())))
}

func sumByHour(arrivals report.ArrivalStats, zone *time.Location) []int {
	hourlyCounts := make([]int, 24)
	for _, quarterHour := range arrivals.QuarterHours {
		hourlyCounts[quarterHour.Start.In(zone).Hour()] += quarterHour.Count
	}
	return hourlyCounts
}
