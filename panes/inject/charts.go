package inject

import (
	"math"
	"slices"
	"time"

	"bpmtop/actions/inject"
	"bpmtop/actions/inject/result"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/tui"
)

// renderTimeline charts the latest points of p within width. The bar count is rounded up to a multiple of minBars,
// so that the bar width does not change with each new point.
func renderTimeline(p inject.Progress, newBar func(result.Point) tui.Bar, width, height int) []tui.Line {
	const minBars, barsPerLabel = 20, 10
	points := getVisiblePoints(p, width)
	roundedCount := (len(points) + minBars - 1) / minBars * minBars
	bars := make([]tui.Bar, min(tui.MaxChartBars(width), max(minBars, roundedCount)))
	firstSampleIndex := 0
	if len(points) > 0 {
		firstSampleIndex = int(points[0].From.Sub(p.Started).Round(inject.SampleInterval) / inject.SampleInterval)
	}
	for i := range bars {
		if i < len(points) {
			bars[i] = newBar(points[i])
		}
		sampleIndex := firstSampleIndex + i
		if sampleIndex%barsPerLabel == 0 {
			bars[i].Label = format.Age(time.Duration(sampleIndex) * inject.SampleInterval)
		}
	}
	return tui.RenderChart(bars, -1, width, height)
}

func getVisiblePoints(p inject.Progress, width int) []result.Point {
	return p.Timeline[max(0, len(p.Timeline)-tui.MaxChartBars(width)):]
}

func renderRateChart(p inject.Progress, width, height int) []tui.Line {
	box := tui.Box{Title: tui.Strong.Text("Requests a second"), Note: tui.Plain.Text("mean " + formatRate(p.Rate))}
	if p.TargetRate > 0 {
		box.Status = tui.Dim.Text("starts wanted: " + formatRate(p.TargetRate))
	}
	innerWidth, innerHeight := tui.InnerSize(width, height)
	return box.Render(renderTimeline(p, func(point result.Point) tui.Bar {
		return tui.Bar{Value: int(math.Round(point.Rate(point.Sent))), Failed: int(math.Ceil(point.Rate(point.Failed)))}
	}, innerWidth, innerHeight), width, height)
}

func formatRate(perSecond float64) string {
	if perSecond < 10 {
		return view.Float(perSecond, 1).Display(nil) + "/s"
	}
	return format.Count(int(math.Round(perSecond))) + "/s"
}

func renderLatencyChart(p inject.Progress, width, height int) []tui.Line {
	innerWidth, innerHeight := tui.InnerSize(width, height)
	unit, scale := "us", 1000.0
	if slices.ContainsFunc(getVisiblePoints(p, innerWidth), func(point result.Point) bool { return point.P99 >= 1 }) {
		unit, scale = "ms", 1
	}
	box := tui.Box{
		Title:  tui.Join(tui.Strong.Text("Latency"), tui.Dim.Text(" p99, "+unit)),
		Status: renderPercentiles(p.Latency, width),
	}
	return box.Render(renderTimeline(p, func(point result.Point) tui.Bar {
		return tui.Bar{Value: int(math.Ceil(float64(point.P99) * scale))}
	}, innerWidth, innerHeight), width, height)
}

// renderPercentiles renders p50 and p99, and also p90 and max if width is at least 70. It returns nil without samples.
func renderPercentiles(latency result.Latency, width int) tui.Line {
	if latency.Max == 0 {
		return nil
	}
	renderStatistic := func(name string, latency result.Millis) tui.Line {
		return tui.Join(tui.Dim.Text(name+" "), tui.Plain.Text(latency.String()))
	}
	if width < 70 {
		return tui.JoinWithDots(renderStatistic("p50", latency.P50), renderStatistic("p99", latency.P99))
	}
	return tui.JoinWithDots(renderStatistic("p50", latency.P50), renderStatistic("p90", latency.P90),
		renderStatistic("p99", latency.P99), renderStatistic("max", latency.Max))
}
