package tui

import (
	"slices"
	"strings"

	"bpmtop/keymap"
)

// showHelp opens a dialog that lists the active keys, with the DisabledReason of each disabled key.
func (s *Session) showHelp() {
	h := &helpDialog{session: s}
	for _, key := range s.listActiveKeys() {
		switch {
		case key.Action.IsMovement():
			h.movementKeys = append(h.movementKeys, key)
		case s.shell.keys.Lookup(key.Action).IsGlobal():
			h.globalKeys = append(h.globalKeys, key)
		default:
			h.paneKeys = append(h.paneKeys, key)
		}
	}
	s.openDialog(h)
}

type helpDialog struct {
	session                            *Session
	paneKeys, globalKeys, movementKeys []Key
	scroll                             scroller
}

func (h *helpDialog) handleInput(event inputEvent) {
	keys := h.session.shell.keys
	if event.key == "esc" || event.key == "enter" || keys.Matches(event.key, keymap.Help) ||
		keys.Matches(event.key, keymap.Quit) {
		h.session.closeDialog(h)
	}
	h.session.dispatchKey(h.scroll.listKeys(), event.key)
}

func (h *helpDialog) renderLines(width, height int) []Line {
	availableWidth := computeTextWidth(width)
	lines := slices.Concat(
		h.renderSection("In "+h.session.getTopEntry().tab, h.paneKeys, availableWidth),
		h.renderSection("Everywhere", h.globalKeys, availableWidth),
		h.renderSection("Moving", h.movementKeys, availableWidth))
	return renderDialog("Keys", lines[:len(lines)-1], &h.scroll, nil, width, height)
}

func (h *helpDialog) renderSection(title string, keys []Key, width int) []Line {
	if len(keys) == 0 {
		return nil
	}
	const keyWidth = 15
	lines := []Line{Strong.Text(title)}
	for _, key := range keys {
		binding := h.session.shell.keys.Lookup(key.Action)
		description := Join(Accent.Text(strings.Join(binding.Keys, " ")).Fit(keyWidth), Plain.Text(binding.Help))
		lines = append(lines, Justify(description, Dim.Text(":"+string(binding.Action)), width))
		lines = append(lines, Indent(keyWidth, Warn.Wrap(key.DisabledReason, width-keyWidth))...)
	}
	return append(lines, nil)
}

func (h *helpDialog) renderHints() Line { return renderHints("↑↓", "scroll", "esc", "close") }
