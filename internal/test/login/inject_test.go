package login

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/result"
)

// startLoadServer starts a server that responds with 401 if isRejected returns true. requestNumber is 1-based.
func (e *testEnv) startLoadServer(isRejected func(r *http.Request, requestNumber int32) bool) *apiServer {
	api := &apiServer{}
	var requestCount atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isRejected(r, requestCount.Add(1)) {
			api.rejectedCount.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"token": "issued", "status": "pending"}`)
	}))
	e.Cleanup(server.Close)
	api.url = server.URL
	return api
}

// runLoad runs `bpmtop inject` with scenarioTOML and flags, and returns the result, stderr and the exit code.
func (e *testEnv) runLoad(api *apiServer, scenarioTOML, flags string) (r result.Result, stderr string, exitCode int) {
	apiSettings := ""
	if strings.Contains(scenarioTOML, "preset") { // the API login is added to every request to its origin
		apiSettings = api.formatSettings("/engine-rest")
	}
	e.setTarget("dsn = 'unused'", apiSettings,
		"[targets.shop.scenarios.load]", strings.ReplaceAll(scenarioTOML, "URL", api.url))
	command := e.newCommand(strings.Fields("inject --scenario load --no-follow --yes --output json " + flags)...)
	var errorOutput strings.Builder
	command.Stderr = &errorOutput
	stdout, _ := command.Output() // the caller checks the exit code
	require.NoError(e, json.Unmarshal(stdout, &r), errorOutput.String())
	return r, errorOutput.String(), command.ProcessState.ExitCode()
}

const (
	closedLoopFlags = "--threads 50 --loops 4"
	fixedRateFlags  = "--rate 20000 --duration 100ms"
	authFormat      = "auth = { type = '%s', user = 'ann', password_env = 'PASSWORD' }\n"
)

func TestInjectSendsRejectedCredentialOnce(t *testing.T) {
	basicAuth, usernameTokenAuth := fmt.Sprintf(authFormat, "basic"), fmt.Sprintf(authFormat, "username-token")
	for name, scenarioTOML := range map[string]string{
		"basic":       basicAuth + "steps = [{ url = 'URL' }]",
		"header":      "steps = [{ url = 'URL', headers = { authorization = 'Bearer {{env.PASSWORD}}' } }]",
		"API login":   "steps = [{ preset = 'camunda-start', process = 'order' }]",
		"WS-Security": usernameTokenAuth + "steps = [{ url = 'URL', soap = '1.1', body = '<a>{{key}}</a>' }]",
		"login form":  "steps = [{ url = 'URL', body = 'user=ann&password={{env.PASSWORD}}&id={{key}}' }]",
		"later step":  basicAuth + "steps = [{ url = 'URL/public' }, { url = 'URL' }]",
		"fan-out":     basicAuth + "steps = [{ url = 'URL', fan_out = 8 }]",
		"no_match":    basicAuth + "steps = [{ url = 'URL', no_match = 'pending' }]",
	} {
		for _, flags := range []string{closedLoopFlags, fixedRateFlags} {
			t.Run(name+" "+flags, func(t *testing.T) {
				env := newTestEnv(t)
				api := env.startLoadServer(func(r *http.Request, _ int32) bool { return r.URL.Path != "/public" })
				r, stderr, exitCode := env.runLoad(api, scenarioTOML, flags)
				require.Equal(t, 1, api.countRejectedLogins())
				require.EqualValues(t, 1, r.Failed)
				require.Equal(t, result.CredentialRejected, r.StopReason)
				require.Equal(t, 1, exitCode)
				require.Contains(t, stderr, "HTTP 401")
			})
		}
	}
}

func TestInjectStopsWhenAcceptedCredentialIsRevoked(t *testing.T) {
	env := newTestEnv(t)
	api := env.startLoadServer(func(_ *http.Request, requestNumber int32) bool { return requestNumber > 20 })
	r, _, exitCode := env.runLoad(api, fmt.Sprintf(authFormat, "basic")+"steps = [{ url = 'URL' }]",
		"--threads 4 --loops 1000")
	require.LessOrEqual(t, api.countRejectedLogins(), 4, "at most one request in flight for each thread")
	require.EqualValues(t, 20, r.OK)
	require.Equal(t, result.CredentialRejected, r.StopReason)
	require.Equal(t, 1, exitCode)
}

func TestInjectSendsCredentialOnceAfterLostConnection(t *testing.T) {
	env := newTestEnv(t)
	api := env.startLoadServer(func(_ *http.Request, requestNumber int32) bool {
		if requestNumber == 1 {
			panic(http.ErrAbortHandler) // closes the connection without a response
		}
		return true
	})
	r, _, _ := env.runLoad(api, fmt.Sprintf(authFormat, "basic")+"steps = [{ url = 'URL' }]", closedLoopFlags)
	require.Equal(t, 1, api.countRejectedLogins())
	require.EqualValues(t, 2, r.Sent)
}

func TestInjectContinuesAfterRejectionWithoutFixedCredential(t *testing.T) {
	const dataSettings = "data = 'users.csv'\nrepeat_data = true\n"
	for name, scenarioTOML := range map[string]string{
		"no credential": "steps = [{ url = 'URL' }]",
		"row token": dataSettings +
			"steps = [{ url = 'URL', headers = { Authorization = 'Bearer {{csv.name}}' } }]",
		"row user": dataSettings +
			"steps = [{ url = 'URL', body = 'user={{csv.name}}&password={{env.PASSWORD}}' }]",
		"reply token": "steps = [{ url = 'URL/public', take = { token = '/token' } },\n" +
			"{ url = 'URL', headers = { Authorization = 'Bearer {{reply.token}}', X-Api-Key = 'fixed' } }]",
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			require.NoError(t, os.WriteFile(env.resolvePath("users.csv"), []byte("name\nann\nbob\n"), 0o600))
			api := env.startLoadServer(func(r *http.Request, _ int32) bool { return r.URL.Path != "/public" })
			r, _, _ := env.runLoad(api, scenarioTOML, closedLoopFlags)
			require.Equal(t, 200, api.countRejectedLogins())
			require.Equal(t, result.Finished, r.StopReason)
		})
	}
}
