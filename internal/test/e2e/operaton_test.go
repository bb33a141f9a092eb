package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv/engine"
)

const (
	outageName     = "gateway"
	scenarioConfig = `
[[targets.lab.scenarios.ping.steps]]
preset = "camunda-start"
process = "ping"
`
)

func TestScenarioOnOperaton(t *testing.T) {
	runningEngine := engine.Run(t, engine.Operaton)
	for instanceIndex := range 5 {
		runningEngine.MustStartInstance(t, "order", fmt.Sprint("order-", instanceIndex), "outage", outageName)
		runningEngine.MustStartInstance(t, "approval", fmt.Sprint("approval-", instanceIndex))
	}
	for _, task := range runningEngine.ListTasks(t)[:3] {
		runningEngine.CompleteTask(t, task.ID)
	}
	runningEngine.WaitUntilIdle(t)

	testClient := newClient(t)
	testClient.writeConfig(t, runningEngine.FormatConfig()+scenarioConfig)
	runScenario(t, openConsole(t, testClient), scenario{
		engineProbe: apiProbe{runningEngine}, injectedProcess: "ping", cause: outageName,
		purgeScope: "all ended instances", purgedKind: "finished",
	})
	require.Len(t, runningEngine.ListTasks(t), 2, "the tasks of the purged instances are deleted")
}

// apiProbe implements engineProbe with the engine's REST API.
type apiProbe struct{ *engine.Engine }

func (a apiProbe) listInstances(t *testing.T) (instances []instance) {
	for _, i := range a.ListInstances(t) {
		instances = append(instances, instance{
			id: i.ID, parentID: i.ParentID, process: i.Process, key: i.BusinessKey,
			isCompleted: !i.Ended.IsZero() && !i.Cancelled, startTime: i.Started,
		})
	}
	return instances
}

func (a apiProbe) listBlockedIDs(t *testing.T) (ids []string) {
	for _, failure := range a.ListFailures(t) {
		if failure.IsExhausted {
			ids = append(ids, failure.InstanceID)
		}
	}
	return ids
}

func (a apiProbe) endOutage(t *testing.T) { a.EndOutage(t, outageName) }

func (a apiProbe) countPurgeable(t *testing.T) int {
	return len(filterInstances(a.listInstances(t), isCompleted))
}

func (a apiProbe) countRetained(t *testing.T) int {
	return len(a.listInstances(t)) - a.countPurgeable(t)
}
