package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// interruption stops a run with signal, or by closing the terminal if signal is nil.
type interruption struct {
	isConsole bool
	signal    os.Signal
	// isStalled is true if the in-flight work is never unblocked.
	isStalled bool
}

var interruptions = map[string]interruption{
	"SIGHUP to a command":    {signal: syscall.SIGHUP},
	"SIGTERM to a command":   {signal: syscall.SIGTERM, isStalled: true},
	"SIGHUP to the console":  {isConsole: true, signal: syscall.SIGHUP, isStalled: true},
	"SIGTERM to the console": {isConsole: true, signal: syscall.SIGTERM},
	"a terminal that drops":  {isConsole: true},
}

// interruptRun starts a run, interrupts it once isBlocked returns true, and calls releaseBlock unless i.isStalled.
// It returns stdout, which is empty for the console.
func (i interruption) interruptRun(
	env *testEnv, planInConsole func(*testenv.Terminal), args []string, isBlocked func() bool, releaseBlock func(),
) (stdout string) {
	if i.isStalled {
		releaseBlock = func() {}
	}
	if !i.isConsole {
		process, waitForExit := env.startCommand(env.t, args...)
		testenv.WaitUntil(env.t, "the run", isBlocked)
		require.NoError(env.t, process.Signal(i.signal))
		releaseBlock()
		stdout, stderr, exitCode := waitForExit()
		require.Equal(env.t, 1, exitCode, stderr)
		return stdout
	}
	term := env.startConsole()
	planInConsole(term)
	confirmDialog(term)
	testenv.WaitUntil(env.t, "the run", isBlocked)
	if i.signal == nil {
		term.HangUp()
	} else {
		term.Signal(i.signal)
	}
	releaseBlock()
	exitCode := term.WaitForExit()
	require.GreaterOrEqual(env.t, exitCode, 0, "the console was terminated by the signal")
	require.True(env.t, i.signal == nil || exitCode == 0 && term.IsRestored(), term.Screen())
	return ""
}

// blockPurgeSQL blocks a transaction that would leave fewer tasks than test.floor.
const blockPurgeSQL = `CREATE SCHEMA test; CREATE TABLE test.floor AS SELECT count(*) - 500 AS tasks FROM wftask;
	CREATE FUNCTION test.hold() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN
		WHILE (SELECT count(*) FROM wftask) < (SELECT tasks FROM test.floor) LOOP PERFORM pg_sleep(0.2); END LOOP;
		RETURN NULL;
	END $$;
	CREATE TRIGGER hold AFTER DELETE ON wftask EXECUTE FUNCTION test.hold()`

func TestInterruptedPurgeJournalsEveryTask(t *testing.T) {
	t.Parallel()
	runConcurrently(t, interruptions, func(t *testing.T, i interruption) {
		env := newTestEnv(t)
		env.writeConfig(t, env.formatTarget("shop")+writableSettings)
		env.insertOrphanedTasks(3000)
		env.execSQL(blockPurgeSQL)
		initialChecksums, deletedIDs := env.computeChecksums(), env.readTaskIDs()

		stdout := i.interruptRun(env, planPurge, []string{"purge", "tasks", "--orphaned", "--yes", "--output", "json"},
			func() bool { return env.countSessions(isSleepingSQL) > 0 },
			func() { env.execSQL("UPDATE test.floor SET tasks = tasks - 2000") })
		testenv.WaitUntil(t, "the sessions to end", func() bool { return env.countSessions("true") == 0 })
		for id := range env.readTaskIDs() {
			delete(deletedIDs, id)
		}
		require.NotEmpty(t, deletedIDs)

		journal, truncatedCount := env.readJournal()
		require.Zero(t, truncatedCount)
		outcomes := map[string]string{}
		for _, line := range journal {
			for _, id := range line.IDs {
				outcomes[id] = line.Outcome
			}
			require.Contains(t, []string{"", "stopped by the operator", "the run was stopped"}, line.Reason)
		}
		require.Subset(t, []string{"done", "failed"}, slices.Collect(maps.Values(outcomes)), "no outcome is unknown")
		maps.DeleteFunc(outcomes, func(_, outcome string) bool { return outcome != "done" })
		require.Equal(t, slices.Sorted(maps.Keys(deletedIDs)), slices.Sorted(maps.Keys(outcomes)))
		endRecord := journal[len(journal)-1]
		require.Equal(t, []any{"end", "stopped by the operator", len(deletedIDs)},
			[]any{endRecord.Event, endRecord.Reason, endRecord.Summary.Done})
		if !i.isConsole {
			rows := slices.DeleteFunc(parseJSONRows(t, stdout), func(r record) bool { return r["outcome"] != "done" })
			require.Len(t, rows, len(deletedIDs))
		}
		env.restoreAllArchives(initialChecksums)
	})
}

// blockingServer responds to the first responseCount requests, and blocks later requests until released is closed.
type blockingServer struct {
	*httptest.Server
	requestCount, blockedCount atomic.Int64
	released                   chan struct{}
}

func startBlockingServer(t *testing.T, responseCount int64) *blockingServer {
	server := &blockingServer{released: make(chan struct{})}
	server.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var released chan struct{} // nil for later requests, so that the run cannot finish
		switch requestNumber := server.requestCount.Add(1); {
		case requestNumber <= responseCount:
			return
		case requestNumber <= responseCount+loadThreadCount:
			released = server.released
		}
		server.blockedCount.Add(1)
		select {
		case <-released:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return server
}

const loadThreadCount = 10

func (s *blockingServer) isEveryThreadBlocked() bool { return s.blockedCount.Load() == loadThreadCount }

func TestInterruptedLoadRunCountsEveryRequest(t *testing.T) {
	t.Parallel()
	runConcurrently(t, interruptions, func(t *testing.T, i interruption) {
		const responseCount = 30
		env, engine := newTestEnv(t), startBlockingServer(t, responseCount)
		env.writeConfig(t, env.formatTarget("shop")+writableSettings+formatLoadScenario("shop", engine.URL))

		args := strings.Fields("inject --scenario ping --threads 10 --loops 50 --results run.json --yes")
		i.interruptRun(env, planLoad, args, engine.isEveryThreadBlocked, func() { close(engine.released) })
		engine.Close() // waits for in-flight requests

		journal, truncatedCount := env.readJournal()
		require.Zero(t, truncatedCount)
		require.Len(t, journal, 2)
		summary := journal[1].Summary
		require.Equal(t, "stopped", journal[1].Reason)
		require.EqualValues(t, engine.requestCount.Load(), summary.OK+summary.Unknown)
		require.Equal(t, summary.Sent, summary.OK+summary.Unknown+summary.Failed)
		if i.isStalled {
			require.Equal(t, []int{responseCount, loadThreadCount}, []int{summary.OK, summary.Unknown})
		}
		if !i.isConsole {
			var savedResult struct{ Sent, OK int }
			resultJSON, err := os.ReadFile(filepath.Join(env.homeDir, "run.json"))
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(resultJSON, &savedResult))
			require.Equal(t, []int{summary.Sent, summary.OK}, []int{savedResult.Sent, savedResult.OK})
		}
	})
}

func TestASignalAtThePasswordPromptRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	dsn := testenv.WithUser(testenv.NewPostgresDatabase(t), "nobody", "")
	term := testenv.StartTerminal(t, newClient(t).newCommand(t, "states", "--dsn", dsn), 80, 24)
	term.WaitFor("Password for")
	term.Signal(syscall.SIGTERM)
	require.Positive(t, term.WaitForExit())
	require.True(t, term.IsRestored())
}
