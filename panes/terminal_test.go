package panes_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
	"bpmtop/tui"
)

func TestPanesRespectTerminalCapabilities(t *testing.T) {
	const colourPattern, reversePattern = `\x1b\[(\d+;)*([349][0-8]|10\d)[;m]`, `\x1b\[(\d+;)*7[;m]`
	tabs := []panetest.Tab{
		panetest.Overview, panetest.Instances, panetest.Tree, panetest.Recovery,
		panetest.Tasks, panetest.Inject, panetest.Stats,
	}
	for envAssignment, expected := range map[string]tui.Capabilities{
		"TERM=vt100":   {NoColour: true, ASCII: true},
		"NO_COLOR=yes": {NoColour: true},
		"LC_ALL=C":     {ASCII: true},
		"TERM=screen":  {},
	} {
		t.Run(envAssignment, func(t *testing.T) {
			env := panetest.NewEnv(t)
			cmd := env.NewCommand(env.FormatTarget("shop", ""))
			cmd.Env = append(cmd.Env, envAssignment)
			console := env.StartConsole(cmd, 80, 24)
			console.WaitFor("Processes")
			for _, tab := range tabs {
				console.SelectTab(tab) // also asserts that the cursor is drawn as a character
				if expected.ASCII {
					assert.NotRegexp(t, `[^\n -~]|\?\?`, console.Screen())
				}
				if expected.NoColour {
					assert.NotRegexp(t, colourPattern, console.StyledScreen())
					assert.Regexp(t, reversePattern, console.StyledScreen())
				} else {
					assert.Regexp(t, colourPattern, console.StyledScreen())
				}
			}
		})
	}
}

func TestSIGHUPDuringRunCompletesJournal(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole(panetest.Writable + panetest.RecoverCommand)
	console.SelectTab(panetest.Recovery)
	console.Press("r")
	console.Confirm()
	console.WaitUntil("the first call of recover_command", func(string) bool {
		_, err := os.Stat(env.Path(panetest.RecoveredFile))
		return err == nil
	})
	console.Signal(syscall.SIGHUP)
	assert.Zero(t, console.WaitForExit())
	assert.NotContains(t, console.Screen(), "Recovery", "the screen is restored")
	assert.Contains(t, env.ReadFile("state/bpmtop/journal*.jsonl"), `"event":"end"`)
}
