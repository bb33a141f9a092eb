package tui

import (
	"strings"

	"charm.land/bubbles/v2/textinput"

	"bpmtop/keymap"
)

const maxInputLength = 8192

// lineEditor is a single-line text input that wraps textinput.Model. It renders a static caret,
// because a blinking one would cause terminal output while idle.
type lineEditor struct {
	model    textinput.Model
	isSecret bool
}

func newEditor(initialText string) *lineEditor {
	e := &lineEditor{model: textinput.New()}
	e.model.CharLimit = maxInputLength
	e.model.Focus()
	e.setValue(initialText)
	return e
}

func (e *lineEditor) setValue(value string) {
	e.model.SetValue(value)
	e.model.CursorEnd()
}

func (e *lineEditor) value() string                { return e.model.Value() }
func (e *lineEditor) handleInput(event inputEvent) { e.model, _ = e.model.Update(event.msg) }

func (e *lineEditor) renderLine(width int, isFocused bool) Line {
	runes := []rune(e.value())
	if e.isSecret {
		runes = []rune(strings.Repeat("•", len(runes)))
	}
	if !isFocused {
		return Plain.Text(string(runes)).Clip(width)
	}
	runes = append(runes, ' ')
	caretIndex := e.model.Position()
	prefixLine := Join(Plain.Text(string(runes[:caretIndex])), Caret.Text(string(runes[caretIndex])))
	visiblePrefix := prefixLine.sliceCells(prefixLine.Width()-width, prefixLine.Width())
	return Join(visiblePrefix, Plain.Text(string(runes[caretIndex+1:]))).sliceCells(0, width)
}

// prompt is the input line that `/` and `:` open.
type prompt struct {
	session      *Session
	label        string
	lineEditor   *lineEditor
	completeWord func(string) []string
	onSubmit     func(string)
}

func (s *Session) openPrompt(label, initialText string, completeWord func(string) []string, onSubmit func(string)) {
	s.prompt = &prompt{s, label, newEditor(initialText), completeWord, onSubmit}
}

// ShowPrompt opens an input line above the footer, containing initialText. Tab completes from choices, and Enter
// calls onSubmit with the trimmed text.
func (s *Session) ShowPrompt(label, initialText string, choices []string, onSubmit func(string)) {
	s.openPrompt(label+" ", initialText, func(text string) []string { return filterByPrefix(choices, text) }, onSubmit)
}

// FilterKeys returns the Filter key, which prompts with label and sets *filter, and, if *filter is non-empty, the
// Back key, which clears it. Both call onChange.
func (s *Session) FilterKeys(label string, filter *string, onChange func()) []Key {
	setFilter := func(filterText string) {
		*filter = filterText
		onChange()
	}
	showPrompt := func() { s.ShowPrompt(label+" /", *filter, nil, setFilter) }
	keys := []Key{{Action: keymap.Filter, ArgHandler: setFilter, Handler: showPrompt}}
	if *filter != "" {
		keys = append(keys, Key{Action: keymap.Back, Label: "clear filter", Handler: func() { setFilter("") }})
	}
	return keys
}

func (p *prompt) handleInput(event inputEvent) {
	switch event.key {
	case "esc":
		p.session.prompt = nil
	case "enter":
		p.session.prompt = nil
		p.onSubmit(strings.TrimSpace(p.lineEditor.value()))
	case "tab":
		matches := p.completeWord(p.lineEditor.value())
		if len(matches) > 0 {
			p.lineEditor.setValue(matches[0])
		}
	default:
		p.lineEditor.handleInput(event)
	}
}

func (p *prompt) renderLines(width int) (line, footer Line) {
	label := Accent.Text(" " + p.label).Clip(width * 2 / 3)
	footer = renderHints("enter", "apply", "esc", "cancel")
	matches := p.completeWord(p.lineEditor.value())
	if len(matches) > 0 {
		otherMatches := strings.Join(matches[1:min(len(matches), 40)], "  ")
		footer = Join(renderHints("tab", ""), Strong.Text(matches[0]), Dim.Text("  "+otherMatches))
	}
	return Join(label, p.lineEditor.renderLine(width-label.Width(), true)), footer
}
