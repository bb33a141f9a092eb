package actions_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/property"
	"bpmtop/internal/test/testenv"
)

// mockInstancePurge installs a mock engine that deletes each instance, unless outcomeByID has an outcome for it.
func (e *testEnv) mockInstancePurge(outcomeByID map[string]datasource.Outcome) {
	purgeInstance := func(_ context.Context, instance datasource.Instance) datasource.Result {
		outcome := outcomeByID[instance.ID]
		if outcome != "" {
			return datasource.Result{ID: instance.ID, Outcome: outcome, Reason: "mock reason"}
		}
		e.execSQL("DELETE FROM cube_instance WHERE cikey = " + instance.ID)
		return datasource.Result{ID: instance.ID, Outcome: datasource.OutcomeDone}
	}
	e.target.Writer.PurgeInstances.Apply = datasource.ApplyEach(purgeInstance)
}

func newInstancePurge(ids ...string) actions.Verb {
	return verbs.PurgeInstances{IDs: ids}
}

func TestCallersOfRetainedMemberAreSkipped(t *testing.T) {
	testenv.SkipIfShort(t)
	for _, outcome := range []datasource.Outcome{
		datasource.OutcomeFailed, datasource.OutcomeUnknown, datasource.OutcomeSkipped,
	} {
		t.Run(string(outcome), func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
			for _, row := range []struct{ id, parentID, rootID int }{
				{1, 0, 1}, {2, 1, 1}, {3, 2, 1}, {4, 1, 1}, {5, 0, 5}, {6, 99, 5}, {7, 0, 7}, {8, 7, 7},
			} {
				env.insertInstance(row.id, stateCompleted, row.parentID, row.rootID)
			}
			env.mockInstancePurge(map[string]datasource.Outcome{"3": outcome, "6": outcome})
			mockResult := string(outcome) + ": mock reason"
			const skipFormat = "skipped: its descendant %s was not purged"
			env.Equal(map[string]string{
				"1": fmt.Sprintf(skipFormat, "3"), "2": fmt.Sprintf(skipFormat, "3"), "3": mockResult, "4": "done",
				"5": fmt.Sprintf(skipFormat, "6"), "6": mockResult, // the parent of 6 does not exist
				"7": "done", "8": "done",
			}, formatOutcomes(env.runPlan(env.createPlan(newInstancePurge("1", "5", "7")), noRateLimit)))

			env.mockInstancePurge(nil)
			report := env.mustRun(newInstancePurge("1", "5"))
			env.Equal(actions.Totals{Done: 5}, report.Totals, "the roots must select the remaining members")
		})
	}
}

func TestConcurrentlyDeletedMemberDoesNotBlockCaller(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertInstance(1, stateCompleted, 0, 1)
	env.insertInstance(2, stateCompleted, 1, 1)
	outcomeByID := map[string]datasource.Outcome{"1": datasource.OutcomeDone, "2": datasource.OutcomeSkipped}
	purgeInstance := func(_ context.Context, instance datasource.Instance) datasource.Result {
		env.execSQL("DELETE FROM cube_instance WHERE cikey = " + instance.ID)
		return datasource.Result{ID: instance.ID, Outcome: outcomeByID[instance.ID]}
	}
	env.target.Writer.PurgeInstances.Apply = datasource.ApplyEach(purgeInstance)
	env.Equal(map[string]string{"1": "done", "2": "skipped"}, formatOutcomes(env.mustRun(newInstancePurge("1"))))
}

func TestNoPurgeOrphansAMember(t *testing.T) {
	testenv.SkipIfShort(t)
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	property.Check(t, 15, func(t *rapid.T) {
		env.execSQL("DELETE FROM cube_instance")
		memberCount := rapid.SampledFrom([]int{3, 12, 70}).Draw(t, "members") // 70 members require two batches
		parentIDs := make([]int, memberCount+1)
		outcomeByID, isRetained := map[string]datasource.Outcome{}, map[int]bool{}
		for id := 1; id <= memberCount; id++ {
			parentIDs[id] = rapid.IntRange(min(1, id-1), id-1).Draw(t, "parent")
			env.insertInstance(id, stateCompleted, parentIDs[id], 1)
		}
		for _, id := range rapid.SliceOfN(rapid.IntRange(1, memberCount), 0, 3).Draw(t, "failing") {
			outcomeByID[strconv.Itoa(id)] = datasource.OutcomeFailed
			for ; id > 0; id = parentIDs[id] {
				isRetained[id] = true
			}
		}
		env.mockInstancePurge(outcomeByID)
		report := env.runPlan(env.createPlan(newInstancePurge("1")), noRateLimit)
		require.Len(t, report.Results, memberCount)
		for _, result := range report.Results {
			id, _ := strconv.Atoi(result.ID)
			require.Equal(t, isRetained[id], result.Outcome != datasource.OutcomeDone, "%+v", result)
		}
	})
}
