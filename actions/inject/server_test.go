package inject

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/scenario"
)

// recordingServer records the requests that it receives. Calls to its handler are serialized.
type recordingServer struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

type handler func(w http.ResponseWriter, r *http.Request, body string)

func newUnstartedServer(t *testing.T, handleRequest handler) *recordingServer {
	server := &recordingServer{}
	server.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		server.mu.Lock()
		defer server.mu.Unlock()
		server.requests, server.bodies = append(server.requests, r), append(server.bodies, string(body))
		if handleRequest != nil {
			handleRequest(w, r, string(body))
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func startServer(t *testing.T, handleRequest handler) *recordingServer {
	server := newUnstartedServer(t, handleRequest)
	server.Start()
	return server
}

// getRequests returns the recorded requests and their bodies.
func (s *recordingServer) getRequests() ([]*http.Request, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, s.bodies
}

func (s *recordingServer) newSpec(loopCount int, steps ...scenario.Step) Spec {
	return Spec{Scenario: Scenario{URL: s.URL, Steps: steps}, Load: pace.Load{Loops: loopCount}}
}

func preparePlan(t *testing.T, spec Spec) *Plan {
	spec.Guards.StateDir = t.TempDir()
	plan, err := Prepare(t.Context(), spec)
	require.NoError(t, err)
	return plan
}

func startRun(t *testing.T, plan *Plan) *Run {
	run, err := plan.StartRun(t.Context(), actions.Confirmation{}, nil)
	require.NoError(t, err)
	return run
}

func waitForResult(t *testing.T, run *Run) result.Result {
	runResult, err := run.Wait()
	require.NoError(t, err)
	return runResult
}

func runToCompletion(t *testing.T, spec Spec) result.Result {
	return waitForResult(t, startRun(t, preparePlan(t, spec)))
}

func writeTempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// getCounts returns Sent, OK, Failed and Retried.
func getCounts(runResult result.Result) []int64 {
	return []int64{runResult.Sent, runResult.OK, runResult.Failed, runResult.Retried}
}
