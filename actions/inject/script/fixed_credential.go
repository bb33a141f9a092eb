package script

import (
	"regexp"
	"slices"
	"strings"

	"bpmtop/actions/inject/scenario"
)

// variableMarker replaces the placeholders whose values differ between requests.
const variableMarker = "bpmtopvariable"

var (
	usernameTokenPattern = regexp.MustCompile(`(?s)<(?:[\w.-]+:)?UsernameToken[\s>].*?UsernameToken>`)
	// userFieldPattern matches a user name in XML, JSON or a form, with its field name.
	userFieldPattern = regexp.MustCompile(`(?i)\b(?:user(?:_?name|_?id)?|login|email)"?\s*[>=:]\s*"?[^<&"]*`)
)

// HasFixedCredential reports whether the step sends the same credential in every request. That is true if its
// Authorization header or WS-Security UsernameToken has no variable placeholder, or if it has other secret headers
// or password fields and none of them is variable. A password with a variable user name does not count as fixed.
func (s *Step) HasFixedCredential() bool {
	requestTarget, body := s.requestTarget.RenderMasked(variableMarker), s.body.RenderMasked(variableMarker)
	token := usernameTokenPattern.FindString(body)
	if isFixedCredential(findPasswords(token), token) {
		return true
	}
	secrets := slices.Concat(findPasswords(requestTarget), findPasswords(body))
	for _, header := range s.headers {
		maskedValue := header.value.RenderMasked(variableMarker)
		if maskedValue == "" || !scenario.IsSecretHeader(header.name) {
			continue
		}
		if strings.EqualFold(header.name, "Authorization") && !isVariable(maskedValue) {
			return true
		}
		secrets = append(secrets, maskedValue)
	}
	return isFixedCredential(secrets, requestTarget+"&"+body)
}

// isFixedCredential reports whether secrets is non-empty, and neither a secret nor a user name in text is variable.
func isFixedCredential(secrets []string, text string) bool {
	userFields := userFieldPattern.FindAllString(text, -1)
	return len(secrets) > 0 && !slices.ContainsFunc(slices.Concat(secrets, userFields), isVariable)
}

func isVariable(text string) bool { return strings.Contains(text, variableMarker) }
