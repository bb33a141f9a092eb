//go:build unix

package actions_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/testenv"
)

// requireAtomicGroups requires each task group of insertOrphans to be fully deleted or equal to its initialRows.
// It returns the number of remaining tasks.
func (e *testEnv) requireAtomicGroups(initialRows map[string][]string) int {
	e.t.Helper()
	actualRows := e.dumpRows()
	for i := range len(initialRows) {
		id, rootID := fmt.Sprintf("t%05d", i), fmt.Sprintf("t%05d", i-i%3)
		if actualRows[rootID] == nil {
			e.Empty(actualRows[id], id)
		} else {
			e.Equal(initialRows[id], actualRows[id])
		}
	}
	return len(actualRows)
}

// finishAndRestore purges the remaining orphans, restores every run, and requires the rows to equal initialRows.
func (e *testEnv) finishAndRestore(cli testCLI, initialRows map[string][]string) {
	cli.runCommand(0, "purge", "tasks", "--orphaned", "--yes", "--rate", "0")
	e.Empty(e.listRowKeys())
	for _, run := range e.listRuns() {
		e.restoreArchive(run.BeginRecord.Run)
	}
	e.Equal(initialRows, e.dumpRows())
}

// smallBatchArgs is the command line of a purge with one task group per transaction.
var smallBatchArgs = []string{"purge", "tasks", "--orphaned", "--yes", "--rate", "30"}

func TestPurgeIsAtomicUnderSIGKILL(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		env.insertOrphans(900)
		initialRows, cli := env.dumpRows(), env.configureCLI(env.dsn, writableSettings)
		randomSource := rand.New(rand.NewPCG(1, 2))
		// The kill delay is random below maxDelay, which converges on the duration of one transaction.
		maxDelay := 20 * time.Millisecond
		args, uncommittedCount, remainingCount := smallBatchArgs, 0, len(initialRows)
		for iteration := range 25 {
			delay := time.Duration(randomSource.Int64N(int64(maxDelay)))
			env.Equal(-1, cli.interruptCommand(syscall.SIGKILL, delay, args...).exitCode)
			currentCount := env.requireAtomicGroups(initialRows)
			if currentCount == remainingCount {
				uncommittedCount++
				maxDelay = maxDelay * 5 / 4
			} else {
				remainingCount = currentCount
				maxDelay = maxDelay * 3 / 4
			}
			args = smallBatchArgs
			if iteration%2 == 0 {
				args = []string{"apply", env.getLastRun().BeginRecord.Run, "--yes", "--rate", "30"}
			}
		}
		env.NotZero(uncommittedCount, "no kill came before a commit")
		env.Less(uncommittedCount, 25, "no kill came after a commit")
		env.finishAndRestore(cli, initialRows)
	})
}

// startProxy returns a fault proxy for the PostgreSQL database, and the DSN that connects through it.
func (e *testEnv) startProxy() (*testenv.Proxy, string) {
	dsn, err := url.Parse(e.dsn)
	e.NoError(err)
	proxy := testenv.StartProxy(e.t, dsn.Host)
	dsn.Host = proxy.Address
	return proxy, dsn.String()
}

func TestPurgeIsAtomicWhenConnectionDrops(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertOrphans(600)
	initialRows := env.dumpRows()
	proxy, proxyDSN := env.startProxy()
	cli := env.configureCLI(proxyDSN, writableSettings)
	remainingCount, unknownCount := len(initialRows), 0
	for messageCount := range 40 { // covers each statement of a transaction, its COMMIT and the response
		proxy.DropAfter("DELETE FROM", messageCount)
		result := cli.runCommand(1, smallBatchArgs...)
		deletedCount := remainingCount - env.requireAtomicGroups(initialRows)
		doneCount := len(result.filterIDs("done"))
		env.Contains([]int{doneCount, doneCount + len(result.filterIDs("unknown"))}, deletedCount, result.stderr)
		env.NotZero(env.getLastRun().EndRecord.Time)
		remainingCount -= deletedCount
		unknownCount += len(result.filterIDs("unknown"))
	}
	env.NotZero(unknownCount, "no connection was dropped during a commit")
	env.finishAndRestore(env.configureCLI(env.dsn, writableSettings), initialRows)
}

func TestFullDiskStopsPurgeWithoutDataLoss(t *testing.T) {
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertOrphans(300)
	env.execSQL("INSERT INTO wfattachment SELECT 't00250', 1, 'scan', string_agg(sha256(n::text::bytea), '') " +
		"FROM generate_series(1, 20000) n")
	initialRows, cli := env.dumpRows(), env.configureCLI(env.dsn, writableSettings)
	// A file size limit causes a partial write, as a full disk does.
	argv := cli.newCommand(orphanPurgeArgs...).Args
	limitedCommand := exec.Command("sh", append([]string{"-c", `ulimit -f 200 && exec "$@"`, "sh"}, argv...)...)
	result := cli.startCommand(limitedCommand)()
	env.Equal(1, result.exitCode)
	env.Contains(result.stderr, "cannot write the archive")
	env.Equal(300-len(result.filterIDs("done")), env.requireAtomicGroups(initialRows))
	env.Contains(env.listRowKeys(), "t00250")
	env.finishAndRestore(cli, initialRows)
}

func TestSignalStopsRunWithCompleteJournal(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(600)
	cli, remainingCount := env.configureCLI(env.dsn, writableSettings), 600
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		result := cli.interruptCommand(signal, 0, smallBatchArgs...)
		env.Equal(1, result.exitCode, result.stderr)
		env.Len(result.rows, remainingCount)
		remainingCount -= len(result.filterIDs("done"))
		env.Len(env.listRowKeys(), remainingCount)
		run := env.getLastRun()
		env.Equal("stopped by the operator", run.EndRecord.Reason)
		env.Empty(run.PendingIDs)
		env.Equal(len(result.filterIDs("done")), run.Counts[datasource.OutcomeDone])
	}
	env.Len(cli.runCommand(0, "apply", env.getLastRun().BeginRecord.Run, "--yes").filterIDs("done"), remainingCount)
}

// waitForSession waits until the existence of another database session that matches condition equals isExpected.
func (e *testEnv) waitForSession(condition string, isExpected bool) {
	e.t.Helper()
	query := "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND "
	testenv.WaitUntil(e.t, fmt.Sprintf("EXISTS (%s) = %t", condition, isExpected), func() bool {
		return len(e.queryText(query+condition)) > 0 == isExpected
	})
}

// killPurgeBeforeCommit sends SIGKILL to a purge whose archive is on disk and whose COMMIT the proxy has discarded.
// It returns the run id, after the server has rolled the transaction back.
func (e *testEnv) killPurgeBeforeCommit() string {
	proxy, proxyDSN := e.startProxy()
	// txid_current is the column name in the response to the transaction's last query.
	proxy.SilenceAfter("txid_current\x00")
	cli := e.configureCLI(proxyDSN, writableSettings)
	cmd := cli.newCommand(orphanPurgeArgs...)
	waitForExit := cli.startCommand(cmd)
	e.t.Cleanup(func() { _ = cmd.Process.Kill() })
	testenv.WaitUntil(e.t, "an archive part and a discarded COMMIT", func() bool {
		partPaths, err := filepath.Glob(filepath.Join(e.target.StateDir, "archives", "*", "000001.zst"))
		e.NoError(err)
		return len(partPaths) == 1 && proxy.DiscardedByteCount() > 0
	})
	e.NoError(cmd.Process.Kill())
	e.Equal(-1, waitForExit().exitCode)
	proxy.Close()
	e.waitForSession("backend_xid IS NOT NULL", false)
	return e.getLastRun().BeginRecord.Run
}

func TestRestoreSkipsArchiveOfUncommittedPurge(t *testing.T) {
	for name, isSameStateDir := range map[string]bool{"one state directory": true, "two state directories": false} {
		t.Run(name, func(t *testing.T) {
			env := newPurgeEnv(t)
			initialChecksums := env.readChecksums()
			killedRunID := env.killPurgeBeforeCommit()
			env.Equal(initialChecksums, env.readChecksums())

			env.execSQL("UPDATE wftask SET title = 'edited'")
			expectedChecksums := env.readChecksums()
			firstProcess := env.configureCLI(env.dsn, writableSettings)
			expectedReason := "archived a newer copy"
			if !isSameStateDir {
				// The first state directory has no newer archive, so only the commit log identifies the stale one.
				env.target.StateDir = t.TempDir()
				expectedReason = "was rolled back"
			}
			secondProcess := env.configureCLI(env.dsn, writableSettings)
			secondProcess.runCommand(0, orphanPurgeArgs...)
			committedRunID := env.getLastRun().BeginRecord.Run

			result := firstProcess.runCommand(0, "restore", killedRunID, "--yes")
			env.Len(result.filterIDs("skipped"), 2)
			env.Contains(result.rows[0].Reason, expectedReason)
			secondProcess.runCommand(0, "restore", committedRunID, "--yes")
			env.Equal(expectedChecksums, env.readChecksums())
		})
	}
}

func TestServerReleasesRowLocksAfterSIGSTOP(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"between statements": "SELECT 1",
		"while receiving rows": "INSERT INTO wfmessageattribute (taskid, name, blobvalue) " +
			"SELECT 'a', n, repeat('x', 1000000)::bytea FROM generate_series(1, 25) n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newPurgeEnv(t)
			env.execSQL(statement, "CREATE TABLE barrier ()")
			env.execSQL("CREATE FUNCTION wait_for_barrier() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 "+
				"AS $$ BEGIN PERFORM FROM barrier; RETURN NULL; END $$",
				"CREATE TRIGGER t BEFORE DELETE ON wfmessageattribute EXECUTE FUNCTION wait_for_barrier()")
			expectedChecksums := env.readChecksums()
			cli := env.configureCLI(env.dsn, writableSettings)
			cmd := cli.newCommand(orphanPurgeArgs...)
			var waitForExit func() commandResult
			env.NoError(env.db.Write(t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
				_, err := tx.Exec(ctx, "LOCK barrier")
				waitForExit = cli.startCommand(cmd)
				t.Cleanup(func() { _ = cmd.Process.Kill() })
				env.waitForSession("wait_event_type = 'Lock'", true)
				env.NoError(cmd.Process.Signal(syscall.SIGSTOP))
				return err
			}))
			stoppedAt := time.Now()
			env.waitForSession("backend_xid IS NOT NULL", false)
			env.Less(time.Since(stoppedAt), time.Minute, "the locks must be released before the default query_timeout")
			env.NoError(cmd.Process.Signal(syscall.SIGCONT))
			env.Equal(1, waitForExit().exitCode)
			env.Equal(expectedChecksums, env.readChecksums())
		})
	}
}
