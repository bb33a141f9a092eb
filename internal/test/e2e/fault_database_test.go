package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// databaseFault describes a fault to inject. It is prepared before the console starts.
type databaseFault struct {
	*testEnv
	settings                string
	injectFault, clearFault func()
	expectedError           string
	// staleSessionCount is the number of idle sessions whose disconnect the server cannot detect.
	staleSessionCount int
}

const poolSize = 4

func newRestartFault(t *testing.T) databaseFault {
	server := testenv.StartDedicatedPostgres(t, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	dsn, err := server.CreateDatabase(t.Context(), "engine")
	require.NoError(t, err)
	return databaseFault{
		testEnv: newTestEnvWithDSN(t, dsn), expectedError: "cannot reach",
		injectFault: server.Stop, clearFault: func() { require.NoError(t, server.Start(t.Context())) },
	}
}

func newBlackholeFault(triggerText string) func(*testing.T) databaseFault {
	return func(t *testing.T) databaseFault {
		e := newTestEnv(t)
		proxy := testenv.StartProxy(t, e.dsn.Host)
		e.dsn.Host = proxy.Address
		return databaseFault{
			testEnv: e, settings: "query_timeout = '3s'\n", expectedError: "no server response",
			staleSessionCount: poolSize,
			injectFault:       func() { proxy.SilenceAfter(triggerText) }, clearFault: proxy.Resume,
		}
	}
}

func newRevokedGrantFault(t *testing.T) databaseFault {
	e := newTestEnv(t)
	return databaseFault{
		testEnv: e, expectedError: "permission denied for table",
		injectFault: func() { e.execSQL("REVOKE ALL ON ALL TABLES IN SCHEMA public FROM %s", e.role) },
		clearFault:  e.grantAllPrivileges,
	}
}

func newLockFault(t *testing.T) databaseFault {
	e := newTestEnv(t)
	lockTx, err := e.Begin()
	require.NoError(t, err)
	return databaseFault{
		testEnv: e, expectedError: "a table is locked",
		injectFault: func() {
			_, err := lockTx.Exec("SET deadlock_timeout = '1min'; LOCK cube_instance, wftask IN ACCESS EXCLUSIVE MODE")
			require.NoError(t, err)
		},
		clearFault: func() { require.NoError(t, lockTx.Rollback()) },
	}
}

func TestConsoleRecoversFromDatabaseFault(t *testing.T) {
	t.Parallel()
	runConcurrently(t, map[string]func(*testing.T) databaseFault{
		"a restart": newRestartFault, "a revoked grant": newRevokedGrantFault, "locked tables": newLockFault,
		"silence between statements": newBlackholeFault("begin"),
		"silence in a statement":     newBlackholeFault("GROUP BY"),
	}, func(t *testing.T, newFault func(*testing.T) databaseFault) {
		fault := newFault(t)
		fault.writeConfig(t, fault.formatTarget("shop")+fault.settings)
		term := fault.startConsole("--since", "30d")
		parseTotal := func(screen string) int { return console{t: t}.parseStateCount(screen, "all") }
		term.WaitUntil("every instance", func(screen string) bool { return parseTotal(screen) == instanceCount })

		fault.injectFault()
		staleHeaderPattern := regexp.MustCompile(`✗[^\n]*\d+[sm] ago`)
		term.WaitUntil("the error, with the previous counts and their age", func(screen string) bool {
			return strings.Contains(unwrapLines(screen), fault.expectedError) && parseTotal(screen) == instanceCount &&
				staleHeaderPattern.MatchString(screen)
		})
		_, waitForExit := fault.startCommand(t, "states")

		typeCommand(term, "tasks")
		screen := term.WaitUntil("the error of the Tasks pane", func(screen string) bool {
			return !strings.Contains(screen, "Arrivals") && strings.Contains(screen, "tries again") &&
				strings.Contains(unwrapLines(screen), fault.expectedError)
		})
		require.NotContains(t, screen, "No tasks")
		term.Press("1")

		stdout, stderr, exitCode := waitForExit()
		require.Equal(t, 1, exitCode, stderr)
		require.Empty(t, stdout)
		require.Contains(t, stderr, fault.expectedError)

		fault.clearFault()
		fault.execSQL(`INSERT INTO cube_instance (cikey, state, process_id, creation_date, modify_date)
			SELECT -2, 1, 'Late', at, at FROM timezone('Asia/Kolkata', now()) at`)
		term.WaitUntil("the new instance, with no key pressed", func(screen string) bool {
			return parseTotal(screen) == instanceCount+1 && !strings.Contains(unwrapLines(screen), fault.expectedError)
		})
		require.LessOrEqual(t, fault.countSessions("true"), poolSize+fault.staleSessionCount)
		term.Press("q")
		require.Zero(t, term.WaitForExit())
		const holdsLockSQL = "pid IN (SELECT pid FROM pg_locks WHERE locktype = 'relation')"
		testenv.WaitUntil(t, "the sessions to end", func() bool {
			return fault.countSessions(holdsLockSQL) == 0 && fault.countSessions("true") <= fault.staleSessionCount
		})
	})
}

func TestFailedReadIsNotRenderedAsZero(t *testing.T) {
	t.Parallel()
	fault := newRevokedGrantFault(t)
	fault.writeConfig(t, fault.formatTarget("shop"))
	fault.injectFault()
	term := testenv.StartTerminal(t, fault.newCommand(t), 180, 40)
	term.WaitFor("Recovery")
	for _, pane := range []string{"Overview", "Instances", "Recovery", "Tasks", "Stats", "Events"} {
		typeCommand(term, pane)
		term.WaitForMatch(`(?m)^ *` + pane) // the breadcrumb below the pane
		screen := waitForMessage(term, fault.expectedError)
		require.NotRegexp(t, `(?i)(^|[\s│(])0([\s│)]|$)|✓|nothing is stuck|no (instances|tasks)`, screen, pane)
	}
}

func TestCancelledReadEndsOnTheServer(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeConfig(t, env.formatTarget("shop"))
	env.execSQL("ALTER TABLE wftask ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON wftask USING (pg_sleep(600) IS NULL)")
	cancelRead := func(description string, cancel func()) {
		testenv.WaitUntil(env.t, "the read to begin", func() bool { return env.countSessions(isSleepingSQL) > 0 })
		cancel()
		testenv.WaitUntil(t, "the end after "+description, func() bool { return env.countSessions(isSleepingSQL) == 0 })
	}

	process, waitForExit := env.startCommand(t, "tasks")
	cancelRead("SIGTERM", func() { require.NoError(t, process.Signal(syscall.SIGTERM)) })
	_, stderr, exitCode := waitForExit()
	require.Equal(t, "1 bpmtop: interrupted\n", fmt.Sprint(exitCode, " ", stderr))

	term := env.startConsole()
	typeCommand(term, "tasks")
	cancelRead("leaving the pane", func() { term.Press("1") })
	typeCommand(term, "tasks")
	cancelRead("quitting", func() { term.Press("q") })
	require.Zero(t, term.WaitForExit())
}
