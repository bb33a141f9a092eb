package vary

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSubstituteFieldsReplacesOnlySelectedFields(t *testing.T) {
	for _, testCase := range []struct{ body, path, expected string }{
		{
			"<?xml version='1.0'?><!-- <id>c</id> --><o:a xmlns:o='u'>\r\n<o:id >A</o:id></o:a>", "id",
			"<?xml version='1.0'?><!-- <id>c</id> --><o:a xmlns:o='u'>\r\n<o:id >{{key}}</o:id></o:a>",
		},
		{
			`<o:a xmlns:o="u"><o:id>A</o:id><id>B</id></o:a>`, "/o:a/o:id/text()",
			`<o:a xmlns:o="u"><o:id>{{key}}</o:id><id>B</id></o:a>`,
		},
		{`<a><b><id>A</id></b><b><id>B</id></b></a>`, "//b[2]/id", `<a><b><id>A</id></b><b><id>{{key}}</id></b></a>`},
		{`<a><id>A</id><id>B</id><id>A</id></a>`, "id", `<a><id>{{key}}</id><id>{{key.v2}}</id><id>{{key}}</id></a>`},
		{`<a xmlns="u" x=" id='no'" id = 'A'/>`, "/a/@id", `<a xmlns="u" x=" id='no'" id = '{{key}}'/>`},
		{`<a><n:id xmlns:n="u" /></a>`, "id", `<a><n:id xmlns:n="u" >{{key}}</n:id></a>`},
		{`<a><id><![CDATA[A]]></id>{{seq}}</a>`, "id", `<a><id>{{key}}</id>{{seq}}</a>`},
		{`<a><id>42</id></a>`, "id", `<a><id>{{keynum}}</id></a>`},
		{
			`{"a/b": [1, {"id" : "x\"y"}], "n": {{seq}}}`, "/a~1b/1/id",
			`{"a/b": [1, {"id" : "{{key}}"}], "n": {{seq}}}`,
		},
		{`{"a": "id", "id": "A", "id": true} tail`, "id", `{"a": "id", "id": "{{key}}", "id": "{{key.v2}}"} tail`},
		{`{"a~b": [[], {}, "A"]}`, "/a~b/2", `{"a~b": [[], {}, "{{key}}"]}`},
		{`{"id": 42, "b": {"id": "42"}}`, "id", `{"id": {{keynum}}, "b": {"id": "{{keynum}}"}}`},
		{`[null]`, "/0", `["{{key}}"]`},
		{`{"id":"123e4567-e89b-12d3-a456-426614174000"}`, "/id", `{"id":"{{uuid}}"}`},
	} {
		actualBody, err := new(Substituter).SubstituteFields(testCase.body, []string{testCase.path})
		require.NoError(t, err, testCase.body)
		assert.Equal(t, testCase.expected, actualBody)
	}
}

func TestEqualValuesShareOnePlaceholder(t *testing.T) {
	var substituter Substituter
	_, err := substituter.SubstituteFields(`<start><order>A</order><customer>B</customer></start>`,
		[]string{"order", "customer"})
	require.NoError(t, err)
	callbackBody, err := substituter.SubstituteFields(`{"who":"B","ref":"A"}`, []string{"who", "ref"})
	require.NoError(t, err)
	assert.JSONEq(t, `{"who":"{{key.v2}}","ref":"{{key}}"}`, callbackBody)
}

func TestSubstituteFieldsRejectsInvalidPaths(t *testing.T) {
	for _, testCase := range []struct{ body, path, expected string }{
		{`<a><id>A</id></a>`, "orderId", "matches nothing"},
		{`{"id":1}`, "/order", "matches nothing"},
		{`<a><id>A</id></a>`, "a", "has child elements"},
		{`<a/>`, "/", "has child elements"},
		{`<a/>`, "count(//a)", "vary count"},
		{`{"a":{}}`, "/a", "object or an array"},
		{`<a><id>A</a>`, "id", "line 1"},
		{"{\"a\":\n1,}", "a", "line 2"},
		{`<a/>`, "//[", "not an XPath"},
		{`<id>{{key}}</id>`, "id", "already contains a placeholder"},
		{`id=1`, "id", "neither XML nor JSON"},
	} {
		_, err := new(Substituter).SubstituteFields(testCase.body, []string{testCase.path})
		assert.ErrorContains(t, err, testCase.expected)
	}
}
