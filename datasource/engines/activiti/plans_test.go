package activiti_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

//go:embed testdata/parents.bpmn
var parentModels string

// startParent starts an instance of process and returns its id. It is cancelled when t ends, if it is still open.
func (env testEnv) startParent(t *testing.T, process string) string {
	id := env.MustStartInstance(t, process, "")
	t.Cleanup(func() {
		result := env.writer.Cancel.Apply(context.Background(), []datasource.Instance{{ID: id}})[0]
		require.Contains(t, []datasource.Outcome{outcomeDone, outcomeSkipped}, result.Outcome, result.Reason)
	})
	return id
}

// listOpenChildren returns the ids of the open instances that parentID called, according to the engine's API.
func (env testEnv) listOpenChildren(t *testing.T, parentID string) (ids []string) {
	for _, instance := range env.ListInstances(t) {
		if instance.ParentID == parentID && instance.Ended.IsZero() {
			ids = append(ids, instance.ID)
		}
	}
	return ids
}

// listOpenTasks returns the open user tasks of instanceID, according to the engine's API.
func (env testEnv) listOpenTasks(t *testing.T, instanceID string) []engine.Task {
	return slices.DeleteFunc(env.ListTasks(t), func(task engine.Task) bool {
		return task.InstanceID != instanceID || !task.Ended.IsZero()
	})
}

// describeInstance returns "cancelled", or "open" followed by "child" for each open child and each open task's name.
func (env testEnv) describeInstance(t *testing.T, id string) string {
	if slices.ContainsFunc(env.ListInstances(t),
		func(instance engine.Instance) bool { return instance.ID == id && instance.Cancelled }) {
		return "cancelled"
	}
	var names []string
	for _, task := range env.listOpenTasks(t, id) {
		names = append(names, task.Name)
	}
	slices.Sort(names)
	return strings.Join(slices.Concat(
		[]string{"open"}, slices.Repeat([]string{"child"}, len(env.listOpenChildren(t, id))), names), " ")
}

// testCancelPlan compares the plan's prediction for the parent of a cancelled child with the parent's actual state.
func (env testEnv) testCancelPlan(t *testing.T) {
	require.NoError(t, env.Deploy(t.Context(), "", parentModels))
	// expectation holds the expected prefix of the prediction, and the result of describeInstance after the run.
	type expectation struct{ prediction, state string }
	parentCancelled := expectation{"is cancelled too", "cancelled"}
	parentBlocked := expectation{"stays open and WAITS INDEFINITELY", "open"}
	parentContinues := expectation{"CONTINUES after", "open next"}
	awaitsIterations := expectation{"stays open, and continues when the other iterations", "open child"}
	for name, testCase := range map[string]struct {
		process                     string
		completedCount, cancelCount int
		operaton, flowable          expectation
	}{
		"plain call":       {"plain", 0, 1, parentCancelled, parentContinues},
		"boundary event":   {"timed", 0, 1, parentCancelled, parentContinues},
		"subprocess":       {"embedded", 0, 1, parentCancelled, parentContinues},
		"parallel, all":    {"parallel", 0, 2, parentCancelled, parentContinues},
		"parallel, last":   {"parallel", 1, 1, parentBlocked, parentContinues},
		"sequential, last": {"sequential", 1, 1, parentCancelled, parentContinues},
		"parallel, not last": {"parallel", 0, 1, awaitsIterations,
			expectation{"counts the call as completed, and waits", "open child"}},
		"sequential, not last": {"sequential", 0, 1, parentCancelled,
			expectation{"STARTS iteration 2 of 2", "open child"}},
		"parallel subprocess, last":    {"looped", 1, 1, parentBlocked, parentContinues},
		"join with a completed branch": {"joined", 0, 1, parentBlocked, parentContinues},
		"both branches":                {"twice", 0, 2, parentCancelled, parentContinues},
		"one of two branches": {"forked", 0, 1, expectation{"stays open with its other branches", "open other"},
			expectation{"CONTINUES after forkedCall", "open next other"}},
	} {
		t.Run(name, func(t *testing.T) {
			expected := testCase.flowable
			if env.isOperaton() {
				expected = testCase.operaton
			}
			parentID := env.startParent(t, testCase.process)
			for range testCase.completedCount {
				env.CompleteTask(t, env.listOpenTasks(t, env.listOpenChildren(t, parentID)[0])[0].ID)
			}
			childIDs := env.listOpenChildren(t, parentID)[:testCase.cancelCount]
			output := env.runCommand(t, 0, append([]string{"cancel", "--yes"}, childIDs...)...)
			require.Contains(t, output, "Parent instance "+parentID+" "+expected.prediction)
			require.Equal(t, expected.state, env.describeInstance(t, parentID))
			if expected == awaitsIterations {
				env.CompleteTask(t, env.listOpenTasks(t, env.listOpenChildren(t, parentID)[0])[0].ID)
				require.Equal(t, "open next", env.describeInstance(t, parentID))
			}
		})
	}

	t.Run("grandparent", func(t *testing.T) {
		rootID := env.startParent(t, "outer")
		childID := env.listOpenChildren(t, env.listOpenChildren(t, rootID)[0])[0]
		require.NotContains(t, env.runCommand(t, 0, "cancel", rootID, childID), "Parent instance",
			"the root is cancelled first")
		output := env.runCommand(t, 0, "cancel", childID, "--yes")
		require.Equal(t, env.isOperaton(), strings.Contains(output, "Parent instance "+rootID+" is cancelled too"),
			output)
		require.Equal(t, env.isOperaton(), env.describeInstance(t, rootID) == "cancelled")
	})

	t.Run("suspended parent", func(t *testing.T) {
		parentID := env.startParent(t, "plain")
		childID := env.listOpenChildren(t, parentID)[0]
		env.runCommand(t, 0, "suspend", parentID, "--yes")
		if env.isOperaton() {
			require.Contains(t, env.runCommand(t, 0, "cancel", childID, "--yes"), parentID+" is cancelled too")
			require.Equal(t, "cancelled", env.describeInstance(t, parentID))
		} else {
			require.Contains(t, env.runCommand(t, 1, "cancel", childID, "--yes"), "the engine REJECTS the cancellation")
			require.Equal(t, "open child", env.describeInstance(t, parentID))
		}
	})
}

// testPurgePlan sets an end time in the history of a running tree, which both the plan and the recheck must skip.
func (env testEnv) testPurgePlan(t *testing.T) {
	order, payment, charge := env.startFailedOrder(t, "history-ended")
	openIDs := "('" + order.ID + "', '" + payment.ID + "', '" + charge.ID + "')"
	execSQL := func(statement string) { require.NoError(t, testenv.Exec(t.Context(), env.DSN, statement)) }
	setHistory := func(endTime, state string) {
		assignments := "end_time_ = " + endTime
		if env.isOperaton() {
			assignments += ", state_ = '" + state + "'"
		}
		execSQL("UPDATE act_hi_procinst SET " + assignments + " WHERE id_ IN " + openIDs)
	}
	setHistory("start_time_", "COMPLETED")
	defer setHistory("NULL", "ACTIVE")
	instanceCount := len(env.ListInstances(t))
	reason := "instance " + order.ID + " is still in the engine's runtime"
	require.Contains(t, env.runCommand(t, 0, "purge", "instances", charge.ID, "--yes"), "Skips 4: "+reason)

	// Save a plan while the runtime rows are absent, so that only the recheck can find them.
	planPath := filepath.Join(t.TempDir(), "plan")
	const disableForeignKeys = "SET session_replication_role = replica;"
	fromClause := " FROM act_ru_execution WHERE proc_inst_id_ IN " + openIDs + ";"
	execSQL(disableForeignKeys + "CREATE TABLE saved AS SELECT *" + fromClause + "DELETE" + fromClause)
	require.Contains(t, env.runCommand(t, 0, "purge", "instances", charge.ID, "--save-plan", planPath),
		"purge 4 instances")
	execSQL(disableForeignKeys + "INSERT INTO act_ru_execution SELECT * FROM saved; DROP TABLE saved")
	require.Equal(t, 4, strings.Count(env.runCommand(t, 0, "apply", planPath, "--yes", "--output", "csv"), reason))
	require.Len(t, env.ListInstances(t), instanceCount)
}

var requestPattern = regexp.MustCompile(`PUT (\S+) (\{.*\})`)

// testSuspendedRecoveryPlan suspends a failed job at each level. The plan and the recheck must return the same skip
// reason, and the job must be recoverable after the request or command named in that reason.
func (env testEnv) testSuspendedRecoveryPlan(t *testing.T) {
	type job struct{ ID, ProcessInstanceID, ProcessDefinitionID, JobDefinitionID string }
	type suspension struct {
		suspendJob     func(t *testing.T, job job)
		expectedReason string
	}
	suspendDefinition := func(t *testing.T, job job, includeInstances bool) {
		path := "/repository/process-definitions/" + job.ProcessDefinitionID
		body := engine.Body{"action": "suspend", "includeProcessInstances": includeInstances}
		if env.isOperaton() {
			path = "/process-definition/" + job.ProcessDefinitionID + "/suspended"
			body = engine.Body{"suspended": true, "includeProcessInstances": includeInstances}
		}
		env.REST.MustDo(t, http.MethodPut, path, body, nil)
	}
	suspensions := map[string]suspension{
		"instance": {
			func(t *testing.T, job job) { env.runCommand(t, 0, "suspend", job.ProcessInstanceID, "--yes") },
			"its instance is suspended",
		},
		"process definition": {
			func(t *testing.T, job job) { suspendDefinition(t, job, true) }, "process definition charge is suspended",
		},
		"process definition without instances": {func(t *testing.T, job job) { suspendDefinition(t, job, false) }, ""},
	}
	jobPath := "/management/deadletter-jobs/"
	if env.isOperaton() {
		jobPath = "/job/"
		body := engine.Body{"suspended": true, "includeJobs": true}
		suspensions["job definition"] = suspension{func(t *testing.T, job job) {
			env.REST.MustDo(t, http.MethodPut, "/job-definition/"+job.JobDefinitionID+"/suspended", body, nil)
		}, `job definition \S+ of activity chargeCard is suspended`}
		suspensions["job"] = suspension{func(t *testing.T, job job) {
			env.REST.MustDo(t, http.MethodPut, "/job/"+job.ID+"/suspended", body, nil)
		}, "the job is suspended"}
	}
	for name, testCase := range suspensions {
		t.Run(name, func(t *testing.T) {
			// Each subtest uses a separate tenant, so that the suspended definition does not affect other tests.
			tenant := strings.ReplaceAll(name, " ", "-")
			require.NoError(t, env.Deploy(t.Context(), tenant, engine.Models))
			request := engine.StartRequest{
				Process: "charge", Tenant: tenant, Variables: map[string]string{"outage": tenant},
			}
			instanceID, err := env.StartInstance(t.Context(), request)
			require.NoError(t, err)
			env.WaitUntilIdle(t)
			failedJob := engine.MustGet[job](t, env.REST, jobPath+env.listItems(t, instanceID)[0].ID)
			env.EndOutage(t, tenant)
			planPath := filepath.Join(t.TempDir(), "plan")
			env.runCommand(t, 0, "recover", failedJob.ID, "--save-plan", planPath)
			testCase.suspendJob(t, failedJob)

			if testCase.expectedReason != "" {
				var results []struct{ Outcome, Reason string }
				stdout, err := env.newCommand(t, "apply", planPath, "--yes", "--output", "json").Output()
				require.NoError(t, err)
				require.NoError(t, json.Unmarshal(stdout, &results))
				require.Equal(t, "skipped", results[0].Outcome)
				require.Regexp(t, testCase.expectedReason, results[0].Reason)
				require.Contains(t, env.runCommand(t, 0, "recover", failedJob.ID), "Skips 1: "+results[0].Reason)

				match := requestPattern.FindStringSubmatch(results[0].Reason)
				if match == nil {
					env.runCommand(t, 0, "resume", instanceID, "--yes")
				} else {
					var body engine.Body
					require.NoError(t, json.Unmarshal([]byte(match[2]), &body))
					env.REST.MustDo(t, http.MethodPut, match[1], body, nil)
				}
			}
			env.runCommand(t, 0, "recover", failedJob.ID, "--yes")
			env.WaitUntilIdle(t)
			require.NotZero(t, env.readInstance(t, instanceID).Ended)
		})
	}
}
