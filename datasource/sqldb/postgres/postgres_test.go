package postgres_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/dialecttest"
	"bpmtop/internal/test/testenv"
)

func TestConformance(t *testing.T) {
	dialecttest.Run(t, dialecttest.Database{
		NewDSN: testenv.NewPostgresDatabase, EndlessQuery: "SELECT pg_sleep(3600)", HasPartialIndexes: true,
	})
}

func TestRejectedLoginIsNotRetried(t *testing.T) {
	server := testenv.GetSharedPostgres(t)
	require.NoError(t, server.CreateRole(t.Context(), "rejected", "right"))
	db := dialecttest.Open(t, sqldb.Options{DSN: testenv.WithUser(server.DSN("postgres"), "rejected", "hunter2")})
	var readerGroup sync.WaitGroup
	for range 10 {
		readerGroup.Go(func() {
			_, err := db.HasRows(t.Context(), "SELECT 1")
			assert.Equal(t, sqldb.KindLogin, sqldb.GetErrorKind(err))
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
	readerGroup.Wait()
	logData, err := os.ReadFile(server.LogFile())
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(logData), `authentication failed for user "rejected"`))
}

func TestReconnectsAfterRestart(t *testing.T) {
	server := testenv.StartDedicatedPostgres(t, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	db := dialecttest.Open(t, sqldb.Options{DSN: server.DSN("postgres")})
	runQuery := func() error {
		_, err := db.HasRows(t.Context(), "SELECT 1")
		return err
	}
	require.NoError(t, runQuery())
	require.NoError(t, server.Restart(t.Context()))
	require.NoError(t, runQuery())
	server.Stop()
	require.Equal(t, sqldb.KindConnection, sqldb.GetErrorKind(runQuery()))
	require.NoError(t, server.Start(t.Context()))
	require.NoError(t, runQuery())
}
