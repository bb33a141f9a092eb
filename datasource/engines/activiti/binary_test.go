package activiti_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/test/testenv"
)

// newCommand returns a command that runs the bpmtop binary with args, and this engine as its target.
func (env testEnv) newCommand(t *testing.T, args ...string) *exec.Cmd {
	stateDir := t.TempDir()
	configPath := filepath.Join(stateDir, "config.toml")
	require.NoError(t, os.WriteFile(configPath, []byte(env.FormatConfig()), 0o600))
	t.Setenv("XDG_STATE_HOME", stateDir)
	return exec.Command(testenv.RequireBinary(t), append([]string{"--config", configPath}, args...)...)
}

func (env testEnv) runCommand(t *testing.T, expectedExitCode int, args ...string) string {
	t.Helper()
	cmd := env.newCommand(t, args...)
	output, err := cmd.CombinedOutput()
	require.Equal(t, expectedExitCode, cmd.ProcessState.ExitCode(), "%v\n%s", err, output)
	return string(output)
}

func (env testEnv) testCommands(t *testing.T) {
	order, payment, _ := env.startFailedOrder(t, "commands")
	trail := env.runCommand(t, 0, "trail", order.ID, "--output", "csv")
	require.Contains(t, trail, "time,event,activity,detail,")
	require.Contains(t, trail, "+05:30,callActivity,Take payment,"+payment.ID)
	require.Contains(t, env.runCommand(t, 1, "trail", "absent"), "not found")

	require.Contains(t, env.runCommand(t, 2, "cancel", order.ID, "--skip", "lunch", "--yes"), `skip option "lunch"`)
	if env.isOperaton() {
		require.Contains(t, env.runCommand(t, 0, "cancel", order.ID, "--skip", "subprocesses", "--yes"), "run on")
		require.Equal(t, datasource.Cancelled, env.readInstance(t, order.ID).State.Class)
		require.Equal(t, datasource.Running, env.readInstance(t, payment.ID).State.Class)
	}
}

func (env testEnv) testTrailPane(t *testing.T) {
	order, payment, charge := env.startFailedOrder(t, "pane")
	term := testenv.StartTerminal(t, env.newCommand(t), 140, 30)
	term.WaitFor("Trail")
	term.Press("7")
	term.WaitFor("No trail is open")
	term.Press("/")
	term.Type(order.ID)
	term.Press("enter")
	term.WaitFor("Trail of "+order.ID, "= variable set", "✓ callActivity", "● callActivity", "■■", "following")

	term.Press("home", "down", "down", "down", "enter") // opens the running call activity
	term.WaitFor("Trail of "+payment.ID, "Pay by card")
	env.EndOutage(t, "pane")
	requireOutcome(t, env.writer.Recover, charge.Items[0], outcomeQueued)
	term.WaitForMatch(`›.*paymentEnd`)
	term.Press("esc")
	term.WaitForMatch(`orderEnd`)
	term.Press("q")
	require.Zero(t, term.WaitForExit())
}
