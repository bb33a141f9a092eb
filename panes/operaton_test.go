package panes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
	"bpmtop/internal/test/testenv/engine"
)

func TestSuspendResumeAndCancelOnOperaton(t *testing.T) {
	env := panetest.NewEnv(t)
	server := engine.Run(t, engine.Operaton)
	orderID := server.MustStartInstance(t, "order", "order-1", "outage", "gateway")
	server.MustStartInstance(t, "approval", "approval-1")
	server.WaitUntilIdle(t)
	countInstances := func(predicate func(engine.Instance) bool) (matchCount int) {
		for _, instance := range server.ListInstances(t) {
			if predicate(instance) {
				matchCount++
			}
		}
		return matchCount
	}
	isSuspended := func(i engine.Instance) bool { return i.Suspended }
	isOpen := func(i engine.Instance) bool { return i.Ended.IsZero() }
	console := env.StartConsole(env.NewCommand(server.FormatConfig()), 80, 24)
	confirmAction := func(dialogTitle, expectedResult string) {
		t.Helper()
		console.WaitFor(dialogTitle)
		console.SetReason("test") // after ctrl+t, the footer can still be that of the previous dialog
		console.Confirm()
		console.WaitFor("Result: ", expectedResult)
		console.Press("enter")
		console.WaitForAbsence("Result: ")
	}

	console.WaitFor("Processes")
	console.Submit(":tree " + orderID)
	console.WaitForMatch(`›[^\n]*charge(?s:.*)the flow has stalled here`)
	console.Press("s")
	console.WaitFor("Suspend 1 instance", "the whole tree instead")
	console.Press("ctrl+t")
	confirmAction("Suspend 3 instances", "3 done")
	assert.Equal(t, 3, countInstances(isSuspended))

	console.Press("a", "u")
	confirmAction("Resume 3 instances", "3 done")
	assert.Zero(t, countInstances(isSuspended))

	console.Press("c")
	assert.Regexp(t, `(?i)caller|parent`, console.WaitFor("Cancel 1 instance on lab?", panetest.ConfirmHint))
	console.Press("ctrl+t")
	confirmAction("whole trees: "+orderID, " done")
	assert.Equal(t, 1, countInstances(isOpen))

	console.SelectTab(panetest.Tasks)
	console.Press("x")
	console.WaitFor("a task goes only with its instance", "whole instance histories")
	console.Press("3")
	confirmAction("Cancel 1 instance", "1 done")
	assert.Zero(t, countInstances(isOpen))
}
