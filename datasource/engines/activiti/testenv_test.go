package activiti_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/camunda"
	"bpmtop/datasource/engines/flowable"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/testenv/engine"
)

// testEnv is a real engine with a bpmtop source and writer connected to it.
type testEnv struct {
	*engine.Engine
	source *sqlsource.Source
	writer datasource.Writer
}

func newTestEnv(t *testing.T, runningEngine *engine.Engine) testEnv {
	source := openSource(t, runningEngine.DSN, engine.Zone)
	require.Equal(t, runningEngine.Product.Engine, source.Info().Engine)
	return testEnv{Engine: runningEngine, source: source,
		writer: source.Engine.NewWriter(source, datasource.API{URL: runningEngine.REST.URL})}
}

// openSource detects Camunda or Flowable at dsn, and returns its source with zone as the engine's time zone.
func openSource(t *testing.T, dsn, zone string) *sqlsource.Source {
	db, err := drivers.Open(sqldb.Options{DSN: dsn})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	installation, err := sqlsource.Detect(t.Context(), db, []sqlsource.Engine{camunda.Engine, flowable.Engine}, "")
	require.NoError(t, err)
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	return sqlsource.New(installation, sqlsource.Settings{
		Zone: datasource.Zone{Location: location}, MinAge: datasource.MinAge{Default: datasource.DefaultMinAge},
	})
}

func (env testEnv) isOperaton() bool { return env.Product.Name == engine.Operaton.Name }

func listAll[F, T any](
	t *testing.T, readPage func(context.Context, F, datasource.Page) (datasource.List[T], error), filter F,
) []T {
	t.Helper()
	rows, err := datasource.Collect(datasource.All(t.Context(), readPage, filter))
	require.NoError(t, err)
	return rows
}

func (env testEnv) readInstance(t *testing.T, id string) datasource.Instance {
	t.Helper()
	instances := listAll(t, env.source.ListInstances, datasource.InstanceFilter{IDs: []string{id}})
	require.Len(t, instances, 1)
	return instances[0]
}

func (env testEnv) listItems(t *testing.T, instanceID string) []datasource.RecoveryItem {
	t.Helper()
	return listAll(t, env.source.ListRecoveryItems, datasource.RecoveryItemFilter{InstanceIDs: []string{instanceID}})
}

func (env testEnv) readTree(t *testing.T, id string) datasource.Tree {
	t.Helper()
	tree, err := env.source.ReadTree(t.Context(), id)
	require.NoError(t, err)
	return tree
}

// startFailedOrder starts an order whose charge fails with outage, and returns the three open instances.
func (env testEnv) startFailedOrder(t *testing.T, outage string) (order, payment, charge datasource.Node) {
	t.Helper()
	id := env.MustStartInstance(t, "order", outage, "outage", outage)
	env.WaitUntilIdle(t)
	nodes := env.readTree(t, id).Nodes
	findNode := func(process string) datasource.Node {
		nodeIndex := slices.IndexFunc(nodes, func(node datasource.Node) bool { return node.Process.Name == process })
		require.GreaterOrEqual(t, nodeIndex, 0, process)
		return nodes[nodeIndex]
	}
	return findNode("order"), findNode("payment"), findNode("charge")
}

// requireOutcome applies operation to subject, requires the expected outcome, and returns the result's reason.
func requireOutcome[T any](
	t *testing.T, operation datasource.Operation[T], subject T, expected datasource.Outcome,
) (reason string) {
	t.Helper()
	results := operation.Apply(t.Context(), []T{subject})
	require.Len(t, results, 1)
	require.Equal(t, expected, results[0].Outcome, results[0].Reason)
	return results[0].Reason
}

// joinCells returns the cells of the section with title, each followed by "|". It fails t if any section has an error.
func joinCells(t *testing.T, sections []datasource.Section, title string) (joinedCells string) {
	t.Helper()
	for _, section := range sections {
		require.NoError(t, section.Err, section.Title)
		for _, cell := range slices.Concat(section.Rows...) {
			if section.Title == title {
				joinedCells += cell.Text + "|"
			}
		}
	}
	return joinedCells
}

func (env testEnv) readInstanceDetail(t *testing.T, id, title string) string {
	t.Helper()
	sections, err := env.source.ReadInstanceDetail(t.Context(), id)
	require.NoError(t, err)
	return joinCells(t, sections, title)
}

func (env testEnv) readItemDetail(t *testing.T, item datasource.RecoveryItem, title string) string {
	t.Helper()
	sections, err := env.source.ReadRecoveryItemDetail(t.Context(), item)
	require.NoError(t, err)
	return joinCells(t, sections, title)
}

// formatSteps formats the steps of kind as event:activity:detail, with the suffix … for an open step.
func (env testEnv) formatSteps(t *testing.T, id string, kind datasource.StepKind) (stepLines []string) {
	t.Helper()
	trail, err := env.source.ReadAuditTrail(t.Context(), id)
	require.NoError(t, err)
	for _, step := range trail.Steps {
		require.WithinDuration(t, time.Now(), step.Time, time.Hour)
		stepLine := step.Event + ":" + step.Activity + ":" + step.Detail
		if step.Kind == kind && step.Open {
			stepLines = append(stepLines, stepLine+"…")
		} else if step.Kind == kind {
			stepLines = append(stepLines, stepLine)
		}
	}
	return stepLines
}
