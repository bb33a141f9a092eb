package ibmbpc

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

// These are the header of a Java serialization stream and the type codes that readJavaString supports.
const (
	javaStreamHeader = "\xac\xed\x00\x05"
	javaNull         = 0x70
	javaString       = 0x74
	javaLongString   = 0x7c
)

// describeValue formats serializedValue: a message as name=value pairs, other text unchanged, and binary data in
// hexadecimal.
func describeValue(serializedValue string) string {
	if serializedValue == "" {
		return ""
	}
	decodedText, ok := readJavaString(serializedValue)
	if !ok {
		const maxShownBytes = 32
		return fmt.Sprintf("%d bytes, starting %x", len(serializedValue),
			serializedValue[:min(len(serializedValue), maxShownBytes)])
	}
	parts := splitMessage(decodedText)
	if len(parts) == 0 {
		return decodedText
	}
	pairs := make([]string, len(parts))
	for i, part := range parts {
		pairs[i] = part.name + "=" + part.value
	}
	return strings.Join(pairs, ", ")
}

// readJavaString decodes serializedValue, a Java serialization stream. ok is false unless it holds exactly one string
// or null.
func readJavaString(serializedValue string) (decodedText string, ok bool) {
	object, ok := strings.CutPrefix(serializedValue, javaStreamHeader)
	switch {
	case !ok:
		return "", false
	case object == string(rune(javaNull)):
		return "null", true
	case len(object) >= 3 && object[0] == javaString &&
		int(binary.BigEndian.Uint16([]byte(object[1:3]))) == len(object)-3:
		return decodeModifiedUTF8(object[3:])
	case len(object) >= 9 && object[0] == javaLongString &&
		binary.BigEndian.Uint64([]byte(object[1:9])) == uint64(len(object)-9):
		return decodeModifiedUTF8(object[9:])
	default:
		return "", false
	}
}

// decodeModifiedUTF8 decodes Java's modified UTF-8, which stores each UTF-16 code unit in one to three bytes.
func decodeModifiedUTF8(encodedText string) (decodedText string, ok bool) {
	codeUnits := make([]uint16, 0, len(encodedText))
	for len(encodedText) > 0 {
		codeUnit, byteCount := uint16(encodedText[0]), 1
		switch {
		case codeUnit>>5 == 0b110:
			codeUnit, byteCount = codeUnit&0x1f, 2
		case codeUnit>>4 == 0b1110:
			codeUnit, byteCount = codeUnit&0x0f, 3
		case codeUnit >= 0x80:
			return "", false
		}
		for i := 1; i < byteCount; i++ {
			if i >= len(encodedText) || encodedText[i]>>6 != 0b10 {
				return "", false
			}
			codeUnit = codeUnit<<6 | uint16(encodedText[i]&0x3f)
		}
		codeUnits, encodedText = append(codeUnits, codeUnit), encodedText[byteCount:]
	}
	return string(utf16.Decode(codeUnits)), true
}

type messagePart struct{ name, value string }

// Values are not escaped, so a part ends only at the complete header of the next part or at the end of the text.
const partHeaderPattern = `\[partName = ([^,\s]+), type = [^,\s]+, value\s*= ?`

var (
	firstPartPattern = regexp.MustCompile(`--\s*` + partHeaderPattern)
	nextPartPattern  = regexp.MustCompile(`\][,;]?\s*` + partHeaderPattern)
	lastPartPattern  = regexp.MustCompile(`\];?\s*$`)
)

// splitMessage returns the parts that follow a message's definition, or nil if messageText is not a message.
func splitMessage(messageText string) (parts []messagePart) {
	for headerIndexes := firstPartPattern.FindStringSubmatchIndex(messageText); headerIndexes != nil; {
		name := messageText[headerIndexes[2]:headerIndexes[3]]
		messageText = messageText[headerIndexes[1]:]
		headerIndexes = nextPartPattern.FindStringSubmatchIndex(messageText)
		endIndexes := headerIndexes
		if endIndexes == nil {
			endIndexes = lastPartPattern.FindStringIndex(messageText)
		}
		if endIndexes == nil {
			return nil
		}
		parts = append(parts, messagePart{name, messageText[:endIndexes[0]]})
	}
	return parts
}
