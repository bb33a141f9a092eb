package tui

import (
	"strconv"

	"bpmtop/keymap"
)

// Menu describes a dialog in which the user selects one option.
type Menu struct {
	Title        string
	Text         []Paragraph
	Options      []Option
	InitialIndex int // index of the option that is selected when the menu opens
}

// Option holds the label and handler of one menu item.
type Option struct {
	Label          string
	Note           func() Line // text beside the label; called on each frame
	DisabledReason string      // if non-empty, the option is disabled, and selecting it shows this warning
	Handler        func()
}

// StaticNote returns an Option.Note function that always renders text.
func StaticNote(text string) func() Line { return func() Line { return Dim.Text(text) } }

// ShowMenu opens a dialog that lists menu.Options. The keys 1 to 9 select the first nine options.
func (s *Session) ShowMenu(menu Menu) {
	m := &menuDialog{Menu: menu, session: s}
	m.table = Table[int]{ID: strconv.Itoa, HideHeader: true, Columns: []Column[int]{
		{Cell: m.renderDigit}, {Cell: m.renderLabel, MinWidth: 20}, {Cell: m.renderNote, MinWidth: 10},
	}}
	rows := make([]int, len(menu.Options))
	for i := range rows {
		rows[i] = i
	}
	m.table.SetRows(rows)
	m.table.Select(strconv.Itoa(menu.InitialIndex))
	s.openDialog(m)
}

type menuDialog struct {
	Menu
	session *Session
	table   Table[int]
	scroll  scroller
}

func (m *menuDialog) renderDigit(i int) Line {
	if i >= 9 {
		return nil
	}
	return Accent.Text(strconv.Itoa(i + 1))
}

func (m *menuDialog) renderLabel(i int) Line {
	if m.Options[i].DisabledReason != "" {
		return Faint.Text("(" + m.Options[i].Label + ")")
	}
	return Plain.Text(m.Options[i].Label)
}

func (m *menuDialog) renderNote(i int) Line {
	if m.Options[i].Note == nil {
		return nil
	}
	return m.Options[i].Note()
}

func (m *menuDialog) handleInput(event inputEvent) {
	digit, err := strconv.Atoi(event.key)
	optionIndex, found := m.table.Current()
	switch {
	case event.key == "esc" || m.session.shell.keys.Matches(event.key, keymap.Quit):
		m.session.closeDialog(m)
	case event.key == "enter" && found:
		m.selectOption(m.Options[optionIndex])
	case err == nil && digit >= 1 && digit <= len(m.Options):
		m.selectOption(m.Options[digit-1])
	default:
		m.session.dispatchKey(m.table.Keys(), event.key)
	}
}

func (m *menuDialog) selectOption(option Option) {
	if option.DisabledReason != "" {
		m.session.ShowWarning(option.DisabledReason)
		return
	}
	m.session.closeDialog(m)
	option.Handler()
}

func (m *menuDialog) renderLines(width, height int) []Line {
	availableWidth := computeTextWidth(width)
	bodyLines := wrapParagraphs(m.Text, availableWidth)
	rows := m.table.View(availableWidth, min(len(m.Options), max(height/2, height-3-len(bodyLines))))
	return renderDialog(m.Title, bodyLines, &m.scroll, rows, width, height)
}

func (m *menuDialog) renderHints() Line { return renderHints("enter", "choose", "esc", "cancel") }
