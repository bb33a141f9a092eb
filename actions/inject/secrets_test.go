package inject

import (
	"fmt"
	"html"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/scenario"
)

func TestPasswordInFaultTextIsRedacted(t *testing.T) {
	const password = "hunter<&2"
	server := startServer(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if r.URL.Path == "/login" {
			_, _ = fmt.Fprintf(w, `{"ticket": %q}`, password)
			return
		}
		_, _ = fmt.Fprintf(w, `<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body><Fault>
<faultcode>Bad.%s</faultcode><faultstring>ann cannot log in with %[1]s</faultstring>
</Fault></Body></Envelope>`, html.EscapeString(password))
	})
	loginStep := scenario.Step{URL: server.URL + "/login", Extract: map[string]string{"ticket": "ticket"}}
	for name, step := range map[string]scenario.Step{
		"column's name":      {Body: `<a><b>{{csv.Password}}</b></a>`},
		"column's last word": {Body: `{"b": "{{csv.user_pwd}}"}`},
		"element":            {Body: `<a><newPassword>{{csv.x}}</newPassword><again>{{csv.x}}</again></a>`},
		"attribute":          {Body: `<a password='{{csv.x}}'/>`},
		"JSON":               {Body: `{"password": {{csv.x}}}`},
		"engine's variable":  {Body: `{"password": {"value": "{{csv.x}}"}}`},
		"query":              {URL: server.URL + "/?password={{csv.x}}"},
		"header":             {Headers: map[string]string{"Authorization": "Bearer {{csv.x}}"}},
		"from a reply":       {Headers: map[string]string{"X-Token": "{{reply.ticket}}"}},
		"captured XML":       {Body: `<a><password>hunter&lt;&amp;2</password></a>`},
		"captured CDATA":     {Body: `<a><password><![CDATA[hunter<&2]]></password></a>`},
		"captured JSON":      {Body: `{"password": "hunter\u003c\u00262"}`},
		"captured form":      {Body: `password=hunter%3c%262`},
	} {
		loginStep.Body = "{{csv.user}}"
		spec := server.newSpec(1, loginStep, step)
		spec.Scenario.Data = writeTempFile(t, "user,password,user_pwd,x\nann,"+password+","+password+","+password+"\n")
		plan := preparePlan(t, spec)
		assert.NotContains(t, fmt.Sprint(plan.Preview(2)), "hunter", name)
		failure := waitForResult(t, startRun(t, plan)).Failures[0]
		assert.Equal(t, "Bad.xxxxx", failure.Code, name)
		assert.Equal(t, "ann cannot log in with xxxxx", failure.Example, name)
	}
}

func TestPerRowPasswordsAreRedactedWithinOneFailureGroup(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request, body string) {
		if body != "fine" {
			http.Error(w, "not "+body, http.StatusUnauthorized)
		}
	})
	spec := server.newSpec(4, scenario.Step{Body: "{{csv.password}}"})
	spec.Scenario.Data = writeTempFile(t, "id,password\n1,fine\n2,401\n3,\n4,other\n")
	failures := runToCompletion(t, spec).Failures
	assert.Len(t, failures, 1)
	assert.Equal(t, "401 3 not xxxxx", fmt.Sprint(failures[0].Code, " ", failures[0].Count, " ", failures[0].Example))
}

func TestMissingHeaderErrorOmitsPassword(t *testing.T) {
	testScenario := Scenario{
		URL: "http://127.0.0.1:1", Data: writeTempFile(t, "ann,hunter2\n"),
		Steps: []scenario.Step{{Body: "{{csv.user}} {{csv.password}}"}},
	}
	_, err := Prepare(t.Context(), Spec{Scenario: testScenario, Load: pace.Load{}})
	assert.ErrorContains(t, err, `no column "user"`)
	assert.NotContains(t, err.Error(), "hunter")
}
