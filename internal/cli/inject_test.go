package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/scenario"
	"bpmtop/actions/journal"
	"bpmtop/internal/config"
	"bpmtop/internal/test/testenv"
)

// injectEnv runs the inject command with a temporary config and state directory.
type injectEnv struct {
	t   *testing.T
	dir string
}

func newInjectEnv(t *testing.T, configText string) injectEnv {
	env := injectEnv{t, t.TempDir()}
	t.Setenv("XDG_STATE_HOME", env.dir)
	t.Setenv("BPMTOP_CONFIG", env.writeFile("config.toml", configText))
	return env
}

func (env injectEnv) writeFile(name, content string) string {
	name = filepath.Join(env.dir, name)
	require.NoError(env.t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

func (env injectEnv) runCommand(args ...string) (stdout, stderr string, status int) {
	var output, errOut bytes.Buffer
	status = Main(append([]string{"inject"}, args...), strings.NewReader(""), &output, &errOut)
	return output.String(), errOut.String(), status
}

func (env injectEnv) runForResult(expectedStatus int, args ...string) (runResult result.Result) {
	env.t.Helper()
	stdout, stderr, actualStatus := env.runCommand(append(args, "--output", "json")...)
	require.Equal(env.t, expectedStatus, actualStatus, stderr+stdout)
	require.NoError(env.t, json.Unmarshal([]byte(stdout), &runResult))
	return runResult
}

func (env injectEnv) readJournalRuns() []*journal.Run {
	runs, _, err := journal.New(config.StateDir()).SummarizeRuns("")
	require.NoError(env.t, err)
	return runs
}

// recordingServer records request bodies, and responds with 409 to the body "bad".
type recordingServer struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

func newRecordingServer(t *testing.T) *recordingServer {
	server := &recordingServer{}
	server.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		server.mu.Lock()
		defer server.mu.Unlock()
		server.bodies = append(server.bodies, string(body))
		if string(body) == "bad" {
			http.Error(w, "\x1b[2Jno", http.StatusConflict)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func (s *recordingServer) getBodies() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies
}

func TestInjectOnlyPlansWithoutYes(t *testing.T) {
	env, server := newInjectEnv(t, ""), newRecordingServer(t)
	args := []string{
		"--url", server.URL + "/{{seq}}", "--threads", "100", "--loops", "50",
		"--header", "Authorization: Bearer {{env.TOKEN}}",
	}
	t.Setenv("TOKEN", "hunter2")
	stdout, stderr, status := env.runCommand(args...)
	assert.Zero(t, status)
	assert.Contains(t, stdout, "5,000 requests to "+server.URL)
	assert.Contains(t, stderr, "GET "+server.URL+"/2")
	assert.NotContains(t, stdout+stderr, "hunter2")
	assert.Zero(t, env.runForResult(0, args...).Sent)
	assert.Empty(t, server.getBodies())
	assert.Empty(t, env.readJournalRuns())

	runResult := env.runForResult(0, append(args, "--yes")...)
	assert.EqualValues(t, 5000, runResult.OK)
	assert.Len(t, server.getBodies(), 5000)
	runs := env.readJournalRuns()
	require.Len(t, runs, 1)
	assert.Equal(t, runResult.Run, runs[0].BeginRecord.Run)
	assert.JSONEq(t, `{"sent":5000,"ok":5000,"failed":0,"unknown":0}`, string(runs[0].EndRecord.Summary))
}

func TestInjectAppliesSafeguardsOfAllMatchingTargets(t *testing.T) {
	readOnlyServer, productionServer := newRecordingServer(t), newRecordingServer(t)
	env := newInjectEnv(t, fmt.Sprintf(`
[targets.ro]
dsn = "unused"
api = "%s/engine-rest"
[targets.prod]
dsn = "unused"
writable = true
production = true
scenarios.go = { steps = [{ url = "%s/order" }] }
[targets.dev]
dsn = "unused"
writable = true
production = false
scenarios.stray = { steps = [{ url = "%[1]s" }] }
`, readOnlyServer.URL, productionServer.URL))
	buildEquivalentURL := func(s *recordingServer) string {
		return strings.Replace(s.URL, "http://127.0.0.1", "HTTP://LocalHost", 1) + "/other"
	}
	for expected, args := range map[string][]string{
		"belongs to target ro: ro is read-only": {"--url", buildEquivalentURL(readOnlyServer)},
		"ro is read-only":                       {"--target", "dev", "--scenario", "stray"},
		"is read-only":                          {"--dsn", "unused", "--url", readOnlyServer.URL},
		"prod is production":                    {"--url", buildEquivalentURL(productionServer)},
		"confirm with the target name":          {"--target", "prod", "--scenario", "go"},
		`the confirmation names "dev"`:          {"--url", productionServer.URL, "--confirm", "dev"},
	} {
		_, stderr, status := env.runCommand(append(args, "--yes")...)
		assert.Equal(t, exitUsage, status, expected)
		assert.Contains(t, stderr, expected)
	}
	assert.Empty(t, readOnlyServer.getBodies())
	assert.Empty(t, productionServer.getBodies())

	confirmedResult := env.runForResult(0, "--url", buildEquivalentURL(productionServer), "--yes", "--confirm", "prod")
	assert.EqualValues(t, 1, confirmedResult.OK)
	assert.Equal(t, "prod", env.readJournalRuns()[0].BeginRecord.Target)
}

func TestInjectExitStatus(t *testing.T) {
	env, server := newInjectEnv(t, ""), newRecordingServer(t)
	baseArgs := []string{
		"--url", server.URL, "--body", env.writeFile("body", "{{csv.a}}"),
		"--data", env.writeFile("data.csv", "a\ngood\nbad\n"),
		"--loops", "9", "--yes",
	}
	r := env.runForResult(0, baseArgs...)
	assert.Equal(t, []any{result.OutOfData, int64(1), int64(1)}, []any{r.StopReason, r.OK, r.Failed})
	env.runForResult(0, append(baseArgs, "--max-failed", "50%")...)
	env.runForResult(exitFailed, append(baseArgs, "--max-failed", "49%")...)
	stdout, _, status := env.runCommand("--url", server.URL, "--body", env.writeFile("bad", "bad"), "--yes")
	assert.Equal(t, exitFailed, status, "nothing succeeded")
	assert.Regexp(t, `HTTP status +409`, stdout)
	assert.NotContains(t, stdout, "\x1b")

	requestCount := len(server.getBodies())
	for expected, args := range map[string][]string{
		"--url or --scenario":     {},
		"no target":               {"--scenario", "x"},
		"line 1, column 2":        {"--url", server.URL, "--body", env.writeFile("typo", " {{kye}}")},
		"matches nothing":         {"--url", server.URL, "--body", env.writeFile("a.xml", "<a/>"), "--vary", "id"},
		"requires --duration":     {"--url", server.URL, "--rate", "5"},
		"--loops must be greater": {"--url", server.URL, "--loops", "0"},
		"'Name: value'":           {"--url", server.URL, "--header", "oops"},
		"requires a target":       {"--url", server.URL, "--min-completed", "100%"},
		"--results":               {"--url", server.URL, "--results", env.writeFile("earlier.json", "{}")},
	} {
		_, stderr, status := env.runCommand(append(args, "--yes")...)
		assert.Equal(t, exitUsage, status, expected)
		assert.Contains(t, stderr, expected)
	}
	assert.Len(t, server.getBodies(), requestCount)
}

func TestInjectMergesShardResults(t *testing.T) {
	env, server := newInjectEnv(t, ""), newRecordingServer(t)
	mergeArgs := []string{"merge"}
	for _, shard := range []string{"1", "2", "3"} {
		mergeArgs = append(mergeArgs, filepath.Join(env.dir, shard+".json"))
		env.runForResult(0, "--url", server.URL, "--body", env.writeFile("body", "{{seq}}"),
			"--threads", "2", "--loops", "4",
			"--shard", shard+"/3", "--results", mergeArgs[len(mergeArgs)-1], "--yes")
	}
	assert.ElementsMatch(t, strings.Fields("1 2 3 4 5 6 7 8"), server.getBodies())
	assert.EqualValues(t, 8, env.runForResult(0, mergeArgs...).OK)
	_, stderr, status := env.runCommand(mergeArgs[:3]...)
	assert.Equal(t, exitFailed, status)
	assert.Contains(t, stderr, "shard 0/3")
}

func TestInjectSavesResultsOnSignal(t *testing.T) {
	binaryPath := testenv.RequireBinary(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		env, requestSignals := newInjectEnv(t, ""), make(chan struct{}, 1000)
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter,
			*http.Request) {
			requestSignals <- struct{}{}
		}))
		defer server.Close()
		resultPath := filepath.Join(env.dir, "result.json")
		cmd := exec.Command(binaryPath,
			"inject", "--url", server.URL, "--rate", "10", "--duration", "1m", "--results", resultPath, "--yes")
		require.NoError(t, cmd.Start())
		<-requestSignals
		require.NoError(t, cmd.Process.Signal(signal))
		require.Error(t, cmd.Wait())
		assert.Equal(t, exitFailed, cmd.ProcessState.ExitCode(), signal)
		r, err := result.Read(resultPath)
		require.NoError(t, err)
		assert.Equal(t, result.Stopped, r.StopReason)
		assert.EqualValues(t, 1+len(requestSignals), r.OK)
		assert.Equal(t, "stopped", env.readJournalRuns()[0].EndRecord.Reason)
	}
}

func TestHeaderFlagOverridesScenarioCaseInsensitively(t *testing.T) {
	flags := injectFlags{headers: []string{"x-tenant: flag"}}
	step := scenario.Step{Headers: map[string]string{"X-Tenant": "config", "Accept": "*/*"}}
	spec, err := flags.buildSpec(scenario.Scenario{Steps: []scenario.Step{step}})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"x-tenant": "flag", "Accept": "*/*"}, spec.Scenario.Steps[0].Headers)
}
