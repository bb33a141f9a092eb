package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/internal/timeutil"
)

// DayArrivals holds the instance start statistics of one process for one day.
type DayArrivals struct {
	Process datasource.Process
	// Day is the intersection of the day with the window. Partial is true if the window or the retention period covers
	// only part of the day.
	Day     datasource.Window
	Date    string // such as 2026-03-10
	Partial bool
	ArrivalStats
	// PreviousWeek covers the same interval a week earlier. It is nil unless all of that interval is retained.
	PreviousWeek *ArrivalStats
}

// ArrivalStats is a start count with its distribution over quarter-hours.
type ArrivalStats struct {
	Count int
	// Peak is the maximum count of a quarter-hour, and PeakTime the start of the first quarter-hour with that count.
	Peak         int
	PeakTime     time.Time
	QuarterHours []QuarterHourCount // only non-zero counts
}

// QuarterHourCount is the number of starts in a quarter-hour.
type QuarterHourCount struct {
	Start time.Time
	Count int
}

// LastWeekWindow returns the window of today, up to now, and the six preceding days.
func LastWeekWindow(now time.Time, zone *time.Location) datasource.Window {
	since := datasource.Zone{Location: zone}.BucketStart(now.In(zone).AddDate(0, 0, -6), timeutil.Day)
	return datasource.Window{Since: since, Until: now}
}

// CountDailyArrivals reports the starts per retained day, oldest first, for each process with a start in the window or
// a week earlier.
func CountDailyArrivals(ctx context.Context, source Source, query Query) ([]DayArrivals, error) {
	reason := source.Info().NoArrivalsReason
	if reason != "" {
		return nil, datasource.UnsupportedError(reason)
	}
	if err := datasource.CheckBuckets(query.Window, datasource.QuarterHour); err != nil {
		return nil, datasource.UnsupportedError(err.Error())
	}
	days := query.buildCalendar(source).SplitWindow(query.Window, timeutil.Day)
	var currentWindows, previousWindows []datasource.Window
	subtractWeek := func(t time.Time) time.Time { return t.In(query.Zone).AddDate(0, 0, -7) }
	for _, day := range days {
		currentWindows = append(currentWindows, day.Window)
		previousWindows = append(previousWindows, datasource.Window{
			Since: subtractWeek(day.Window.Since), Until: subtractWeek(day.Window.Until),
		})
	}
	statsByDay := dailyStats{}
	for _, week := range [][]datasource.Window{currentWindows, previousWindows} {
		if err := statsByDay.readDays(ctx, source, query.Scope, week); err != nil {
			return nil, err
		}
	}
	oldestStart, _, err := source.ReadStartTimeRange(ctx)
	processes := statsByDay.listProcesses()
	var rows []DayArrivals
	for i, day := range days {
		if !day.Window.Until.After(oldestStart) {
			continue // before the retention period: the count is unknown
		}
		isPartial := day.Partial || timeutil.Max(day.Window.Since, oldestStart).After(day.Start)
		for _, process := range processes {
			row := DayArrivals{Process: process, Day: day.Window, Date: day.Start.Format(time.DateOnly),
				Partial: isPartial}
			row.ArrivalStats = statsByDay.getStats(day.Window, process)
			if !previousWindows[i].Since.Before(oldestStart) {
				row.PreviousWeek = new(statsByDay.getStats(previousWindows[i], process))
			}
			rows = append(rows, row)
		}
	}
	return rows, err
}

// dailyStats holds the statistics of each day that was read, keyed by its window in UTC.
type dailyStats map[datasource.Window]processMap[ArrivalStats]

func convertToUTC(window datasource.Window) datasource.Window {
	return datasource.Window{Since: window.Since.UTC(), Until: window.Until.UTC()}
}

func (s dailyStats) getStats(dayWindow datasource.Window, process datasource.Process) ArrivalStats {
	stats := s[convertToUTC(dayWindow)][process]
	if stats != nil {
		return *stats
	}
	return ArrivalStats{}
}

func (s dailyStats) listProcesses() []datasource.Process {
	seenProcesses := processMap[ArrivalStats]{}
	for _, dayStats := range s {
		maps.Copy(seenProcesses, dayStats)
	}
	return slices.SortedFunc(maps.Keys(seenProcesses), datasource.Process.Compare)
}

// readDays counts consecutive days, skipping those already read. If the start time is indexed it queries one day at a
// time, because with many processes the result has almost one row per instance.
func (s dailyStats) readDays(
	ctx context.Context, source Source, scope datasource.Scope, days []datasource.Window,
) error {
	daysPerQuery := max(1, len(days))
	if source.CountCapabilities().StartIndexed {
		daysPerQuery = 1
	}
	for days := range slices.Chunk(days, daysPerQuery) {
		if !slices.ContainsFunc(days, func(day datasource.Window) bool { return s[convertToUTC(day)] == nil }) {
			continue
		}
		window := datasource.Window{Since: days[0].Since, Until: days[len(days)-1].Until}
		query := datasource.CountQuery{Scope: scope, Window: window, BucketWidth: datasource.QuarterHour}
		counts, err := source.CountInstances(ctx, query)
		if err != nil {
			return err
		}
		slices.SortFunc(counts, func(a, b datasource.InstanceCount) int { return a.BucketStart.Compare(b.BucketStart) })
		for i, day := range days {
			dayStats := processMap[ArrivalStats]{}
			for ; len(counts) > 0 &&
				(i == len(days)-1 || counts[0].BucketStart.Before(day.Until)); counts = counts[1:] {
				dayStats.getOrCreate(counts[0].Process).addArrivals(counts[0].BucketStart, counts[0].Count)
			}
			s[convertToUTC(day)] = dayStats
		}
	}
	return nil
}

// addArrivals adds arrivalCount to the quarter-hour at start. Calls must be in ascending order of start, which may
// repeat.
func (s *ArrivalStats) addArrivals(start time.Time, arrivalCount int) {
	bucketCount := len(s.QuarterHours)
	if bucketCount == 0 || !s.QuarterHours[bucketCount-1].Start.Equal(start) {
		s.QuarterHours = append(s.QuarterHours, QuarterHourCount{Start: start})
	}
	lastBucket := &s.QuarterHours[len(s.QuarterHours)-1]
	s.Count += arrivalCount
	lastBucket.Count += arrivalCount
	if lastBucket.Count > s.Peak {
		s.Peak, s.PeakTime = lastBucket.Count, start
	}
}
