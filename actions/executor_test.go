package actions_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

// newAllVerbsEnv returns an environment whose mock engine supports every action, and for each action a verb that
// selects one id. The engine appends the ids that it receives to appliedIDs.
func newAllVerbsEnv(t *testing.T, appliedIDs *[]string) (*testEnv, map[actions.Action]actions.Verb) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertInstance(1, stateRunning, 0, 1)
	env.insertInstance(2, 2, 0, 2)
	env.insertInstance(3, stateCompleted, 0, 3)
	env.insertMessages("Order", time.Hour, "m1")
	env.insertOrphans(1)
	archiveRunID := env.mustRun(orphanPurge).Run
	env.insertTasks(taskRow{id: "orphan", instanceID: "7"}, taskRow{id: "logged", instanceID: "1", isFinished: true})

	writer := &env.target.Writer
	writer.Audit = writer.Tasks // the mock audit purge deletes the finished task
	writer.Recover.Apply = func(_ context.Context, items []datasource.RecoveryItem) []datasource.Result {
		*appliedIDs = append(*appliedIDs, items[0].ID)
		return env.markHandled(items)
	}
	for operation, statement := range map[*datasource.Operation[datasource.Instance]]string{
		&writer.Cancel: "UPDATE cube_instance SET state = 7", &writer.Suspend: "UPDATE cube_instance SET state = 2",
		&writer.Resume: "UPDATE cube_instance SET state = 1", &writer.PurgeInstances: "DELETE FROM cube_instance",
	} {
		operation.Apply = func(_ context.Context, batch []datasource.Instance) (results []datasource.Result) {
			for _, instance := range batch {
				env.execSQL(statement + " WHERE cikey = " + instance.ID)
				*appliedIDs = append(*appliedIDs, instance.ID)
				results = append(results, datasource.Result{ID: instance.ID, Outcome: datasource.OutcomeDone})
			}
			return results
		}
	}
	return env, map[actions.Action]actions.Verb{
		"recover": verbs.Recover{IDs: []string{"m1"}}, "cancel": verbs.Cancel{IDs: []string{"1"}},
		"suspend": verbs.Suspend{IDs: []string{"1"}}, "resume": verbs.Resume{IDs: []string{"2"}},
		"purge instances": verbs.PurgeInstances{IDs: []string{"3"}}, "purge tasks": orphanPurge,
		"purge audit": verbs.PurgeAudit{EndedBefore: time.Now()}, "restore": verbs.Restore{Archive: archiveRunID},
		actions.Inject: nil,
	}
}

// listActions returns the name of every verb, and Inject.
func listActions() []actions.Action {
	actionNames := []actions.Action{actions.Inject}
	for _, verb := range verbs.All() {
		actionNames = append(actionNames, verb.Name())
	}
	return actionNames
}

func (e *testEnv) runAction(action actions.Action, verb actions.Verb, confirmation actions.Confirmation) error {
	if action == actions.Inject {
		run, err := e.newExecutor().BeginLoad(actions.Load{Description: "one request"}, confirmation)
		if err == nil {
			err = run.EndLoad(actions.LoadSummary{Sent: 1, OK: 1}, nil)
		}
		return err
	}
	report, err := e.newExecutor().Run(e.t.Context(), e.createPlan(verb), confirmation, noRateLimit)
	if err == nil {
		e.Equal(actions.Totals{Done: 1}, report.Totals, report.StopReason)
	}
	return err
}

func TestEveryActionChecksAccessConfirmationAndJournal(t *testing.T) {
	for _, action := range listActions() {
		t.Run(string(action), func(t *testing.T) {
			var appliedIDs []string
			env, verbByAction := newAllVerbsEnv(t, &appliedIDs)
			env.Contains(verbByAction, action)
			initialRows := env.dumpRows()
			requireRejected := func(typedName, expectedError string) {
				err := env.runAction(action, verbByAction[action], actions.Confirmation{TypedName: typedName})
				env.ErrorContains(err, expectedError)
				env.True(actions.IsRejected(err))
				env.Empty(appliedIDs)
				env.Equal(initialRows, env.dumpRows())
			}
			env.target.Writable = false
			env.Contains(env.newExecutor().GetReadOnlyReason(), "read-only")
			requireRejected("test", "test is read-only")

			env.target.Writable, env.target.Production = true, true
			requireRejected("", "test is production")
			requireRejected("Test", `the confirmation names "Test"`)

			journalPath := filepath.Join(env.target.StateDir, "journal.jsonl")
			env.NoError(os.Remove(journalPath))
			env.NoError(os.Mkdir(journalPath, 0o700))
			requireRejected("test", "cannot write the journal")
			env.NoError(os.Remove(journalPath))

			confirmation := actions.Confirmation{TypedName: "test", Reason: "INC-1"}
			env.NoError(env.runAction(action, verbByAction[action], confirmation))
			runs := env.listRuns()
			env.Len(runs, 1)
			beginRecord := runs[0].BeginRecord
			env.Equal([]string{"test", string(action), "INC-1"},
				[]string{beginRecord.Target, beginRecord.Action, beginRecord.Reason})
			env.NotEmpty(beginRecord.User)
			env.NotEmpty(runs[0].EndRecord.Summary)
		})
	}
}

func TestInvalidSelectionIsRejected(t *testing.T) {
	env, _ := newAllVerbsEnv(t, nil)
	env.target.Production = true
	verbList := append(verbs.All(),
		verbs.Recover{IDs: []string{""}}, verbs.Recover{Cause: " "},
		verbs.PurgeTasks{Scope: datasource.Scope{Processes: []string{"Order"}}},
		verbs.PurgeTasks{Orphaned: true, EndedBefore: time.Now()},
		verbs.PurgeTasks{All: true}, verbs.PurgeInstances{All: true})
	for _, verb := range verbList {
		_, err := env.newExecutor().Plan(t.Context(), verb)
		env.True(actions.IsRejected(err), "%+v: %v", verb, err)
	}
}
