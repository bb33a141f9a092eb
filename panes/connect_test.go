package panes_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/demo"
	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/test/panetest"
	"bpmtop/internal/test/testenv"
)

func TestMissingEngineZoneOpensPrompt(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.StartConsole(env.NewCommand("", "--dsn", env.DSN()), 80, 24)
	console.WaitFor("Which time zone", "Zone  Asia/Kolkata")
	console.Submit("s")
	console.WaitFor("is not a time zone")
	console.Press("backspace", "enter")
	console.WaitFor("Processes", "read-only", "Asia/Kolkata")
}

func TestKeyConflictAndMissingTerminalPrintOneLineError(t *testing.T) {
	env := panetest.NewEnv(t)
	for settings, expected := range map[string]string{
		"":                            "needs a terminal",
		"[keys]\nrecover = [\"q\"]\n": `"q" is bound to both quit and recover`,
	} {
		cmd := env.NewCommand(env.FormatTarget("shop", settings))
		output, _ := cmd.CombinedOutput()
		assert.Equal(t, 2, cmd.ProcessState.ExitCode())
		assert.Regexp(t, `^bpmtop: .*`+expected+`.*\n$`, string(output))
	}
}

func TestConsoleReportsLoginAndConnectionErrors(t *testing.T) {
	env, ctx := panetest.NewEnv(t), t.Context()
	server := testenv.StartDedicatedPostgres(t, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	dsn, err := server.CreateDatabase(ctx, "engine")
	require.NoError(t, err)
	conn, err := pgx.Connect(ctx, dsn)
	require.NoError(t, err)
	_, err = demo.PopulatePostgres(ctx, conn, demo.Options{Instances: 1000, Days: 1, Seed: 1})
	require.NoError(t, err)
	require.NoError(t, conn.Close(ctx))
	require.NoError(t, server.CreateRole(ctx, "monitor", "tiger-lily"))
	configText := fmt.Sprintf("[targets.pg]\ndsn = %q\nengine_zone = \"Asia/Kolkata\"\nbudget = \"50%%\"\n",
		testenv.WithUser(dsn, "monitor", ""))
	countFailedLogins := func() int {
		logContent, err := os.ReadFile(server.LogFile())
		require.NoError(t, err)
		return strings.Count(string(logContent), "password authentication failed")
	}

	console := env.StartConsole(env.NewCommand(configText), 80, 24)
	console.WaitFor("Password for pg")
	initialFailureCount := countFailedLogins()
	console.Submit("tiger-moth")
	assert.NotContains(t, console.WaitFor("That password was refused"), "tiger")
	assert.Equal(t, initialFailureCount+1, countFailedLogins())
	console.Submit("tiger-lily")
	console.WaitFor("closed.stale")

	server.Stop()
	console = env.StartConsole(env.NewCommand(configText), 80, 24)
	console.WaitFor("It tries again by itself")
	console.Press("q")
	assert.Equal(t, 1, console.WaitForExit())
	assert.Regexp(t, `^bpmtop: `, console.Screen())
}

func TestUnreachableServiceIsRetried(t *testing.T) {
	env, fakeServer := panetest.NewEnv(t), fakeactivebpel.New(fakeactivebpel.Options{})
	var isAvailable atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isAvailable.Load() {
			panic(http.ErrAbortHandler)
		}
		fakeServer.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	configText := fmt.Sprintf("[targets.bpel]\nengine = 'activebpel'\napi = %q\n", server.URL+fakeactivebpel.Path)
	console := env.StartConsole(env.NewCommand(configText), 80, 24)
	console.WaitFor("It tries again by itself")
	console.Press(panetest.Recovery.Key)
	console.WaitFor("Pane 4 opens once")
	isAvailable.Store(true)
	console.WaitFor("╭ Recovery")
}
