//go:build oracle

package oraclebpel_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/testenv"
)

const realDSNEnv = "BPMTOP_TEST_ORACLE_DSN"

func init() { schemaFactories["real"] = createScratchSchema }

// createScratchSchema requires an empty schema, and drops only the tables that it created.
func createScratchSchema(t testing.TB, layout tables.Layout) string {
	dsn := os.Getenv(realDSNEnv)
	if dsn == "" {
		testenv.Skip(t, "%s is not set", realDSNEnv)
	}
	store := conformance.OpenStore(t, dsn)
	var existingCount int
	const query = "SELECT COUNT(*) FROM user_objects WHERE object_type IN ('TABLE', 'VIEW', 'SYNONYM')"
	require.NoError(t, store.DB.Read(t.Context(), query, func(row sqldb.Row) error { return row.Scan(&existingCount) }))
	require.Zero(t, existingCount, "%s must name a user whose schema is empty", realDSNEnv)

	for tableIndex, create := range layout.BuildTableDDL("oracle") {
		require.NoError(t, store.Exec(t.Context(), create))
		t.Cleanup(func() {
			require.NoError(t,
				store.Exec(context.Background(), "DROP TABLE "+layout.Tables()[tableIndex].Name+" PURGE"))
		})
	}
	require.NoError(t, store.Exec(t.Context(), layout.BuildIndexDDL()...))
	time.Sleep(6 * time.Second) // a read-only transaction fails with ORA-01466 on a newly created table
	return dsn
}

func TestConformanceOnOracle(t *testing.T) {
	for _, layout := range tables.Layouts {
		t.Run("real/"+string(layout), func(t *testing.T) {
			f, noDDL := oraclefixture.New(layout), func(string) []string { return nil }
			f.TableDDL, f.IndexDDL = noDDL, noDDL
			conformance.Run(t, f, func(t testing.TB) string { return createScratchSchema(t, layout) })
		})
	}
}
