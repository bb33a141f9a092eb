package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

const diskFullMessage = "no space left on device"

func newSmallDiskEnv(t *testing.T) (*testEnv, testenv.Disk) {
	disk, e := testenv.MountSmallDisk(t), newTestEnv(t)
	e.stateDir = filepath.Join(disk.Dir, "state")
	return e, disk
}

func listFileNames(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Each iteration leaves one more free page, so ENOSPC occurs in the plan, the journal or the archive.
func TestPurgeOnFullDiskDeletesOnlyJournalledTasks(t *testing.T) {
	t.Parallel()
	env, disk := newSmallDiskEnv(t)
	env.writeConfig(t, env.formatTarget("shop")+writableSettings)
	const orphanCount = 200
	env.insertOrphanedTasks(orphanCount)
	initialChecksums, output := env.computeChecksums(), ""
	for freePageCount, isFinished := 0, false; !isFinished; freePageCount++ {
		require.Less(t, freePageCount, 100, output)
		deletedIDs := env.readTaskIDs()
		disk.WriteFiller(freePageCount)
		_, stderr, exitCode := env.tryCommand(t, "purge", "tasks", "--orphaned", "--yes")
		disk.RemoveFiller()
		output += stderr
		isFinished = exitCode == 0
		if !isFinished {
			require.Contains(t, stderr, diskFullMessage)
		}

		journal, _ := env.readJournal()
		for id := range env.readTaskIDs() {
			delete(deletedIDs, id)
		}
		for _, line := range slices.DeleteFunc(journal, func(l journalLine) bool { return l.Event != "sending" }) {
			for _, id := range line.IDs {
				delete(deletedIDs, id)
			}
		}
		require.Empty(t, deletedIDs, "deleted without a journal entry")
		env.runCommand(t, "journal")
		env.restoreAllArchives(initialChecksums)
		require.NoError(t, os.RemoveAll(env.stateDir))
	}
	for _, expectedError := range []string{"cannot save the plan", "cannot write the journal",
		"cannot write the archive"} {
		require.Contains(t, output, expectedError)
	}
}

func TestCommandsOnFullDiskCorruptNoFile(t *testing.T) {
	t.Parallel()
	e, disk := newSmallDiskEnv(t)
	var requestCount atomic.Int64
	engine := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }))
	defer engine.Close()
	e.writeConfig(t, e.formatTarget("shop")+writableSettings+formatLoadScenario("shop", engine.URL))
	e.insertOrphanedTasks(10)
	existingPath, resultsPath := filepath.Join(disk.Dir, "existing"), filepath.Join(disk.Dir, "run.json")
	require.NoError(t, os.WriteFile(existingPath, []byte("original"), 0o600))
	disk.WriteFiller(0)

	e.requireErrorLine(t, []string{"purge", "tasks", "--orphaned", "--save-plan", existingPath}, 1, diskFullMessage)
	e.requireErrorLine(t, []string{"recover", "--process", "ChargeCard", "--export", existingPath}, 1, diskFullMessage)
	e.requireErrorLine(t, []string{"inject", "--scenario", "ping", "--yes"}, 2, "cannot write the journal",
		diskFullMessage)
	require.Zero(t, requestCount.Load(), "a request was sent without a journal entry")

	stdout, stderr, exitCode := e.tryCommand(t, "inject", "--url", engine.URL, "--target", "shop", "--no-follow",
		"--results", resultsPath, "--yes", "--output", "json", "--config", e.writeConfigWithFreeDisk(t))
	require.Equal(t, 1, exitCode, stderr)
	require.Contains(t, stderr, diskFullMessage)
	require.Contains(t, stdout, `"ok":1`, "the result is still printed")

	redirectedCommand := e.newCommand(t, "instances", "--output", "csv")
	file, err := os.Create(filepath.Join(disk.Dir, "list.csv"))
	require.NoError(t, err)
	defer file.Close()
	var stderrBuffer strings.Builder
	redirectedCommand.Stdout, redirectedCommand.Stderr = file, &stderrBuffer
	require.EqualError(t, redirectedCommand.Run(), "exit status 1")
	require.Contains(t, stderrBuffer.String(), diskFullMessage)

	content, err := os.ReadFile(existingPath)
	require.NoError(t, err)
	require.Equal(t, "original", string(content))
	require.Equal(t, []string{"existing", "filler", "list.csv", "state"}, listFileNames(t, disk.Dir), "no partial file")
}

// writeConfigWithFreeDisk writes a config whose state_dir is not on the full disk, and returns its path.
func (e *testEnv) writeConfigWithFreeDisk(t *testing.T) string {
	otherEnv, path := *e, filepath.Join(t.TempDir(), "config.toml")
	otherEnv.stateDir = t.TempDir()
	require.NoError(t, os.WriteFile(path, []byte(otherEnv.formatTarget("shop")+writableSettings), 0o600))
	return path
}

func TestConsoleReportsFullDisk(t *testing.T) {
	t.Parallel()
	env, disk := newSmallDiskEnv(t)
	env.writeConfig(t, env.formatTarget("shop")+writableSettings)
	env.insertOrphanedTasks(10)
	initialChecksums, term := env.computeChecksums(), env.startConsole()
	disk.WriteFiller(0)

	for _, saveCommand := range []string{"export list.csv", "note note.md"} {
		command, name, _ := strings.Cut(saveCommand, " ")
		typeCommand(term, command+" "+filepath.Join(disk.Dir, name))
		term.WaitForMatch(`(?i)nothing was saved.*` + diskFullMessage)
		term.Press("down")
		term.WaitForAbsence(diskFullMessage)
	}
	require.Equal(t, []string{"filler"}, listFileNames(t, disk.Dir))
	planPurge(term)
	confirmDialog(term)
	waitForMessage(term, diskFullMessage)
	waitForMessage(term, "Nothing was changed")
	require.Equal(t, initialChecksums, env.computeChecksums())

	disk.RemoveFiller()
	term.Press("enter")
	planPurge(term)
	confirmDialog(term)
	term.WaitFor("Result: ")
	require.Zero(t, env.countRows(t, "wftask WHERE instanceid = '999'"))
}
