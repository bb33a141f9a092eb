package stats

import (
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/panes"
	"bpmtop/tui"
)

// newBatchPages returns one page per batch report, or nil if the engine has no batch layout.
func newBatchPages(env *panes.Env) []page {
	if env.Source.Info().Batches == nil {
		return nil
	}
	return []page{newWorkflowTotalsPage(env), newQuarterTotalsPage(env), newBatchTracePage(env)}
}

var batchStyles = map[string]tui.Style{"cancelled": tui.Warn, "uncommitted": tui.Info, "missing": tui.Danger}

// buildAllColumns returns the columns that the report's command prints. On a narrow screen, columns after the first
// fixedCount are hidden, last column first. isNumeric reports whether column i is a counter.
func buildAllColumns[T any](
	env *panes.Env, columns []view.Column[T], fixedCount int, isNumeric func(i int) bool,
) []tui.Column[T] {
	var specs []panes.ColumnSpec[T]
	for i, column := range columns {
		spec := panes.ColumnSpec[T]{Name: column.Name, DropPriority: max(0, i+1-fixedCount), AlignRight: isNumeric(i)}
		if spec.AlignRight {
			style, ok := batchStyles[column.Name]
			if !ok {
				style = tui.Plain
			}
			spec.Cell = func(row T) tui.Line {
				cellText := column.Value(row).Raw(env.Zone)
				parsedCount, err := strconv.Atoi(cellText)
				if err == nil && parsedCount >= 0 {
					return panes.RenderCount(style, parsedCount)
				}
				return style.Text(cellText)
			}
		}
		if column.Visibility != view.OnlyInExports {
			specs = append(specs, spec)
		}
	}
	return panes.BuildColumns(env, columns, specs...)
}

func newTotalsPage(
	env *panes.Env, definition view.Report[report.BatchTotal], labelCount int,
) *reportPage[report.BatchTotal] {
	type row = report.BatchTotal
	getID := func(t row) string { return buildRowID(t.Process, t.QuarterHour.String()) }
	p := newReportPage(env, definition.ForSource(env.Source), getID)
	p.table.Columns = buildAllColumns(env, p.Columns, labelCount+4, func(i int) bool { return i >= labelCount })
	p.getBarValue = func(t row) float64 { return float64(t.Rows.Completed) }
	p.openRow = func(t row) {
		window := p.getLoadedQuery().Window
		if t.QuarterHour.After(window.Since) {
			window.Since = t.QuarterHour
		}
		end := t.QuarterHour.Add(datasource.QuarterHour)
		if !t.QuarterHour.IsZero() && end.Before(window.Until) {
			window.Until = end
		}
		env.Open.ShowInstances(t.Process.Name,
			datasource.InstanceFilter{Scope: newProcessScope(t.Process), Window: window})
	}
	return p
}

func newWorkflowTotalsPage(env *panes.Env) page {
	p := newTotalsPage(env, view.WorkflowTotals, 1)
	p.buildChart = func(t report.BatchTotal) (string, []tui.Bar, int) {
		title := t.Process.Name + ": rows per " + format.Age(p.getLoadedQuery().BucketWidth) +
			", the cancelled at the foot"
		newBar := func(c datasource.ClassCounts) tui.Bar { return tui.Bar{Value: c.Total(), Failed: c.Cancelled} }
		return title, buildTimeSeries(t.Buckets, env.Zone, newBar), -1
	}
	return p
}

func newQuarterTotalsPage(env *panes.Env) page { return newTotalsPage(env, view.QuarterTotals, 2) }

func newBatchTracePage(env *panes.Env) page {
	type row = report.TraceRow
	const inIndex, missingIndex, noteIndex, idIndex = 3, 5, 6, 7
	getID := func(r row) string { return buildRowID(r.Process, r.ID) }
	p := newReportPage(env, view.BatchTrace.ForSource(env.Source), getID)
	layout := env.Source.Info().Batches
	p.table.Columns = buildAllColumns(env, p.Columns, noteIndex+1, func(i int) bool {
		counterIndex := i - idIndex - 1 - len(layout.Keys)
		return i >= inIndex && i <= missingIndex || counterIndex >= 0 && counterIndex < len(layout.Counters)
	})
	p.getBarValue = func(r row) float64 { return r.In }
	return p
}
