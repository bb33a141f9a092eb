package inject

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/actions/inject/payload"
	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/scenario"
	"bpmtop/datasource"
)

func TestSOAPActionHeaderPerVersion(t *testing.T) {
	server := startServer(t, nil)
	runToCompletion(t, server.newSpec(1,
		scenario.Step{Body: "<a/>", SOAP: "1.1", SOAPAction: "go"},
		scenario.Step{Body: "<a/>", SOAP: "1.2", SOAPAction: "go"},
	))
	requests, _ := server.getRequests()
	assert.Equal(t, `"go"`, requests[0].Header.Get("SOAPAction"))
	assert.Equal(t, "text/xml; charset=utf-8", requests[0].Header.Get("Content-Type"))
	assert.Empty(t, requests[1].Header.Get("SOAPAction"))
	assert.Equal(t, `application/soap+xml; charset=utf-8; action="go"`, requests[1].Header.Get("Content-Type"))
}

func TestDuplicatesHaveUniqueMessageIDs(t *testing.T) {
	server := startServer(t, nil)
	step := scenario.Step{Body: "<id>{{key}}</id>", Addressing: "2005/08"}
	spec := server.newSpec(5, step, step)
	require.NoError(t, spec.Load.Duplicates.Set("100%"))
	runToCompletion(t, spec)
	keys, ids := map[string]bool{}, map[string]bool{}
	_, bodies := server.getRequests()
	for _, body := range bodies {
		var decodedEnvelope struct {
			ID  string `xml:"Header>MessageID"`
			Key string `xml:"Body>id"`
		}
		require.NoError(t, xml.Unmarshal([]byte(body), &decodedEnvelope))
		keys[decodedEnvelope.Key], ids[decodedEnvelope.ID] = true, true
	}
	assert.Len(t, keys, 1)
	assert.Len(t, ids, 10)
}

func TestABodyFileIsSentAsUTF8(t *testing.T) {
	server := startServer(t, nil)
	bodyPath := writeTempFile(t, "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xfc</a>")
	runToCompletion(t, server.newSpec(1, scenario.Step{BodyFile: bodyPath}))
	_, bodies := server.getRequests()
	assert.Equal(t, []string{"<?xml version='1.0' encoding='UTF-8'?><a>ü</a>"}, bodies)
}

func TestSecretsAreSentButRedactedInOutput(t *testing.T) {
	t.Setenv("SECRET", "hunter<2>")
	for authType, expected := range map[string]string{
		scenario.Basic:         "Basic YW5uOmh1bnRlcjwyPg==",
		scenario.Bearer:        "Bearer hunter<2>",
		scenario.UsernameToken: ">hunter&lt;2&gt;</wsse:Password>",
	} {
		server := startServer(t, func(w http.ResponseWriter, r *http.Request, body string) {
			echoedText := r.Header.Get("Authorization") + body[max(0, strings.Index(body, "PasswordText")):]
			http.Error(w, echoedText, http.StatusForbidden)
		})
		spec := server.newSpec(1, scenario.Step{Body: "<a/>"})
		spec.Scenario.Auth = scenario.Auth{Type: authType, User: "ann", PasswordEnv: "SECRET"}
		plan := preparePlan(t, spec)
		output := fmt.Sprint(plan.Preview(1), plan.Summary(), waitForResult(t, startRun(t, plan)))
		requests, bodies := server.getRequests()
		assert.Contains(t, requests[0].Header.Get("Authorization")+bodies[0], expected)
		assert.NotContains(t, output, "hunter")
		assert.NotContains(t, output, "YW5u")
	}
}

func TestAPICredentialsAreSentOnlyToAPIOrigin(t *testing.T) {
	apiServer, otherServer := startServer(t, nil), startServer(t, nil)
	runToCompletion(t, Spec{
		API: datasource.API{URL: apiServer.URL + "/rest/", User: "ann", Password: "pw"},
		Scenario: Scenario{Steps: []scenario.Step{
			{
				Preset: "camunda-start", Process: "order", BusinessKey: "k",
				Variables: map[string]any{"n": "{{seq}}", "rush": true, "note": `"{{seq}}`},
			},
			{URL: otherServer.URL},
		}},
	})
	requests, bodies := apiServer.getRequests()
	assert.Equal(t, "/rest/process-definition/key/order/start", requests[0].URL.Path)
	assert.JSONEq(t,
		`{"businessKey":"k","variables":{"n":{"value":1},"note":{"value":"\"1"},"rush":{"value":true}}}`, bodies[0])
	assert.NotEmpty(t, requests[0].Header.Get("Authorization"))
	requests, _ = otherServer.getRequests()
	assert.Empty(t, requests[0].Header.Get("Authorization"))
}

func TestTLSWithCustomCAAndClientCertificate(t *testing.T) {
	server := newUnstartedServer(t, nil)
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	writePEM := func(blockType string, content []byte) string {
		return writeTempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: content})))
	}
	certificatePath := writePEM("CERTIFICATE", server.Certificate().Raw)

	spec := server.newSpec(1, scenario.Step{})
	assert.Equal(t, result.Transport, runToCompletion(t, spec).Failures[0].Kind, "an unknown CA is rejected")
	spec.Scenario.TLS.CAFile = certificatePath
	assert.Zero(t, runToCompletion(t, spec).OK, "the server requires a client certificate")
	spec.Scenario.TLS.CertFile, spec.Scenario.TLS.KeyFile = certificatePath, writePEM("PRIVATE KEY", key)
	assert.EqualValues(t, 1, runToCompletion(t, spec).OK)
}

// recordingReader is a follow.Reader that records the last query and returns no instances.
type recordingReader struct{ lastQuery datasource.KeyMatch }

func (r *recordingReader) FindInstancesByKey(
	_ context.Context, keys datasource.KeyMatch, _ datasource.Window,
) (map[string][]datasource.Instance, error) {
	r.lastQuery = keys
	return nil, nil
}

func TestFollowQueriesTheSentKey(t *testing.T) {
	for field, elementName := range map[string]string{"conversation": "MessageID", "title": "id"} {
		server, reader := startServer(t, nil), &recordingReader{}
		spec := server.newSpec(1, scenario.Step{
			Body: "<a><u>{{uuid}}</u><id>42</id></a>", Vary: []string{"id"}, Addressing: "2003/03",
		})
		spec.Scenario.Follow, spec.FollowTimeout = field, 1
		run, err := preparePlan(t, spec).StartRun(t.Context(), actions.Confirmation{}, reader)
		require.NoError(t, err)
		assert.EqualValues(t, 1, waitForResult(t, run).Engine.Missing)
		_, bodies := server.getRequests()
		sentFields, err := payload.Find(bodies[0], elementName)
		require.NoError(t, err)
		assert.Equal(t, datasource.KeyMatch{Field: field, Values: []string{sentFields[0].Value}}, reader.lastQuery)
	}
}

func TestPasswordsFromFilesAreRedacted(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request, body string) {
		http.Error(w, body, http.StatusForbidden)
	})
	for name, step := range map[string]scenario.Step{
		"XML":    {Body: `<a><w:Password Type="text">a"hunter</w:Password>{{csv.id}}</a>`},
		"CDATA":  {Body: `<a><password><![CDATA[a<hunter]]></password>{{csv.id}}</a>`},
		"JSON":   {Body: `{"password": "a<\"hunter", "id": "{{csv.id}}"}`},
		"form":   {Body: `user=ann&password=hunter&id={{csv.id}}`},
		"query":  {URL: server.URL + "/?password={{csv.secret}}&id={{csv.id}}"},
		"header": {Body: "{{csv.id}}", Headers: map[string]string{"Authorization": "Bearer {{csv.secret}}"}},
	} {
		spec := server.newSpec(1, step)
		spec.Scenario.Data = writeTempFile(t, "id,secret\norder7,hunter\n")
		plan := preparePlan(t, spec)
		preview := plan.Preview(1)[0]
		assert.Contains(t, preview, "order7", name)
		assert.NotContains(t, preview, "hunter", name)
		assert.NotContains(t, waitForResult(t, startRun(t, plan)).Failures[0].Example, "hunter", name)
	}
}

func TestPresetIsFollowedByBusinessKeyDespiteVary(t *testing.T) {
	server, reader := startServer(t, nil), &recordingReader{}
	spec := server.newSpec(1, scenario.Step{
		Preset: "camunda-start", Process: "p", Variables: map[string]any{"n": 7}, Vary: []string{"/variables/n/value"},
	})
	spec.FollowTimeout = 1
	plan := preparePlan(t, spec)
	run, err := plan.StartRun(t.Context(), actions.Confirmation{}, reader)
	require.NoError(t, err)
	waitForResult(t, run)
	assert.Equal(t, datasource.KeyMatch{Field: "business_key", Values: []string{plan.ID() + "-1"}}, reader.lastQuery)
}
