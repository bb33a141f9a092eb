package activiti_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/fixture/flowablefixture"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

// testFixtureSchema checks that the benchmarks' fixture tables have no column or index that the engine lacks.
func (env testEnv) testFixtureSchema(t *testing.T) {
	engineFixture, dsn := flowablefixture.Fixture, testenv.NewPostgresDatabase(t)
	if env.isOperaton() {
		engineFixture = camundafixture.Fixture
	}
	require.NoError(t,
		testenv.Exec(t.Context(), dsn,
			strings.Join(slices.Concat(engineFixture.TableDDL("postgres"), engineFixture.IndexDDL("postgres")), ";")))
	tables := openSource(t, dsn, engine.Zone).Mapping.Tables
	require.Greater(t, len(tables), 10)
	for _, table := range tables {
		actualTable := env.source.Schema.Table(table.Name)
		for _, column := range table.Columns {
			require.True(t, actualTable.HasColumns(column.Name), "%s.%s", table.Name, column.Name)
		}
		for _, index := range table.Indexes {
			require.True(t, actualTable.IsIndexed(index.Columns...), "%s %v", table.Name, index.Columns)
		}
	}
}
