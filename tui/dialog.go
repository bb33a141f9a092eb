package tui

import "slices"

const dialogWidth = 76

// dialog is a modal box. The topmost dialog receives all input until it closes.
type dialog interface {
	handleInput(event inputEvent)
	renderLines(width, height int) []Line
	renderHints() Line
}

func (s *Session) openDialog(d dialog) {
	s.dialogs = append(s.dialogs, d)
	s.prompt = nil
}

func (s *Session) closeDialog(d dialog) {
	s.dialogs = slices.DeleteFunc(s.dialogs, func(candidate dialog) bool { return candidate == d })
}

// Paragraph is text that a dialog word-wraps. An empty Paragraph is a blank line.
type Paragraph struct {
	Style Style
	Text  string
}

func wrapParagraphs(paragraphs []Paragraph, width int) []Line {
	var lines []Line
	for _, paragraph := range paragraphs {
		lines = append(lines, paragraph.Style.Wrap(paragraph.Text+"\n", width)...)
	}
	return lines
}

// computeTextWidth returns the inner width of a dialog on a screen that is width cells wide.
func computeTextWidth(width int) int { return max(0, min(width, dialogWidth)-4) }

// renderDialog renders a dialog's box. controls are always visible; bodyLines scroll above them on overflow.
func renderDialog(title string, bodyLines []Line, scroll *scroller, controls []Line, width, height int) []Line {
	if len(bodyLines) > 0 && len(controls) > 0 {
		controls = append([]Line{nil}, controls...)
	}
	box := Box{Title: Strong.Text(title), IsFocused: true}
	visibleLines := scroll.getVisibleLines(bodyLines, height-2-len(controls))
	if len(visibleLines) < len(bodyLines) {
		box.Status = Warn.Text("↑↓ more")
	}
	body := slices.Concat(visibleLines, controls)
	return box.Render(body, min(width, dialogWidth), min(height, len(body)+2))
}

// ShowMessage opens a dialog that displays paragraphs until the user closes it.
func (s *Session) ShowMessage(title string, paragraphs ...Paragraph) {
	s.openDialog(&messageDialog{session: s, title: title, paragraphs: paragraphs})
}

type messageDialog struct {
	session    *Session
	title      string
	paragraphs []Paragraph
	scroll     scroller
}

func (m *messageDialog) handleInput(event inputEvent) {
	if event.key == "esc" || event.key == "enter" || event.key == "q" {
		m.session.closeDialog(m)
	}
	m.session.dispatchKey(m.scroll.listKeys(), event.key)
}

func (m *messageDialog) renderLines(width, height int) []Line {
	return renderDialog(m.title, wrapParagraphs(m.paragraphs, computeTextWidth(width)), &m.scroll, nil, width, height)
}

func (m *messageDialog) renderHints() Line { return renderHints("enter", "close") }
