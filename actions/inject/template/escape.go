package template

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"mime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Format is the syntax of a template. It determines how values are escaped.
type Format int

// These constants are the values of Format. URL also applies to form-encoded bodies.
const (
	Plain Format = iota
	XML
	JSON
	URL
	Header
)

// escaper appends value to dst, escaped so that the receiver decodes the original value.
type escaper func(dst, value []byte) []byte

// escapeContext tracks the lexical context of the next placeholder.
type escapeContext struct {
	format   Format
	isQuoted bool // within a CDATA section or a JSON string
}

func (c *escapeContext) consumeLiteral(literal string) {
	if c.format == XML {
		openIndex, closeIndex := strings.LastIndex(literal, "<![CDATA["), strings.LastIndex(literal, "]]>")
		if openIndex != closeIndex {
			c.isQuoted = openIndex > closeIndex
		}
	}
	for i := 0; c.format == JSON && i < len(literal); i++ {
		switch literal[i] {
		case '"':
			c.isQuoted = !c.isQuoted
		case '\\':
			i++
		}
	}
}

func (c *escapeContext) selectEscaper() escaper {
	switch {
	case c.format == XML && c.isQuoted:
		return escapeCDATA
	case c.format == XML:
		return xmlEscapes.appendEscaped
	case c.format == JSON && c.isQuoted:
		return escapeJSONString
	case c.format == JSON:
		return escapeJSONValue
	case c.format == URL:
		return urlEscapes.appendEscaped
	case c.format == Header:
		return escapeHeader
	}
	return func(dst, value []byte) []byte { return append(dst, value...) }
}

// escapeTable maps a byte to its replacement, or to "" if it needs none. It is used for every value of every
// request, because the standard library's XML and URL escapers allocate.
type escapeTable [256]string

func (e *escapeTable) appendEscaped(dst, value []byte) []byte {
	for _, b := range value {
		if e[b] == "" {
			dst = append(dst, b)
		} else {
			dst = append(dst, e[b]...)
		}
	}
	return dst
}

func newEscapeTable(getReplacement func(b byte) string) *escapeTable {
	var table escapeTable
	for b := range table {
		table[b] = getReplacement(byte(b))
	}
	return &table
}

var (
	// XML parsers normalize literal line breaks and tabs in attributes to spaces, so they are escaped too.
	xmlEscapes = &escapeTable{
		'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&quot;", '\'': "&apos;",
		'\t': "&#9;", '\n': "&#10;", '\r': "&#13;",
	}
	urlEscapes = newEscapeTable(func(b byte) string {
		r := rune(b)
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-._~", r)) {
			return ""
		}
		return fmt.Sprintf("%%%02X", b)
	})
)

// EscapeXML escapes text for use as XML element content or as an attribute value.
func EscapeXML(text string) string { return string(xmlEscapes.appendEscaped(nil, []byte(text))) }

// IsValidXMLText reports whether XML can represent text. XML excludes most control characters, U+FFFE and U+FFFF.
func IsValidXMLText(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && xmlEscapes[r] == "" || r == 0xFFFE || r == 0xFFFF
	})
}

// escapeCDATA closes and reopens the CDATA section around a value that could terminate it or be normalized in it.
func escapeCDATA(dst, value []byte) []byte {
	if len(value) > 0 && !bytes.ContainsAny(value, "]>\r\n") {
		return append(dst, value...)
	}
	return append(xmlEscapes.appendEscaped(append(dst, "]]>"...), value), "<![CDATA["...)
}

// escapeJSONString appends value to dst, escaped for use inside a JSON string.
func escapeJSONString(dst, value []byte) []byte {
	start := len(dst)
	dst, _ = jsontext.AppendQuote(dst, value) // on error, invalid UTF-8 is replaced with U+FFFD
	return append(dst[:start], dst[start+1:len(dst)-1]...)
}

// escapeJSONValue appends value to dst as a JSON string, or unquoted if it is a number, true, false or null.
func escapeJSONValue(dst, value []byte) []byte {
	if !bytes.ContainsAny(value, `{["`) && jsontext.Value(value).IsValid() {
		return append(dst, value...)
	}
	dst, _ = jsontext.AppendQuote(dst, value) // on error, invalid UTF-8 is replaced with U+FFFD
	return dst
}

// escapeHeader encodes a value that contains control characters as RFC 2047 encoded words.
func escapeHeader(dst, value []byte) []byte {
	if bytes.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return append(dst, mime.QEncoding.Encode("utf-8", string(value))...)
	}
	return append(dst, value...)
}
