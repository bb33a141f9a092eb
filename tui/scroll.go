package tui

import "bpmtop/keymap"

// scroller is the vertical scroll state of a viewport.
type scroller struct{ offset, pageSize int }

func (s *scroller) getVisibleLines(lines []Line, height int) []Line {
	s.pageSize = max(0, height)
	s.offset = max(0, min(s.offset, len(lines)-s.pageSize))
	return lines[s.offset:min(len(lines), s.offset+s.pageSize)]
}

func (s *scroller) listKeys() []Key {
	return newMovementKeys(s.pageSize, func(delta int) { s.offset = max(0, min(maxOffset, s.offset+delta)) })
}

// maxOffset is a scroll offset greater than the row count of any list.
const maxOffset = 1 << 29

// newMovementKeys returns the vertical movement keys. Each handler calls moveBy with a signed row count.
func newMovementKeys(pageSize int, moveBy func(delta int)) []Key {
	newKey := func(action keymap.Action, delta int) Key {
		return Key{Action: action, Handler: func() { moveBy(delta) }}
	}
	pageSize = max(1, pageSize)
	return []Key{
		newKey(keymap.Up, -1), newKey(keymap.Down, 1),
		newKey(keymap.PageUp, -pageSize), newKey(keymap.PageDown, pageSize),
		newKey(keymap.Top, -maxOffset), newKey(keymap.Bottom, maxOffset),
	}
}
