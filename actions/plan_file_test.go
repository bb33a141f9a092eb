package actions_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

func TestSavedPlanRunsOnceAndOnlyOnItsTarget(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertTasks(taskRow{id: "a", instanceID: "7"}, taskRow{id: "b", instanceID: "7"})
	path := env.writeTempFile("plan", "")
	env.NoError(env.createPlan(orphanPurge).Save(path))
	env.insertTasks(taskRow{id: "c", instanceID: "7"})
	savedContent, err := os.ReadFile(path)
	env.NoError(err)
	replacer := strings.NewReplacer(`{"id":"b"}`, "", "\n", "\r\n")
	editedPath := env.writeTempFile("reviewed", "\ufeff"+replacer.Replace(string(savedContent)))

	otherTarget := env.target
	otherTarget.Address = "another database"
	_, err = actions.NewExecutor(otherTarget).LoadPlan(editedPath, verbs.Decode)
	env.ErrorContains(err, "not for test at another database")
	for fileContent, expectedError := range map[string]string{
		"": "invalid plan header", string(savedContent) + "c\n": "line 4: expected a step",
		strings.Replace(string(savedContent), `"version":1`, `"version":2`, 1): "has format version 2",
		strings.Replace(string(savedContent), "purge tasks", "drop", 1):        `unknown action "drop"`,
	} {
		_, err = env.newExecutor().LoadPlan(env.writeTempFile("bad", fileContent), verbs.Decode)
		env.ErrorContains(err, expectedError)
	}

	plan, err := env.newExecutor().LoadPlan(editedPath, verbs.Decode)
	env.NoError(err)
	duplicatePlan, err := env.newExecutor().LoadPlan(editedPath, verbs.Decode)
	env.NoError(err)
	env.Equal(map[string]string{"a": "done"}, formatOutcomes(env.runPlan(plan, noRateLimit)))
	env.Equal([]string{"b", "c"}, env.listRowKeys())
	for _, finishedPlan := range []*actions.Plan{plan, duplicatePlan} {
		_, err = env.newExecutor().Run(t.Context(), finishedPlan, actions.Confirmation{}, noRateLimit)
		env.ErrorContains(err, "was executed by another run after it was loaded")
	}
	_, err = env.newExecutor().LoadPlan(editedPath, verbs.Decode)
	env.ErrorContains(err, "has finished")
}

func TestSavedPlanWithDuplicateItemIsRejected(t *testing.T) {
	env, _ := newRecoveryEnv(t, nil)
	env.insertMessages("Order", time.Hour, "m1", "m2")
	path := env.writeTempFile("plan", "")
	env.NoError(env.createPlan(orderRecovery).Save(path))
	savedContent, err := os.ReadFile(path)
	env.NoError(err)
	_, err = env.newExecutor().LoadPlan(env.writeTempFile("edited", string(savedContent)+`{"id":"m1"}`), verbs.Decode)
	env.ErrorContains(err, "line 4: duplicate step id m1")
}
