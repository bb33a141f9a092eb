package testenv

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		require.NoError(t, Exec(t.Context(), NewPostgresDatabase(t), "CREATE TABLE once (id int)"))
	}
}

func TestRoleRequiresPasswordAndIsReadOnly(t *testing.T) {
	dsn, role := NewPostgresDatabase(t), fmt.Sprint("reader", databaseCount.Load())
	require.NoError(t, Exec(t.Context(), dsn, "CREATE TABLE t (id int)"))
	require.NoError(t, GetSharedPostgres(t).CreateRole(t.Context(), role, "it's @ secret"))

	readerDSN := WithUser(dsn, role, "it's @ secret")
	require.NoError(t, Exec(t.Context(), readerDSN, "SELECT * FROM t"))
	require.ErrorContains(t, Exec(t.Context(), readerDSN, "DELETE FROM t"), "permission denied")
	require.ErrorContains(t, Exec(t.Context(), WithUser(dsn, role, "wrong"), "SELECT 1"), "authentication failed")
}

func TestDataPersistsAfterCrashAndRestart(t *testing.T) {
	server := StartDedicatedPostgres(t, PostgresOptions{})
	require.NoError(t, server.Exec(t.Context(), "CREATE TABLE kept (id int)"))
	server.Crash()
	require.Error(t, server.Exec(t.Context(), "SELECT 1"))
	require.NoError(t, server.Start(t.Context()))
	server.Stop()

	restartedServer := StartDedicatedPostgres(t, PostgresOptions{Dir: server.Dir})
	require.NoError(t, restartedServer.Exec(t.Context(), "SELECT * FROM kept"))
}

func TestKilledTestLeavesNoServerOrDirectory(t *testing.T) {
	const childEnv = "BPMTOP_TEST_CHILD"
	server := GetSharedPostgres(t)
	if os.Getenv(childEnv) != "" {
		fmt.Println(server.DSN("postgres"), server.Dir)
		_, _ = io.Copy(io.Discard, os.Stdin) // blocks until the parent kills this process
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childEnv+"=1")
	_, err := child.StdinPipe()
	require.NoError(t, err)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	dsn, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	require.NoError(t, Exec(t.Context(), dsn, "SELECT 1"))

	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	WaitUntil(t, "the removal of "+dir, func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	})
	require.Error(t, Exec(t.Context(), dsn, "SELECT 1"))
}
