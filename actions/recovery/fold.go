package recovery

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxFoldedLength, in bytes, is well below the length at which engines truncate an error. Their truncation point
// depends on the length of the preceding ids, and would otherwise split a group.
const maxFoldedLength = 300

// errorCodePrefixes lists the prefixes of error codes. FoldCause preserves the digits that follow them.
var errorCodePrefixes = []string{"ORA-", "ORABPEL-", "ENGINE-", "TNS-", "HTTP "}

// FoldCause replaces the ids, numbers and timestamps in cause with "#", so that the errors of one outage are equal.
func FoldCause(cause string) string { return string(appendFoldedCause(nil, cause)) }

func appendFoldedCause(dst []byte, cause string) []byte {
	cause = strings.TrimSpace(cause)
	for start := 0; start < len(cause) && (len(dst) < maxFoldedLength || !utf8.RuneStart(cause[start])); {
		end, isVariable := scanToken(cause, start)
		switch char := cause[start]; {
		case isVariable && !isErrorCode(cause[:start], cause[start:end]):
			dst = appendPlaceholder(dst)
		case end > start:
			dst = append(dst, cause[start:end]...)
		case char > ' ':
			dst = append(dst, char)
		case len(dst) > 0 && dst[len(dst)-1] != ' ':
			dst = append(dst, ' ')
		}
		start = max(end, start+1)
	}
	return dst
}

// scanToken returns the end of the alphanumeric token at cause[start], and whether it is a number or an id.
// Hyphen-separated hexadecimal groups form one token, because a group of a UUID can consist of letters only.
func scanToken(cause string, start int) (end int, isVariable bool) {
	end, isVariable, isHex := scanAlphanumeric(cause, start)
	for isHex && end > start && end < len(cause) && cause[end] == '-' {
		nextEnd, hasDigit, isNextHex := scanAlphanumeric(cause, end+1)
		if !isNextHex || nextEnd == end+1 {
			break
		}
		end, isVariable = nextEnd, isVariable || hasDigit
	}
	return end, isVariable || isHex && end-start >= 8
}

func scanAlphanumeric(cause string, start int) (end int, hasDigit, isHex bool) {
	isHex = true
	for end = start; end < len(cause); end++ {
		char := cause[end]
		switch lowerChar := char | 0x20; {
		case '0' <= char && char <= '9':
			hasDigit = true
		case lowerChar < 'a' || lowerChar > 'z':
			return end, hasDigit, isHex
		case lowerChar > 'f':
			isHex = false
		}
	}
	return end, hasDigit, isHex
}

func isErrorCode(precedingText, token string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasSuffix(precedingText, prefix) }
	return len(token) <= 5 && slices.ContainsFunc(errorCodePrefixes, hasPrefix)
}

// appendPlaceholder appends "#", or merges it with the previous "#" if only punctuation separates the two, as in an
// IP address, an amount or a date.
func appendPlaceholder(dst []byte) []byte {
	length := len(dst)
	for length > 0 && strings.IndexByte("-.,:/_+", dst[length-1]) >= 0 {
		length--
	}
	if length > 0 && dst[length-1] == '#' {
		return dst[:length]
	}
	return append(dst, '#')
}
