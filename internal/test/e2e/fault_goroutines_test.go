package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"bpmtop/internal/atomicfile"
	"bpmtop/internal/cli"
	"bpmtop/internal/test/testenv"
)

// countFileEnv makes this test binary run as bpmtop, under goleak and the race detector. Its value is the path of
// a file to which the goroutine count is written periodically.
const countFileEnv = "BPMTOP_TEST_GOROUTINE_COUNT_FILE"

func TestMain(m *testing.M) {
	countPath := os.Getenv(countFileEnv)
	if countPath == "" {
		m.Run()
		return
	}
	go writeGoroutineCounts(countPath)
	ignoreWriterOption := goleak.IgnoreAnyFunction("bpmtop/internal/test/e2e.writeGoroutineCounts")
	exitCode := cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	deadline := time.Now().Add(testenv.WaitTimeout / 3)
	for goleak.Find(ignoreWriterOption) != nil { // Find retries with a backoff
		if time.Now().After(deadline) {
			fmt.Printf("%.2500s", goleak.Find(ignoreWriterOption))
			os.Exit(70)
		}
	}
	os.Exit(exitCode)
}

func writeGoroutineCounts(path string) {
	for range time.Tick(200 * time.Millisecond) {
		goroutineCount := strconv.Itoa(runtime.NumGoroutine())
		_ = atomicfile.WriteFile(path, strings.NewReader(goroutineCount)) // retried on the next tick
	}
}

// startLeakCheckedConsole starts a console with args. It exits with code 0 only if it leaks no goroutine.
func (e *testEnv) startLeakCheckedConsole(args ...string) (term *testenv.Terminal, countGoroutines func() int) {
	executablePath, err := os.Executable()
	require.NoError(e.t, err)
	countPath, cmd := filepath.Join(e.t.TempDir(), "count"), exec.Command(executablePath, args...)
	cmd.Env, cmd.Dir = append(slices.Clone(e.env), countFileEnv+"="+countPath), e.homeDir
	return e.startTerminal(cmd), func() (goroutineCount int) {
		_ = os.Remove(countPath) // discards an outdated sample
		testenv.WaitUntil(e.t, "a goroutine count", func() bool {
			countText, _ := os.ReadFile(countPath)
			goroutineCount, _ = strconv.Atoi(string(countText))
			return goroutineCount > 0
		})
		return goroutineCount
	}
}

func TestConsoleLeaksNoGoroutine(t *testing.T) {
	t.Parallel()
	env, engine := newTestEnv(t), startBlockingServer(t, 30)
	env.insertOrphanedTasks(3000)
	env.execSQL(blockPurgeSQL)
	env.writeConfig(t, env.formatTarget("east")+writableSettings+formatLoadScenario("east", engine.URL)+
		env.formatTarget("west"))
	term, countGoroutines := env.startLeakCheckedConsole("--target", "west")
	initialCount := countGoroutines()

	const roundCount = 6
	for range roundCount {
		switchTarget(term, "east")
		term.Press("2", "4", "5", "8", "9", "1") // each read is cancelled by the next key
		switchTarget(term, "west")
	}
	switchTarget(term, "east")
	planPurge(term)
	confirmDialog(term)
	testenv.WaitUntil(env.t, "the purge", func() bool { return env.countSessions(isSleepingSQL) > 0 })
	term.Press("esc")
	term.WaitFor("Result: ")
	term.Press("enter")
	planLoad(term)
	confirmDialog(term)
	testenv.WaitUntil(env.t, "the load", engine.isEveryThreadBlocked)
	term.WaitFor("x stop")
	term.Press("x")
	term.WaitFor("again")
	switchTarget(term, "west")

	testenv.WaitUntil(env.t, "the old sessions to end", func() bool { return env.countSessions("true") <= poolSize })
	testenv.WaitUntil(t, "the goroutines to end", func() bool { return countGoroutines() < initialCount+roundCount })
	term.Press("q")
	require.Zero(t, term.WaitForExit(), term.Screen())
	require.True(t, term.IsRestored())
}
