//go:build unix

package actions_test

import (
	"strings"
	"testing"

	"bpmtop/actions"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/testenv"
)

var orphanPurgeArgs = []string{"purge", "tasks", "--orphaned", "--yes"}

// newPurgeEnv creates the orphaned tasks a and b, and the open task of a running instance.
func newPurgeEnv(t *testing.T) *testEnv {
	env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
	env.insertInstance(1, stateRunning, 0, 1)
	env.insertTasks(taskRow{id: "a", instanceID: "7"}, taskRow{id: "b", instanceID: "7"},
		taskRow{id: "live", instanceID: "1"})
	env.execSQL("INSERT INTO wfcomments (taskid, version, wfcomment) VALUES ('a', 1, 'public'), ('a', 2, 'private')")
	return env
}

// readChecksums returns the row count and checksum of each physical table.
func (e *testEnv) readChecksums() map[string]string {
	checksums := map[string]string{}
	for _, line := range e.queryText(`SELECT relname || ' ' || query_to_xml(format(
		'SELECT count(*), md5(string_agg(t::text, '''' ORDER BY t::text)) FROM ONLY %I t', relname),
		false, true, '')::text FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace`) {
		name, checksum, _ := strings.Cut(line, " ")
		checksums[name] = checksum
	}
	return checksums
}

// createLogin returns the DSN of a role that may change every table, and to which row policies apply.
func (e *testEnv) createLogin() string {
	role := "login_" + e.queryText("SELECT current_database()")[0]
	e.execSQL("CREATE ROLE "+role+" LOGIN PASSWORD 'secret'", "GRANT pg_read_all_data, pg_write_all_data TO "+role)
	return testenv.WithUser(e.dsn, role, "secret")
}

// formatTriggerDDL returns the statements that create a trigger function from body, and a trigger from declaration,
// such as "TRIGGER t AFTER DELETE ON wftask".
func formatTriggerDDL(declaration, body string) []string {
	return []string{
		"CREATE OR REPLACE FUNCTION side_effect() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER " +
			"AS $$ BEGIN " + body + "; END $$",
		"CREATE " + declaration + " FOR EACH ROW EXECUTE FUNCTION side_effect()",
	}
}

func formatPolicyDDL(table, condition string) []string {
	return []string{
		"ALTER TABLE " + table + " ENABLE ROW LEVEL SECURITY",
		"CREATE POLICY p ON " + table + " USING (" + condition + ")",
	}
}

func TestPurgeWithUnarchivedSideEffectChangesNothing(t *testing.T) {
	const (
		triggerDeclaration = "TRIGGER t AFTER DELETE ON wftask"
		deleteStatement    = "DELETE FROM document WHERE taskid = old.taskid; RETURN old"
	)
	for name, testCase := range map[string]struct {
		statements      []string
		exitCode        int
		expectedMessage string
	}{
		"policy hides running instances": {
			formatPolicyDDL("cube_instance", "false"), 2, "a row policy hides rows of cube_instance"},
		"policy hides child rows": {
			formatPolicyDDL("wfcomments", "wfcomment <> 'private'"), 2, "a row policy hides rows of wfcomments"},
		"policy hides referencing rows": {append(
			[]string{"ALTER TABLE document ADD FOREIGN KEY (taskid) REFERENCES wftask ON DELETE SET NULL"},
			formatPolicyDDL("document", "false")...), 2, "a row policy hides rows of document"},
		"policy behind a view": {append(formatPolicyDDL("cube_instance", "false"),
			"ALTER TABLE cube_instance RENAME TO hidden",
			"CREATE VIEW cube_instance WITH (security_invoker) AS TABLE hidden"), 1, `policy for table "hidden"`},
		"inheriting table": {[]string{
			"CREATE TABLE wfcomments_old (author text) INHERITS (wfcomments)",
			"INSERT INTO wfcomments_old (taskid, version, author) VALUES ('a', 3, 'clerk')",
		}, 1, "rows of wfcomments_old"},
		"foreign key to one partition": {[]string{
			"CREATE TABLE note (id int PRIMARY KEY, taskid text REFERENCES wftask ON DELETE CASCADE) " +
				"PARTITION BY RANGE (id)",
			"CREATE TABLE note_0 PARTITION OF note DEFAULT",
			"CREATE TABLE reply (note int REFERENCES note_0 ON DELETE CASCADE)",
			"INSERT INTO note VALUES (1, 'a')", "INSERT INTO reply VALUES (1)"}, 1, "delete rows of reply"},
		"trigger deletes": {formatTriggerDDL(triggerDeclaration, deleteStatement), 1, "delete rows of document"},
		"deferred trigger deletes": {
			formatTriggerDDL("CONSTRAINT "+triggerDeclaration+" INITIALLY DEFERRED", deleteStatement),
			1, "delete rows of document"},
		"trigger updates": {formatTriggerDDL(triggerDeclaration, "UPDATE document SET body = NULL; RETURN old"),
			1, "update rows of document"},
		"trigger truncates": {formatTriggerDDL(triggerDeclaration, "TRUNCATE document; RETURN old"),
			1, "truncate or alter document"},
		"trigger deletes another task's rows": {
			formatTriggerDDL(triggerDeclaration, "DELETE FROM wfassignee; RETURN old"), 1, "delete rows of wfassignee"},
		"trigger unlinks a large object": {append(
			formatTriggerDDL(triggerDeclaration, "PERFORM lo_unlink(oid) FROM pg_largeobject_metadata; RETURN old"),
			"SELECT lo_from_bytea(0, 'scan')"), 1, "delete rows of pg_"},
		"track_counts is off": {[]string{formatAlterDatabase("track_counts = off")}, 1, "track_counts is off"},
	} {
		t.Run(name, func(t *testing.T) {
			env := newPurgeEnv(t)
			env.execSQL("CREATE TABLE document (taskid text, body text)",
				"INSERT INTO document VALUES ('a', 'contract')")
			env.execSQL(testCase.statements...)
			expected := env.readChecksums()
			cli := env.configureCLI(env.createLogin(), writableSettings)
			for _, args := range [][]string{orphanPurgeArgs, append(orphanPurgeArgs, "--no-archive")} {
				env.Contains(cli.runCommand(testCase.exitCode, args...).stderr, testCase.expectedMessage)
				env.Equal(expected, env.readChecksums())
			}
		})
	}
}

func TestSchemaChangeAfterPlanStopsPurge(t *testing.T) {
	for statement, expected := range map[string]string{
		"ALTER TABLE cube_instance ENABLE ROW LEVEL SECURITY":  "a row policy hides rows of cube_instance",
		"ALTER TABLE wfassignee ENABLE ROW LEVEL SECURITY":     `policy for table "wfassignee"`,
		"ALTER TABLE wfassignee ADD role text DEFAULT 'owner'": "the columns of wfassignee changed",
	} {
		env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
		env.insertOrphans(9)
		loginEnv := *env
		loginEnv.dsn = env.createLogin()
		loginEnv.openDatabase()
		loginEnv.detectEngine()
		isChanged := false
		onResults := func([]actions.Result) {
			if !isChanged {
				env.execSQL(statement)
			}
			isChanged = true
		}
		report := loginEnv.runPlan(loginEnv.createPlan(orphanPurge), actions.RunOptions{Rate: 3, OnResults: onResults})
		env.Contains(report.StopReason, expected)
		env.Len(env.listRowKeys(), 6)
		env.NoError(loginEnv.db.Close())
	}
}

func TestTaskReferencedByCustomTableIsSkipped(t *testing.T) {
	for _, deleteRule := range []string{"SET NULL", "RESTRICT", "NO ACTION"} {
		runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
			env.extraTables = []string{"invoice", "payment"}
			env.insertTasks(taskRow{id: "a", instanceID: "7"}, taskRow{id: "child", parentID: "a", instanceID: "7"},
				taskRow{id: "b", instanceID: "7"})
			env.execSQL("CREATE TABLE invoice (id int PRIMARY KEY, "+
				"approval varchar(64) REFERENCES wftask (taskid) ON DELETE "+deleteRule+")",
				"CREATE TABLE payment (id int PRIMARY KEY, invoice int REFERENCES invoice (id))",
				"INSERT INTO invoice VALUES (1, 'child')", "INSERT INTO payment VALUES (2, 1)")
			expected := env.dumpRows()
			result := env.configureCLI(env.dsn, writableSettings).runCommand(0, orphanPurgeArgs...)
			env.Equal([]string{"b"}, result.filterIDs("done"))
			env.ElementsMatch([]string{"a", "child"}, result.filterIDs("skipped"))
			env.Regexp("a row of invoice refers to it.*task_tables", result.stderr)
			env.Equal([]string{"1", "2", "a", "child"}, env.listRowKeys())
			env.Equal(expected["1"], env.dumpRows()["1"])
			env.restoreArchive(env.getLastRun().BeginRecord.Run)

			cli := env.configureCLI(env.dsn, writableSettings+"task_tables = ['invoce']")
			result = cli.runCommand(2, orphanPurgeArgs...)
			env.Contains(result.stderr, "task_tables names invoce")
			cli = env.configureCLI(env.dsn, writableSettings+"task_tables = ['invoice', 'payment']")
			cli.runCommand(0, orphanPurgeArgs...)
			env.Empty(env.listRowKeys())
			cli = env.configureCLI(env.dsn, writableSettings)
			cli.runCommand(0, "restore", env.getLastRun().BeginRecord.Run, "--yes")
			env.Equal(expected, env.dumpRows(), "a restore needs no task_tables")
		})
	}
}

func TestTaskReferencedAfterPlanIsSkipped(t *testing.T) {
	env := newPurgeEnv(t)
	env.execSQL("CREATE TABLE invoice (approval text REFERENCES wftask ON DELETE SET NULL)")
	plan := env.createPlan(orphanPurge)
	env.execSQL("INSERT INTO invoice VALUES ('a')")
	env.Equal(actions.Totals{Done: 1, Skipped: 1}, env.runPlan(plan, noRateLimit).Totals)
	env.Equal([]string{"a"}, env.queryText("TABLE invoice"))
}

func TestAuditTriggerDoesNotPreventPurge(t *testing.T) {
	env := newPurgeEnv(t)
	env.execSQL("CREATE TABLE audit (taskid text)")
	const insertStatement = "INSERT INTO audit VALUES (old.taskid); RETURN old"
	env.execSQL(formatTriggerDDL("TRIGGER t AFTER DELETE ON wftask", insertStatement)...)
	env.Len(env.configureCLI(env.dsn, writableSettings).runCommand(0, orphanPurgeArgs...).filterIDs("done"), 2)
	env.ElementsMatch([]string{"a", "b"}, env.queryText("TABLE audit"))
}

func TestSQLiteTriggerRollsBackPurge(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(1)
	env.execSQL("INSERT INTO wftaskmetadata (id) VALUES ('config')",
		"CREATE TRIGGER t AFTER DELETE ON wftask BEGIN DELETE FROM wftaskmetadata; END")
	cli := env.configureCLI(env.dsn, writableSettings)
	env.Contains(cli.runCommand(1, orphanPurgeArgs...).stderr, "would change other rows")
	env.Equal([]string{"config", "t00000"}, env.listRowKeys())
}

func TestRowWithPartlyNullKeyIsNotPurged(t *testing.T) {
	env := newPurgeEnv(t)
	env.execSQL("CREATE TABLE memo (task text, version bigint, FOREIGN KEY (task, version) "+
		"REFERENCES wftaskhistory ON DELETE CASCADE)", "INSERT INTO memo VALUES ('a', 1), ('b', NULL)")
	expected := env.readChecksums()
	report := env.mustRun(orphanPurge)
	env.Equal([]string{"b"}, env.queryText("SELECT task FROM memo"))
	env.restoreArchive(report.Run)
	env.Equal(expected, env.readChecksums())
}

func TestCascadingKeyOfOnePartitionIsFollowed(t *testing.T) {
	env := newPurgeEnv(t)
	env.execSQL("CREATE TABLE note (id int, task text) PARTITION BY LIST (id)",
		"CREATE TABLE note_1 PARTITION OF note FOR VALUES IN (1)", "CREATE TABLE note_2 PARTITION OF note DEFAULT",
		"ALTER TABLE note_1 ADD FOREIGN KEY (task) REFERENCES wftask ON DELETE CASCADE",
		"INSERT INTO note VALUES (1, 'a'), (2, 'a')")
	expected := env.readChecksums()
	report := env.mustRun(orphanPurge)
	env.Equal([]string{"2"}, env.queryText("SELECT id FROM note"))
	env.restoreArchive(report.Run)
	env.Equal(expected, env.readChecksums())
}
