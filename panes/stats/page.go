package stats

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/report"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// refreshInterval is long because each reload scans the report's entire time window.
const refreshInterval = time.Minute

// reportPage loads one report and renders it as a table and a chart.
type reportPage[T any] struct {
	view.Report[T]
	env   *panes.Env
	table tui.Table[T]
	// getBarValue returns the value that determines the length of a row's inline bar.
	getBarValue func(T) float64
	// buildChart, if non-nil, returns the chart for row. cursorIndex selects a bar, or is -1.
	buildChart func(row T) (title string, bars []tui.Bar, cursorIndex int)
	// openRow, if non-nil, opens the list of the instances or items that a row aggregates.
	openRow func(T)

	loader      *tui.Loader[queryResult[T]]
	selection   *monitor.Selection // the selection of the loader's current query
	maxBarValue float64
	barWidth    int    // width of the inline bar column, in cells
	batchKey    string // key of the batch that the trace report reads
}

// queryResult is a report's query and the rows that it returned.
type queryResult[T any] struct {
	report.Query
	rows []T
}

func newReportPage[T any](env *panes.Env, definition view.Report[T], getID func(T) string) *reportPage[T] {
	p := &reportPage[T]{Report: definition, env: env, table: tui.Table[T]{ID: getID}}
	p.loader = tui.NewLoader(env.Session, refreshInterval, func(result queryResult[T]) {
		p.maxBarValue = 0
		for _, row := range result.rows {
			p.maxBarValue = max(p.maxBarValue, p.getBarValue(row))
		}
		p.table.SetRows(result.rows)
	})
	p.loader.UnsupportedHint = "Left and right choose another report."
	return p
}

func (p *reportPage[T]) showPage(ctx context.Context) {
	if p.selection != p.env.Selection {
		p.selection = p.env.Selection
		p.table.Reset()
		selection, definition, batchKey := *p.selection, p.Report, p.batchKey
		source, zone := p.env.Source, p.env.Zone
		p.loader.Load(func(ctx context.Context, _ func(int)) (queryResult[T], error) {
			query := buildQuery(selection, definition.Coverage, zone, time.Now())
			if definition.Coverage == view.CoversKey {
				query.Key, query.Window = batchKey, datasource.Window{}
				if batchKey == "" {
					return queryResult[T]{Query: query}, nil
				}
			}
			rows, err := definition.Read(ctx, source, query)
			return queryResult[T]{query, rows}, err
		})
	}
	p.loader.Show(ctx)
}

// maxBars is the approximate maximum number of bars in a time series chart.
const maxBars = 74

func buildQuery(selection monitor.Selection, coverage view.Coverage, zone *time.Location, now time.Time) report.Query {
	window := panes.ResolveWindow(selection, now)
	window.Until = cmp.Or(window.Until, now)
	if coverage == view.CoversWholeDays && selection.FixedWindow.IsZero() && selection.Duration <= 7*24*time.Hour {
		window = report.LastWeekWindow(now, zone)
	}
	query := report.Query{Scope: selection.Scope, Window: window, Zone: zone, Now: now}
	for _, quarterHourCount := range []time.Duration{1, 2, 4, 12, 24, 96, 7 * 96, 28 * 96} {
		query.BucketWidth = quarterHourCount * datasource.QuarterHour
		if window.Until.Sub(window.Since)/query.BucketWidth < maxBars {
			break
		}
	}
	return query
}

// getLoadedQuery returns the query that produced the displayed rows.
func (p *reportPage[T]) getLoadedQuery() report.Query { return p.loader.Value.Query }

func (p *reportPage[T]) buildKeys() []tui.Key {
	if p.Coverage != view.CoversKey {
		return p.newRowKeys()
	}
	traceBatch := func(batchKey string) {
		p.batchKey, p.selection = batchKey, nil
		p.env.Reload()
	}
	promptKey := tui.Key{Action: keymap.Filter, Label: "batch", ArgHandler: traceBatch, Handler: func() {
		p.env.ShowPrompt("Batch key /", p.batchKey, nil, traceBatch)
	}}
	return append([]tui.Key{promptKey}, p.newRowKeys()...)
}

func (p *reportPage[T]) newRowKeys() []tui.Key {
	if !p.loader.IsReady() {
		return p.loader.Keys()
	}
	row, found := p.table.Current()
	keys := []tui.Key{tui.Key{Action: keymap.Detail, Handler: func() {
		summary := panes.BuildFieldSection(p.env, p.Columns, row)
		p.env.ShowDetail(panes.DetailOptions{Title: p.Description, Summary: summary})
	}}.DisabledIf(!found, "There is no row")}
	if p.openRow != nil {
		openKey := tui.Key{Action: keymap.Open, Label: "list", Handler: func() { p.openRow(row) }}
		keys = slices.Insert(keys, 0, openKey.DisabledIf(!found, "There is no row"))
	}
	exportKey := panes.NewExportKey(p.env, p.Name, p.Columns, panes.NewSliceSource(p.table.Rows()))
	return slices.Concat(keys, p.table.Keys(), p.loader.Keys(), []tui.Key{p.table.SortKey(p.env.Session), exportKey})
}

// minChartHeight is the height in lines, including the border, below which the chart is hidden.
const minChartHeight = 8

func (p *reportPage[T]) renderLines(width, height int) []tui.Line {
	row, found := p.table.Current()
	p.barWidth = max(6, (width-50)/3)
	chartHeight := min(height/2, max(minChartHeight, 2*height/5, height-len(p.table.Rows())-3))
	if !found || p.buildChart == nil || !p.loader.IsReady() || chartHeight < minChartHeight {
		chartHeight = 0
	}
	box := tui.Box{
		Title: tui.Strong.Text(p.Description), Note: p.renderNote(), Legend: p.table.Position(), IsFocused: true,
	}
	lines := panes.RenderLoaderBox(box, p.loader, width, height-chartHeight, func(width, height int) []tui.Line {
		if !found && p.Coverage == view.CoversKey {
			hint := p.env.KeyName(keymap.Filter) + " asks for the whole key of one."
			return tui.RenderNotice(tui.Dim, "No batch is found", hint, width, height)
		}
		if !found {
			hint := p.env.KeyName(keymap.Window) + " chooses another window."
			return tui.RenderNotice(tui.Dim, "There is nothing to report", hint, width, height)
		}
		return p.table.View(width, height)
	})
	if chartHeight == 0 {
		return lines
	}
	title, bars, cursorIndex := p.buildChart(row)
	innerWidth, innerHeight := tui.InnerSize(width, chartHeight)
	chartBox := tui.Box{Title: tui.Plain.Text(title)}
	return append(lines,
		chartBox.Render(tui.RenderChart(bars, cursorIndex, innerWidth, innerHeight), width, chartHeight)...)
}

func (p *reportPage[T]) renderNote() tui.Line {
	windowLabel := p.env.FormatWindow()
	switch {
	case p.Coverage == view.CoversKey:
		return tui.Accent.Text(p.batchKey)
	case p.Coverage == view.CoversPresent:
		windowLabel = "now"
	case p.Coverage == view.CoversWholeDays && p.loader.IsReady():
		windowLabel = "from " + p.getLoadedQuery().Window.Since.In(p.env.Zone).Format("Mon Jan 2")
	}
	return tui.JoinWithDots(tui.Accent.Text(panes.FormatScope(p.env.Selection.Scope)), tui.Dim.Text(windowLabel))
}

func (p *reportPage[T]) newBarColumn(style tui.Style) tui.Column[T] {
	return tui.Column[T]{DropPriority: 5, Cell: func(row T) tui.Line {
		return tui.RenderRowBar(style, p.getBarValue(row)/max(p.maxBarValue, 1), p.barWidth)
	}}
}
