package ibmbpc_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/ibmfixture"
)

var baseTime = time.Date(2025, time.June, 2, 12, 0, 0, 0, time.UTC)

func addSeconds(seconds int) time.Time { return baseTime.Add(time.Duration(seconds) * time.Second) }

func formatPIID(instanceNumber int) string {
	return ibmfixture.NewID(ibmfixture.InstanceKind, instanceNumber).Text("_PI")
}

// testEnv is a database with an audit log to which a test adds events.
type testEnv struct {
	*require.Assertions
	t        *testing.T
	layout   ibmfixture.Layout
	store    *fixture.Store
	target   config.Target
	rowCount int
}

func newTestEnv(t *testing.T, createDatabase conformance.DatabaseFactory, layout ibmfixture.Layout) *testEnv {
	env := &testEnv{Assertions: require.New(t), t: t, layout: layout}
	env.target = config.Target{
		Name: "test", DSN: createDatabase(t), Writable: true, Production: new(false), StateDir: t.TempDir(),
	}
	if layout == ibmfixture.V51 {
		env.target.EngineZone.Location = time.UTC
	}
	env.store = conformance.OpenStore(t, env.target.DSN)
	env.execStatements(layout.BuildTableDDL(env.store.DB.Name())...)
	return env
}

// runOnEachSchema runs test on every database and layout.
func runOnEachSchema(t *testing.T, runTest func(*testEnv)) {
	for name, createDatabase := range databases {
		for _, layout := range []ibmfixture.Layout{ibmfixture.V51, ibmfixture.V85} {
			t.Run(name+"/"+string(layout), func(t *testing.T) { runTest(newTestEnv(t, createDatabase, layout)) })
		}
	}
}

func (env *testEnv) execStatements[T ~string](statements ...T) {
	env.NoError(env.store.Exec(env.t.Context(), statements...))
}

func (env *testEnv) insertRows(rows ...fixture.Row) {
	env.NoError(env.store.ApplyDiff(env.t.Context(), nil, rows))
}

// logEvents inserts eventPairs, which alternates event codes and offsets in seconds from baseTime. Later rows get lower
// ALIDs, so that no test depends on ALID order.
func (env *testEnv) logEvents(instanceNumber, activityNumber int, eventPairs []int, extraColumns ...any) {
	owner := fixture.Instance{ID: instanceNumber, Root: instanceNumber, Process: fixture.Process{Name: "Claim"}}
	var rows []fixture.Row
	for ; len(eventPairs) > 0; eventPairs = eventPairs[2:] {
		env.rowCount++
		rows = append(rows, env.layout.NewEventRow(ibmfixture.NewIDValue(1, 1e6-env.rowCount), eventPairs[0],
			addSeconds(eventPairs[1]), owner, activityNumber, extraColumns...))
	}
	env.insertRows(rows...)
}

func (env *testEnv) openConnection() *target.Connection {
	connection, err := target.Open(env.t.Context(), env.target, target.Options{})
	env.NoError(err)
	env.t.Cleanup(func() { env.NoError(connection.Close()) })
	return connection
}

func listAll[F, T any](
	t *testing.T, readPage func(context.Context, F, datasource.Page) (datasource.List[T], error), filter F,
) []T {
	rows, err := datasource.Collect(datasource.All(t.Context(), readPage, filter))
	require.NoError(t, err)
	return rows
}

func (env *testEnv) listInstances() map[string]datasource.Instance {
	instancesByID := map[string]datasource.Instance{}
	for _, instance := range listAll(env.t, env.openConnection().Source.ListInstances, datasource.InstanceFilter{}) {
		env.NotContains(instancesByID, instance.ID)
		instancesByID[instance.ID] = instance
	}
	return instancesByID
}
