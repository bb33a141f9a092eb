//go:build unix

package actions_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv/engine"
)

// The same commands run on each engine, and the engine's own API verifies their effects.
func TestActionsOnRealEngines(t *testing.T) {
	for _, product := range []engine.Product{engine.Operaton, engine.Flowable} {
		t.Run(product.Name, func(t *testing.T) {
			t.Parallel()
			realEngine := engine.Run(t, product)
			cli := newTestCLI(t, realEngine.FormatConfig(), t.TempDir())
			testOutageRecovery(t, realEngine, cli)
			testQueuedOutcome(t, realEngine, cli)
			testTreeActions(t, realEngine, cli)
		})
	}
}

func getInstancesByID(t *testing.T, realEngine *engine.Engine) map[string]engine.Instance {
	instancesByID := map[string]engine.Instance{}
	for _, instance := range realEngine.ListInstances(t) {
		instancesByID[instance.ID] = instance
	}
	return instancesByID
}

func listInstances(t *testing.T, realEngine *engine.Engine, isEnded bool) []engine.Instance {
	return slices.DeleteFunc(realEngine.ListInstances(t),
		func(instance engine.Instance) bool { return instance.Ended.IsZero() == isEnded })
}

func testOutageRecovery(t *testing.T, realEngine *engine.Engine, cli testCLI) {
	for range 7 {
		realEngine.MustStartInstance(t, "charge", "", "outage", "gateway")
	}
	realEngine.MustStartInstance(t, "refund", "", "outage", "gateway")
	realEngine.WaitUntilIdle(t)

	canaryResult := cli.runCommand(1, "recover", "--process", "charge", "--yes")
	require.Len(t, canaryResult.filterIDs("failed"), 3, "%v", canaryResult.rows)
	require.Len(t, canaryResult.filterIDs("skipped"), 4)
	require.Contains(t, canaryResult.rows[0].Reason, "it failed again")

	realEngine.EndOutage(t, "gateway")
	recoveryResult := cli.runCommand(0, "recover", "--process", "charge", "--process", "refund",
		"--min-age", "0s", "--reason", "test", "--yes")
	require.Subset(t, recoveryResult.filterIDs("done"), canaryResult.filterIDs("skipped"), "%v", recoveryResult.rows)
	var retryingIDs []string
	for _, failure := range realEngine.ListFailures(t) {
		require.False(t, failure.IsExhausted)
		retryingIDs = append(retryingIDs, failure.ID)
	}
	require.NotEmpty(t, retryingIDs)
	require.ElementsMatch(t, retryingIDs, recoveryResult.filterIDs("skipped"), "a job with retries is in flight")
	require.Len(t, listInstances(t, realEngine, true), len(recoveryResult.filterIDs("done")),
		"each done item ends its instance")
}

func testQueuedOutcome(t *testing.T, realEngine *engine.Engine, cli testCLI) {
	realEngine.FailShipment(t, realEngine.MustStartInstance(t, "shipment", ""), 0)
	result := cli.runCommand(0, "recover", "--process", "shipment", "--watch", "1s", "--yes")
	require.Len(t, result.filterIDs("queued"), 1, "no worker has fetched it: %v", result.rows)
}

func testTreeActions(t *testing.T, realEngine *engine.Engine, cli testCLI) {
	otherCount := len(listInstances(t, realEngine, false))
	rootID := realEngine.MustStartInstance(t, "order", "", "outage", "ledger")
	realEngine.WaitUntilIdle(t)
	idByProcess := map[string]string{"order": rootID}
	for _, member := range cli.runCommand(0, "tree", rootID).rows {
		idByProcess[getInstancesByID(t, realEngine)[member.ID].Process] = member.ID
	}
	openIDs := []string{rootID, idByProcess["payment"], idByProcess["charge"]}

	require.ElementsMatch(t, openIDs,
		cli.runCommand(0, "suspend", idByProcess["charge"], "--tree", "--yes").filterIDs("done"))
	require.True(t, getInstancesByID(t, realEngine)[rootID].Suspended)
	require.Empty(t, cli.runCommand(0, "recover", "--instance", idByProcess["charge"], "--yes").filterIDs("done"))
	require.ElementsMatch(t, openIDs, cli.runCommand(0, "resume", rootID, "--tree", "--yes").filterIDs("done"))
	require.Contains(t, cli.runCommand(2, "purge", "tasks", "--orphaned").stderr, "cancel")

	cli.runCommand(0, "purge", "instances", "--all", "--yes")
	require.Len(t, getInstancesByID(t, realEngine), len(idByProcess)+otherCount,
		"ended members of an open tree are skipped")
	require.Contains(t, cli.runCommand(0, "cancel", idByProcess["charge"]).stderr, "cancel its root "+rootID)
	require.Equal(t, []string{rootID},
		cli.runCommand(0, "cancel", idByProcess["charge"], "--tree", "--yes").filterIDs("done"))
	require.NotZero(t, getInstancesByID(t, realEngine)[idByProcess["charge"]].Ended)
	require.Len(t, cli.runCommand(0, "purge", "instances", idByProcess["ping"], "--yes").filterIDs("done"),
		len(idByProcess))
	require.Len(t, getInstancesByID(t, realEngine), otherCount)
}
