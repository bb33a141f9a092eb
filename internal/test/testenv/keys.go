package testenv

import (
	"strings"

	"charm.land/cvt"
)

// escapeSequence is the Esc key in the CSI u encoding. A program can distinguish a bare ESC byte from the start of
// an Alt combination only by timing, which no delay on the sending side guarantees under load.
const escapeSequence = "\x1b[27u"

var (
	modifiers = map[string]cvt.KeyMod{"ctrl": cvt.ModCtrl, "alt": cvt.ModAlt, "shift": cvt.ModShift}
	namedKeys = map[string]rune{
		"enter": cvt.KeyEnter, "esc": cvt.KeyEscape, "tab": cvt.KeyTab, "space": cvt.KeySpace,
		"backspace": cvt.KeyBackspace, "delete": cvt.KeyDelete,
		"up": cvt.KeyUp, "down": cvt.KeyDown, "left": cvt.KeyLeft, "right": cvt.KeyRight,
		"home": cvt.KeyHome, "end": cvt.KeyEnd, "pgup": cvt.KeyPgUp, "pgdown": cvt.KeyPgDown,
	}
)

func parseKey(name string) (key cvt.KeyPressEvent, ok bool) {
	if prefix, suffix, found := strings.Cut(name, "+"); found && modifiers[prefix] != 0 {
		key, ok = parseKey(suffix)
		key.Mod |= modifiers[prefix]
		return key, ok
	}
	runes := []rune(name)
	if len(runes) == 1 {
		return cvt.KeyPressEvent{Code: runes[0]}, true
	}
	key.Code, ok = namedKeys[name]
	return key, ok
}
