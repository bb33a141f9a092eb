//go:build unix

package actions_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/testenv"
)

func newDedicatedServerEnv(t *testing.T) (*testEnv, *testenv.PostgresServer) {
	server := testenv.StartDedicatedPostgres(t, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	return newTestEnv(t, func(testing.TB) string { return server.DSN("postgres") }, tables.V10g), server
}

// readSentIDs returns the ids that a recover command has appended to path.
func readSentIDs(path string) []string {
	fileContent, _ := os.ReadFile(path) // the file does not exist before the first call
	return strings.Fields(string(fileContent))
}

func TestRecoveryStopsWhenDatabaseRestartReleasesLock(t *testing.T) {
	t.Parallel()
	env, server := newDedicatedServerEnv(t)
	env.insertMessages("Order", time.Hour, generateIDs(23)...)
	sentPath := filepath.Join(t.TempDir(), "sent")
	// The first operator's command receives one batch, and blocks before it sends the second item.
	scriptPath := env.writeTempFile("recover",
		`cut -d '"' -f 4 | { read -r id; echo "$id" >> "$1"; sleep "$2"; cat >> "$1"; }`)
	newOperator := func(delaySeconds string) testCLI {
		env.target.StateDir = t.TempDir()
		setting := fmt.Sprintf("recover_command = ['sh', %q, %q, %q]", scriptPath, sentPath, delaySeconds)
		return env.configureCLI(env.dsn, writableSettings+setting)
	}
	args := []string{"recover", "--process", "Order", "--yes", "--canary", "0", "--watch", "0s"}
	firstOperator := newOperator("100")
	waitForFirstExit := firstOperator.startCommand(firstOperator.newCommand(args...))
	testenv.WaitUntil(t, "the first sent id", func() bool { return len(readSentIDs(sentPath)) == 1 })
	env.execSQL("DELETE FROM invoke_message WHERE message_guid = '" + readSentIDs(sentPath)[0] + "'")
	env.NoError(server.Restart(t.Context()))

	result := waitForFirstExit()
	env.Equal(1, result.exitCode)
	env.Contains(result.stderr, "lost its database lock")
	newOperator("0").runCommand(1, args...)
	env.ElementsMatch(generateIDs(23), readSentIDs(sentPath))
}

// fakeLock is a datasource.Lock whose Verify returns an error after lostSignal is closed.
type fakeLock struct{ lostSignal chan struct{} }

func (l fakeLock) Verify() error {
	select {
	case <-l.lostSignal:
		return errors.New("connection reset")
	default:
		return nil
	}
}

func (fakeLock) Release() {}

func TestLockIsVerifiedBeforeEachBatch(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertMessages("Order", time.Hour, generateIDs(23)...)
	lock := fakeLock{lostSignal: make(chan struct{})}
	env.target.Lock = func(context.Context, string) (datasource.Lock, bool, error) { return lock, true, nil }
	sentCount := 0
	env.target.Writer.Recover.Apply = func(_ context.Context, items []datasource.RecoveryItem) []datasource.Result {
		if sentCount == 0 {
			close(lock.lostSignal)
		}
		sentCount += len(items)
		return env.markHandled(items)
	}
	report := env.runPlan(env.createPlan(orderRecovery), actions.RunOptions{Rate: actions.Off, Canary: actions.Off})
	env.Contains(report.StopReason, "lost its database lock")
	env.Equal(10, sentCount)
	env.True(report.Resumable)
}

func TestResumedRecoverySendsNoItemTwice(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertMessages("Order", time.Hour, generateIDs(8)...)
	// The script appends its ids to sentPath. On its first call, it kills bpmtop before printing a result.
	sentPath := filepath.Join(t.TempDir(), "sent")
	scriptPath := env.writeTempFile("recover",
		`test -e "$1" || first=yes; cut -d '"' -f 4 >> "$1"; test -z "$first" || kill -9 $PPID`)
	setting := fmt.Sprintf("recover_command = ['sh', %q, %q]", scriptPath, sentPath)
	cli := env.configureCLI(env.dsn, writableSettings+setting)
	cli.runCommand(-1, "recover", "--process", "Order", "--yes")
	runID := env.getLastRun().BeginRecord.Run
	env.Equal(generateIDs(3), cli.runCommand(0, "journal", runID).filterIDs("unknown"))

	result := cli.runCommand(1, "apply", runID, "--yes", "--canary", "0", "--watch", "0s")
	env.Equal(generateIDs(3), result.filterIDs("unknown"))
	env.Equal(generateIDs(8)[3:], result.filterIDs("failed"), "the script leaves the items in the queue")
	env.Equal(generateIDs(8), readSentIDs(sentPath))
	cli.runCommand(2, "apply", runID, "--yes")
}
