package inject_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/result"
	"bpmtop/internal/test/panetest"
)

func TestLoadRunStartsPausesStopsAndExports(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.StartConsole(env.NewCommand("", "demo", "--instances", "200"), 120, 30)
	startRun := func(summary string) {
		console.Press("s")
		console.WaitFor("Send load to demo?", summary)
		console.Confirm()
	}
	// The start key is rendered without parentheses (enabled) after the run's goroutine has returned.
	waitForRunEnd := func(state string) { console.WaitForMatch(state + `(?s:.*)[^(]s again`) }
	console.WaitFor("Processes")
	console.SelectTab(panetest.Inject)
	console.Press("down", "down")
	console.WaitFor("RequestQuote", "s sends 500 requests")

	console.Press("c", "down", "down", "down", "down", "down")
	console.Submit("10")
	console.WaitFor("Duplicates: value must be from 0%")
	console.Submit("%")
	console.WaitFor("10% duplicates")
	startRun("500 requests")
	waitForRunEnd("Finished")
	console.WaitFor("450 ok", "50 failed", "conflictingReceive")
	console.WaitForMatch(`completed +450`)
	console.Submit(":export run.json")
	console.WaitFor("Saved the result")
	savedResult, err := result.Read(env.Path("run.json"))
	require.NoError(t, err)
	assert.Equal(t, []int64{450, 50, 450}, []int64{savedResult.OK, savedResult.Failed, savedResult.Engine.Completed})
	console.Press("down", "down", "enter")
	console.WaitFor("closed.completed", "of 450")

	console.Press(panetest.Inject.Key, "c", "down", "down", "down")
	console.Type("20")
	console.Press("down")
	console.Submit("1h")
	console.WaitFor("20/s for 1h")
	startRun("72,000 requests")
	console.WaitFor("Sending")
	console.Press(panetest.Overview.Key)
	console.WaitForMatch(`Inject \d+%(?s:.*)States`)
	console.Press(panetest.Inject.Key, "p")
	console.WaitFor("Paused")
	console.Press("p")
	console.WaitFor("Sending")
	console.Press("x")
	waitForRunEnd("Stopped")
	console.Press("q")
	assert.Zero(t, console.WaitForExit())
}

func TestMissingConfigShowsHint(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.StartConsole(env.NewCommand("", "--dsn", env.DSN(), "--engine-zone", "UTC"), 80, 24)
	console.WaitFor("Processes")
	console.Press(panetest.Inject.Key)
	console.WaitFor("is read-only", "writable = true", "bpmtop init", "bpmtop inject --url")
}
