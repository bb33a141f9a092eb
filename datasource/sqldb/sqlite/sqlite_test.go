package sqlite_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/test/dialecttest"
)

func TestConformance(t *testing.T) {
	dialecttest.Run(t, dialecttest.Database{
		NewDSN: func(t testing.TB) string {
			path := filepath.Join(t.TempDir(), "needs escaping?#.db")
			require.NoError(t, os.WriteFile(path, nil, 0o600))
			return sqlite.BuildDSN(path)
		},
		EndlessQuery:      "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT count(*) FROM r",
		HasPartialIndexes: true,
	})
}
