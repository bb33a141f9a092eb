package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// testEnv holds a PostgreSQL database with demo data, and a client that logs in with a dedicated role.
type testEnv struct {
	*client
	database // connected as the superuser
	t        *testing.T
	role     string
	dsn      *url.URL // the DSN for role, without a password
	stateDir string
}

const instanceCount = 1000

func newTestEnv(t *testing.T) *testEnv { return newTestEnvWithDSN(t, testenv.NewPostgresDatabase(t)) }

func newTestEnvWithDSN(t *testing.T, dsn string) *testEnv {
	connConfig, err := pgx.ParseConfig(dsn)
	require.NoError(t, err)
	env := &testEnv{client: newClient(t), database: database{stdlib.OpenDB(*connConfig)}, t: t}
	env.role = "operator_" + connConfig.Database
	env.SetMaxIdleConns(0)
	t.Cleanup(func() { require.NoError(t, env.Close()) })
	env.runCommand(t, "demo", "--dsn", dsn, "--instances", fmt.Sprint(instanceCount), "--days", "2")
	env.execSQL("CREATE ROLE %s LOGIN PASSWORD '%s'", env.role, password)
	env.grantAllPrivileges()
	env.dsn, err = url.Parse(testenv.WithUser(dsn, env.role, ""))
	require.NoError(t, err)
	env.env = append(env.env, "DB_PASSWORD="+password)
	env.stateDir = filepath.Join(env.homeDir, "state")
	return env
}

func (e *testEnv) execSQL(format string, args ...any) {
	e.t.Helper()
	_, err := e.Exec(fmt.Sprintf(format, args...))
	require.NoError(e.t, err)
}

func (e *testEnv) grantAllPrivileges() {
	e.execSQL("GRANT ALL ON ALL TABLES IN SCHEMA public TO %s", e.role)
}

// formatTarget returns the config section of the target name. Further settings can be appended.
func (e *testEnv) formatTarget(name string) string {
	return fmt.Sprintf("[targets.%s]\ndsn = %q\npassword_env = 'DB_PASSWORD'\nengine_zone = 'Asia/Kolkata'\n"+
		"state_dir = %q\nrefresh = '500ms'\nbudget = '50%%'\n", name, e.dsn, e.stateDir)
}

const writableSettings = "writable = true\nproduction = false\n"

func formatLoadScenario(target, address string) string {
	return fmt.Sprintf("[[targets.%s.scenarios.ping.steps]]\nurl = '%s/{{key}}'\n", target, address)
}

func (e *testEnv) startTerminal(cmd *exec.Cmd) *testenv.Terminal {
	term := testenv.StartTerminal(e.t, cmd, 180, 40)
	term.WaitFor("Arrivals per")
	return term
}

func (e *testEnv) startConsole(args ...string) *testenv.Terminal {
	return e.startTerminal(e.newCommand(e.t, args...))
}

// countSessions counts the sessions of e.role that match the SQL condition.
func (e *testEnv) countSessions(condition string) int {
	return e.countRows(e.t, fmt.Sprintf("pg_stat_activity WHERE usename = '%s' AND %s", e.role, condition))
}

const isSleepingSQL = "wait_event = 'PgSleep'"

// insertOrphanedTasks inserts count tasks without an instance, each with an incompressible history row.
func (e *testEnv) insertOrphanedTasks(taskCount int) {
	e.execSQL(`INSERT INTO wftask (taskid, state, instanceid, createddate, updateddate)
		SELECT 'orphan-' || n, 'ASSIGNED', '999', '2020-01-01', '2020-01-01' FROM generate_series(1, %d) n;
		INSERT INTO wftaskhistory (taskid, version, updatedby)
		SELECT taskid, 1, md5(taskid) FROM wftask WHERE instanceid = '999'; ANALYZE`, taskCount)
}

func (e *testEnv) readTaskIDs() map[string]bool {
	ids := map[string]bool{}
	for _, row := range e.queryRecords(e.t, "SELECT taskid FROM wftask") {
		ids[row["taskid"]] = true
	}
	return ids
}

// computeChecksums returns the row count and a hash of each table.
func (e *testEnv) computeChecksums() []record {
	return e.queryRecords(e.t, `SELECT tablename, query_to_xml(format(
		'SELECT count(*), md5(string_agg(t::text, '''' ORDER BY t::text)) FROM %I t', tablename),
		false, true, '')::text AS sum
		FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`)
}

// journalLine is a journal record in the format that docs/safety.md specifies.
type journalLine struct {
	Run, Event, Outcome, Reason string
	IDs                         []string
	Summary                     struct{ Sent, OK, Failed, Unknown, Done int }
}

// readJournal returns the complete lines and the number of truncated lines.
func (e *testEnv) readJournal() (entries []journalLine, truncatedCount int) {
	journalBytes, err := os.ReadFile(filepath.Join(e.stateDir, "journal.jsonl"))
	if err != nil {
		require.ErrorIs(e.t, err, fs.ErrNotExist)
	}
	for line := range bytes.Lines(journalBytes) {
		var entry journalLine
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		} else {
			truncatedCount++
		}
	}
	return entries, truncatedCount
}

// restoreAllArchives restores every archive and asserts that the table checksums equal expected.
func (e *testEnv) restoreAllArchives(expected []record) {
	e.t.Helper()
	archives, err := filepath.Glob(filepath.Join(e.stateDir, "archives", "*", "000001.zst"))
	require.NoError(e.t, err)
	for _, firstFile := range archives {
		e.runCommand(e.t, "restore", filepath.Dir(firstFile), "--yes", "--rate", "0")
	}
	require.Equal(e.t, expected, e.computeChecksums())
}

// runConcurrently runs test for all cases concurrently, regardless of -parallel, since they are not CPU-bound.
func runConcurrently[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	var group sync.WaitGroup
	for name, testCase := range cases {
		group.Go(func() { t.Run(name, func(t *testing.T) { test(t, testCase) }) })
	}
	group.Wait()
}
