package ibmbpc

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// ID is the engine's 16-byte object identifier.
type ID [16]byte

// ParseID parses idText in IBM's dotted format, in UUID format or as 32 hexadecimal digits. ok is false if it is
// invalid.
func ParseID(idText string) (id ID, ok bool) {
	digits := trimHexMarker(idText)
	_, suffix, hasPrefix := strings.Cut(digits, ":")
	if hasPrefix && strings.HasPrefix(digits, "_") {
		digits = suffix
	}
	if strings.Count(digits, ".") == 3 {
		groups := strings.Split(digits, ".")
		for i, group := range groups {
			if group == "" || len(group) > 8 {
				return id, false
			}
			groups[i] = "00000000"[len(group):] + group
		}
		digits = strings.Join(groups, "")
	} else if len(digits) == 36 { // UUID format
		digits = strings.ReplaceAll(digits, "-", "")
	}
	if len(digits) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(digits))
	return id, err == nil
}

// trimHexMarker removes the hexadecimal literal syntax x'…', 0x or \x from hexText.
func trimHexMarker(hexText string) string {
	hexText = strings.TrimSpace(hexText)
	switch {
	case len(hexText) > 2 && hexText[0]|0x20 == 'x' && hexText[1] == '\'':
		return strings.TrimSuffix(hexText[2:], "'")
	case len(hexText) > 1 && hexText[1]|0x20 == 'x' && (hexText[0] == '0' || hexText[0] == '\\'):
		return hexText[2:]
	default:
		return hexText
	}
}

// Text returns id in IBM's text format with prefix, such as _PI for a process instance.
func (id ID) Text(prefix string) string {
	return fmt.Sprintf("%s:%x.%x.%x.%x", prefix, id[:4], id[4:8], id[8:12], id[12:])
}

func normalizeInstanceID(idText string) string {
	if id, ok := ParseID(idText); ok {
		return id.Text("_PI")
	}
	return idText
}
