package actions_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/recovery"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

func (e *testEnv) insertMessages(process string, age time.Duration, ids ...string) {
	// The two recently handled messages provide the clock evidence that proves the age of ids.
	statements := []string{fmt.Sprintf(`INSERT INTO invoke_message (message_guid, state, receive_date)
		VALUES ('recent-1', 2, %[1]s), ('recent-2', 2, %[1]s) ON CONFLICT DO NOTHING`, formatTimeAgo(0))}
	for _, id := range ids {
		statements = append(statements, fmt.Sprintf(
			"INSERT INTO invoke_message (message_guid, state, receive_date, process_id, operation_name, conv_id) "+
				"VALUES ('%s', 0, %s, '%s', 'initiate', 'conv-%[1]s')", id, formatTimeAgo(age), process))
	}
	e.execSQL(statements...)
}

func generateIDs(idCount int) (ids []string) {
	for i := range idCount {
		ids = append(ids, fmt.Sprintf("m%03d", i))
	}
	return ids
}

// markHandled sets the state that Oracle sets for a recovered message, and returns the outcome queued.
func (e *testEnv) markHandled(items []datasource.RecoveryItem) (results []datasource.Result) {
	for _, item := range items {
		e.execSQL("UPDATE invoke_message SET state = 2 WHERE message_guid = '" + item.ID + "'")
		results = append(results, datasource.Result{ID: item.ID, Outcome: datasource.OutcomeQueued})
	}
	return results
}

// newRecoveryEnv returns an environment whose mock engine responds with getOutcome(id), or calls markHandled if that
// is empty or getOutcome is nil. sentIDs collects the ids that the engine receives.
func newRecoveryEnv(t *testing.T, getOutcome func(id string) datasource.Outcome) (env *testEnv, sentIDs *[]string) {
	env, sentIDs = newTestEnv(t, conformance.CreateSQLite, tables.V10g), new([]string)
	env.target.Writer.Recover.Apply = datasource.ApplyEach(
		func(_ context.Context, item datasource.RecoveryItem) datasource.Result {
			*sentIDs = append(*sentIDs, item.ID)
			if getOutcome == nil || getOutcome(item.ID) == "" {
				return env.markHandled([]datasource.RecoveryItem{item})[0]
			}
			return datasource.Result{ID: item.ID, Outcome: getOutcome(item.ID), Reason: "mock reason"}
		})
	return env, sentIDs
}

var (
	orderRecovery  = verbs.Recover{Scope: datasource.Scope{Processes: []string{"Order"}}}
	noWatchOptions = actions.RunOptions{Rate: actions.Off, Watch: actions.Off}
)

func TestOnlyPlannedItemsThatAreStillStuckAreRecovered(t *testing.T) {
	env, sentIDs := newRecoveryEnv(t, nil)
	env.insertMessages("Order", time.Hour, "stuck", "handled")
	env.insertMessages("Order", time.Minute, "young")
	env.insertMessages("Loan", time.Hour, "other")
	plan := env.createPlan(orderRecovery)
	env.insertMessages("Order", time.Hour, "late")
	env.markHandled([]datasource.RecoveryItem{{ID: "handled"}})
	env.Equal(map[string]string{
		"stuck": "done", "handled": "skipped: it has left the queue", "young": "skipped: it is in flight",
	}, formatOutcomes(env.runPlan(plan, noRateLimit)))
	env.Equal([]string{"stuck"}, *sentIDs)
}

func TestInFlightItemRequiresLowerMinAgeAndReason(t *testing.T) {
	env, sentIDs := newRecoveryEnv(t, nil)
	env.insertMessages("Order", time.Minute, "young")
	verb := verbs.Recover{IDs: []string{"young", "nonexistent"}}
	env.Equal(map[string]string{"young": "skipped: it is in flight", "nonexistent": "skipped: it is not in the queue"},
		formatOutcomes(env.mustRun(verb)))

	verb.MinAge = new(30 * time.Second)
	plan := env.createPlan(verb)
	_, err := env.newExecutor().Run(t.Context(), plan, actions.Confirmation{Reason: " "}, noRateLimit)
	env.ErrorContains(err, "needs a reason")
	env.Empty(*sentIDs)
	report, err := env.newExecutor().Run(t.Context(), plan, actions.Confirmation{Reason: "node crash"}, noRateLimit)
	env.NoError(err)
	env.Equal(1, report.Done)
	beginRecord := env.listRuns()[1].BeginRecord
	env.Equal("30s", beginRecord.MinAge)
	env.Equal("node crash", beginRecord.Reason)
}

func TestGroupAndIDSelectionsAreMerged(t *testing.T) {
	env, sentIDs := newRecoveryEnv(t, nil)
	env.insertMessages("Order", time.Hour, generateIDs(25)...)
	env.insertMessages("Order", day, "yesterday")
	groups, err := recovery.ListGroups(t.Context(), env.target.Source, datasource.RecoveryItemFilter{})
	env.NoError(err)
	env.Len(groups, 2)
	env.mustRun(verbs.Recover{Groups: groups[:1], IDs: []string{"m007"}})
	env.ElementsMatch(generateIDs(25), *sentIDs)
}

func TestCanaryStopsRunUnlessAllItemsSucceed(t *testing.T) {
	for engineOutcome, expected := range map[datasource.Outcome]string{
		datasource.OutcomeDone:    "failed: it is still in the queue",
		datasource.OutcomeFailed:  "failed: mock reason",
		datasource.OutcomeUnknown: "unknown: mock reason",
		datasource.OutcomeQueued:  "queued: accepted, and not yet seen to run",
	} {
		t.Run(string(engineOutcome), func(t *testing.T) {
			outcomeByID := map[string]datasource.Outcome{"m001": engineOutcome}
			env, sentIDs := newRecoveryEnv(t, func(id string) datasource.Outcome { return outcomeByID[id] })
			env.insertMessages("Order", time.Hour, generateIDs(20)...)
			report := env.runPlan(env.createPlan(orderRecovery), noWatchOptions)
			env.Equal(generateIDs(3), *sentIDs)
			env.Equal(expected, formatOutcomes(report)["m001"])
			env.Equal([]int{2, 17}, []int{report.Done, report.Skipped})
			env.False(report.OK())

			remainingPlan, err := env.newExecutor().LoadUnfinishedRun(report.Run, verbs.Decode)
			env.NoError(err)
			env.Equal(actions.Totals{Done: 17}, env.runPlan(remainingPlan, noWatchOptions).Totals)
			env.Equal(generateIDs(20), *sentIDs, "no id may be sent twice")
		})
	}
}

func TestDeletedItemsDoNotCountAsCanaries(t *testing.T) {
	env, sentIDs := newRecoveryEnv(t, func(string) datasource.Outcome { return datasource.OutcomeFailed })
	env.insertMessages("Order", time.Hour, generateIDs(20)...)
	plan := env.createPlan(orderRecovery)
	env.execSQL("DELETE FROM invoke_message WHERE message_guid < 'm004'")
	env.runPlan(plan, noWatchOptions)
	env.Equal([]string{"m004", "m005", "m006"}, *sentIDs)
}

func TestRunWithoutCanaryContinuesAfterFailures(t *testing.T) {
	env, _ := newRecoveryEnv(t, func(string) datasource.Outcome { return datasource.OutcomeFailed })
	env.insertMessages("Order", time.Hour, generateIDs(45)...)
	report := env.runPlan(env.createPlan(orderRecovery), actions.RunOptions{Rate: actions.Off, Canary: actions.Off})
	env.Equal(actions.Totals{Failed: 45}, report.Totals)
}

func TestItemsCanBeExportedWithoutRecoverCommand(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertMessages("Order", time.Hour, "stuck")
	env.insertMessages("Order", time.Minute, "young")
	plan := env.createPlan(orderRecovery)
	_, err := env.newExecutor().Run(t.Context(), plan, actions.Confirmation{}, noRateLimit)
	env.ErrorContains(err, "set recover_command")

	path, itemCount, err := env.newExecutor().ExportPlan(t.Context(), plan, "")
	env.NoError(err)
	exportedContent, err := os.ReadFile(path)
	env.NoError(err)
	env.Equal([]int{1, 1}, []int{itemCount, strings.Count(string(exportedContent), "\n")})
	env.Contains(string(exportedContent), `{"id":"stuck","kind":"invoke","process":"Order","instance_id":null,`)
	env.Contains(string(exportedContent), `"conversation_id":"conv-stuck"`)
}
