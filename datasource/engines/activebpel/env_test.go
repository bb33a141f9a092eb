package activebpel_test

import (
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/config"
	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/target"
)

var orderProcess = &fakeactivebpel.Process{
	Namespace: "urn:shop", Name: "Order", Steps: []string{"Reserve", "Charge", "Ship"},
}

// testEnv is a mock server on loopback and a target that connects to it.
type testEnv struct {
	*require.Assertions
	*fakeactivebpel.Engine
	*target.Connection
	t      *testing.T
	server *httptest.Server
	config config.Target

	mu         sync.Mutex
	callCounts map[string]int
}

func newTestEnv(t *testing.T, options fakeactivebpel.Options) *testEnv {
	t.Parallel()
	return newSerialTestEnv(t, options)
}

// newSerialTestEnv creates a testEnv with options, without calling t.Parallel.
func newSerialTestEnv(t *testing.T, options fakeactivebpel.Options) *testEnv {
	env := &testEnv{Assertions: require.New(t), t: t, callCounts: map[string]int{}}
	onRequest := options.OnRequest
	options.OnRequest = func(operation string) {
		env.mu.Lock()
		env.callCounts[operation]++
		env.mu.Unlock()
		if onRequest != nil {
			onRequest(operation)
		}
	}
	env.Engine = fakeactivebpel.New(options)
	env.server = httptest.NewServer(env.Engine)
	t.Cleanup(env.server.Close)
	env.config = config.Target{
		Name: "test", Engine: "activebpel", API: env.server.URL + fakeactivebpel.Path, Writable: true,
		Production: new(false), StateDir: t.TempDir(),
		Refresh: config.DurationValue{Duration: 100 * time.Millisecond}, Budget: config.Fraction{Fraction: 1},
	}
	return env
}

func (env *testEnv) countCalls(operation string) int {
	env.mu.Lock()
	defer env.mu.Unlock()
	return env.callCounts[operation]
}

func (env *testEnv) connectSource(shouldFollow bool) {
	var err error
	env.Connection, err = target.Open(env.t.Context(), env.config, target.Options{Follow: shouldFollow})
	env.NoError(err)
	connection := env.Connection
	env.t.Cleanup(func() { _ = connection.Close() })
}

func (env *testEnv) addFaultingInstance() int64 {
	pid := env.Start(orderProcess, 1)
	env.RaiseFault(pid, "no route <to> host")
	return pid
}

func formatPID(pid int64) string { return strconv.FormatInt(pid, 10) }

func (env *testEnv) countStates() map[string]int {
	window := datasource.Window{Since: time.Now().Add(-48 * time.Hour), Until: time.Now().Add(time.Hour)}
	rows, _, err := monitor.CountStates(env.t.Context(), env.Source, datasource.Scope{}, window)
	env.NoError(err)
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Process.String()+" "+row.State.Name] += row.Count
	}
	return counts
}

func (env *testEnv) listItems() []datasource.RecoveryItem {
	var filter datasource.RecoveryItemFilter
	items, err := datasource.Collect(datasource.All(env.t.Context(), env.Source.ListRecoveryItems, filter))
	env.NoError(err)
	return items
}

func (env *testEnv) runAction(request actions.Verb) actions.Report {
	executor, err := env.NewExecutor(env.t.Context())
	env.NoError(err)
	plan, err := executor.Plan(env.t.Context(), request)
	env.NoError(err)
	report, err := executor.Run(env.t.Context(), plan, actions.Confirmation{}, actions.RunOptions{Canary: 1})
	env.NoError(err)
	return report
}
