package login

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

const (
	commandTimeout = 2 * time.Minute
	userName       = "operator"
	validPassword  = "valid-password"
)

// testEnv holds the home directory and the config file with which the bpmtop binary runs.
type testEnv struct {
	*testing.T
	homeDir string
	// password is the value of the environment variable PASSWORD.
	password string
}

func newTestEnv(t *testing.T) *testEnv {
	t.Parallel()
	return &testEnv{T: t, homeDir: t.TempDir(), password: validPassword}
}

func (e *testEnv) resolvePath(name string) string { return filepath.Join(e.homeDir, name) }

// setTarget writes a config with one writable target. Each of settings is a line of TOML.
func (e *testEnv) setTarget(settings ...string) {
	configText := "[targets.shop]\nproduction = false\nwritable = true\nrefresh = '100ms'\nbudget = '100%'\n" +
		strings.Join(settings, "\n")
	require.NoError(e, os.WriteFile(e.resolvePath("config.toml"), []byte(configText), 0o600))
}

// setDatabaseTarget calls setTarget with dsn, the time zone of the demo data, and settings.
func (e *testEnv) setDatabaseTarget(dsn string, settings ...string) {
	e.setTarget(fmt.Sprintf("dsn = %q", dsn), "password_env = 'PASSWORD'", "engine_zone = 'Asia/Kolkata'",
		strings.Join(settings, "\n"))
}

// newCommand returns a bpmtop command with args. It is sent SIGTERM after commandTimeout or when the test ends.
func (e *testEnv) newCommand(args ...string) *exec.Cmd {
	binaryPath := testenv.RequireBinary(e)
	ctx, cancel := context.WithTimeout(e.Context(), commandTimeout)
	e.Cleanup(cancel)
	command := exec.CommandContext(ctx, binaryPath, args...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.Dir = e.homeDir
	command.Env = []string{
		"HOME=" + e.homeDir, "TMPDIR=" + e.homeDir, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color",
		"LC_ALL=C.UTF-8", "BPMTOP_CONFIG=" + e.resolvePath("config.toml"), "PASSWORD=" + e.password,
	}
	return command
}

// runCommand runs bpmtop with args, asserts exit code 0, and returns its stdout.
func (e *testEnv) runCommand(args ...string) string {
	e.Helper()
	var stderr strings.Builder
	command := e.newCommand(args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(e, err, "%v: %s%s", args, stdout, &stderr)
	return string(stdout)
}

// runFailingCommand runs bpmtop with args, asserts a non-zero exit code, and returns its stdout and stderr.
func (e *testEnv) runFailingCommand(args ...string) string {
	e.Helper()
	command := e.newCommand(args...)
	output, _ := command.CombinedOutput() // the exit code is checked
	require.Positive(e, command.ProcessState.ExitCode(), "%v: %s", args, output)
	require.NotContains(e, string(output), e.password)
	return string(output)
}

// process is a running bpmtop command whose stdout and stderr are redirected to outputPath.
type process struct {
	*exec.Cmd
	env        *testEnv
	outputPath string
}

func (e *testEnv) startCommand(args ...string) process {
	output, err := os.CreateTemp(e.homeDir, "output")
	require.NoError(e, err)
	defer output.Close()
	command := e.newCommand(args...)
	command.Stdout = output
	command.Stderr = output
	require.NoError(e, command.Start())
	e.Cleanup(func() { _ = command.Wait() })
	return process{Cmd: command, env: e, outputPath: output.Name()}
}

// waitForOutput waits until the output matches the regular expression pattern.
func (p process) waitForOutput(pattern string) {
	p.env.Helper()
	readOutput := func() string {
		output, err := os.ReadFile(p.outputPath)
		require.NoError(p.env, err)
		return string(output)
	}
	expression := regexp.MustCompile(pattern)
	testenv.WaitUntil(p.env, pattern, func() bool { return expression.MatchString(readOutput()) }, readOutput)
}

// stop sends SIGTERM and requires exit code 0.
func (p process) stop() {
	require.NoError(p.env, p.Process.Signal(syscall.SIGTERM))
	require.NoError(p.env, p.Wait())
}
