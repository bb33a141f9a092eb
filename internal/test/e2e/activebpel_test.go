package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/test/testenv"
)

var bpelOrderProcess = &fakeactivebpel.Process{
	Namespace: "urn:shop", Name: "Order", Steps: []string{"Reserve", "Charge"},
}

// startBPELServer starts a mock ActiveBPEL and returns a client that has it as a writable target.
func startBPELServer(t *testing.T, options fakeactivebpel.Options) (*client, *fakeactivebpel.Engine) {
	engine := fakeactivebpel.New(options)
	server := httptest.NewServer(engine)
	t.Cleanup(server.Close)
	testClient := newClient(t)
	const format = "[targets.shop]\nengine = 'activebpel'\napi = '%s'\nwritable = true\nproduction = false\n"
	testClient.writeConfig(t, fmt.Sprintf(format, server.URL+fakeactivebpel.Path))
	return testClient, engine
}

func addFaultingBPELInstance(engine *fakeactivebpel.Engine) (pid int64) {
	pid = engine.Start(bpelOrderProcess, 1)
	engine.RaiseFault(pid, "card refused")
	return pid
}

func failBPELRetry(fakeactivebpel.Instance) string { return "still refused" }

func TestActiveBPELFailedRetryRemainsQueued(t *testing.T) {
	testenv.SkipIfShort(t)
	const instanceCount = 42
	options := fakeactivebpel.Options{OnRetry: failBPELRetry, InvokeDuration: 3 * time.Millisecond}
	testClient, engine := startBPELServer(t, options)
	var pids []int64
	for range instanceCount {
		pids = append(pids, addFaultingBPELInstance(engine))
	}
	stdout, _, exitCode := testClient.tryCommand(t, "recover", "--process", "Order", "--canary", "0", "--yes")
	engine.Wait()
	for _, pid := range pids {
		require.Equal(t, fakeactivebpel.Suspended, engine.Get(pid).State, "instance %d", pid)
		require.Equal(t, 1, engine.Get(pid).RetryCount)
	}
	require.NotZero(t, exitCode)
	require.Equal(t, instanceCount, strings.Count(stdout, "it failed again: still refused"), stdout)
	require.Equal(t, instanceCount, strings.Count(testClient.runCommand(t, "recovery"), "still refused"))
}

func TestActiveBPELRunningFaultedInstanceIsListedAndRecovered(t *testing.T) {
	var isServiceUp atomic.Bool
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{OnRetry: func(i fakeactivebpel.Instance) string {
		if isServiceUp.Load() {
			return ""
		}
		return failBPELRetry(i)
	}})
	pid := engine.Start(bpelOrderProcess, 1)
	engine.Suspend(pid)
	engine.RaiseFault(pid, "card refused")
	engine.Resume(pid)
	require.Equal(t, fakeactivebpel.Running, engine.Get(pid).State)
	require.Contains(t, testClient.runCommand(t, "recovery"), "card refused")

	stdout, _, _ := testClient.tryCommand(t, "recover", "--process", "Order", "--yes")
	require.Contains(t, stdout, "it failed again: still refused")
	require.Contains(t, testClient.runCommand(t, "recovery"), "still refused")
	stdout, stderr, _ := testClient.tryCommand(t, "resume", fmt.Sprint(pid), "--yes")
	require.Contains(t, stdout+stderr, "faulting")
	require.Equal(t, fakeactivebpel.Suspended, engine.Get(pid).State)

	isServiceUp.Store(true)
	testClient.runCommand(t, "recover", "--process", "Order", "--yes")
	require.Equal(t, fakeactivebpel.Completed, engine.Get(pid).State)
}

func TestActiveBPELRecoveryInterruptedDuringInvokeIsFinishedByNextRun(t *testing.T) {
	testenv.SkipIfShort(t)
	invokeStarted, invokeReleased := make(chan struct{}), make(chan struct{})
	releaseInvoke := sync.OnceFunc(func() { close(invokeReleased) })
	defer releaseInvoke()
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{OnRetry: func(fakeactivebpel.Instance) string {
		close(invokeStarted)
		<-invokeReleased
		return ""
	}})
	pid := addFaultingBPELInstance(engine)
	process, waitForExit := testClient.startCommand(t, "recover", "--process", "Order", "--yes")
	select {
	case <-invokeStarted:
	case <-time.After(testenv.WaitTimeout):
		t.Fatal("the invoke was not retried")
	}
	require.NoError(t, process.Signal(os.Interrupt))
	stdout, _, _ := waitForExit()
	require.Equal(t, fakeactivebpel.Suspended, engine.Get(pid).State)
	require.Contains(t, stdout, "was not resumed and stays suspended")
	require.Contains(t, testClient.runCommand(t, "recovery"), "the invoke is still running")

	releaseInvoke()
	engine.Wait()
	testClient.runCommand(t, "recover", "--process", "Order", "--yes")
	require.Equal(t, fakeactivebpel.Completed, engine.Get(pid).State)
	require.Equal(t, 1, engine.Get(pid).RetryCount)
}

func TestActiveBPELWritesIgnoreOutdatedProcessList(t *testing.T) {
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{DeferListWrites: true})
	pid := engine.Start(bpelOrderProcess, 1)
	planPath := t.TempDir() + "/plan"
	testClient.runCommand(t, "suspend", fmt.Sprint(pid), "--yes")
	testClient.runCommand(t, "resume", fmt.Sprint(pid), "--save-plan", planPath)
	testClient.runCommand(t, "apply", planPath, "--yes")
	require.Equal(t, fakeactivebpel.Running, engine.Get(pid).State)

	engine.RaiseFault(pid, "card refused")
	testClient.runCommand(t, "recover", "--instance", fmt.Sprint(pid), "--yes")
	require.Equal(t, fakeactivebpel.Completed, engine.Get(pid).State)
}

func TestActiveBPELRecoveredInstanceIsDequeuedBeforeListFlush(t *testing.T) {
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{DeferListWrites: true})
	addFaultingBPELInstance(engine)
	engine.FlushList()
	testClient.runCommand(t, "recover", "--process", "Order", "--yes")
	require.NotContains(t, testClient.runCommand(t, "recovery"), "Order")
}

func TestActiveBPELCauseAndTrailAreReadFromProcessLog(t *testing.T) {
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{})
	pid := addFaultingBPELInstance(engine)
	queueOutput := testClient.runCommand(t, "recovery")
	require.Contains(t, queueOutput, "card refused")
	require.NotContains(t, queueOutput, "stackTrace")
	trailOutput := testClient.runCommand(t, "trail", fmt.Sprint(pid))
	require.Regexp(t, `Charge +Faulting: .*card refused`, trailOutput)
	require.NotContains(t, trailOutput, "Will not execute")
}

func TestActiveBPELConsoleTogglesBetweenRetryAndComplete(t *testing.T) {
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{OnRetry: failBPELRetry})
	pid := addFaultingBPELInstance(engine)
	c := console{Terminal: openConsole(t, testClient), t: t}
	c.Press("4")
	c.WaitFor("card refused")
	c.Press("r")
	const warning = "their work is never done"
	require.NotContains(t, c.WaitFor("complete without a retry instead"), warning)
	c.Press("ctrl+t")
	c.WaitFor(warning)
	c.Press("ctrl+t")
	c.WaitFor("complete without a retry instead")
	c.WaitForAbsence(warning)
	c.Press("ctrl+t")
	c.WaitFor(warning)
	confirmDialog(c.Terminal)
	c.closeResultDialog(1)
	require.Equal(t, fakeactivebpel.Completed, engine.Get(pid).State)
}

func TestActiveBPELDoctorOmitsMirrorDatabase(t *testing.T) {
	testClient, engine := startBPELServer(t, fakeactivebpel.Options{})
	addFaultingBPELInstance(engine)
	report := testClient.runCommand(t, "doctor")
	require.Regexp(t, `instance detail +ok +\d`, report)
	require.NotRegexp(t, `(?i)sqlite|schema|statements|a file|CREATE|GRANT`, report)
}
