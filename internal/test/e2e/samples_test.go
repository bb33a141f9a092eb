package e2e

import "testing"

func TestConsoleTracesBatch(t *testing.T) {
	term := openConsole(t, newClient(t), "demo", "--engine", "audit-table", "--instances", "400")
	term.Type("8")
	term.WaitFor("Each workflow's counters", "Collect", "the cancelled at the foot")
	term.Press("right", "right")
	term.WaitFor("No batch is found")
	term.Type("/cdr-000010")
	term.Press("enter")
	term.WaitFor("lost after Enrich")
}

func TestConsoleOpensStambiaSample(t *testing.T) {
	term := openConsole(t, newClient(t), "demo", "--engine", "stambia", "--instances", "1000")
	term.WaitFor("LoadOrders", "done with failed steps")
}
