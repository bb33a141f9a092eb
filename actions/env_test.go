package actions_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/actions/journal"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/conformance"
)

// testEnv is a real database with the Oracle BPEL tables, and an actions.Target for it.
type testEnv struct {
	*require.Assertions
	t           *testing.T
	dsn         string
	db          *sqldb.DB
	layout      tables.Layout
	target      actions.Target
	extraTables []string // tables that the test created, which dumpRows includes
}

func runOnEachDatabase(t *testing.T, layout tables.Layout, runTest func(*testEnv)) {
	factoryByName := map[string]conformance.DatabaseFactory{"sqlite": conformance.CreateSQLite,
		"postgres": conformance.CreatePostgres}
	for name, createDatabase := range factoryByName {
		t.Run(name, func(t *testing.T) { runTest(newTestEnv(t, createDatabase, layout)) })
	}
}

func newTestEnv(t *testing.T, createDatabase conformance.DatabaseFactory, layout tables.Layout) *testEnv {
	env := &testEnv{Assertions: require.New(t), t: t, dsn: createDatabase(t), layout: layout}
	env.openDatabase()
	t.Cleanup(func() { env.NoError(env.db.Close()) })
	env.execSQL(layout.DDL(env.db.Name())...)
	env.detectEngine()
	return env
}

func (e *testEnv) openDatabase() {
	var err error
	e.db, err = drivers.Open(sqldb.Options{DSN: e.dsn, Writable: true})
	e.NoError(err)
}

func (e *testEnv) detectEngine(taskTables ...string) {
	installation, err := sqlsource.Detect(e.t.Context(), e.db, []sqlsource.Engine{oraclebpel.Engine}, "")
	e.NoError(err)
	minAge := datasource.MinAge{Default: datasource.DefaultMinAge}
	source := sqlsource.New(installation, sqlsource.Settings{
		Zone: datasource.Zone{Location: time.UTC}, MinAge: minAge, TaskTables: taskTables,
	}).WithCompleteView()
	e.target = actions.Target{
		Name: "test", Writable: true, MinAge: minAge, StateDir: filepath.Join(e.t.TempDir(), "state"),
		Source: source, Writer: oraclebpel.Engine.NewWriter(source, datasource.API{}),
	}
}

func (e *testEnv) newExecutor() *actions.Executor { return actions.NewExecutor(e.target) }

func (e *testEnv) execSQL(statements ...string) {
	e.t.Helper()
	e.NoError(e.db.Write(context.Background(), func(ctx context.Context, tx *sqldb.Tx) error {
		for _, statement := range statements {
			if _, err := tx.Exec(ctx, sqldb.SQL(statement)); err != nil {
				return fmt.Errorf("%.200s: %w", statement, err)
			}
		}
		return nil
	}))
}

const (
	day            = 24 * time.Hour
	stateRunning   = 1
	stateCompleted = 5
)

func formatLiteral(text string) string { return string(sqldb.StandardSQL{}.Literal(text)) }

func formatTimeAgo(age time.Duration) string {
	return formatLiteral(time.Now().UTC().Add(-age).Format(time.DateTime))
}

func formatNullableText(text string) string {
	if text == "" {
		return "NULL"
	}
	return formatLiteral(text)
}

func (e *testEnv) insertInstance(id, state, parentID, rootID int) {
	e.execSQL(fmt.Sprintf("INSERT INTO cube_instance (cikey, state, creation_date, modify_date, parent_id, root_id) "+
		"VALUES (%d, %d, %[3]s, %[3]s, NULLIF('%d', '0'), '%d')", id, state, formatTimeAgo(40*day), parentID, rootID))
}

// taskRow is a row of WFTASK. By default the task is open and 40 days old.
type taskRow struct {
	id, instanceID, parentID, process string
	isFinished                        bool
	age                               time.Duration
}

// insertTasks inserts tasks, each with rows in four other tables, one of which has no foreign key.
func (e *testEnv) insertTasks(tasks ...taskRow) {
	var rowValues, ids []string
	for _, task := range tasks {
		state, timestamp := "'ASSIGNED'", formatTimeAgo(cmp.Or(task.age, 40*day))
		if task.isFinished {
			state = "NULL"
		}
		id := formatLiteral(task.id)
		columnValues := []string{
			id, state, formatNullableText(task.instanceID), formatNullableText(task.parentID),
			formatNullableText(task.process), timestamp, timestamp,
		}
		rowValues = append(rowValues, strings.Join(columnValues, ", "))
		ids = append(ids, id)
	}
	// formatRows returns a VALUES clause with one row per task: its id, then otherValues.
	formatRows := func(otherValues string) string {
		return "VALUES (" + strings.Join(ids, ", "+otherValues+"), (") + ", " + otherValues + ")"
	}
	e.execSQL("INSERT INTO wftask (taskid, state, instanceid, taskgroupid, processname, createddate, updateddate) "+
		"VALUES ("+strings.Join(rowValues, "), (")+")",
		"INSERT INTO wftaskhistory (taskid, version) "+formatRows("1"),
		"INSERT INTO wftaskhistory (taskid, version) "+formatRows("2"),
		"INSERT INTO wfassignee (taskid, version, assignee) "+formatRows("1, 'clerk'"),
		"INSERT INTO wfroutingslip (taskid, routingslip) "+formatRows("'slip'"),
		"INSERT INTO wfnotificationmessages (taskid, taskversion, message) "+formatRows("1, 'hello'"))
}

// insertOrphans inserts orphanCount orphaned tasks, in task groups of three.
func (e *testEnv) insertOrphans(orphanCount int) {
	tasks := make([]taskRow, orphanCount)
	for i := range tasks {
		tasks[i] = taskRow{id: fmt.Sprintf("t%05d", i), instanceID: "999"}
		if i%3 > 0 {
			tasks[i].parentID = tasks[i-1].id
		}
	}
	e.insertTasks(tasks...)
}

// dumpRows returns the rows of the workflow tables, keyed by their first column. It shares no code with the archive.
func (e *testEnv) dumpRows() map[string][]string {
	tableNames := slices.Clone(e.extraTables)
	for _, table := range e.layout.Tables() {
		if strings.HasPrefix(table.Name, "wf") {
			tableNames = append(tableNames, table.Name)
		}
	}
	rowsByKey := map[string][]string{}
	e.NoError(e.db.Write(e.t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
		if e.db.Name() == "postgres" { // waits for a COMMIT that a killed client has already sent
			if _, err := tx.Exec(ctx, "LOCK TABLE wftask IN EXCLUSIVE MODE"); err != nil {
				return err
			}
		}
		for _, tableName := range tableNames {
			err := tx.Query(ctx, "SELECT * FROM "+sqldb.SQL(tableName), func(row sqldb.Row) error {
				columns, err := row.(interface{ Columns() ([]string, error) }).Columns()
				columnValues, scanTargets := make([]any, len(columns)), make([]any, len(columns))
				for i := range scanTargets {
					scanTargets[i] = &columnValues[i]
				}
				if err == nil {
					err = row.Scan(scanTargets...)
				}
				key := fmt.Sprint(columnValues[0])
				rowsByKey[key] = append(rowsByKey[key], fmt.Sprintf("%s %#v", tableName, columnValues))
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}))
	for _, rows := range rowsByKey {
		slices.Sort(rows)
	}
	return rowsByKey
}

// listRowKeys returns the sorted keys of dumpRows.
func (e *testEnv) listRowKeys() []string { return slices.Sorted(maps.Keys(e.dumpRows())) }

func (e *testEnv) createPlan(verb actions.Verb) *actions.Plan {
	e.t.Helper()
	plan, err := e.newExecutor().Plan(e.t.Context(), verb)
	e.NoError(err)
	return plan
}

var noRateLimit = actions.RunOptions{Rate: actions.Off}

func (e *testEnv) runPlan(plan *actions.Plan, options actions.RunOptions) actions.Report {
	e.t.Helper()
	report, err := e.newExecutor().Run(e.t.Context(), plan, actions.Confirmation{}, options)
	e.NoError(err)
	return report
}

// mustRun plans and runs verb, and requires success.
func (e *testEnv) mustRun(verb actions.Verb) actions.Report {
	e.t.Helper()
	report := e.runPlan(e.createPlan(verb), noRateLimit)
	e.True(report.OK(), "%+v", report)
	return report
}

func (e *testEnv) restoreArchive(archiveID string) actions.Report {
	e.t.Helper()
	return e.mustRun(verbs.Restore{Archive: archiveID})
}

func (e *testEnv) listRuns() []*journal.Run {
	runs, _, err := journal.New(e.target.StateDir).SummarizeRuns("")
	e.NoError(err)
	return runs
}

func (e *testEnv) writeTempFile(name, content string) string {
	path := filepath.Join(e.t.TempDir(), name)
	e.NoError(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// formatOutcomes maps each id of report to "outcome: reason".
func formatOutcomes(report actions.Report) map[string]string {
	outcomeByID := map[string]string{}
	for _, result := range report.Results {
		outcomeByID[result.ID] += strings.TrimSuffix(string(result.Outcome)+": "+result.Reason, ": ")
	}
	return outcomeByID
}

var orphanPurge = verbs.PurgeTasks{Orphaned: true}

// queryText returns the first column of the rows of query.
func (e *testEnv) queryText(query string) (rowTexts []string) {
	e.t.Helper()
	e.NoError(e.db.Read(context.Background(), sqldb.SQL(query), func(row sqldb.Row) error {
		var rowText string
		err := row.Scan(sqldb.ScanText(&rowText))
		rowTexts = append(rowTexts, rowText)
		return err
	}))
	return rowTexts
}

// formatAlterDatabase returns the PostgreSQL statement that applies setting to new sessions of the current database.
func formatAlterDatabase(setting string) string {
	return "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET " + setting + "', current_database()); END $$"
}
