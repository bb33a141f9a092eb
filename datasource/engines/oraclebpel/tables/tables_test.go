package tables_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

func TestLayoutsAreCreated(t *testing.T) {
	conformance.RunOnPostgresAndSQLite(t, func(t *testing.T, createDatabase conformance.DatabaseFactory) {
		for layout, foreignKeyCount := range map[tables.Layout]int{tables.V10g: 8, tables.V11g: 10, tables.V12c: 10} {
			store := conformance.OpenStore(t, createDatabase(t))
			require.NoError(t, store.Exec(t.Context(), layout.DDL(store.DB.Name())...))
			locations, err := store.DB.LocateTables(t.Context(), "wftask")
			require.NoError(t, err)
			keys, err := store.DB.ListForeignKeys(t.Context(), locations[0].Schema)
			require.NoError(t, err)
			require.Len(t, keys, foreignKeyCount, layout)
		}
	})
}
