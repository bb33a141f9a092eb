package script

import (
	"encoding/json/jsontext"
	"html"
	"net/url"
	"regexp"
	"strings"

	"bpmtop/actions/inject/template"
)

// passwordNamePattern matches field names such as password, newPassword and user_pwd.
const passwordNamePattern = `[\w.:-]*(?:password|passwd|passphrase|pwd)`

// passwordFields match a password by its field name. Group 1 is the text before the value; group 2 is the value.
var passwordFields = []struct {
	*regexp.Regexp
	decodeText func(string) string
}{
	{regexp.MustCompile(`(?is)(<` + passwordNamePattern + `(?:\s[^>]*)?>)((?:<!\[CDATA\[.*?\]\]>|[^<])+)`), decodeXML},
	{regexp.MustCompile(`(?i)(\s` + passwordNamePattern + `=")([^"]+)`), decodeXML},
	{regexp.MustCompile(`(?i)(\s` + passwordNamePattern + `=')([^']+)`), decodeXML},
	{
		regexp.MustCompile(`(?i)("` + passwordNamePattern + `"\s*:\s*(?:\{[^{}]*?"value"\s*:\s*)?")((?:\\.|[^"\\])+)`),
		decodeJSON,
	},
	{regexp.MustCompile(`(?i)((?:^|[?&])` + passwordNamePattern + `=)([^&\s]+)`), decodeQuery},
}

// mayContainPassword is a fast prefilter for passwordFields.
func mayContainPassword(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "pass") || strings.Contains(text, "pwd")
}

// redactPasswords replaces the values that passwordFields match, such as literals in a captured message.
func redactPasswords(text string) string {
	if !mayContainPassword(text) {
		return text
	}
	for _, field := range passwordFields {
		text = field.ReplaceAllString(text, "${1}"+template.Redacted)
	}
	return text
}

// findPasswords returns the values that passwordFields match, in both encoded and decoded form.
func findPasswords(text string) (passwords []string) {
	if !mayContainPassword(text) {
		return nil
	}
	for _, field := range passwordFields {
		for _, match := range field.FindAllStringSubmatch(text, -1) {
			passwords = append(passwords, match[2], field.decodeText(match[2]))
		}
	}
	return passwords
}

func decodeXML(text string) string {
	if cdata, isCDATA := strings.CutPrefix(strings.TrimSpace(text), "<![CDATA["); isCDATA {
		return strings.TrimSuffix(cdata, "]]>")
	}
	return html.UnescapeString(text)
}

func decodeJSON(text string) string {
	decodedText, err := jsontext.AppendUnquote(nil, `"`+text+`"`)
	if err != nil {
		return text
	}
	return string(decodedText)
}

func decodeQuery(text string) string {
	decodedText, _ := url.QueryUnescape(text) // on error only the encoded form is redacted
	return decodedText
}
