package template

import (
	"encoding/json"
	"encoding/xml"
	"mime"
	"net/url"
	"strings"
	"testing"
	"time"
	"uuid"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

func mustParseTemplate(t require.TestingT, templateText string, format Format) *Template {
	template, err := Parse("body", templateText, format, &Scope{Run: NewRun()})
	require.NoError(t, err)
	return template
}

func TestEscapingRoundTrips(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		fragments := rapid.SampledFrom([]string{
			"<", "&", `"`, "'", "\n", "\r", "\t", "]]>", "]", `\`, "é", "漢", " ", "+", "%", "/", "a", "{{key}}",
		})
		value := strings.Join(rapid.SliceOf(fragments).Draw(t, "value"), "")
		renderTemplate := func(templateText string, format Format) []byte {
			return mustParseTemplate(t, templateText, format).Append(nil, &Values{Row: []string{value}})
		}

		var decodedXML struct {
			Attribute string `xml:"a,attr"`
			Text, Raw string
		}
		const xmlTemplate = `<r a='{{csv.v}}'><Raw><![CDATA[]]{{csv.v}}>]]></Raw><Text>{{csv.v}}</Text></r>`
		require.NoError(t, xml.Unmarshal(renderTemplate(xmlTemplate, XML), &decodedXML))
		assert.Equal(t, []string{value, value, "]]" + value + ">"},
			[]string{decodedXML.Attribute, decodedXML.Text, decodedXML.Raw})

		var decodedJSON []string
		require.NoError(t, json.Unmarshal(renderTemplate(`["\"{{csv.v}}", {{csv.v}}]`, JSON), &decodedJSON))
		assert.Equal(t, []string{`"` + value, value}, decodedJSON)

		parsedURL, err := url.Parse(string(renderTemplate("/p/{{csv.v}}?q={{csv.v}}", URL)))
		require.NoError(t, err)
		assert.Equal(t, []string{"/p/" + value, value}, []string{parsedURL.Path, parsedURL.Query().Get("q")})

		header := string(renderTemplate("{{csv.v}}", Header))
		assert.False(t, strings.ContainsAny(header, "\r\n"))
		decodedHeader, err := new(mime.WordDecoder).DecodeHeader(header)
		require.NoError(t, err)
		assert.Equal(t, value, decodedHeader)
	})
}

func TestUnquotedJSONPlaceholderPreservesScalars(t *testing.T) {
	template := mustParseTemplate(t, `{"a":{{csv.v}}}`, JSON)
	for value, expected := range map[string]string{
		"12.5": "12.5", "true": "true", "007": `"007"`, "": `""`, `{"b":1}`: `"{\"b\":1}"`,
	} {
		assert.Equal(t, `{"a":`+expected+`}`, template.Render(&Values{Row: []string{value}}))
	}
}

func TestParseErrorsIncludePosition(t *testing.T) {
	for templateText, expected := range map[string]string{
		"<a>\n é{{kee}}":         "body, line 2, column 3: {{kee}}: no such placeholder",
		"{{seq}} {{key":          "line 1, column 9: unclosed {{",
		"<a>{{key}</a>{{seq}}":   "column 4: unclosed {{",
		"{{":                     "unclosed {{",
		"{{int 9 1}}":            "LOW (9) must not exceed HIGH (1)",
		"{{int a}}":              "must be integers",
		"{{choice a}}":           "at least two options",
		"{{csv.}}":               "column name is required",
		"{{branch.key}}":         "require fan_out",
		"{{reply.id}}":           "no previous step",
		"{{env.BPMTOP_NOT_SET}}": "not set",
	} {
		_, err := Parse("body", templateText, XML, &Scope{})
		assert.ErrorContains(t, err, expected)
	}
}

func TestEscapedBracesRenderAsLiteral(t *testing.T) {
	assert.Equal(t, "{{x}} {1}", mustParseTemplate(t, "{{{{x}} {{{ seq }}}", Plain).Render(&Values{}))
}

func TestPlaceholderIsStableWithinConversation(t *testing.T) {
	const templateText = "{{key}} {{keynum}} {{uuid}} {{int 1 999999}} {{choice a|b|c|d}} {{now}} {{run}}"
	scope := &Scope{Run: NewRun()}
	firstTemplate, err := Parse("", templateText, Plain, scope)
	require.NoError(t, err)
	secondTemplate, err := Parse("", templateText, Plain, scope)
	require.NoError(t, err)
	now := time.Now()
	assert.Equal(t, firstTemplate.Render(&Values{SequenceNumber: 7, Now: now}),
		secondTemplate.Render(&Values{SequenceNumber: 7, Now: now, RequestID: [2]uint64{7, 1}}))
}

func TestValuesAreUniqueAcrossRuns(t *testing.T) {
	seenValues := map[string]bool{}
	for range 2 {
		template := mustParseTemplate(t, "{{key}} {{key.b}} {{keynum}} {{keynum.b}} {{uuid}} {{uuid.b}} {{message_id}}",
			Plain)
		for sequenceNumber := range int64(5000) {
			renderedText := template.Render(&Values{SequenceNumber: sequenceNumber,
				RequestID: [2]uint64{uint64(sequenceNumber)}})
			for value := range strings.FieldsSeq(renderedText) {
				seenValues[value] = true
			}
		}
	}
	assert.Len(t, seenValues, 2*5000*7)
}

func TestUUIDIsOfVersion4(t *testing.T) {
	id, err := uuid.Parse(mustParseTemplate(t, "{{uuid}}", Plain).Render(&Values{}))
	require.NoError(t, err)
	assert.EqualValues(t, 4, id[6]>>4, "version")
	assert.EqualValues(t, 0b10, id[8]>>6, "RFC 9562 variant")
}

func TestIntAndChoiceAreUniformAndIndependent(t *testing.T) {
	template, countsByValue := mustParseTemplate(t, "{{int -1 1}}{{choice a | b}}", Plain), map[string]int{}
	for sequenceNumber := range int64(60_000) {
		countsByValue[template.Render(&Values{SequenceNumber: sequenceNumber})]++
	}
	for _, value := range []string{"-1a", "-1b", "0a", "0b", "1a", "1b"} {
		assert.InDelta(t, 10_000, countsByValue[value], 1000, value)
	}
}
