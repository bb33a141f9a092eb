package overview

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

type processRow = monitor.ProcessCount

// countColumn is a selectable column of the process table. Enter lists the instances or items in the selected count.
type countColumn struct {
	title        string
	class        datasource.Class
	style        tui.Style
	dropPriority int
	getCount     func(processRow) int
}

const stuckColumn, oldestColumn = "stuck", "oldest"

func newClassColumn(class datasource.Class, dropPriority int) countColumn {
	getCount := func(p processRow) int { return p.Count.Get(class) }
	return countColumn{string(class), class, panes.ClassStyle(class), dropPriority, getCount}
}

var countColumns = []countColumn{
	{title: stuckColumn, style: tui.Warn, getCount: func(p processRow) int { return p.Stuck }},
	newClassColumn(datasource.Troubled, 0),
	newClassColumn(datasource.Running, 0),
	newClassColumn(datasource.Suspended, 6),
	newClassColumn(datasource.Failed, 0),
	newClassColumn(datasource.Completed, 5),
	newClassColumn(datasource.Cancelled, 7),
	newClassColumn(datasource.Unknown, 8),
	{title: olderColumn, dropPriority: 3, getCount: func(p processRow) int { return p.OlderOpen.Total() }},
	{title: "started", dropPriority: 1, getCount: func(p processRow) int { return p.Count.Total() }},
}

var exportColumns = func() []view.Column[processRow] {
	columns := []view.Column[processRow]{
		{Name: "process", Value: func(p processRow) view.Value { return view.Text(p.Process.String()) }},
	}
	for _, column := range countColumns {
		getValue := func(p processRow) view.Value { return view.Int(column.getCount(p)) }
		columns = append(columns, view.Column[processRow]{Name: column.title, Value: getValue})
	}
	return columns
}()

// processesPanel shows instance counts by process.
type processesPanel struct {
	env                 *panes.Env
	overview            *monitor.Overview
	table               tui.Table[processRow]
	filterText          string
	columnIndex         int  // an index into countColumns, or -1 for the whole row
	hasUserInput        bool // false until a row key is pressed; until then, the cursor is reset to the first row
	sparklineWidth      int  // in cells
	queueColumnsRemoved bool // the stuck and oldest columns have been removed

	recountRequestedAt time.Time
}

func newProcessesPanel(env *panes.Env) *processesPanel {
	p := &processesPanel{env: env, columnIndex: -1}
	p.table.ID = func(row processRow) string {
		return row.Process.Domain + "\x00" + row.Process.Composite + "\x00" + row.Process.Name
	}
	columns := []tui.Column[processRow]{{
		Title: "process", MinWidth: 10,
		Cell:    func(row processRow) tui.Line { return env.RenderProcess(row.Process) },
		Compare: func(a, b processRow) int { return a.Process.Compare(b.Process) },
	}}
	for _, column := range countColumns {
		columns = append(columns, p.newTableColumn(column))
	}
	columns = slices.Insert(columns, 2, tui.Column[processRow]{
		Title: oldestColumn, AlignRight: true, DropPriority: 2,
		Compare: panes.CompareByAge(func(row processRow) time.Time { return row.OldestStuck }),
		Cell:    func(row processRow) tui.Line { return tui.Warn.Text(panes.FormatAge(row.OldestStuck, env.Now())) },
	})
	p.table.Columns = append(columns,
		tui.Column[processRow]{
			Title: "fails", AlignRight: true, DropPriority: 4, Cell: renderFailureRatio,
			Compare: func(a, b processRow) int { return cmp.Compare(computeFailureRatio(a), computeFailureRatio(b)) },
		},
		tui.Column[processRow]{Title: "arrivals", DropPriority: 4, Cell: p.renderSparkline})
	return p
}

func (p *processesPanel) newTableColumn(column countColumn) tui.Column[processRow] {
	return tui.Column[processRow]{
		Title: column.title, AlignRight: true, DropPriority: column.dropPriority,
		Compare: func(a, b processRow) int { return cmp.Compare(column.getCount(a), column.getCount(b)) },
		Cell: func(row processRow) tui.Line {
			isQueueUnknown := column.title == stuckColumn && p.overview.Queue.CountedAt.IsZero()
			isPartial := p.overview.Partial && (column.title == olderColumn || column.class == datasource.Troubled)
			if isQueueUnknown || isPartial {
				return tui.Dim.Text("?")
			}
			return panes.RenderCount(column.style, column.getCount(row))
		},
	}
}

func computeFailureRatio(row processRow) float64 {
	return float64(row.Count.Failed) / float64(max(1, row.Count.Total()))
}

func renderFailureRatio(row processRow) tui.Line {
	const warningRatio = 0.05
	ratio := computeFailureRatio(row)
	switch {
	case ratio == 0:
		return nil
	case ratio < 0.001:
		return tui.Dim.Text("<0.1%")
	case ratio < warningRatio:
		return tui.Dim.Textf("%.1f%%", ratio*100)
	default:
		return tui.Danger.Textf("%.1f%%", ratio*100)
	}
}

func (p *processesPanel) renderSparkline(row processRow) tui.Line {
	if p.env.Source.Info().NoArrivalsReason != "" {
		return tui.Dim.Text("?")
	}
	points := make([]int, p.sparklineWidth)
	for i, startCount := range row.Trend {
		points[i*p.sparklineWidth/monitor.TrendPoints] += startCount
	}
	return tui.RenderSparkline(tui.Info, points)
}

func (p *processesPanel) setOverview(o *monitor.Overview) {
	p.overview = o
	if !panes.IsCounted(o) {
		return
	}
	if isQueueUnsupported(o) && !p.queueColumnsRemoved {
		p.queueColumnsRemoved = true
		p.table.Columns = slices.DeleteFunc(p.table.Columns, func(row tui.Column[processRow]) bool {
			return row.Title == stuckColumn || row.Title == oldestColumn
		})
	}
	searchText := strings.ToLower(p.filterText)
	p.table.SetRows(slices.DeleteFunc(slices.Clone(o.Processes), func(row processRow) bool {
		return searchText != "" && !strings.Contains(strings.ToLower(row.Process.String()), searchText)
	}))
	if !p.hasUserInput {
		p.table.Move(-p.table.Cursor())
	}
}

func (p *processesPanel) isAtEdge(direction keymap.Action) bool {
	if direction == keymap.Left {
		return p.columnIndex < 0
	}
	return p.table.Cursor() == 0
}

func (p *processesPanel) moveColumn(delta int) {
	p.columnIndex = max(-1, min(p.columnIndex+delta, len(countColumns)-1))
	p.table.SelectedColumn = ""
	if p.columnIndex == 0 && p.queueColumnsRemoved {
		p.columnIndex += delta
	}
	if p.columnIndex >= 0 {
		p.table.SelectedColumn = countColumns[p.columnIndex].title
	}
}

func (p *processesPanel) buildKeys() []tui.Key {
	rowKeys := p.newRowKeys()
	for i, key := range rowKeys {
		rowKeys[i].Handler = func() {
			p.hasUserInput = true
			key.Handler()
		}
	}
	return rowKeys
}

func (p *processesPanel) newRowKeys() []tui.Key {
	row, found := p.table.Current()
	if !found {
		return nil
	}
	name, scope := row.Process.Name, datasource.Scope{ExactProcess: &row.Process}
	return append(p.table.Keys(),
		p.newOpenKey(row, scope),
		tui.Key{Action: keymap.ListRecoveryItems, Handler: func() {
			p.env.Open.ShowRecovery(name, datasource.RecoveryItemFilter{Scope: scope})
		}},
		tui.Key{Action: keymap.ListTasks, Label: tui.HiddenLabel, Handler: func() {
			p.env.Open.ShowTasks(name, datasource.TaskFilter{Scope: scope})
		}},
		tui.Key{Action: keymap.Left, Handler: func() { p.moveColumn(-1) }},
		tui.Key{Action: keymap.Right, Handler: func() { p.moveColumn(1) }},
		p.table.SortKey(p.env.Session),
		p.env.NewCopyKey(name),
		panes.NewExportKey(p.env, "processes", exportColumns, panes.NewSliceSource(p.table.Rows())),
	)
}

func (p *processesPanel) newOpenKey(row processRow, scope datasource.Scope) tui.Key {
	filter := datasource.InstanceFilter{Scope: scope, Window: p.overview.Window}
	if p.columnIndex < 0 {
		filter.OnlyOlderOpen = row.Count.Total() == 0
		return newOpenKey(p.env, row.Count.Total()+row.OlderOpen.Total(), row.Process.Name, filter)
	}
	column := countColumns[p.columnIndex]
	title := row.Process.Name + ", " + column.title
	if column.title == stuckColumn {
		verdicts := []datasource.Verdict{datasource.Stuck, datasource.Exhausted}
		itemFilter := datasource.RecoveryItemFilter{Scope: scope, Verdicts: verdicts}
		return tui.Key{Action: keymap.Open, Label: "items", Handler: func() {
			p.env.Open.ShowRecovery(title, itemFilter)
		}}
	}
	filter.OnlyOlderOpen = column.title == olderColumn
	if column.class != "" {
		filter.Classes = []datasource.Class{column.class}
	}
	return newOpenKey(p.env, column.getCount(row), title, filter)
}

// renderRecountStatus renders the age of the last full count. A recount that the user requested is highlighted
// while it runs and for one minute after the request.
func (p *processesPanel) renderRecountStatus() tui.Line {
	recountedAt, now := p.overview.ReconciledAt, p.env.Now()
	switch {
	case recountedAt.Before(p.recountRequestedAt):
		return tui.Info.Text("recounting…")
	case recountedAt.IsZero():
		return nil
	case now.Sub(p.recountRequestedAt) < time.Minute:
		return tui.Success.Text("✓ recounted at " + p.env.FormatTime(recountedAt))
	default:
		return tui.Dim.Text("recounted " + panes.FormatTimeAgo(recountedAt, now))
	}
}

func (p *processesPanel) renderLines(isFocused bool, width, height int) []tui.Line {
	const fullSparklineMinWidth = 146
	p.sparklineWidth = monitor.TrendPoints
	if width < fullSparklineMinWidth {
		p.sparklineWidth /= 2
	}
	p.table.IsBlurred = !isFocused
	box := tui.Box{
		Title:  tui.JoinWithDots(tui.Strong.Text("Processes"), panes.RenderFilter(p.filterText)),
		Legend: p.table.Position(), Status: p.renderRecountStatus(), IsFocused: isFocused,
	}
	if isFocused {
		box.Note = tui.Dim.Text(p.env.KeyName(keymap.Left) + " " + p.env.KeyName(keymap.Right) + " choose a figure")
	}
	switch {
	case len(p.overview.Processes) == 0:
		hint := p.env.KeyName(keymap.Window) + " widens the window."
		return box.RenderNotice(tui.Plain, "No instance started in this window, and none is open.", hint, width, height)
	case len(p.table.Rows()) == 0:
		hint := p.env.KeyName(keymap.Back) + " clears the filter."
		return box.RenderNotice(tui.Plain, "No process matches.", hint, width, height)
	default:
		return box.Render(p.table.View(tui.InnerSize(width, height)), width, height)
	}
}
