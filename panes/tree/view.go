package tree

import (
	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

func (p *Pane) buildColumns() []tui.Column[nodeRow] {
	env := p.env
	return []tui.Column[nodeRow]{
		{Title: "process", MinWidth: 24, Cell: p.renderName},
		{Title: "id", MinWidth: 8, TruncateMiddle: true,
			Cell: func(r nodeRow) tui.Line { return tui.Plain.Text(r.ID) }},
		{Title: "state", MinWidth: 14, Cell: func(r nodeRow) tui.Line {
			if r.Placeholder {
				return nil
			}
			return env.RenderState(r.State)
		}},
		{Title: "age", AlignRight: true, Cell: func(r nodeRow) tui.Line {
			return tui.Plain.Text(panes.FormatLifetime(r.Instance, env.Now()))
		}},
		{Title: "started", DropPriority: 2, Cell: func(r nodeRow) tui.Line {
			return tui.Dim.Text(env.FormatTime(r.Started))
		}},
		{Title: "title", MinWidth: 10, DropPriority: 1,
			Cell: func(r nodeRow) tui.Line { return tui.Plain.Text(r.Title) }},
		{MinWidth: 12, Cell: renderNote},
		{DropPriority: 3, Cell: func(r nodeRow) tui.Line {
			return p.tree.timeline.RenderBar(panes.ClassStyle(r.State.Class), r.Started, r.Age(env.Now()))
		}},
	}
}

// renderName renders the indented process name of r. A depth above p.maxLevels is shown as a number.
func (p *Pane) renderName(r nodeRow) tui.Line {
	indent := tui.Faint.Text(p.tree.formatBranches(r.nodeIndex, p.maxLevels))
	if r.Depth > p.maxLevels {
		branches := p.tree.formatBranches(r.nodeIndex, p.maxLevels-2)
		indent = tui.Join(tui.Dim.Textf("…%d", r.Depth).Fit(4), tui.Faint.Text(branches))
	}
	name := p.env.RenderProcess(r.Process)
	if r.Placeholder {
		name = tui.Dim.Text("(unknown caller)")
	}
	switch {
	case r.DescendantCount == 0:
		return tui.Join(indent, tui.Space(min(1, r.Depth)), name)
	case p.tree.collapsedIDs[r.ID]:
		return tui.Join(indent, tui.Accent.Text("▸ +"+format.Count(r.DescendantCount)+" "), name)
	default:
		return tui.Join(indent, tui.Dim.Text("▾ "), name)
	}
}

func renderNote(r nodeRow) tui.Line {
	style := tui.Dim
	if r.NeedsOperator() {
		style = tui.Warn
	}
	return style.Text(view.DescribeNode(*r.Node))
}

// View renders the tree and a preview of the node under the cursor in a box of width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	box := tui.Box{Title: tui.Strong.Text(p.Title()), Legend: p.table.Position(), IsFocused: true}
	if p.id == "" {
		hint := "Press " + p.env.KeyName(keymap.Open) + " on any instance, or " +
			p.env.KeyName(keymap.Filter) + " here to type an id."
		return box.RenderNotice(tui.Plain, "No tree is open.", hint, width, height)
	}
	if p.loader.IsReady() {
		box.Note = tui.Dim.Text(format.Plural(len(p.tree.nodes), "member"))
	}
	p.maxLevels, p.tree.timeline.Width = max(3, width/20), width/3
	if p.tree.hasOpenNode {
		p.tree.timeline.Extend(p.env.Now(), 0)
	}
	return panes.RenderLoaderBox(box, p.loader, width, height, func(width, height int) []tui.Line {
		currentRow, _ := p.table.Current()
		return panes.RenderWithPreview(p.table.View, p.renderPreview(currentRow, width), width, height)
	})
}

// renderPreview renders the id, process, title and first recovery item of r, and whether r is the stalled node.
func (p *Pane) renderPreview(r nodeRow, width int) []tui.Line {
	var status tui.Line
	class := r.State.Class
	switch {
	case r.nodeIndex != p.tree.blockingIndex:
	case r.NeedsOperator() || class == datasource.Suspended || class == datasource.Failed:
		status = tui.Warn.Text("the flow has stalled here")
	case class == datasource.Running:
		status = tui.Info.Text("the flow waits here")
	}
	lines := []tui.Line{
		tui.JoinWithDots(tui.Strong.Text(r.ID), status, tui.Plain.Text(r.Process.String()), tui.Plain.Text(r.Title)),
	}
	if len(r.Items) > 0 {
		lines = append(lines, p.env.RenderItemSummary(r.Items[0], width)...)
	}
	return lines
}
