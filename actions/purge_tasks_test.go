package actions_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/property"
)

func TestEachSelectionIsPurgedAndRestored(t *testing.T) {
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		env.insertInstance(1, stateRunning, 0, 1)
		env.insertInstance(2, stateCompleted, 0, 2)
		env.insertTasks(
			taskRow{id: "awaited", instanceID: "1"}, taskRow{id: "awaited too", instanceID: "1"},
			taskRow{id: "open, ended", instanceID: "2"}, taskRow{id: "standalone"},
			taskRow{id: "orphan", instanceID: "7", process: "Loan"}, taskRow{id: "orphan'\t\\", instanceID: "7"},
			taskRow{id: "young", instanceID: "7", age: time.Minute},
			taskRow{id: "old", instanceID: "1", isFinished: true},
			taskRow{id: "recent", instanceID: "1", isFinished: true, age: day})
		env.execSQL("INSERT INTO wftaskmetadata (id) VALUES ('config')")
		initialRows := env.dumpRows()
		allIDs := slices.DeleteFunc(env.listRowKeys(), func(id string) bool { return id == "config" })
		loanScope := datasource.Scope{Processes: []string{"Loan"}}
		mixedIDs := []string{"awaited", "young", "standalone", "recent", "recent", "orphan", "nonexistent"}
		for _, testCase := range []struct {
			verb         verbs.PurgeTasks
			purgedIDs    []string
			waitingCount int
		}{
			{verbs.PurgeTasks{Orphaned: true}, []string{"orphan", "orphan'\t\\"}, 0},
			{verbs.PurgeTasks{Orphaned: true, Scope: loanScope}, []string{"orphan"}, 0},
			{verbs.PurgeTasks{EndedBefore: time.Now().Add(-30 * day)}, []string{"old"}, 0},
			{verbs.PurgeTasks{IDs: mixedIDs}, []string{"orphan", "recent"}, 0},
			{verbs.PurgeTasks{IDs: []string{"awaited"}, All: true}, []string{"awaited"}, 1},
			{verbs.PurgeTasks{All: true}, allIDs, 1},
		} {
			plan, taskCount := env.createPlan(testCase.verb), len(testCase.purgedIDs)
			env.Equal(taskCount, plan.Count, plan.Selection)
			warningText := strings.Join(plan.Warnings, " ")
			const warning = "1 running instance would be left waiting"
			env.Equal(testCase.waitingCount, strings.Count(warningText, warning), plan.Selection)
			env.Len(plan.Tables, 10)
			env.Subset(plan.Tables, []datasource.TableCount{
				{Table: "wftask", Rows: taskCount}, {Table: "wftaskhistory", Rows: 2 * taskCount},
				{Table: "wfnotificationmessages", Rows: taskCount},
			})
			env.Equal(initialRows, env.dumpRows(), "planning changes nothing")

			report := env.runPlan(plan, noRateLimit)
			env.Equal(taskCount, report.Done, report.StopReason)
			actualIDs := append(env.listRowKeys(), testCase.purgedIDs...)
			env.ElementsMatch(append(allIDs, "config"), actualIDs, plan.Selection)
			env.Equal(taskCount, env.restoreArchive(report.Run).Done)
			env.Equal(initialRows, env.dumpRows())
			env.Equal(actions.Totals{Skipped: taskCount}, env.restoreArchive(report.Archive).Totals, "second restore")
		}
	})
}

func TestTaskGroupIsPurgedOrSkippedAsUnit(t *testing.T) {
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		property.Check(env.t, 40, func(t *rapid.T) {
			taskCount := rapid.IntRange(1, 10).Draw(t, "tasks")
			tasks := make([]taskRow, taskCount)
			groupIndexes := make([]int, taskCount+2) // the last two indexes are parents that do not exist
			for i := range groupIndexes {
				groupIndexes[i] = i
			}
			for i := range tasks {
				tasks[i] = taskRow{id: fmt.Sprint("t", i), isFinished: rapid.IntRange(0, 4).Draw(t, "state") > 0}
				parentIndex := rapid.IntRange(-4, taskCount+1).Draw(t, "parent")
				if parentIndex >= 0 {
					tasks[i].parentID = fmt.Sprint("t", parentIndex)
					oldGroup, newGroup := groupIndexes[i], groupIndexes[parentIndex]
					for taskIndex := range groupIndexes {
						if groupIndexes[taskIndex] == oldGroup {
							groupIndexes[taskIndex] = newGroup
						}
					}
				}
			}
			var expectedIDs []string
			for i := range tasks {
				for taskIndex := range tasks {
					if groupIndexes[i] == groupIndexes[taskIndex] && !tasks[taskIndex].isFinished &&
						!slices.Contains(expectedIDs, tasks[i].id) {
						expectedIDs = append(expectedIDs, tasks[i].id)
					}
				}
			}
			env.execSQL("DELETE FROM wfnotificationmessages", "DELETE FROM wftask")
			env.insertTasks(tasks...)
			report := env.mustRun(verbs.PurgeTasks{EndedBefore: time.Now(), NoArchive: true})
			require.ElementsMatch(t, expectedIDs, env.listRowKeys())
			require.Equal(t, taskCount-len(expectedIDs), report.Done)
		})
	})
}

func TestTaskGroupSpanningChunksIsPlannedOnce(t *testing.T) {
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertOrphans(5010)
	plan := env.createPlan(orphanPurge)
	env.Equal(5010, plan.Count)
	env.Contains(plan.Tables, datasource.TableCount{Table: "wftaskhistory", Rows: 10020})
	env.Equal(actions.Totals{Done: 5010}, env.runPlan(plan, noRateLimit).Totals)
	env.Empty(env.listRowKeys())
}

func TestTasksAreRecheckedInTheTransaction(t *testing.T) {
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		env.insertTasks(taskRow{id: "adopted", instanceID: "7"}, taskRow{id: "parent", instanceID: "8"},
			taskRow{id: "deleted", instanceID: "8"}, taskRow{id: "plain", instanceID: "8"})
		plan := env.createPlan(orphanPurge)
		env.insertInstance(7, stateRunning, 0, 7)
		env.insertTasks(taskRow{id: "child", parentID: "parent", instanceID: "8"}, taskRow{id: "late", instanceID: "8"})
		env.execSQL("DELETE FROM wftask WHERE taskid = 'deleted'",
			"DELETE FROM wfnotificationmessages WHERE taskid = 'deleted'")
		env.Equal(map[string]string{
			"adopted": "skipped: it is outside the purge's scope",
			"deleted": "skipped: it is gone already",
			"plain":   "done",
			"parent":  "skipped: a task and its sub-tasks are purged together, and task child is not selected",
		}, formatOutcomes(env.runPlan(plan, noRateLimit)))
		env.Equal([]string{"adopted", "child", "late", "parent"}, env.listRowKeys())
	})
}

func TestBPMNInternalTasksAreNotPurged(t *testing.T) {
	runOnEachDatabase(t, tables.V12c, func(env *testEnv) {
		env.insertTasks(taskRow{id: "human"}, taskRow{id: "shadow"}, taskRow{id: "root"}, taskRow{id: "leaf"})
		env.execSQL("UPDATE wftask SET componenttype = CASE WHEN taskid = 'shadow' THEN 'BPMN' ELSE 'Workflow' END",
			"UPDATE wftask SET roottaskid = 'root' WHERE taskid IN ('root', 'leaf')")
		report := env.mustRun(verbs.PurgeTasks{All: true, IDs: []string{"shadow", "leaf"}})
		env.Equal(actions.Totals{Skipped: 2}, report.Totals)
		env.Equal(actions.Totals{Done: 3}, env.mustRun(verbs.PurgeTasks{All: true}).Totals)
		env.Equal([]string{"shadow"}, env.listRowKeys())
	})
}

func TestCustomTablesAreFoundByForeignKey(t *testing.T) {
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		env.extraTables = []string{"note", "mark", "link", "detail"}
		env.detectEngine("note", "link", "DETAIL")
		env.insertTasks(taskRow{id: "a", instanceID: "7"}, taskRow{id: "b"})
		env.execSQL("CREATE TABLE note (id integer PRIMARY KEY, about varchar(64) REFERENCES wftask (taskid))",
			"CREATE TABLE mark (id integer, note integer REFERENCES note (id) ON DELETE CASCADE)",
			"CREATE TABLE link (id integer, here varchar(64) REFERENCES wftask (taskid), "+
				"there varchar(64) REFERENCES wftask (taskid))",
			"CREATE TABLE detail (id integer, v bigint, task varchar(64), "+
				"FOREIGN KEY (task, v) REFERENCES wftaskhistory (taskid, version))",
			"INSERT INTO note VALUES (1, 'a'), (2, 'b')", "INSERT INTO mark VALUES (3, 1), (4, 2)",
			"INSERT INTO link VALUES (5, 'a', 'b'), (6, 'b', 'a'), (7, 'b', NULL)",
			"INSERT INTO detail VALUES (8, 1, 'a'), (9, 1, 'b')")
		initialRows, plan := env.dumpRows(), env.createPlan(orphanPurge)
		env.Subset(plan.Tables, []datasource.TableCount{
			{Table: "note", Rows: 1}, {Table: "mark", Rows: 1}, {Table: "link", Rows: 2}, {Table: "detail", Rows: 1},
		})
		report := env.runPlan(plan, noRateLimit)
		env.Equal([]string{"2", "4", "7", "9", "b"}, env.listRowKeys(), report.StopReason)
		env.restoreArchive(report.Run)
		env.Equal(initialRows, env.dumpRows())
	})
}

func TestPurgeCascadingToConfigurationIsRejected(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(1)
	env.execSQL("CREATE TABLE wfuserrule (taskid text REFERENCES wftask (taskid) ON DELETE CASCADE)")
	_, err := env.newExecutor().Plan(t.Context(), orphanPurge)
	env.ErrorContains(err, "wfuserrule holds configuration")
}

func TestLockedTaskFailsOnlyItsGroup(t *testing.T) {
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertOrphans(30)
	env.NoError(env.db.Write(t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE wftask SET title = 'busy' WHERE taskid = 't00013'")
		report := env.runPlan(env.createPlan(orphanPurge), noRateLimit)
		env.Equal(actions.Totals{Done: 27, Failed: 3}, report.Totals)
		env.Equal("failed: the row is locked by another session", formatOutcomes(report)["t00012"])
		return err
	}))
	env.Equal([]string{"t00012", "t00013", "t00014"}, env.listRowKeys())
}

func TestLockedChildRowStopsRunAtLockTimeout(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertOrphans(6)
	initialRows := env.dumpRows()
	var report actions.Report
	env.NoError(env.db.Write(t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Exec(ctx, "SELECT * FROM wfroutingslip FOR UPDATE")
		report = env.runPlan(env.createPlan(orphanPurge), noRateLimit)
		return err
	}))
	env.Contains(report.StopReason, "locked")
	env.Equal(initialRows, env.dumpRows())
	remainingPlan, err := env.newExecutor().LoadUnfinishedRun(report.Run, verbs.Decode)
	env.NoError(err)
	env.Equal(actions.Totals{Done: 6}, env.runPlan(remainingPlan, noRateLimit).Totals)
}

func TestPurgeWithUnreadableChildTableIsRejected(t *testing.T) {
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertOrphans(1)
	env.execSQL("CREATE ROLE purger", "GRANT ALL ON ALL TABLES IN SCHEMA public TO purger",
		"REVOKE ALL ON wfnotificationmessages FROM purger", formatAlterDatabase("role = purger"))
	env.NoError(env.db.Close())
	env.openDatabase()
	env.detectEngine()
	_, err := env.newExecutor().Plan(t.Context(), orphanPurge)
	env.ErrorContains(err, "wfnotificationmessages holds rows of tasks, and this login cannot read it")
}
