package panes

import (
	"slices"
	"strings"

	"bpmtop/tui"
)

// RenderLoaderBox renders the output of renderBody inside box, with the status of loader. Until loader has a value,
// it renders the loader's progress or error instead.
func RenderLoaderBox[T any](
	box tui.Box, loader *tui.Loader[T], width, height int, renderBody func(width, height int) []tui.Line,
) []tui.Line {
	if loader.IsReady() {
		box.Status = loader.Status()
	} else {
		renderBody = loader.RenderPlaceholder
	}
	return box.Render(renderBody(tui.InnerSize(width, height)), width, height)
}

// RenderWithPreview renders the output of renderTable above preview, a summary of the current row. On a tall screen,
// preview follows a short table instead of being aligned to the bottom.
func RenderWithPreview(
	renderTable func(width, height int) []tui.Line, preview []tui.Line, width, height int,
) []tui.Line {
	const maxPreviewHeight, minTableHeight = 6, 14
	previewHeight := min(maxPreviewHeight, height*3/10)
	tableLines := renderTable(width, height-previewHeight)
	tableHeight := min(height-previewHeight, max(minTableHeight, len(tableLines)+1))
	separator := []tui.Line{tui.Faint.Repeat('─', width)}
	return slices.Concat(
		tui.FitBlock(tableLines, width, tableHeight), tui.FitBlock(append(separator, preview...), width, previewHeight))
}

// RenderFilter renders filter for a box title. It returns nil if filter is empty.
func RenderFilter(filter string) tui.Line {
	if filter == "" {
		return nil
	}
	return tui.Warn.Text("/" + filter)
}

// JoinTitle joins the non-empty segments with ": ".
func JoinTitle(segments ...string) string {
	return strings.Join(slices.DeleteFunc(segments, func(segment string) bool { return segment == "" }), ": ")
}
