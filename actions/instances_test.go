package actions_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/internal/test/testenv"
)

func TestInstancesAreSelectedByTree(t *testing.T) {
	var appliedIDs []string
	env, _ := newAllVerbsEnv(t, &appliedIDs)
	env.insertInstance(10, stateRunning, 0, 10)
	env.insertInstance(11, stateRunning, 10, 10)
	env.insertInstance(12, stateCompleted, 10, 10)
	env.insertInstance(13, stateCompleted, 99, 10) // parent 99 does not exist; root_id links it to tree 10
	env.insertInstance(20, stateCompleted, 0, 20)
	env.insertInstance(21, stateCompleted, 20, 20)

	childPlan := env.createPlan(verbs.Cancel{IDs: []string{"11"}})
	env.Contains(childPlan.FlagHint, "--tree")
	env.Contains(childPlan.Warnings[0],
		"11 was called by 10, which is still open. To end the whole flow, cancel its root 10")
	env.Equal([]actions.Step{{ID: "10"}}, env.createPlan(verbs.Cancel{IDs: []string{"11"}, WholeTree: true}).FirstSteps)
	env.Equal(map[string]string{"10": "done", "11": "done", "404": "skipped: not found"},
		formatOutcomes(env.mustRun(verbs.Suspend{IDs: []string{"11", "404"}, WholeTree: true})))

	appliedIDs = nil
	report := env.mustRun(verbs.PurgeInstances{EndedBefore: time.Now()})
	env.Equal(actions.Totals{Done: 3, Skipped: 4}, report.Totals)
	env.Equal("skipped: only ended trees are purged, and 10 is open.suspended", formatOutcomes(report)["13"])
	env.Equal([]string{"3", "21", "20"}, appliedIDs)
}

func TestVerifiedStateOverridesEngineResult(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	env, _ := newAllVerbsEnv(t, nil)
	env.insertInstance(4, stateRunning, 0, 4)
	env.insertInstance(5, stateRunning, 0, 5)
	env.target.Writer.Cancel.Apply = func(context.Context, []datasource.Instance) []datasource.Result {
		env.execSQL("UPDATE cube_instance SET state = 7 WHERE cikey = 4")
		return []datasource.Result{
			{ID: "1", Outcome: datasource.OutcomeDone}, {ID: "4", Outcome: datasource.OutcomeUnknown},
		}
	}
	env.Equal(map[string]string{
		"1": "failed: the engine reported success, but it reads back as open.running",
		"4": "done",
		"5": "unknown: the engine returned no result for this id",
	}, formatOutcomes(env.runPlan(env.createPlan(verbs.Cancel{IDs: []string{"1", "4", "5"}}), noRateLimit)))
}

func TestConsecutiveFailuresStopRun(t *testing.T) {
	env, _ := newAllVerbsEnv(t, nil)
	var ids []string
	for id := 100; id < 150; id++ {
		env.insertInstance(id, stateRunning, 0, id)
		ids = append(ids, fmt.Sprint(id))
	}
	env.target.Writer.Cancel.Apply = func(_ context.Context, batch []datasource.Instance) []datasource.Result {
		var results []datasource.Result
		for _, instance := range batch {
			results = append(results, datasource.Result{ID: instance.ID, Outcome: datasource.OutcomeFailed})
		}
		return results
	}
	report := env.runPlan(env.createPlan(verbs.Cancel{IDs: ids}), noRateLimit)
	env.Equal(actions.Totals{Failed: 20, Skipped: 30}, report.Totals)
}
