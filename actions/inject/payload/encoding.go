package payload

import (
	"fmt"
	"regexp"

	"golang.org/x/net/html/charset"
)

var encodingDeclarationPattern = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// Decode converts the XML in text from its declared encoding to UTF-8, and updates the encoding declaration.
func Decode(text string) (string, error) {
	match := encodingDeclarationPattern.FindStringSubmatchIndex(text)
	if match == nil {
		return text, nil
	}
	encodingLabel := text[match[2]:match[3]]
	encoding, encodingName := charset.Lookup(encodingLabel)
	switch encodingName {
	case "":
		return "", fmt.Errorf("unknown encoding %q", encodingLabel)
	case "utf-8":
		return text, nil
	}
	text = text[:match[2]] + "UTF-8" + text[match[3]:]
	// If a UTF-16 declaration matched as ASCII, text is already decoded.
	if encodingName == "utf-16le" || encodingName == "utf-16be" {
		return text, nil
	}
	return encoding.NewDecoder().String(text)
}
