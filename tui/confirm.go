package tui

import (
	"cmp"
	"strings"
	"time"

	"bpmtop/keymap"
)

const (
	// debounceDelay is the time without input after which a confirmation accepts keys. Pasted text and key
	// auto-repeat arrive at shorter intervals.
	debounceDelay = 250 * time.Millisecond
	// repeatDelay is an upper bound on a keyboard's delay before auto-repeat starts.
	repeatDelay = 750 * time.Millisecond
)

// Confirm describes a confirmation dialog whose default is No. Capture the data for OnConfirm before showing it.
type Confirm struct {
	Title    string
	Text     []Paragraph
	YesLabel string // defaults to "Yes"
	// RequiredText, if non-empty, must be typed to confirm. It replaces the buttons.
	RequiredText string
	// Alternative, if non-nil, is an option that ctrl+t selects instead of confirming.
	Alternative *Option
	// AcceptsReason lets the user enter a reason for the journal, with ctrl+n.
	AcceptsReason bool
	OnConfirm     func(Answer)
}

// Answer holds the user's input to a confirmation: the text typed to match RequiredText, and the journal reason.
type Answer struct{ TypedName, Reason string }

// ShowConfirm opens the dialog that confirm describes, and calls confirm.OnConfirm if the user accepts.
func (s *Session) ShowConfirm(confirm Confirm) {
	c := &confirmDialog{Confirm: confirm, session: s, textInput: newEditor(""), previousInput: s.shell.lastInput}
	c.YesLabel = cmp.Or(c.YesLabel, "Yes")
	c.restartDebounce()
	s.openDialog(c)
}

type confirmDialog struct {
	Confirm
	session       *Session
	textInput     *lineEditor
	scroll        scroller
	previousInput inputEvent // the last input before the dialog opened
	debounceUntil time.Time
	yesSelected   bool
	reason        string
}

// restartDebounce disables confirmation for debounceDelay, and schedules a repaint of the key hints after that delay.
func (c *confirmDialog) restartDebounce() {
	c.debounceUntil = c.session.Now().Add(debounceDelay)
	time.AfterFunc(debounceDelay, func() { c.session.shell.sendMessage(repaintMsg{}) })
}

func (c *confirmDialog) acceptsInput() bool { return !c.session.Now().Before(c.debounceUntil) }

func (c *confirmDialog) handleInput(event inputEvent) {
	inputInterval := event.receivedAt.Sub(c.previousInput.receivedAt)
	isRepeat := event.isRepeat || event.key == c.previousInput.key && inputInterval < repeatDelay
	switch {
	case event.key == "esc":
		c.session.closeDialog(c)
	case event.key == "up" || event.key == "down" || event.key == "pgup" || event.key == "pgdown":
		c.session.dispatchKey(c.scroll.listKeys(), event.key)
	case event.key == "ctrl+t" && c.Alternative != nil:
		c.session.closeDialog(c)
		c.Alternative.Handler()
	case event.key == "ctrl+n" && c.AcceptsReason:
		c.promptForReason()
	case event.isPaste || !c.acceptsInput() || isRepeat && (event.key == "y" || event.key == "enter"):
		c.restartDebounce()
	case c.RequiredText != "":
		c.handleRequiredText(event)
	default:
		c.handleButtons(event)
	}
}

// promptForReason opens the reason form. It resets the dialog, so that the keys that submit the form cannot confirm.
func (c *confirmDialog) promptForReason() {
	c.yesSelected = false
	c.textInput.setValue("")
	c.session.ShowForm(Form{
		Title: c.Title,
		Fields: []Field{{
			Label: "Reason", Value: c.reason,
			Hint: "For the journal and the hand-over note, such as a ticket's number.",
		}},
		Submit: func(fieldValues []string) error {
			c.reason, c.previousInput = fieldValues[0], c.session.shell.lastInput
			c.restartDebounce()
			return nil
		},
	})
}

func (c *confirmDialog) handleRequiredText(event inputEvent) {
	switch {
	case event.key != "enter":
		c.textInput.handleInput(event)
	case c.textInput.value() == c.RequiredText:
		c.submitAnswer()
	default:
		c.session.ShowWarning("Type " + c.RequiredText + " to confirm, or press esc")
	}
}

func (c *confirmDialog) handleButtons(event inputEvent) {
	keys := c.session.shell.keys
	switch {
	case event.key == "y" || event.key == "enter" && c.yesSelected:
		c.submitAnswer()
	case event.key == "n" || event.key == "q" || event.key == "enter":
		c.session.closeDialog(c)
	case event.key == "tab" || keys.Matches(event.key, keymap.Left) || keys.Matches(event.key, keymap.Right):
		c.yesSelected = !c.yesSelected
	default:
		c.yesSelected = false
		c.restartDebounce()
	}
}

func (c *confirmDialog) submitAnswer() {
	c.session.closeDialog(c)
	c.OnConfirm(Answer{c.textInput.value(), c.reason})
}

func (c *confirmDialog) renderLines(width, height int) []Line {
	availableWidth := computeTextWidth(width)
	controls := Join(renderButton("No", !c.yesSelected), Space(2), renderButton(c.YesLabel, c.yesSelected))
	if c.RequiredText != "" {
		label := Join(BadgeDanger.Text(" PROD "),
			Plain.Text(" Type "), Strong.Text(c.RequiredText), Plain.Text(" to confirm: "))
		controls = Join(label, c.textInput.renderLine(availableWidth-label.Width(), true))
	}
	rows := []Line{controls}
	if c.Alternative != nil {
		rows = []Line{renderHints("ctrl+t", c.Alternative.Label), nil, controls}
	}
	if c.reason != "" {
		rows = append([]Line{Join(Dim.Text("Reason: "), Plain.Text(c.reason)), nil}, rows...)
	}
	return renderDialog(c.Title, wrapParagraphs(c.Text, availableWidth), &c.scroll, rows, width, height)
}

func renderButton(label string, isSelected bool) Line {
	if isSelected {
		return Strong.Text("› " + label + " ‹").Selected()
	}
	return Dim.Text("  " + label + "  ")
}

func (c *confirmDialog) renderHints() Line {
	line := renderHints("esc", "no")
	switch {
	case !c.acceptsInput():
		return line
	case c.RequiredText != "":
		line = Join(line, renderHints("enter", "confirm"))
	default:
		line = Join(line, renderHints("y", "confirm: "+strings.ToLower(c.YesLabel)))
	}
	if c.AcceptsReason {
		line = Join(line, renderHints("ctrl+n", "note a reason"))
	}
	return line
}
