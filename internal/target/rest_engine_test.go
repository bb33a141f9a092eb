package target_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/config"
	"bpmtop/internal/doctor"
	"bpmtop/internal/target"
)

var runningState = datasource.State{Name: "running", Class: datasource.Running}

// restEngine has no SQL. Its API returns the running instances of one tenant as a JSON array.
type restEngine struct{}

type restSection struct {
	Tenant string `toml:"tenant"`
}

func (*restSection) Key() string     { return "rest" }
func (*restSection) Validate() error { return nil }

func (restEngine) Name() string                               { return "rest" }
func (restEngine) NewConfigSection() datasource.ConfigSection { return &restSection{} }

func (restEngine) Open(_ context.Context, options datasource.OpenOptions) (*datasource.Connection, error) {
	url := options.API.URL + "/" + options.Section.(*restSection).Tenant
	return &datasource.Connection{Reader: restReader{url}, Address: url}, nil
}

// restReader implements datasource.Reader and one optional interface, datasource.TaskReader. It ignores filters.
type restReader struct{ url string }

func (restReader) Info() datasource.Info {
	return datasource.Info{
		Engine: "rest", Product: "REST engine", Zone: datasource.Zone{Location: time.UTC}, StoresAbsoluteTimes: true,
		States: []datasource.State{runningState}, NoQueueReason: "the API has no queue",
	}
}

func (r restReader) ListInstances(
	ctx context.Context, _ datasource.InstanceFilter, _ datasource.Page,
) (instancePage datasource.List[datasource.Instance], err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return instancePage, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return instancePage, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&instancePage.Rows)
	return instancePage, err
}

func (r restReader) CountInstances(ctx context.Context, q datasource.CountQuery) ([]datasource.InstanceCount, error) {
	list, err := r.ListInstances(ctx, datasource.InstanceFilter{}, datasource.Page{})
	bucketStart := r.Info().Zone.BucketStart(time.Now(), q.BucketWidth)
	return []datasource.InstanceCount{{BucketStart: bucketStart, State: runningState, Count: len(list.Rows)}}, err
}

func (restReader) ReadInstanceDetail(context.Context, string) ([]datasource.Section, error) {
	return nil, nil
}

func (restReader) CountNonRunning(context.Context, datasource.CountQuery) ([]datasource.InstanceCount, error) {
	return nil, nil
}

func (restReader) ReadStartTimeRange(context.Context) (oldest, newest time.Time, err error) { return }

func (restReader) CountCapabilities() datasource.CountCapabilities {
	return datasource.CountCapabilities{RunningState: runningState}
}

func (restReader) ListTasks(
	context.Context, datasource.TaskFilter, datasource.Page,
) (datasource.List[datasource.Task], error) {
	return datasource.List[datasource.Task]{Rows: []datasource.Task{{ID: "approval"}}}, nil
}

func openRESTEngine(t *testing.T) *target.Connection {
	originalEngines := engines.All
	engines.All = append([]datasource.Engine{restEngine{}}, originalEngines...)
	t.Cleanup(func() { engines.All = originalEngines })
	mux := http.NewServeMux()
	mux.HandleFunc("GET /shop", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`[{"ID": "1"}, {"ID": "2"}]`))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	path := filepath.Join(t.TempDir(), "config.toml")
	configText := "[targets.a]\nengine = 'rest'\napi = '" + server.URL + "'\n[targets.a.rest]\ntenant = 'shop'\n"
	require.NoError(t, os.WriteFile(path, []byte(configText), 0o600))
	loadedConfig, err := config.Load(path, engines.ConfigSections())
	require.NoError(t, err)
	connection, err := target.Open(t.Context(), loadedConfig.Targets["a"], target.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, connection.Close()) })
	return connection
}

func TestEngineWithoutSQLIsCounted(t *testing.T) {
	connection := openRESTEngine(t)
	m := connection.NewMonitor(monitor.Selection{})
	m.Poll(t.Context())
	overview := m.Latest()
	require.NoError(t, overview.Err)
	require.Equal(t, []monitor.StateCount{{State: runningState, Count: 2}}, overview.States)
	_, err := connection.NewExecutor(t.Context())
	require.NoError(t, err)
}

func TestOptionalReadersAreUsedOrReportedAsUnsupported(t *testing.T) {
	source := openRESTEngine(t).Source
	tasks, err := source.ListTasks(t.Context(), datasource.TaskFilter{}, datasource.Page{Limit: 1})
	require.NoError(t, err)
	require.Len(t, tasks.Rows, 1)
	require.Empty(t, source.Info().NoTasksReason)

	_, err = source.CountBacklog(t.Context(), datasource.Scope{})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.EqualError(t, err, "the API has no queue")
	require.NotEmpty(t, source.Info().NoReceivedReason)
}

func TestDoctorExaminesEngineWithoutSQL(t *testing.T) {
	findings, err := new(doctor.Doctor).Examine(t.Context(), openRESTEngine(t).Source)
	require.NoError(t, err)
	statuses := map[string]doctor.Status{}
	for _, finding := range findings {
		require.NotEqual(t, doctor.Failed, finding.Status, finding.Check)
		statuses[finding.Check] = finding.Status
	}
	require.Equal(t, doctor.OK, statuses["instances"])
	require.Equal(t, doctor.Skipped, statuses["tree"])
	require.NotContains(t, statuses, "privileges")
}
