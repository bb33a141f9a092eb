package login

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/testenv"
)

// apiServer is a fake API server that responds to every request with status 401 while isRejecting is true.
type apiServer struct {
	url           string
	isRejecting   atomic.Bool
	rejectedCount atomic.Int32
}

func (e *testEnv) startAPIServer(handler http.Handler) *apiServer {
	api := &apiServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !api.isRejecting.Load() {
			handler.ServeHTTP(w, r)
			return
		}
		api.rejectedCount.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	e.Cleanup(server.Close)
	api.url = server.URL
	return api
}

func (a *apiServer) countRejectedLogins() int { return int(a.rejectedCount.Load()) }

func (a *apiServer) formatSettings(path string) string {
	return fmt.Sprintf("api = %q\napi_user = %q\napi_password_env = 'PASSWORD'", a.url+path, userName)
}

func TestActiveBPELRejectionIsNotRetried(t *testing.T) {
	env := newTestEnv(t)
	api := env.startAPIServer(fakeactivebpel.New(fakeactivebpel.Options{}))
	api.isRejecting.Store(true)
	env.setTarget("engine = 'activebpel'", api.formatSettings(fakeactivebpel.Path))
	env.requireOneAttemptPerCommand(api.countRejectedLogins)
}

// The poller, the listener's registration and its removal at shutdown all send the password.
func TestActiveBPELPasswordChangedDuringWatchIsSentOnce(t *testing.T) {
	env := newTestEnv(t)
	engine := fakeactivebpel.New(fakeactivebpel.Options{})
	api := env.startAPIServer(engine)
	env.setTarget("engine = 'activebpel'", api.formatSettings(fakeactivebpel.Path),
		"listen = '0'", "rules = [{stale = '2s'}]")
	watchProcess := env.startCommand("watch", "--interval", "1s")
	watchProcess.waitForOutput("msg=watching")
	require.NotEmpty(t, engine.Listeners())
	api.isRejecting.Store(true)
	watchProcess.waitForOutput(`"state":"firing".*authentication failed`)
	watchProcess.stop()
	require.Equal(t, 1, api.countRejectedLogins())
}

func TestRESTPasswordChangedDuringRunIsSentOnce(t *testing.T) {
	const instanceCount = 5
	env := newTestEnv(t)
	dsn := testenv.NewPostgresDatabase(t)
	require.NoError(t, testenv.Exec(t.Context(), dsn, strings.Join(camundafixture.Fixture.TableDDL("postgres"), ";")+
		fmt.Sprintf(`; INSERT INTO act_hi_procinst (id_, proc_inst_id_, proc_def_key_, state_, start_time_)
			SELECT n, n, 'Order', 'ACTIVE', '2020-01-01 05:30' FROM generate_series(1, %d) n;
		INSERT INTO act_ru_execution (id_, proc_inst_id_, suspension_state_)
			SELECT id_, id_, 1 FROM act_hi_procinst`, instanceCount)))
	var api *apiServer
	api = env.startAPIServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const instanceJSON = `{"id": "1", "startTime": "2020-01-01T05:30:00.000+0530"}`
		switch {
		case r.Method != http.MethodGet: // the password changes after the first write
			api.isRejecting.Store(true)
		case r.URL.RawQuery != "":
			_, _ = io.WriteString(w, "["+instanceJSON+"]")
		default:
			_, _ = io.WriteString(w, instanceJSON)
		}
	}))
	env.setDatabaseTarget(dsn, api.formatSettings("/engine-rest"))
	args := []string{"suspend", "--yes"}
	for instanceIndex := range instanceCount {
		args = append(args, strconv.Itoa(instanceIndex+1))
	}

	require.Regexp(t, `5 +suspend +failed +API authentication failed`, env.runFailingCommand(args...))
	require.Equal(t, 1, api.countRejectedLogins())

	require.Contains(t, env.runFailingCommand(args...), "authentication failed", "in the check before the run")
	require.Equal(t, 2, api.countRejectedLogins())
}
