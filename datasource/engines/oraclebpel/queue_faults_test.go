package oraclebpel_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/testenv"
)

// insertDuplicatedFailure inserts one failure of instance 1 as a message and, on 12c, as a fault.
// The completed instance 2 of the same flow has a handled fault.
func (env *testEnv) insertDuplicatedFailure() {
	flowColumn := "ecid=e"
	if env.layout == tables.V12c {
		flowColumn = "flow_id=10"
		env.insertRows("sca_flow_instance", "flow_id=10 recoverable_faults=1")
		env.insertRows("sca_common_fault",
			"id=1 flow_id=10 owner_cikey=2 creation_date=2h", "id=2 flow_id=10 owner_cikey=1 creation_date=1h")
	}
	env.insertRows("cube_instance",
		"cikey=1 state=1 creation_date=3h process=default/Order "+flowColumn,
		"cikey=2 state=5 creation_date=3h process=default/Check "+flowColumn)
	env.insertRows("dlv_message",
		"message_guid=m dlv_type=1 state=0 cikey=1 receive_date=1h process=default/Order "+flowColumn)
}

func TestDuplicatedFailureIsListedAndCountedOnce(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertDuplicatedFailure()
		env.Equal(map[string]string{"m": "invoke own 1 stuck"}, env.summarizeItems(datasource.RecoveryItemFilter{}))
		backlog, err := env.CountBacklog(env.t.Context(), datasource.Scope{})
		env.NoError(err)
		env.Len(backlog, 1)
		env.Equal(1, backlog[0].Count)
	}, tables.V11g, tables.V12c)
}

func TestFaultIsExcludedOnlyIfDuplicatedOrHandled(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		// Each flow N has instance N of process Order in the given state, with fault N.
		for index, state := range []int{1, 10, 1, 1, 1, 1, 5, 5, 1} {
			id := index + 1
			env.insertRows("sca_flow_instance", fmt.Sprintf("flow_id=%d recoverable_faults=1", id))
			env.insertRows("cube_instance",
				fmt.Sprintf("cikey=%d flow_id=%[1]d state=%d process=default/Order", id, state))
			env.insertRows("sca_common_fault",
				fmt.Sprintf("id=%d flow_id=%[1]d owner_cikey=%[1]d creation_date=2h", id))
		}
		env.insertRows("work_item", "cikey=1 node_id=n scope_id=s count_id=1 state=1 execution_type=0 modify_date=2h")
		env.insertRows("dlv_message",
			"message_guid=rolled-back flow_id=2 cikey=0 dlv_type=1 state=0 receive_date=3h process=default/Order",
			"message_guid=other-component flow_id=3 cikey=0 dlv_type=1 state=0 receive_date=3h process=default/Ship",
			"message_guid=other-instance flow_id=4 cikey=99 dlv_type=1 state=4 receive_date=3h process=default/Order",
			"message_guid=later-callback flow_id=5 cikey=5 dlv_type=2 state=0 receive_date=1h process=default/Order",
			"message_guid=handled flow_id=6 cikey=6 dlv_type=1 state=2 receive_date=3h process=default/Order")
		env.insertRows("sca_common_fault", "id=10 flow_id=8 owner_cikey=9 creation_date=2h")
		var faultIDs []string
		for id := range env.listItems(datasource.RecoveryItemFilter{Kinds: []string{"fault"}}) {
			faultIDs = append(faultIDs, strings.TrimPrefix(id, "fault-"))
		}
		// Faults 1 and 2 are duplicates. Fault 8 is handled, as its flow also has fault 10. Fault 7 is its flow's only
		// one.
		env.ElementsMatch([]string{"3", "4", "5", "6", "7", "9", "10"}, faultIDs)
	}, tables.V12c)
}

func TestRecoverSendsDuplicatedFailureOnce(t *testing.T) {
	testenv.RequireProgram(t, "tee")
	dsn := schemaFactories["postgres"](t, tables.V12c)
	env := newTestEnv(t, func(testing.TB, tables.Layout) string { return dsn }, tables.V12c)
	env.insertDuplicatedFailure()
	directory := t.TempDir()
	configPath := filepath.Join(directory, "config.toml")
	sentPath := filepath.Join(directory, "sent.jsonl")
	configText := fmt.Sprintf("[targets.test]\ndsn = %q\nengine_zone = 'UTC'\nwritable = true\nproduction = false\n"+
		"state_dir = %q\nrecover_command = ['tee', '-a', %q]\n", dsn, directory, sentPath)
	require.NoError(t, os.WriteFile(configPath, []byte(configText), 0o600))

	// The command only records its input, so the item stays queued and the run reports a failure.
	output, _ := exec.Command(testenv.RequireBinary(t), "--config", configPath, "recover", "--yes",
		"--process", "Order", "--process", "Check",
		"--min-age", "0s", "--reason", "test", "--watch", "1ms").CombinedOutput()
	require.Contains(t, string(output), "recover 1 item on test")
	sentJSON, err := os.ReadFile(sentPath)
	require.NoError(t, err, "%s", output)
	var item struct{ ID string }
	require.NoError(t, json.Unmarshal(sentJSON, &item), "expected one JSON line: %s", sentJSON)
	require.Equal(t, "m", item.ID)
}
