package script

import (
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/actions/inject/template"
	"bpmtop/internal/test/property"
)

func TestRedactSecretInEscapedForms(t *testing.T) {
	for secret, encodedForms := range map[string][]string{
		"Tr0ub&dor's":  {"Tr0ub&amp;dor's", "Tr0ub&amp;dor&#x27;s", `Tr0ub\u0026dor's`, "Tr0ub&amp;amp;dor&amp;apos;s"},
		"Sommer Grün9": {`Sommer Gr\u00fcn9`, "Sommer+Gr%C3%BCn9", "Sommer%20Gr%FCn9", "Sommer Gr&uuml;n9"},
		"a/b🙂&":        {`a\/b\ud83d\ude42&amp;`},
	} {
		for _, encodedForm := range encodedForms {
			require.Equal(t, "not xxxxx.", redactSecret("not "+encodedForm+".", secret), encodedForm)
		}
	}
	require.Equal(t, "Sommer, Grün9", redactSecret("Sommer, Grün9", "Sommer Grün9"))
}

func TestRedactSecretAfterStandardEscapers(t *testing.T) {
	escapeJSON := func(text string) string {
		quotedJSON, err := json.Marshal(text)
		require.NoError(t, err)
		return string(quotedJSON[1 : len(quotedJSON)-1])
	}
	escapeFuncs := []func(string) string{
		strings.Clone, html.EscapeString, template.EscapeXML, url.QueryEscape, url.PathEscape, escapeJSON,
	}
	property.Check(t, 300, func(t *rapid.T) {
		secret := rapid.StringMatching(`k[a-c0-9 &<>'"\\/%+;#\n\tü注🙂]{0,8}`).Draw(t, "secret")
		escapeText := escapeFuncs[rapid.IntRange(0, len(escapeFuncs)-1).Draw(t, "escape")]
		require.Equal(t, "not xxxxx here", redactSecret("not "+escapeText(secret)+" here", secret))
	})
}
