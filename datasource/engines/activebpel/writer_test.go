package activebpel_test

import (
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/activebpel"
	"bpmtop/internal/demo/fakeactivebpel"
)

var recoverRequest = verbs.Recover{Scope: datasource.Scope{Processes: []string{orderProcess.Name}}}

func TestRecoverReportsResultOfRetry(t *testing.T) {
	for name, duration := range map[string]time.Duration{"immediately": 0, "after a delay": 300 * time.Millisecond} {
		t.Run("succeeds "+name, func(t *testing.T) {
			env := newTestEnv(t, fakeactivebpel.Options{InvokeDuration: duration})
			firstPID, secondPID := env.addFaultingInstance(), env.addFaultingInstance()
			env.connectSource(false)
			report := env.runAction(recoverRequest)
			env.Equal(2, report.Done, "%+v", report)
			env.Equal(fakeactivebpel.Completed, env.Get(firstPID).State)
			env.Equal(fakeactivebpel.Completed, env.Get(secondPID).State)
			env.Empty(env.listItems())
		})
		t.Run("fails "+name, func(t *testing.T) {
			failRetry := func(fakeactivebpel.Instance) string { return "still down" }
			env := newTestEnv(t, fakeactivebpel.Options{InvokeDuration: duration, OnRetry: failRetry})
			firstPID, _ := env.addFaultingInstance(), env.addFaultingInstance()
			env.connectSource(false)
			report := env.runAction(recoverRequest)
			env.Contains(report.StopReason, "it failed again: still down")
			env.Equal(1, env.countCalls("retryActivity"), "a failed canary stops the run")
			env.Equal(fakeactivebpel.Suspended, env.Get(firstPID).State, "a faulting instance must not be resumed")
			env.Len(env.listItems(), 2)
		})
	}
}

func TestInvokeTimeoutLeavesInstanceSuspendedAndQueued(t *testing.T) {
	activebpel.SetInvokeTimeout(t, 50*time.Millisecond)
	invokeResult := make(chan string)
	defer close(invokeResult)
	env := newSerialTestEnv(t, fakeactivebpel.Options{OnRetry: func(fakeactivebpel.Instance) string {
		return <-invokeResult
	}})
	pid := env.addFaultingInstance()
	env.connectSource(false)
	for range 2 {
		report := env.runAction(recoverRequest)
		env.Equal(datasource.OutcomeUnknown, report.Results[0].Outcome)
		env.Contains(report.Results[0].Reason, "still running after 50ms")
	}
	env.Equal(1, env.Get(pid).RetryCount, "a running invoke is not retried again")
	env.Zero(env.countCalls("resumeProcess"))
	env.Contains(env.listItems()[0].Cause, "still running")
}

func TestRetriedReceiveIsResumedWhileItWaits(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	process := *orderProcess
	process.Kinds = map[string]string{"Charge": "receive"}
	pid := env.Start(&process, 1)
	env.RaiseFault(pid, "correlation violation")
	env.connectSource(false)
	env.Equal(1, env.runAction(recoverRequest).Done)
	env.Equal(fakeactivebpel.Running, env.Get(pid).State)
	env.Empty(env.listItems())
}

func TestResumeSkipsFaultThatArrivedAfterPlanning(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid := env.Start(orderProcess, 1)
	env.Suspend(pid)
	env.connectSource(false)
	env.RaiseFault(pid, "refused")
	env.Equal(1, env.runAction(verbs.Resume{IDs: []string{formatPID(pid)}}).Skipped)
	env.Zero(env.countCalls("resumeProcess"))
	env.Len(env.listItems(), 1)
}

func TestDeletedInstanceIsSkipped(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid := env.Start(orderProcess, 0)
	env.connectSource(false)
	env.Remove(pid)
	env.Equal(1, env.runAction(verbs.Suspend{IDs: []string{formatPID(pid)}}).Skipped)
}

func TestCompleteDoesNotRetry(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid := env.addFaultingInstance()
	env.connectSource(false)
	request := recoverRequest
	request.Complete = true
	env.Equal(1, env.runAction(request).Done)
	env.Equal(fakeactivebpel.Completed, env.Get(pid).State)
	env.Zero(env.countCalls("retryActivity"))
}

func TestRecoverSkipsEndedInstance(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid := env.addFaultingInstance()
	env.connectSource(false)
	env.Resume(pid) // by another client
	report := env.runAction(recoverRequest)
	expected := actions.Result{ID: report.Results[0].ID, Outcome: datasource.OutcomeSkipped, Reason: "it is faulted"}
	env.Equal([]actions.Result{expected}, report.Results)
	env.Zero(env.countCalls("retryActivity"))
}

func TestIncompleteRecoveryIsResumedWithoutRetry(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid := env.Add(fakeactivebpel.Instance{
		Process: orderProcess, State: fakeactivebpel.Suspended, Reason: fakeactivebpel.ReasonFault,
		Started: time.Now(), Step: len(orderProcess.Steps),
	})
	env.connectSource(false)
	env.Contains(env.listItems()[0].Cause, "has not been resumed")
	env.Equal(1, env.runAction(recoverRequest).Done)
	env.Equal(fakeactivebpel.Completed, env.Get(pid).State)
	env.Zero(env.countCalls("retryActivity"))
}

func TestSuspendResumeAndCancel(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid, faultingPID := env.Start(orderProcess, 0), env.addFaultingInstance()
	env.connectSource(false)
	instanceIDs := []string{formatPID(pid), formatPID(faultingPID)}
	for _, testCase := range []struct {
		verb             actions.Verb
		doneCount, state int
	}{
		{verbs.Suspend{IDs: instanceIDs}, 1, fakeactivebpel.Suspended},
		{verbs.Resume{IDs: instanceIDs}, 1, fakeactivebpel.Running},
		{verbs.Cancel{IDs: instanceIDs}, 2, fakeactivebpel.Faulted},
	} {
		env.Equal(fakeactivebpel.Suspended, env.Get(faultingPID).State)
		report := env.runAction(testCase.verb)
		actual := []int{report.Done, report.Skipped, env.Get(pid).State}
		env.Equal([]int{testCase.doneCount, 2 - testCase.doneCount, testCase.state}, actual, "%+v", report)
	}
	env.Empty(env.listItems())
}
