package script

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/payload"
	"bpmtop/actions/inject/scenario"
	"bpmtop/actions/inject/template"
	"bpmtop/datasource"
)

func BenchmarkFillRequest(b *testing.B) {
	for name, body := range map[string]string{
		"XML":  `<order><id>{{key}}</id><ref>{{uuid}}</ref><note>{{choice a&b|c}}</note></order>`,
		"JSON": `{"id": "{{key}}", "ref": {{uuid}}, "amount": {{int 1 500}}, "note": {{choice a"b|c}}}`,
	} {
		b.Run(name, func(b *testing.B) {
			step := scenario.Step{URL: "http://127.0.0.1:1/{{seq}}", Body: body}
			script, err := Compile(scenario.Scenario{Steps: []scenario.Step{step}}, datasource.API{})
			require.NoError(b, err)
			request, values := script.Steps[0].NewRequest(), &template.Values{}
			b.ReportAllocs()
			for b.Loop() {
				values.SequenceNumber++
				request.FillRequest(values)
			}
		})
	}
}

func BenchmarkFindInJSONResponse(b *testing.B) {
	const response = `{"data": [{"id": "7f3a", "ended": false, "variables": [], "tenantId": null}], ` +
		`"total": 1, "size": 1}`
	b.ReportAllocs()
	for b.Loop() {
		fields, err := payload.Find(response, "/data/0/id")
		if err != nil || len(fields) != 1 {
			b.Fatal(fields, err)
		}
	}
}
