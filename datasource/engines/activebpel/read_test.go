package activebpel_test

import (
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activebpel"
	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/target"
	"bpmtop/internal/test/testenv"
)

func TestCountsAreExactWhenPageOffsetsShift(t *testing.T) {
	var env *testEnv
	var pageCount atomic.Int32
	env = newTestEnv(t, fakeactivebpel.Options{OnRequest: func(string) {
		if pageCount.Add(1) == 2 { // delete more rows from the first page than the page overlap
			for pid := int64(2601); pid <= 2900; pid++ {
				env.Remove(pid)
			}
		}
	}})
	otherProcess := &fakeactivebpel.Process{Namespace: "urn:bank", Name: orderProcess.Name}
	startTime := time.Now().Add(-time.Hour)
	for instanceIndex := range 2900 {
		instance := fakeactivebpel.Instance{Process: orderProcess, State: fakeactivebpel.Completed, Started: startTime,
			Ended: startTime}
		if instanceIndex < 1234 {
			instance.Process = otherProcess
		}
		env.Add(instance)
	}
	env.connectSource(false)
	env.Equal(map[string]int{"urn:bank/Order completed": 1234, "urn:shop/Order completed": 1666}, env.countStates())
	env.Zero(env.countCalls("addEngineListener"))
}

func TestPollingDetectsStateChangesWithoutListener(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	pid := env.Add(fakeactivebpel.Instance{
		Process: orderProcess, State: fakeactivebpel.Running, Started: time.Now().Add(-24 * time.Hour),
	})
	env.Start(orderProcess, 0)
	env.connectSource(true)
	waitForState := func(state string) {
		expected := map[string]int{"urn:shop/Order running": 1}
		if state != "" {
			expected["urn:shop/Order "+state]++
		}
		testenv.WaitUntil(t, state, func() bool { return maps.Equal(expected, env.countStates()) })
	}
	env.Suspend(pid)
	waitForState("suspended")
	env.Resume(pid)
	waitForState("running")
	env.RaiseFault(pid, "refused")
	waitForState("faulting")
	env.Len(env.listItems(), 1)
	env.Resume(pid)
	waitForState("faulted")
	env.Empty(env.listItems())
	env.Remove(pid)
	waitForState("")
	env.Zero(env.countCalls("addEngineListener"))

	env.server.Close()
	testenv.WaitUntil(t, "reads fail instead of returning stale counts", func() bool {
		_, _, err := env.Source.ReadStartTimeRange(t.Context())
		return err != nil
	})
}

func TestStrandedSearchIsBoundedAndCoversAllCandidates(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	addRunningInstance := func(reason int, fault string) {
		env.Add(fakeactivebpel.Instance{
			Process: orderProcess, State: fakeactivebpel.Running, Reason: reason, Started: time.Now().Add(-time.Hour),
			Fault: fault, IsFaultUnrecorded: true,
		})
	}
	addRunningInstance(fakeactivebpel.ReasonFault, "first priority")
	addRunningInstance(fakeactivebpel.ReasonManual, "beyond the limit")
	for range activebpel.MaxStrandedChecks {
		addRunningInstance(fakeactivebpel.ReasonManual, "")
		addRunningInstance(fakeactivebpel.ReasonNone, "")
	}
	env.connectSource(false)
	env.Equal(activebpel.MaxStrandedChecks, env.countCalls("getProcessState"))
	env.Len(env.listItems(), 1)
	env.Equal("first priority", env.listItems()[0].Cause)

	env.connectSource(true)
	testenv.WaitUntil(t, "both are listed", func() bool { return len(env.listItems()) == 2 })
}

func TestInstanceDetailAndTrail(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{Zone: time.FixedZone("", 5*3600+1800)})
	pid := env.addFaultingInstance()
	env.connectSource(false)
	item := env.listItems()[0]
	env.Equal([]string{formatPID(pid), "Charge", "no route <to> host"},
		[]string{item.InstanceID, item.Activity, item.Cause})

	sections, err := env.Source.ReadInstanceDetail(t.Context(), formatPID(pid))
	env.NoError(err)
	rowsByTitle := map[string][]string{}
	for _, section := range sections {
		env.NoError(section.Err)
		for _, row := range section.Rows {
			rowsByTitle[section.Title] = append(rowsByTitle[section.Title], row[0].Text+" = "+row[2].Text)
		}
	}
	env.Equal([]string{
		"process = Executing", "· sequence = Executing", "· · Start = Finished",
		"· · Reserve = Finished", "· · Charge = Faulting", "· · Ship = Inactive",
	}, rowsByTitle["Activities"])
	env.Equal([]string{`request = <part name="body"><order number="100001"/></part>`, "reply = not set"},
		rowsByTitle["Variables"])

	trail, err := env.Source.ReadAuditTrail(t.Context(), formatPID(pid))
	env.NoError(err)
	var steps []string
	for _, step := range trail.Steps {
		steps = append(steps, string(step.Kind)+" "+step.Activity+" "+step.Duration(time.Now()).String())
	}
	env.Equal([]string{
		"activity Start 0s", "activity Reserve 40ms", "activity Charge 40ms", "failure Charge 0s", "activity Charge 0s",
	}, steps)
	env.True(trail.Steps[0].Time.Equal(env.Get(pid).Started), "the zone of the log is derived")
	_, err = env.Source.ReadAuditTrail(t.Context(), "404")
	env.ErrorIs(err, datasource.ErrNotFound)
}

func TestInvalidCredentialsOrURLAreReported(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{User: "operator", Password: "sesame"})
	_, err := target.Open(t.Context(), env.config, target.Options{})
	env.ErrorContains(err, "authentication failed")
	env.config.APIUser, env.config.APIPasswordFile = "operator", writePasswordFile(env, "sesame")
	env.connectSource(false)
	env.config.API = env.server.URL + "/active-bpel"
	_, err = target.Open(t.Context(), env.config, target.Options{})
	env.ErrorContains(err, "should end in /active-bpel/services/ActiveBpelAdmin")
}

func writePasswordFile(env *testEnv, password string) string {
	path := filepath.Join(env.t.TempDir(), "password")
	env.NoError(os.WriteFile(path, []byte(password), 0o600))
	return path
}
