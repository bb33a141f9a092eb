// Package template substitutes placeholders such as {{key}} in a URL, header or body, with context-aware
// escaping.
package template

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	segments        []segment
	trailingLiteral string
}

// segment is literal text followed by a placeholder.
type segment struct {
	literal     string
	appendValue valueFunc
	escapeText  escaper
	isFixed     bool // the value is the same in every request of a run
}

// Position is a 1-based line and column in a template.
type Position struct {
	Source       string
	Line, Column int
}

func (p Position) String() string {
	return fmt.Sprintf("%s, line %d, column %d", p.Source, p.Line, p.Column)
}

func (p *Position) advancePastText(text string) {
	_, lastLine, isMultiline := strings.CutLast(text, "\n")
	if isMultiline {
		p.Line += strings.Count(text, "\n")
		p.Column, text = 1, lastLine
	}
	p.Column += utf8.RuneCountInString(text)
}

// literalBraces is the escape sequence for a literal "{{".
const literalBraces = "{{{{"

// tokenPattern matches literalBraces, a placeholder, or an unclosed "{{".
var tokenPattern = regexp.MustCompile(`\{\{\{\{|\{\{[^{}\n]*\}\}|\{\{(?:[^{]|$)`)

// Parse parses text in the given format. Errors include source and the line and column.
func Parse(source, text string, format Format, scope *Scope) (*Template, error) {
	var (
		t        Template
		literal  strings.Builder
		context  = escapeContext{format: format}
		position = Position{source, 1, 1}
		offset   int
	)
	for _, span := range tokenPattern.FindAllStringIndex(text, -1) {
		precedingText, match := text[offset:span[0]], text[span[0]:span[1]]
		literal.WriteString(precedingText)
		position.advancePastText(precedingText)
		switch {
		case match == literalBraces:
			literal.WriteString("{{")
		case !strings.HasSuffix(match, "}}"):
			return nil, fmt.Errorf("%s: unclosed {{ (escape a literal {{ as %s)", position, literalBraces)
		default:
			name := strings.TrimSpace(match[2 : len(match)-2])
			appendValue, err := scope.resolvePlaceholder(name, position)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", position, match, err)
			}
			context.consumeLiteral(literal.String())
			isFixed := name == "password" || name == "run" || strings.HasPrefix(name, "env.")
			t.segments = append(t.segments, segment{literal.String(), appendValue, context.selectEscaper(), isFixed})
			literal.Reset()
		}
		position.advancePastText(match)
		offset = span[1]
	}
	t.trailingLiteral = literal.String() + text[offset:]
	return &t, nil
}

// Append renders the template with values and appends the output to dst.
func (t *Template) Append(dst []byte, values *Values) []byte {
	for i := range t.segments {
		currentSegment := &t.segments[i]
		values.scratchBuffer = currentSegment.appendValue(values.scratchBuffer[:0], values)
		dst = currentSegment.escapeText(append(dst, currentSegment.literal...), values.scratchBuffer)
	}
	return append(dst, t.trailingLiteral...)
}

// Render returns the template text with each placeholder substituted from values.
func (t *Template) Render(values *Values) string { return string(t.Append(nil, values)) }

// RenderMasked returns the template with marker for each placeholder whose value can differ between requests,
// and Redacted for the other placeholders.
func (t *Template) RenderMasked(marker string) string {
	var builder strings.Builder
	for _, s := range t.segments {
		if s.isFixed {
			builder.WriteString(s.literal + Redacted)
		} else {
			builder.WriteString(s.literal + marker)
		}
	}
	return builder.String() + t.trailingLiteral
}

// IsConstant reports whether the template has no placeholders.
func (t *Template) IsConstant() bool { return len(t.segments) == 0 }

// Mask replaces each placeholder with the same number of digits, so that an XML or JSON parser accepts text
// and all byte offsets are preserved.
func Mask(text string) string {
	return tokenPattern.ReplaceAllStringFunc(text, func(match string) string {
		if !strings.HasSuffix(match, "}}") {
			return match
		}
		return strings.Repeat("1", len(match))
	})
}

// Quote escapes each "{{" in text, so that Parse treats the result as literal text.
func Quote(text string) string { return strings.ReplaceAll(text, "{{", literalBraces) }
