package recovery

import (
	"cmp"
	"time"

	"bpmtop/internal/format"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

func (p *groupsPane) buildColumns() []tui.Column[groupRow] {
	env := p.env
	return []tui.Column[groupRow]{
		{
			Title: "items", AlignRight: true, Cell: p.renderCount,
			Compare: func(a, b groupRow) int { return a.Count - b.Count },
		},
		{Title: "verdict", Cell: func(g groupRow) tui.Line { return panes.RenderVerdict(g.Verdict()) }},
		{
			Title: "oldest", AlignRight: true,
			Compare: panes.CompareByAge(func(g groupRow) time.Time { return g.Oldest }),
			Cell:    func(g groupRow) tui.Line { return tui.Plain.Text(panes.FormatAge(g.Oldest, env.Now())) },
		},
		{
			Title: "newest", AlignRight: true, DropPriority: 2,
			Compare: panes.CompareByAge(func(g groupRow) time.Time { return g.Newest }),
			Cell:    func(g groupRow) tui.Line { return tui.Dim.Text(panes.FormatAge(g.Newest, env.Now())) },
		},
		{
			Title: "process", MinWidth: 12, Compare: func(a, b groupRow) int { return a.Process.Compare(b.Process) },
			Cell: func(g groupRow) tui.Line { return env.RenderProcess(g.Process) },
		},
		{Title: "kind", DropPriority: 3, Cell: func(g groupRow) tui.Line { return tui.Dim.Text(g.Kind) }},
		{
			Title: "activity", MinWidth: 12, DropPriority: 1,
			Cell: func(g groupRow) tui.Line { return tui.Plain.Text(g.Activity) },
		},
		{
			Title: "cause", MinWidth: 20, Cell: renderCause,
			Compare: func(a, b groupRow) int { return cmp.Compare(a.Cause, b.Cause) },
		},
	}
}

// renderCount renders the item count of g, with an arrow if it differs from the group's initial count.
func (p *groupsPane) renderCount(g groupRow) tui.Line {
	if p.partialResult != nil {
		return tui.Warn.Text(format.Count(g.Count) + "+")
	}
	var trendArrow tui.Line
	initialCount := p.initialCounts[g.id]
	if g.Count > initialCount {
		trendArrow = tui.Danger.Text("▲ ")
	} else if g.Count < initialCount {
		trendArrow = tui.Success.Text("▼ ")
	}
	return tui.Join(trendArrow, tui.Strong.Text(format.Count(g.Count)))
}

func renderCause(g groupRow) tui.Line {
	if g.Cause == "" {
		return tui.Dim.Text(g.Kind + " " + g.Activity + ", with no error text")
	}
	return tui.Plain.Text(g.Cause)
}

// queueTotals holds the numbers of stuck items, of their causes, and of in-flight items.
type queueTotals struct{ stuckCount, causeCount, inFlightCount int }

func sumTotals(groups []groupRow) (totals queueTotals) {
	for _, group := range groups {
		if group.InFlight {
			totals.inFlightCount += group.Count
		} else {
			totals.stuckCount += group.Count
			totals.causeCount++
		}
	}
	return totals
}

func (p *groupsPane) renderSummary() tui.Line {
	if p.partialResult != nil {
		return tui.Warn.Text("! partial: only the oldest " + format.Count(p.partialResult.itemCount) +
			" items are counted")
	}
	if !p.loader.IsReady() {
		return nil
	}
	causeCountText := format.Plural(p.totals.causeCount, "cause")
	line := tui.JoinWithDots(
		tui.Join(panes.RenderCount(tui.Warn, p.totals.stuckCount), tui.Dim.Text(" stuck from "+causeCountText)),
		tui.Join(panes.RenderCount(tui.Info, p.totals.inFlightCount), tui.Dim.Text(" in flight")))
	if p.tracker != nil {
		line = tui.JoinWithDots(line, panes.RenderQueueGrowth(p.env.Overview.Queue))
	}
	return line
}

func (p *groupsPane) View(width, height int) []tui.Line {
	box := tui.Box{
		Title: tui.JoinWithDots(tui.Strong.Text(p.Title()), panes.RenderFilter(p.searchText)),
		Note:  p.renderSummary(), Legend: p.table.Position(), IsFocused: true,
	}
	if currentRow, found := p.table.Current(); found {
		innerWidth, innerHeight := tui.InnerSize(width, height)
		box.Status = p.loader.Status()
		preview := p.renderPreview(currentRow, innerWidth)
		return box.Render(panes.RenderWithPreview(p.table.View, preview, innerWidth, innerHeight), width, height)
	}
	return panes.RenderLoaderBox(box, p.loader, width, height, func(width, height int) []tui.Line {
		switch {
		case p.searchText != "":
			hint := p.env.KeyName(keymap.Open) + " searches the items for it, by id too."
			return tui.RenderNotice(tui.Plain, "No cause matches.", hint, width, height)
		case p.env.Source.Info().IncompleteQueueReason != "":
			const notice = "! Only part of the recovery queue can be read, and that part is empty."
			return tui.RenderNotice(tui.Warn, notice, p.env.Source.Info().IncompleteQueueReason+".", width, height)
		default:
			return tui.RenderNotice(tui.Success, "✓ The recovery queue is empty.", "", width, height)
		}
	})
}

// renderPreview renders the oldest item of g, with its original error text instead of the normalised cause.
func (p *groupsPane) renderPreview(g groupRow, width int) []tui.Line {
	lines := p.env.RenderItemSummary(g.First, width)
	lines[0] = tui.JoinWithDots(tui.Strong.Text("since "+p.env.FormatShortTime(g.Oldest)), lines[0])
	if g.Exhausted > 0 && g.Exhausted < g.Count {
		lines[0] = tui.JoinWithDots(lines[0], tui.Danger.Text(format.Count(g.Exhausted)+" exhausted"))
	}
	return lines
}
