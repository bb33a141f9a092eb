//go:build unix

package actions_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/actions/journal"
	"bpmtop/internal/test/testenv"
)

// testCLI runs the bpmtop executable with the config file at configPath.
type testCLI struct {
	t          *testing.T
	configPath string
	stateDir   string
}

func newTestCLI(t *testing.T, configText, stateDir string) testCLI {
	path := filepath.Join(t.TempDir(), "config.toml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "%s\nstate_dir = %q\n", configText, stateDir), 0o600))
	return testCLI{t: t, configPath: path, stateDir: stateDir}
}

const writableSettings = "writable = true\nproduction = false\n"

func (e *testEnv) configureCLI(dsn, settingsText string) testCLI {
	configText := fmt.Sprintf("[targets.test]\ndsn = %q\nengine_zone = 'UTC'\n%s", dsn, settingsText)
	return newTestCLI(e.t, configText, e.target.StateDir)
}

func (c testCLI) newCommand(args ...string) *exec.Cmd {
	return exec.Command(testenv.RequireBinary(c.t), append(args, "--config", c.configPath, "--output", "json")...)
}

type resultRow struct{ ID, Action, Outcome, Reason string }

type commandResult struct {
	exitCode int
	rows     []resultRow
	stderr   string
}

func (c commandResult) filterIDs(outcome string) (ids []string) {
	for _, row := range c.rows {
		if row.Outcome == outcome {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// startCommand starts cmd, and returns a function that waits for its exit.
func (c testCLI) startCommand(cmd *exec.Cmd) (waitForExit func() commandResult) {
	var stdout, stderrBuffer bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderrBuffer
	require.NoError(c.t, cmd.Start())
	return func() commandResult {
		_ = cmd.Wait()
		result := commandResult{exitCode: cmd.ProcessState.ExitCode(), stderr: stderrBuffer.String()}
		if result.exitCode >= 0 && stdout.Len() > 0 {
			require.NoError(c.t, json.Unmarshal(stdout.Bytes(), &result.rows), stdout.String())
		}
		return result
	}
}

func (c testCLI) runCommand(exitCode int, args ...string) commandResult {
	c.t.Helper()
	result := c.startCommand(c.newCommand(args...))()
	firstRows := result.rows[:min(5, len(result.rows))]
	require.Equal(c.t, exitCode, result.exitCode, "%v: %s%v", args, result.stderr, firstRows)
	return result
}

func (c testCLI) countSendingRecords() (recordCount int) {
	_, err := journal.New(c.stateDir).Read("", func(record journal.Record) error {
		if record.Event == journal.Sending {
			recordCount++
		}
		return nil
	})
	require.NoError(c.t, err)
	return recordCount
}

// interruptCommand runs args, and sends signal when delay has elapsed after the first new Sending record.
func (c testCLI) interruptCommand(signal syscall.Signal, delay time.Duration, args ...string) commandResult {
	initialCount, cmd := c.countSendingRecords(), c.newCommand(args...)
	waitForExit := c.startCommand(cmd)
	testenv.WaitUntil(c.t, "a new Sending record", func() bool { return c.countSendingRecords() > initialCount })
	time.Sleep(delay)
	_ = cmd.Process.Signal(signal) // the process may have exited
	return waitForExit()
}

func (e *testEnv) getLastRun() *journal.Run {
	runs := e.listRuns()
	return runs[len(runs)-1]
}
