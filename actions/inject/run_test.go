package inject

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/scenario"
)

const faultEnvelope = `<q:Envelope xmlns:q="http://schemas.xmlsoap.org/soap/envelope/"><q:Body><q:Fault>` +
	`<faultcode>b:conflictingReceive</faultcode><faultstring>twice</faultstring></q:Fault></q:Body></q:Envelope>`

func TestEveryRequestHasUniqueKey(t *testing.T) {
	server := startServer(t, nil)
	spec := server.newSpec(50, scenario.Step{Body: "<order><id>A-1</id></order>", Vary: []string{"id"}})
	spec.Load.Threads = 100
	assert.Equal(t, []int64{5000, 5000, 0, 0}, getCounts(runToCompletion(t, spec)))
	_, bodies := server.getRequests()
	slices.Sort(bodies)
	assert.Len(t, slices.Compact(bodies), 5000)
}

func TestPreviewMatchesSentRequest(t *testing.T) {
	server := startServer(t, nil)
	plan := preparePlan(t, server.newSpec(2, scenario.Step{
		URL: server.URL + "/a b!1.0/{{seq}}?q={{choice x&y|x&y}}#end", Body: `{"id":"{{uuid}}"}`,
		Headers: map[string]string{"X-Key": "{{key}}", "cookie": "n={{seq}}"},
	}))
	previews := plan.Preview(5)
	waitForResult(t, startRun(t, plan))
	requests, bodies := server.getRequests()
	require.Len(t, previews, 2)
	const format = "POST %s/a%%20b!1.0/2?q=x%%26y\nContent-Type: application/json\nX-Key: %s-2\ncookie: xxxxx\n\n%s"
	assert.Equal(t, fmt.Sprintf(format, server.URL, plan.ID(), bodies[1]), previews[1])
	assert.Equal(t, "/a%20b!1.0/2?q=x%26y", requests[1].RequestURI)
	assert.Equal(t, plan.ID()+"-2", requests[1].Header.Get("X-Key"))
	assert.Equal(t, "n=2", requests[1].Header.Get("Cookie"))
}

func TestFailuresAreGrouped(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request, sequenceNumber string) {
		switch sequenceNumber {
		case "1":
			_, _ = io.WriteString(w, faultEnvelope)
		case "2":
			w.Header().Set("Content-Encoding", "gzip")
			gzipWriter := gzip.NewWriter(w)
			_, _ = io.WriteString(gzipWriter, faultEnvelope)
			_ = gzipWriter.Close()
		case "3":
			w.Header().Set("Content-Type", "Multipart/Related; boundary=b")
			_, _ = io.WriteString(w, "--b\r\nContent-ID: <root@x>\r\n\r\n"+faultEnvelope+"\r\n--b--")
		case "4", "5":
			w.WriteHeader(http.StatusFound)
		case "6":
			panic(http.ErrAbortHandler)
		}
	})
	runResult := runToCompletion(t, server.newSpec(7, scenario.Step{Name: "s", Method: "put", Body: "{{seq}}"}))
	assert.Equal(t, []result.Failure{
		{Step: "s", Kind: result.SOAPFault, Code: "conflictingReceive", Count: 3, Example: "twice"},
		{Step: "s", Kind: result.HTTPStatus, Code: "302", Count: 2, Example: "Found"},
		{Step: "s", Kind: result.Unknown, Code: "connection lost", Count: 1, Example: "EOF"},
	}, runResult.Failures)
	_, bodies := server.getRequests()
	assert.Equal(t, strings.Fields("1 2 3 4 5 6 7"), bodies, "no request is retried, including PUT")
}

func TestLowercaseResponseHeaders(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		var compressedBody bytes.Buffer
		gzipWriter := gzip.NewWriter(&compressedBody)
		_, _ = io.WriteString(gzipWriter, faultEnvelope)
		_ = gzipWriter.Close()
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-encoding: gzip\r\n"+
			"transfer-encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", compressedBody.Len(), &compressedBody)
		_ = conn.Close()
	})
	failures := runToCompletion(t, server.newSpec(3, scenario.Step{Name: "s"})).Failures
	expected := result.Failure{
		Step: "s", Kind: result.SOAPFault, Code: "conflictingReceive", Count: 3, Example: "twice",
	}
	assert.Equal(t, []result.Failure{expected}, failures)
}

func TestConnectionRefusedIsTransportFailure(t *testing.T) {
	server := startServer(t, nil)
	server.Close()
	runResult := runToCompletion(t, server.newSpec(3, scenario.Step{}))
	require.Len(t, runResult.Failures, 1)
	assert.Equal(t, result.Transport, runResult.Failures[0].Kind)
	assert.EqualValues(t, 3, runResult.Failures[0].Count)
}

func blockUntilCancelled(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() }

func TestTimeoutIsNotRetried(t *testing.T) {
	server := startServer(t, blockUntilCancelled)
	spec := server.newSpec(1, scenario.Step{})
	spec.Timeout = 500 * time.Millisecond
	assert.Equal(t, result.Timeout, runToCompletion(t, spec).Failures[0].Kind)
	requests, _ := server.getRequests()
	assert.Len(t, requests, 1)
}

func TestStopCancelsBlockedRequest(t *testing.T) {
	requestReceived := make(chan struct{})
	server := startServer(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		close(requestReceived)
		blockUntilCancelled(w, r, "")
	})
	run := startRun(t, preparePlan(t, server.newSpec(9, scenario.Step{})))
	<-requestReceived
	run.Stop()
	runResult := waitForResult(t, run)
	assert.Equal(t, result.Stopped, runResult.StopReason)
	assert.Equal(t, []int64{1, 0, 1, 0}, getCounts(runResult))
	assert.Equal(t, result.Unknown, runResult.Failures[0].Kind)
}

func TestClosedIdleConnectionIsRedialed(t *testing.T) {
	server := newUnstartedServer(t, nil)
	server.Config.IdleTimeout = time.Millisecond
	server.Start()
	spec := server.newSpec(2, scenario.Step{})
	spec.Load.Delay = time.Second
	assert.Equal(t, []int64{2, 2, 0, 0}, getCounts(runToCompletion(t, spec)))
}

func TestConversationWithExtractionFanOutAndRetries(t *testing.T) {
	attemptCounts := map[string]int{}
	server := startServer(t, func(w http.ResponseWriter, r *http.Request, body string) {
		attemptCounts[body]++
		if r.URL.Path == "/branch" && attemptCounts[body] < 3 {
			http.Error(w, "nobody waits", http.StatusBadRequest)
		} else {
			_, _ = fmt.Fprintf(w, `<r><id>%s!</id></r>`, body)
		}
	})
	plan := preparePlan(t, server.newSpec(1,
		scenario.Step{Body: "{{key}}", Extract: map[string]string{"order": "id"}},
		scenario.Step{
			URL: server.URL + "/branch", Body: "{{reply.order}} {{branch.key}}", FanOut: 2,
			NoMatch: "nobody waits", Extract: map[string]string{"part": "/r/id"},
		},
		scenario.Step{Body: "{{branch}} {{reply.part}}", FanOut: 2},
	))
	runResult := waitForResult(t, startRun(t, plan))
	assert.Equal(t, []int64{9, 5, 0, 4}, getCounts(runResult))
	assert.EqualValues(t, 1, runResult.Conversations)
	_, bodies := server.getRequests()
	key := plan.ID() + "-1"
	expected := []string{fmt.Sprintf("1 %s! %[1]s-1!", key), fmt.Sprintf("2 %s! %[1]s-2!", key)}
	assert.ElementsMatch(t, expected, bodies[7:])
}

func TestRetriesAreBoundedAndAFailureEndsTheConversation(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		http.Error(w, "nobody waits", http.StatusBadRequest)
	})
	runResult := runToCompletion(t,
		server.newSpec(1, scenario.Step{NoMatch: "nobody waits", Retries: new(2)}, scenario.Step{}))
	assert.Equal(t, []int64{3, 0, 1, 2}, getCounts(runResult))
	assert.Equal(t, result.NoMatch, runResult.Failures[0].Kind)
}

func TestRunEndsAtLastDataRowUnlessRepeated(t *testing.T) {
	for repeatData, expected := range map[bool]string{false: "a b c", true: "a b c a b"} {
		server := startServer(t, nil)
		spec := server.newSpec(5, scenario.Step{Body: "{{csv.id}}"})
		spec.Scenario.Data, spec.Scenario.RepeatData = writeTempFile(t, "id\na\nb\nc\n"), repeatData
		assert.Equal(t, !repeatData, runToCompletion(t, spec).StopReason == result.OutOfData)
		_, bodies := server.getRequests()
		assert.Equal(t, expected, strings.Join(bodies, " "))
	}
}

func TestPrepareRejectsInvalidScenarios(t *testing.T) {
	const url = "http://127.0.0.1:1"
	type stepList = []scenario.Step
	for expected, testScenario := range map[string]Scenario{
		"step 2: body, line 2, column 4: {{kye}}": {
			URL: url, Steps: stepList{{}, {SOAP: "1.1", Body: "<a>\n<b>{{kye}}</b></a>"}},
		},
		"URL, line 1, column 20":                    {URL: url + "/{{x}}", Steps: stepList{{}}},
		"cannot contain a placeholder":              {URL: "http://{{key}}/", Steps: stepList{{}}},
		"must start with http":                      {URL: "localhost:1", Steps: stepList{{}}},
		"contains a user or a password":             {URL: "http://a:b@127.0.0.1:1", Steps: stepList{{}}},
		"column 1: {{csv.id}} requires a data file": {URL: url, Steps: stepList{{Body: "{{csv.id}}"}}},
		`no column "idd"`: {
			URL: url, Data: writeTempFile(t, "id\n1\n"), Steps: stepList{{Body: "{{csv.idd}}"}},
		},
		"row 2, column id contains a control character": {
			URL: url, Data: writeTempFile(t, "id\n1\n\x07\n"), Steps: stepList{{Body: "<a>{{csv.id}}</a>"}},
		},
		"contains a line break": {URL: url, Steps: stepList{{Headers: map[string]string{"A": "b\r\nC: d"}}}},
		"requires fan_out = 2": {
			URL: url, Steps: stepList{{FanOut: 2, Extract: map[string]string{"a": "a"}}, {Body: "{{reply.a}}"}},
		},
		"no key to follow": {URL: url, Follow: "title", Steps: stepList{{Body: "same"}}},
		"camunda-start requires url or the target's api": {Steps: stepList{{Preset: "camunda-start", Process: "p"}}},
		"one of camunda-correlate, camunda-start,":       {Steps: stepList{{Preset: "start"}}},
	} {
		_, err := Prepare(t.Context(), Spec{Scenario: testScenario, Load: pace.Load{}})
		assert.ErrorContains(t, err, expected)
	}
}
