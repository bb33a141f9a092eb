package e2e

import (
	"strings"
	"testing"

	"bpmtop/internal/test/testenv"
)

func typeCommand(term *testenv.Terminal, line string) {
	term.Type(":" + line)
	term.Press("enter")
}

// confirmDialog waits until the dialog accepts input, and confirms it.
func confirmDialog(term *testenv.Terminal) {
	term.WaitFor("y confirm")
	term.Press("y")
}

func planPurge(term *testenv.Terminal) {
	typeCommand(term, "tasks")
	term.WaitFor("ASSIGNED")
	term.Press("x")
	term.Press(term.WaitForMatch(`(\d) +orphaned`)[1])
}

func planLoad(term *testenv.Terminal) {
	typeCommand(term, "inject")
	term.WaitFor("500 requests")
	term.Press("s")
}

// unwrapLines joins the lines of screen, so that a message matches regardless of line wrapping.
func unwrapLines(screen string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(screen, "│", " ")), " ")
}

func waitForMessage(term *testenv.Terminal, text string) string {
	return term.WaitUntil(text, func(screen string) bool { return strings.Contains(unwrapLines(screen), text) })
}

func switchTarget(term *testenv.Terminal, target string) {
	typeCommand(term, "target "+target)
	term.WaitForMatch(`^[^\n]*bpmtop[^\n]* ` + target + ` [^\n]*Oracle BPEL`)
}

func planRecovery(term *testenv.Terminal) {
	typeCommand(term, "recovery")
	term.WaitFor("enter items")
	term.Press("r")
}

func openConsole(t *testing.T, testClient *client, args ...string) *testenv.Terminal {
	term := testenv.StartTerminal(t, testClient.newCommand(t, args...), 180, 50)
	term.WaitFor("Arrivals per")
	return term
}
