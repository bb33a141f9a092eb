package panes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
)

func TestEngineWithoutQueueShowsTroubledCount(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.StartConsole(env.NewCommand("", "demo", "--engine", "stambia", "--instances", "4000"), 80, 24)
	console.WaitForMatch(`\n +! \d+ troubled(?s:.*)process +troubled +running`)
	console.Press(panetest.Recovery.Key)
	console.WaitFor("Not available: Stambia has no recovery queue", "esc goes back")
}

func TestIncompleteQueueIsNeverReportedAsEmpty(t *testing.T) {
	env := panetest.NewEnv(t)
	env.Exec("DROP TABLE invoke_message")
	const reason = "INVOKE_MESSAGE is missing or not granted"
	env.OpenConsole("").WaitFor(" stuck ", reason)

	env.Exec("DELETE FROM dlv_message; DELETE FROM wi_exception; DELETE FROM work_item")
	configText := env.FormatTarget("one", "") + env.FormatTarget("two", "")
	console := env.StartConsole(env.NewCommand(configText, "--target", "one"), 80, 24)
	assert.NotContains(t, console.WaitFor("Only part of the recovery queue can be read", reason), "Nothing is stuck")
	assert.Contains(t, console.SaveHandoverNote("one"), reason)
	console.Press("T")
	console.WaitForMatch(`two +\? only part of its queue`)
}

func TestEmptyWindowShowsHint(t *testing.T) {
	env := panetest.NewEnv(t)
	cmd := env.NewCommand(env.FormatTarget("shop", ""),
		"--since", "2001-01-01", "--until", "2001-01-02", "--process", "ReviewCredit")
	console := env.StartConsole(cmd, 80, 24)
	console.WaitFor("No instance started", "w widens the window")
	console.Press(panetest.Instances.Key)
	console.WaitFor("No instances.", "w widens the window")
	console.Press(panetest.Stats.Key)
	console.WaitFor("nothing to report", "w chooses another window")
}
