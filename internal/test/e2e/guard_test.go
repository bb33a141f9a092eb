package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"bpmtop/internal/test/testenv"
)

func TestAnEmptySourceIsNotTheDefaultTarget(t *testing.T) {
	testClient := newClient(t)
	testClient.writeConfig(t, formatProdTarget("sqlite:engine.db"))
	for _, flag := range []string{"--config", "--target", "--dsn", "--file"} {
		args := []string{"purge", "tasks", "--orphaned", "--yes", flag, ""}
		testClient.requireErrorLine(t, args, 2, flag, "is a shell variable unset?")
	}
}

// startForbiddenServer starts a server that fails the test on any request.
func startForbiddenServer(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("unexpected request to production: %s %s", r.Method, r.URL)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestDemoInjectPaneRejectsProductionAddress(t *testing.T) {
	engine := startForbiddenServer(t)
	productionSettings := fmt.Sprintf("production = true\napi = %q\n", engine.URL)
	for expectedError, configText := range map[string]string{
		"belongs to target prod": formatProdTarget("sqlite:engine.db") + productionSettings,
		"production addresses":   "[targets.prod",
	} {
		testClient := newClient(t)
		testClient.writeConfig(t, configText)
		term := testenv.StartTerminal(t, testClient.newCommand(t, "demo", "--instances", "100"), 200, 40)
		term.WaitFor("DEMO", "Arrivals")
		term.Press("6")
		term.WaitFor("First requests")
		term.Press("end", "enter")
		term.WaitFor("It may hold placeholders")
		term.Type(engine.URL)
		term.Press("enter")
		term.WaitFor(expectedError)
		term.Press("s")
		term.WaitForMatch("(?s)" + expectedError + ".*" + expectedError) // in the pane, and in the status line
		term.Press("q")
		term.WaitForExit()
	}
}
