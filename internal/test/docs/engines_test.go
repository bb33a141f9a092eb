package docs

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource/engines"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/config"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/demo/samples"
	"bpmtop/internal/target"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/fixture/flowablefixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/testenv"
)

// fixturesWithoutSample lists the engines that have no sample, or only a file-based sample with fewer capabilities.
var fixturesWithoutSample = []fixture.Fixture{
	oraclefixture.All[2], camundafixture.Fixture, flowablefixture.Fixture, ibmfixture.All[1],
}

func TestEngineTableMatchesCapabilities(t *testing.T) {
	pageText, err := os.ReadFile(repositoryDir + "/docs/engines.md")
	require.NoError(t, err)
	for _, name := range engines.ListNames() {
		t.Run(name, func(t *testing.T) {
			checkTarget := func(ctx context.Context, targetConfig config.Target) error {
				assert.Contains(t, string(pageText),
					"\n| `"+name+"` | "+formatCapabilities(ctx, t, targetConfig)+" |\n")
				return nil
			}
			isEngine := func(f fixture.Fixture) bool { return f.Engine.Name == name }
			fixtureIndex := slices.IndexFunc(fixturesWithoutSample, isEngine)
			if fixtureIndex >= 0 {
				dsn := createEmptySchema(t, fixturesWithoutSample[fixtureIndex], "public")
				targetConfig := config.Target{DSN: dsn, API: "http://127.0.0.1:0"}
				targetConfig.EngineZone.Location = time.UTC
				require.NoError(t, checkTarget(t.Context(), targetConfig))
				return
			}
			require.Contains(t, samples.ByEngine, name, "add a sample, or an entry to fixturesWithoutSample")
			params := sample.Params{Now: time.Now(), Instances: 10, Days: 1}
			checkDefault := func(ctx context.Context, c config.Config) error {
				return checkTarget(ctx, c.Targets[c.DefaultTarget])
			}
			require.NoError(t, samples.ByEngine[name].Run(t.Context(), name, params, checkDefault))
		})
	}
}

// formatCapabilities returns the Markdown table cells that list the reads and writes supported for targetConfig.
func formatCapabilities(ctx context.Context, t *testing.T, targetConfig config.Target) string {
	connection, err := target.Open(ctx, targetConfig, target.Options{})
	require.NoError(t, err)
	defer connection.Close()
	writer, err := connection.NewWriter(ctx)
	require.NoError(t, err)
	mapping := connection.Source.(*sqlsource.Source).Mapping
	cells := []string{}
	for _, ok := range []bool{
		slices.ContainsFunc(mapping.Instances, func(i sqlsource.Instances) bool { return i.Parent != "" }),
		len(mapping.Queue) > 0, len(mapping.Tasks) > 0, len(mapping.Trail) > 0 || mapping.Service != nil,
		writer.Recover.Apply != nil, writer.Cancel.Apply != nil && writer.Suspend.Apply != nil &&
			writer.Resume.Apply != nil,
	} {
		cells = append(cells, map[bool]string{true: "yes", false: "no"}[ok])
	}
	if len(mapping.Queue) > 0 && writer.Recover.Apply == nil {
		cells[4] = "your program"
	}
	purgeSupport := map[string]bool{
		"instances": writer.PurgeInstances.Apply != nil, "tasks": writer.Tasks != nil, "audit": writer.Audit != nil,
	}
	maps.DeleteFunc(purgeSupport, func(_ string, ok bool) bool { return !ok })
	return strings.Join(append(cells, cmp.Or(strings.Join(slices.Sorted(maps.Keys(purgeSupport)), ", "), "no")), " | ")
}

// createEmptySchema creates the tables of engineFixture in a new PostgreSQL database, and returns its DSN.
func createEmptySchema(t *testing.T, engineFixture fixture.Fixture, schema string) (dsn string) {
	dsn = testenv.NewPostgresDatabase(t)
	ddl := slices.Concat([]string{"CREATE SCHEMA IF NOT EXISTS " + schema, "SET search_path = " + schema},
		engineFixture.TableDDL("postgres"), engineFixture.IndexDDL("postgres"))
	require.NoError(t, testenv.Exec(t.Context(), dsn, strings.Join(ddl, ";")))
	return dsn
}
