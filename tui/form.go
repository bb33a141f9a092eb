package tui

import (
	"slices"
	"strings"
)

// Form describes a dialog with text fields.
type Form struct {
	Title  string
	Text   []Paragraph
	Fields []Field
	// Submit receives the values in the order of Fields. If it returns an error, the form stays open and displays it.
	Submit func(fieldValues []string) error
}

// Field is one text input of a Form.
type Field struct {
	Label, Value string
	Hint         string // displayed while the field has focus
	IsSecret     bool
}

// ShowForm opens a modal dialog with form.Fields. Enter calls form.Submit, and Esc closes the dialog.
func (s *Session) ShowForm(form Form) {
	f := &formDialog{Form: form, session: s}
	for _, field := range form.Fields {
		editor := newEditor(field.Value)
		editor.isSecret = field.IsSecret
		f.editors = append(f.editors, editor)
	}
	s.openDialog(f)
}

type formDialog struct {
	Form
	session    *Session
	editors    []*lineEditor
	focusIndex int
	err        error
	scroll     scroller
}

func (f *formDialog) handleInput(event inputEvent) {
	switch event.key {
	case "esc":
		f.session.closeDialog(f)
	case "enter":
		f.submitValues()
	case "tab", "down":
		f.focusIndex = (f.focusIndex + 1) % len(f.Fields)
	case "shift+tab", "up":
		f.focusIndex = (f.focusIndex + len(f.Fields) - 1) % len(f.Fields)
	default:
		f.editors[f.focusIndex].handleInput(event)
	}
}

func (f *formDialog) submitValues() {
	fieldValues := make([]string, len(f.editors))
	for i, editor := range f.editors {
		fieldValues[i] = editor.value()
		if !editor.isSecret {
			fieldValues[i] = strings.TrimSpace(fieldValues[i])
		}
	}
	f.err = f.Submit(fieldValues)
	if f.err == nil {
		f.session.closeDialog(f)
	}
}

func (f *formDialog) renderLines(width, height int) []Line {
	availableWidth, labelWidth := computeTextWidth(width), 0
	for _, field := range f.Fields {
		labelWidth = max(labelWidth, Plain.Text(field.Label).Width())
	}
	var rows []Line
	for i, field := range f.Fields {
		label := Dim.Text("  " + field.Label)
		editorLine := f.editors[i].renderLine(availableWidth-labelWidth-4, i == f.focusIndex)
		if i == f.focusIndex {
			label = Accent.Text("› " + field.Label)
		}
		rows = append(rows, Join(label.Fit(labelWidth+4), editorLine))
	}
	footerLines := Dim.Wrap(f.Fields[f.focusIndex].Hint, availableWidth)
	if f.err != nil {
		footerLines = append(footerLines, Danger.Wrap("✗ "+f.err.Error(), availableWidth)...)
	}
	if len(footerLines) > 0 {
		footerLines = append([]Line{nil}, footerLines...)
	}
	fieldScroller := scroller{offset: f.focusIndex - (height-len(footerLines))/2}
	rows = fieldScroller.getVisibleLines(rows, max(1, height-2-len(footerLines)))
	bodyLines := wrapParagraphs(f.Text, availableWidth)
	return renderDialog(f.Title, bodyLines, &f.scroll, slices.Concat(rows, footerLines), width, height)
}

func (f *formDialog) renderHints() Line {
	if len(f.Fields) == 1 {
		return renderHints("enter", "done", "esc", "cancel")
	}
	return renderHints("enter", "done", "tab", "next field", "esc", "cancel")
}
