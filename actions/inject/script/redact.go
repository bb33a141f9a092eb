package script

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"bpmtop/actions/inject/template"
)

// redactSecret replaces secret in text, in plain or escaped form. Escaping differs between servers.
func redactSecret(text, secret string) string {
	if secret == "" {
		return text
	}
	for literal := range strings.FieldsFuncSeq(secret, mayBeEscaped) {
		if !strings.Contains(text, literal) { // fast path: skips compiling the pattern
			return text
		}
	}
	var pattern strings.Builder
	for _, r := range secret {
		pattern.WriteString(buildRunePattern(r))
	}
	secretPattern, err := regexp.Compile(pattern.String())
	if err != nil { // the pattern exceeds the regexp size limit
		return template.Redacted
	}
	secretPattern.Longest()
	return secretPattern.ReplaceAllLiteralString(text, template.Redacted)
}

func mayBeEscaped(r rune) bool {
	return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// buildRunePattern returns a regexp that matches r in XML, HTML, JSON, URL or form encoding, also double-escaped.
func buildRunePattern(r rune) string {
	if !mayBeEscaped(r) {
		return string(r)
	}
	const hexDigitPattern = "[[:xdigit:]]"
	alternatives := []string{
		`\\*` + regexp.QuoteMeta(string(r)),
		`&(?:amp;)*#?\w+;`,
		`(?:\\+u` + hexDigitPattern + `{4}){1,2}`,
		fmt.Sprintf(`(?:%%(?:25)*%s{2}){1,%d}`, hexDigitPattern, utf8.RuneLen(r)),
	}
	if r == ' ' {
		alternatives = append(alternatives, `\+`)
	} else if r < ' ' {
		alternatives = append(alternatives, `\\+[bfnrt]`)
	}
	return "(?:" + strings.Join(alternatives, "|") + ")"
}
