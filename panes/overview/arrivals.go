package overview

import (
	"context"
	"errors"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

const (
	receivedRefreshInterval = 15 * time.Second
	minVerboseWidth         = 60 // a narrower chart uses abbreviated labels
)

// barClasses are the selectable counts of one bar. The empty class is the total.
var barClasses = []datasource.Class{"", datasource.Failed, datasource.Troubled}

// arrivalsPanel is the bar chart of instance starts or received messages.
type arrivalsPanel struct {
	env            *panes.Env
	overview       *monitor.Overview
	receivedLoader *tui.Loader[[]datasource.Bucket]
	showReceived   bool
	isZoomed       bool
	scrollOffset   int                 // index of the leftmost visible bar
	bars           []datasource.Bucket // the buckets displayed in the last rendered frame
	cursorTime     time.Time           // a time within the selected bar; zero selects the newest bar
	classIndex     int
}

func newArrivalsPanel(env *panes.Env) *arrivalsPanel {
	a := &arrivalsPanel{env: env}
	a.receivedLoader = tui.NewLoader[[]datasource.Bucket](env.Session, receivedRefreshInterval, nil)
	a.receivedLoader.UnsupportedHint = env.KeyName(keymap.Received) + " charts instances again."
	return a
}

func (a *arrivalsPanel) setOverview(o *monitor.Overview) {
	wasCounted := panes.IsCounted(a.overview)
	a.overview = o
	if !wasCounted {
		a.bars = nil
		a.loadReceivedCounts()
	}
}

func (a *arrivalsPanel) toggleReceivedCounts() {
	a.showReceived, a.classIndex = !a.showReceived, 0
	a.loadReceivedCounts()
}

func (a *arrivalsPanel) toggleZoom() { a.isZoomed, a.scrollOffset = !a.isZoomed, len(a.getBuckets()) }

func (a *arrivalsPanel) loadReceivedCounts() {
	if !a.showReceived || !panes.IsCounted(a.overview) {
		a.receivedLoader.Load(nil)
		return
	}
	source, monitor := a.env.Source, a.env.Monitor
	a.receivedLoader.Load(func(ctx context.Context, _ func(int)) ([]datasource.Bucket, error) {
		snapshot := monitor.Latest()
		if !panes.IsCounted(snapshot) {
			return nil, errors.New("the initial count of the time window is not complete")
		}
		query := datasource.CountQuery{Scope: snapshot.Selection.Scope, Window: snapshot.Window,
			BucketWidth: snapshot.BucketWidth}
		receivedCounts, err := source.CountReceived(ctx, query)
		return replaceCounts(snapshot.Buckets, receivedCounts), err
	})
}

func (a *arrivalsPanel) getBuckets() []datasource.Bucket {
	if a.showReceived {
		return a.receivedLoader.Value
	}
	return a.overview.Buckets
}

func (a *arrivalsPanel) getCursorIndex() int {
	if a.cursorTime.IsZero() {
		return len(a.bars) - 1
	}
	return findBucket(a.bars, a.cursorTime)
}

func (a *arrivalsPanel) moveCursor(delta int) {
	a.cursorTime = a.bars[max(0, min(a.getCursorIndex()+delta, len(a.bars)-1))].Window.Since
}

func (a *arrivalsPanel) isAtEdge(direction keymap.Action) bool {
	if direction == keymap.Left {
		return a.getCursorIndex() <= 0
	}
	return a.showReceived || len(a.bars) == 0 || a.classIndex == len(barClasses)-1
}

func getClassCount(b datasource.Bucket, class datasource.Class) int {
	if class == "" {
		return b.Count.Total()
	}
	return b.Count.Get(class)
}

func (a *arrivalsPanel) buildKeys() []tui.Key {
	if len(a.bars) == 0 {
		return nil
	}
	bar, class := a.bars[a.getCursorIndex()], barClasses[a.classIndex]
	filter, title := newSnapshotFilter(a.overview), a.formatRange(bar)
	filter.Window = bar.Window
	if class != "" {
		filter.Classes, title = []datasource.Class{class}, title+", "+string(class)
	}
	openKey := newOpenKey(a.env, getClassCount(bar, class), title, filter)
	if a.showReceived {
		openKey.DisabledReason = "These are messages, not instances; " +
			a.env.KeyName(keymap.Received) + " charts instances"
	}
	newMoveKey := func(action keymap.Action, delta int) tui.Key {
		return tui.Key{Action: action, Handler: func() { a.moveCursor(delta) }}
	}
	const barsPerPage = 8
	return []tui.Key{
		openKey, newMoveKey(keymap.Left, -1), newMoveKey(keymap.Right, 1),
		newMoveKey(keymap.PageUp, -barsPerPage), newMoveKey(keymap.PageDown, barsPerPage),
		newMoveKey(keymap.Top, -len(a.bars)), newMoveKey(keymap.Bottom, len(a.bars)),
		{Action: keymap.Up, Handler: func() { a.classIndex = max(0, a.classIndex-1) }},
		{Action: keymap.Down, Handler: func() { a.classIndex++ }},
		{Action: keymap.Zoom, Handler: a.toggleZoom},
		{Action: keymap.Received, Label: "messages", Handler: a.toggleReceivedCounts},
		panes.NewExportKey(a.env, "arrivals", view.Arrivals, panes.NewSliceSource(a.getBuckets())),
	}
}

func (a *arrivalsPanel) formatRange(b datasource.Bucket) string {
	endLabel := b.Window.Until.In(a.env.Zone).Format("15:04")
	if b.Partial {
		endLabel = "now"
	} else if b.Window.Until.Sub(b.Window.Since) > day/2 {
		endLabel = a.env.FormatShortTime(b.Window.Until)
	}
	return a.env.FormatShortTime(b.Window.Since) + "–" + endLabel
}

func (a *arrivalsPanel) renderLines(isFocused bool, width, height int) []tui.Line {
	box := tui.Box{Title: tui.Strong.Text("Arrivals"), IsFocused: isFocused}
	if a.showReceived {
		box.Title = tui.Strong.Text("Messages received")
	}
	innerWidth, innerHeight := tui.InnerSize(width, height)
	bucketDuration, maxBars := a.overview.BucketWidth, tui.MaxChartBars(innerWidth)
	a.bars = a.getBuckets()
	if !a.isZoomed {
		a.bars, bucketDuration = mergeBuckets(a.bars, bucketDuration, a.env.Zone, maxBars)
	}
	reason := a.env.Source.Info().NoArrivalsReason
	switch {
	case a.showReceived && !a.receivedLoader.IsReady():
		return box.Render(a.receivedLoader.RenderPlaceholder(innerWidth, innerHeight), width, height)
	case !a.showReceived && reason != "" || len(a.bars) == 0:
		a.bars = nil
		return box.RenderNotice(tui.Dim, "Start times are unknown.", reason, width, height)
	}
	box.Title = tui.Join(box.Title, tui.Dim.Text(" per "+format.Age(bucketDuration)))
	peakBucket := slices.MaxFunc(a.bars, func(x, y datasource.Bucket) int { return x.Count.Total() - y.Count.Total() })
	if peakBucket.Count.Total() > 0 && innerWidth >= minVerboseWidth {
		box.Note = tui.Dim.Text("peak " + format.Count(peakBucket.Count.Total()) + " at " +
			a.env.FormatShortTime(peakBucket.Start))
	}
	a.scrollOffset = max(0, a.getCursorIndex()-maxBars+1, min(a.scrollOffset, a.getCursorIndex(), len(a.bars)-maxBars))
	visibleBars, highlightIndex := a.bars[a.scrollOffset:min(len(a.bars), a.scrollOffset+maxBars)], -1
	box.Legend = a.renderLegend(innerWidth)
	if isFocused {
		box.Legend = a.renderSelectedBar(a.bars[a.getCursorIndex()], innerWidth)
		highlightIndex = a.getCursorIndex() - a.scrollOffset
	}
	bars := a.buildBars(visibleBars, selectLabelInterval(bucketDuration, len(visibleBars), maxBars))
	return box.Render(tui.RenderChart(bars, highlightIndex, innerWidth, innerHeight), width, height)
}

func (a *arrivalsPanel) buildBars(buckets []datasource.Bucket, labelInterval time.Duration) []tui.Bar {
	bars := make([]tui.Bar, len(buckets))
	for i, bucket := range buckets {
		bars[i] = tui.Bar{
			Value: bucket.Count.Total(), Failed: bucket.Count.Failed + bucket.Count.Troubled,
			Label:     formatLabel(bucket.Start, labelInterval, a.env.Zone),
			IsPartial: bucket.Partial, Unknown: bucket.BeforeRetention, IsFlagged: bucket.Ambiguous,
		}
	}
	return bars
}

func (a *arrivalsPanel) renderLegend(width int) tui.Line {
	if a.showReceived {
		return a.receivedLoader.Status()
	}
	failedLabel := " failed or troubled  "
	if width < minVerboseWidth {
		failedLabel = " trouble  "
	}
	return tui.Join(tui.Danger.Text("▓"), tui.Dim.Text(failedLabel), tui.Info.Text("▒"), tui.Dim.Text(" still filling"))
}

// renderSelectedBar renders the time range and counts of b, and highlights the selected count.
func (a *arrivalsPanel) renderSelectedBar(b datasource.Bucket, width int) tui.Line {
	line := tui.Plain.Text(a.formatRange(b))
	if b.BeforeRetention {
		return tui.JoinWithDots(line, tui.Dim.Text("no longer kept"))
	}
	for i, class := range barClasses {
		countText := format.Count(getClassCount(b, class))
		cell := tui.Strong.Text(countText)
		switch {
		case class != "" && a.showReceived:
			continue
		case class != "" && width < minVerboseWidth:
			cell = panes.ClassStyle(class).Text(panes.ClassSymbol(class) + countText)
		case class != "":
			cell = panes.ClassStyle(class).Text(countText + " " + string(class))
		}
		if i == a.classIndex {
			cell = tui.Join(tui.Accent.Text("›"), cell).Selected()
		}
		line = tui.Join(line, tui.Space(2), cell)
	}
	if b.Ambiguous {
		line = tui.JoinWithDots(line, tui.Warn.Text("* the clock showed this time twice"))
	}
	return line
}
