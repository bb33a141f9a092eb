// Package e2e runs the real binary and compares its output with independent sources: an engine's API, or SQL.
package e2e

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// client runs bpmtop with an isolated home and temporary directory.
type client struct {
	homeDir, tempDir string
	env              []string
}

func newClient(t *testing.T) *client {
	testClient := &client{homeDir: t.TempDir(), tempDir: t.TempDir()}
	testClient.env = []string{"HOME=" + testClient.homeDir, "TMPDIR=" + testClient.tempDir, "TERM=xterm-256color",
		"LC_ALL=C.UTF-8"}
	return testClient
}

// writeConfig writes configTOML to a config file and sets BPMTOP_CONFIG to its path for subsequent commands.
func (c *client) writeConfig(t *testing.T, configTOML string) {
	path := filepath.Join(t.TempDir(), "config.toml")
	require.NoError(t, os.WriteFile(path, []byte(configTOML), 0o600))
	c.env = append(c.env, "BPMTOP_CONFIG="+path)
}

func (c *client) newCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.RequireBinary(t), args...)
	cmd.Env, cmd.Dir = c.env, c.homeDir
	return cmd
}

// startCommand starts bpmtop with args. It returns the process, and a function that waits for its exit.
func (c *client) startCommand(
	t *testing.T, args ...string,
) (*os.Process, func() (stdout, stderr string, exitCode int)) {
	var stdoutBuffer, stderrBuffer bytes.Buffer
	cmd := c.newCommand(t, args...)
	cmd.Stdout, cmd.Stderr = &stdoutBuffer, &stderrBuffer
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process, func() (string, string, int) {
		defer time.AfterFunc(testenv.WaitTimeout, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // cmd.ProcessState has the status
		return stdoutBuffer.String(), stderrBuffer.String(), cmd.ProcessState.ExitCode()
	}
}

// tryCommand runs bpmtop with args and returns its output and exit code, without asserting success.
func (c *client) tryCommand(t *testing.T, args ...string) (stdout, stderr string, exitCode int) {
	_, waitForExit := c.startCommand(t, args...)
	return waitForExit()
}

// runCommand runs bpmtop with args, asserts exit code 0, and returns its stdout.
func (c *client) runCommand(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, exitCode := c.tryCommand(t, args...)
	require.Zero(t, exitCode, "%v: %s%s", args, stdout, stderr)
	return stdout
}

// requireNoFiles asserts that homeDir and tempDir are empty.
func (c *client) requireNoFiles(t *testing.T) {
	t.Helper()
	for _, dir := range []string{c.homeDir, c.tempDir} {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, entries)
	}
}

// startHeadlessDemo starts `bpmtop demo --headless` with args, and returns the printed config and the command.
func (c *client) startHeadlessDemo(t *testing.T, args ...string) (configText string, demoCommand *exec.Cmd) {
	demoCommand = c.newCommand(t, append([]string{"demo", "--headless"}, args...)...)
	stdout, err := demoCommand.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demoCommand.Start())
	t.Cleanup(func() {
		_ = demoCommand.Process.Signal(syscall.SIGTERM) // fails if the test has stopped it
		_ = demoCommand.Wait()
	})
	output, err := io.ReadAll(stdout)
	require.NoError(t, err)
	require.NoError(t, toml.Unmarshal(output, &struct{}{}))
	return string(output), demoCommand
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// requireErrorLine runs bpmtop with args and asserts that it exits with expectedExitCode, and that stderr is one
// line that contains expectedTexts and no password.
func (c *client) requireErrorLine(t *testing.T, args []string, expectedExitCode int, expectedTexts ...string) {
	t.Helper()
	stdout, stderr, exitCode := c.tryCommand(t, args...)
	require.Empty(t, stdout)
	require.Len(t, splitLines(stderr), 1, stderr)
	require.Equal(t, expectedExitCode, exitCode, stderr)
	require.NotContains(t, stderr, "hunter2")
	for _, expectedText := range expectedTexts {
		require.Contains(t, stderr, expectedText)
	}
}
