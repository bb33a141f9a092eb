package tui

import (
	"cmp"
	"slices"
	"time"

	"bpmtop/keymap"
)

const statusTimeout = 12 * time.Second

// renderScreen renders the whole screen, exactly width by height cells.
func (s *Session) renderScreen(width, height int) []Line {
	if width <= 0 || height <= 0 {
		return nil
	}
	status, footer := s.renderStatusAndFooter(width)
	bodyHeight := max(0, height-3-len(status))
	var body []Line
	pane := s.getTopEntry().pane
	if pane != nil {
		body = pane.View(width, bodyHeight)
	}
	body = FitBlock(body, width, bodyHeight)
	if len(s.dialogs) > 0 {
		drawOverlay(body, s.dialogs[len(s.dialogs)-1].renderLines(max(0, width-2), bodyHeight), width)
	}
	topLines := []Line{s.renderHeader(width), s.renderTabBar(width)}
	return FitBlock(slices.Concat(topLines, body, status, []Line{footer}), width, height)
}

func (s *Session) renderStatusAndFooter(width int) (status []Line, footer Line) {
	switch {
	case len(s.dialogs) > 0:
		footer = s.dialogs[len(s.dialogs)-1].renderHints()
	case s.prompt != nil:
		line, promptFooter := s.prompt.renderLines(width)
		return []Line{line}, promptFooter
	default:
		footer = s.renderFooter(width)
	}
	if s.message == nil || s.Now().Sub(s.messageShownAt) > statusTimeout {
		return []Line{s.renderNavigationLine(width)}, footer
	}
	const maxStatusLines = 3
	status = Indent(1, s.message[0].style.Wrap(s.message.String(), width-2))
	return status[:min(len(status), maxStatusLines)], footer
}

// renderNavigationLine renders the breadcrumbs and the hints of the global and session keys.
func (s *Session) renderNavigationLine(width int) Line {
	hints := renderHints(
		s.KeyName(keymap.Command), "command", s.KeyName(keymap.Help), "help", s.KeyName(keymap.Quit), "quit")
	if len(s.stack) > 1 {
		hints = renderHints(s.KeyName(keymap.Back), "back", s.KeyName(keymap.Help), "help")
	}
	freeWidth := width - s.renderBreadcrumbs(maxOffset).Width() - 1
	for _, key := range slices.Backward(s.getSessionKeys()) {
		extendedHints := Join(s.renderKeyHint(key), hints)
		if key.DisabledReason == "" && extendedHints.Width() <= freeWidth {
			hints = extendedHints
		}
	}
	if len(s.dialogs) > 0 {
		hints = nil
	}
	return Justify(s.renderBreadcrumbs(width-hints.Width()), hints, width)
}

func (s *Session) renderBreadcrumbs(width int) Line {
	var line Line
	for i, entry := range s.stack {
		if i < len(s.stack)-1 {
			line = Join(line, Dim.Text(entry.pane.Title()), Faint.Text(" › "))
		} else {
			line = Join(line, Plain.Text(entry.pane.Title()))
		}
	}
	overflowWidth := line.Width() - width + 2
	if overflowWidth > 0 {
		line = Join(Dim.Text("…"), line.sliceCells(overflowWidth+1, line.Width()))
	}
	return Join(Space(1), line)
}

// renderFooter renders the key hints that fit in width: normal keys, then low-priority keys, then disabled keys.
func (s *Session) renderFooter(width int) Line {
	var normalHints, lowPriorityHints, disabledHints []Line
	for _, key := range mergeKeys(s.getPaneKeys(), s.buildShellKeys()) {
		hint := s.renderKeyHint(key)
		switch {
		case key.Action.IsLowPriority() && key.DisabledReason == "":
			lowPriorityHints = append(lowPriorityHints, hint)
		case key.DisabledReason == "":
			normalHints = append(normalHints, hint)
		case !key.Action.IsLowPriority():
			disabledHints = append(disabledHints, hint)
		}
	}
	var line Line
	for _, hint := range slices.Concat(normalHints, lowPriorityHints, disabledHints) {
		if line.Width()+hint.Width() <= width+1 {
			line = append(line, hint...)
		}
	}
	return line.sliceCells(0, width)
}

// renderKeyHint renders the name and label of key, dimmed if it is disabled. It returns nil if key has no label.
func (s *Session) renderKeyHint(key Key) Line {
	label := cmp.Or(key.Label, s.shell.keys.Lookup(key.Action).Label)
	switch {
	case label == "" || label == HiddenLabel:
		return nil
	case key.DisabledReason != "":
		return renderHints(s.KeyName(key.Action), "("+label+")").WithStyle(Faint)
	default:
		return renderHints(s.KeyName(key.Action), label)
	}
}

// renderHints renders footer hints from pairs, a list of alternating key names and labels.
func renderHints(pairs ...string) Line {
	var line Line
	for pair := range slices.Chunk(pairs, 2) {
		line = Join(line, Accent.Text(" "+pair[0]), Dim.Text(" "+pair[1]+" "))
	}
	return line
}
