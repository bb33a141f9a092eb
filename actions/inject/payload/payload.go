// Package payload locates fields in XML and JSON by byte offset, so that one field of a captured message
// can be replaced without changing any other byte.
package payload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xpath"
)

// Span is the byte range [Start, End) of a text.
type Span struct{ Start, End int }

// Field is a scalar value in a document, with its byte range.
type Field struct {
	// Span is the range to replace with Prefix + new value + Suffix.
	Span
	Prefix, Suffix string
	Value          string
}

// Edit specifies the replacement of the bytes in Span with Text.
type Edit struct {
	Span
	Text string
}

// ApplyEdits returns document with edits applied. If two edits overlap, only the one with the lower Start is applied.
func ApplyEdits(document string, edits []Edit) string {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) })
	var output strings.Builder
	offset := 0
	for _, edit := range edits {
		if edit.Start >= offset {
			output.WriteString(document[offset:edit.Start] + edit.Text)
			offset = edit.End
		}
	}
	return output.String() + document[offset:]
}

// IsXML reports whether the first non-space character of document is "<".
func IsXML(document string) bool { return strings.HasPrefix(strings.TrimSpace(document), "<") }

var (
	jsonStartPattern       = regexp.MustCompile(`^\s*(\[|\{\s*["}])`)
	unqualifiedNamePattern = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)
)

// IsJSON reports whether document begins with the start of a JSON object or array.
func IsJSON(document string) bool { return jsonStartPattern.MatchString(document) }

// CheckPath returns an error unless path is an unqualified name, a JSON pointer or an XPath.
func CheckPath(path string) error {
	if unqualifiedNamePattern.MatchString(path) || strings.HasPrefix(path, "/") && !strings.Contains(path, "[") {
		return nil
	}
	if _, err := xpath.Compile(path); err != nil {
		return fmt.Errorf("path %q is not a name, JSON pointer or XPath: %w", path, err)
	}
	return nil
}

// Find returns the fields of document that path selects. An unqualified name matches at any depth and in any
// namespace; any other path is an XPath for XML and a JSON pointer for JSON.
func Find(document, path string) ([]Field, error) {
	switch {
	case IsXML(document):
		return findXMLFields(document, path)
	case IsJSON(document):
		return findJSONFields(document, path)
	}
	return nil, errNotStructured
}
