package docs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// runner runs a page's commands in an isolated home directory, with substitutes for its example values.
type runner struct {
	*testing.T
	homeDir string
	env     []string
	hasDemo bool
}

func newRunner(t *testing.T) *runner {
	testenv.SkipIfShort(t)
	docsRunner := &runner{T: t, homeDir: t.TempDir()}
	docsRunner.env = []string{
		"HOME=" + docsRunner.homeDir, "TMPDIR=" + t.TempDir(), "TERM=xterm-256color", "LC_ALL=C.UTF-8",
		"BPMTOP_CONFIG=demo.toml",
	}
	docsRunner.writeFile("demo.toml", "")
	return docsRunner
}

func (r *runner) writeFile(name, content string) {
	require.NoError(r, os.WriteFile(filepath.Join(r.homeDir, name), []byte(content), 0o600))
}

func (r *runner) newCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.RequireBinary(r), args...)
	cmd.Dir, cmd.Env = r.homeDir, slices.Clone(r.env)
	return cmd
}

// runInvocation runs args and asserts that it opens the console, starts a server or exits with 0, as applicable.
func (r *runner) runInvocation(args invocation) {
	r.Logf("bpmtop %s", args)
	cobraCommand, err := parseCommand(args)
	require.NoError(r, err)
	name, hasFlag := strings.TrimPrefix(cobraCommand.CommandPath(), "bpmtop "), cobraCommand.Flags().Changed
	switch name {
	case "purge instances":
		r.runPurge(args)
		return
	case "purge audit":
		r.runPurge(args, "--config", r.createAuditLog())
		return
	}
	cmd := r.buildCommand(name, args, hasFlag)
	switch {
	case hasFlag("help") || hasFlag("version"):
		r.runCommand(cmd)
	case hasFlag("headless") || name == "watch":
		r.runUntilFirstLine(cmd)
	case name == "bpmtop" || name == "demo" && !hasFlag("dsn"):
		console := testenv.StartTerminal(r, cmd, 120, 40)
		console.WaitFor("Overview", "States")
		console.Press("q")
		require.Zero(r, console.WaitForExit(), console.Screen())
	case name == "check":
		output, _ := cmd.CombinedOutput() // the demo simulates an outage, so the exit code may be non-zero
		require.Regexp(r, "^BPMTOP (OK|WARNING|CRITICAL)", string(output))
	default:
		r.runCommand(cmd)
	}
}

func (r *runner) runCommand(cmd *exec.Cmd) []byte {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(r, err, "%s\n%s%s", cmd, stdout, &stderr)
	return stdout
}

// startCommand starts cmd and returns its stdout. stop sends SIGTERM and asserts that cmd exits with 0.
func (r *runner) startCommand(cmd *exec.Cmd) (stdout io.Reader, stop func()) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(r, err)
	require.NoError(r, cmd.Start())
	return stdout, func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait returns an error if cmd has already failed
		_, _ = io.Copy(io.Discard, stdout)
		require.NoError(r, cmd.Wait(), "%s\n%s", cmd, &stderr)
	}
}

// runUntilFirstLine starts cmd and stops it after it prints the first line of a config or a digest.
func (r *runner) runUntilFirstLine(cmd *exec.Cmd) {
	stdout, stop := r.startCommand(cmd)
	_, err := bufio.NewReader(stdout).ReadString('\n')
	stop()
	require.NoError(r, err)
}

type row struct{ ID, Run string }

// readFirstRow runs bpmtop with args and returns the first row of its JSON output.
func (r *runner) readFirstRow(args ...string) row {
	var rows []row
	require.NoError(r, json.Unmarshal(r.runCommand(r.newCommand(append(args, "--output", "json")...)), &rows))
	require.NotEmpty(r, rows, args)
	return rows[0]
}
