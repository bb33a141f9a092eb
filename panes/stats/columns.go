package stats

import (
	"cmp"
	"fmt"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/panes"
	"bpmtop/tui"
)

func newProcessColumn[T any](env *panes.Env, getProcess func(T) datasource.Process) tui.Column[T] {
	return tui.Column[T]{
		Title: "process", MinWidth: 12, Cell: func(row T) tui.Line { return env.RenderProcess(getProcess(row)) },
		Compare: func(a, b T) int { return getProcess(a).Compare(getProcess(b)) },
	}
}

func newTextColumn[T any](title string, getText func(T) string) tui.Column[T] {
	return tui.Column[T]{
		Title: title, MinWidth: 10, Cell: func(row T) tui.Line { return tui.Plain.Text(getText(row)) },
		Compare: func(a, b T) int { return cmp.Compare(getText(a), getText(b)) },
	}
}

func newCountColumn[T any](title string, style tui.Style, getCount func(T) int) tui.Column[T] {
	return tui.Column[T]{
		Title: title, AlignRight: true, Cell: func(row T) tui.Line { return panes.RenderCount(style, getCount(row)) },
		Compare: func(a, b T) int { return getCount(a) - getCount(b) },
	}
}

func newDurationColumn[T any](title string, dropPriority int, getDuration func(T) time.Duration) tui.Column[T] {
	return tui.Column[T]{
		Title: title, AlignRight: true, DropPriority: dropPriority,
		Cell:    func(row T) tui.Line { return tui.Plain.Text(formatDuration(getDuration(row))) },
		Compare: func(a, b T) int { return cmp.Compare(getDuration(a), getDuration(b)) },
	}
}

func newTimeColumn[T any](env *panes.Env, title string, getTime func(T) time.Time) tui.Column[T] {
	return tui.Column[T]{
		Title: title, AlignRight: true, DropPriority: 3, Compare: panes.CompareByTime(getTime),
		Cell: func(row T) tui.Line { return tui.Dim.Text(env.FormatShortTime(getTime(row))) },
	}
}

// formatDuration formats d with millisecond precision below 1s, tenths below 1m and seconds below 10m.
func formatDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute && d%time.Second != 0:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d > time.Minute && d < 10*time.Minute && d%time.Minute >= time.Second:
		return d.Truncate(time.Second).String()
	default:
		return format.Age(d)
	}
}

// buildHistogram returns one bar per duration bin of t, labelled with the bin's lower bound.
func buildHistogram(t datasource.Timing) (bars []tui.Bar) {
	const minBins = 7
	firstBin, lastBin := len(t.Histogram), 0
	for binIndex, binCount := range t.Histogram {
		if binCount > 0 {
			firstBin, lastBin = min(firstBin, binIndex), binIndex
		}
	}
	for firstBin <= lastBin && lastBin-firstBin+1 < minBins {
		firstBin, lastBin = max(0, firstBin-1), min(len(t.Histogram)-1, lastBin+1)
	}
	for binIndex := firstBin; binIndex <= lastBin; binIndex++ {
		lowerBound := time.Duration(0)
		if binIndex > 0 {
			lowerBound = datasource.HistogramBounds[binIndex-1]
		}
		bars = append(bars, tui.Bar{Value: t.Histogram[binIndex], Label: formatDuration(lowerBound)})
	}
	return bars
}

// buildTimeSeries converts buckets to bars with newBar, and labels every fourth bar.
func buildTimeSeries(
	buckets []datasource.Bucket, zone *time.Location, newBar func(datasource.ClassCounts) tui.Bar,
) (bars []tui.Bar) {
	layout := "15:04"
	if len(buckets) > 0 && buckets[len(buckets)-1].Start.Sub(buckets[0].Start) > 36*time.Hour {
		layout = "Jan 2 15:04"
	}
	for i, bucket := range buckets {
		chartBar := newBar(bucket.Count)
		chartBar.IsPartial, chartBar.IsFlagged = bucket.Partial, bucket.Ambiguous
		if i%4 == 0 {
			chartBar.Label = bucket.Start.In(zone).Format(layout)
		}
		bars = append(bars, chartBar)
	}
	return bars
}
