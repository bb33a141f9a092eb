package compat

import (
	"database/sql"
	"fmt"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// These constants are the ids of the runs that wrote the archives.
const (
	sqliteTasksRunID   = "20270108-115837-ci7mzp"
	postgresTasksRunID = "20270108-115839-gagw5j"
	sqliteAuditRunID   = "20270108-115841-pc5l34"
)

// taskTables are the tables that have archived rows.
var taskTables = []string{
	"wftaskhistory", "wfassignee", "wfattachment", "wfcomments", "wfnotificationmessages", "wftask",
}

func (e testEnv) queryRows(db *sql.DB, query string) [][]any {
	rows, err := db.QueryContext(e.Context(), query)
	require.NoError(e, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(e, err)
	var resultRows [][]any
	for rows.Next() {
		values := make([]any, len(columns))
		pointers := make([]any, len(columns))
		for columnIndex := range values {
			pointers[columnIndex] = &values[columnIndex]
		}
		require.NoError(e, rows.Scan(pointers...))
		resultRows = append(resultRows, values)
	}
	require.NoError(e, rows.Err())
	return resultRows
}

// requireExactRestore empties tables, runs bpmtop with args, and asserts that the original rows are restored.
func (e testEnv) requireExactRestore(db *sql.DB, tables []string, args ...string) {
	expectedRows := map[string][][]any{}
	for _, table := range tables {
		expectedRows[table] = e.queryRows(db, "SELECT * FROM "+table)
		require.NotEmpty(e, expectedRows[table], table)
		e.execSQL(db, "DELETE FROM "+table)
	}
	e.runCommand(0, args...)
	for _, table := range tables {
		require.ElementsMatch(e, expectedRows[table], e.queryRows(db, "SELECT * FROM "+table), table)
	}
}

func TestSQLiteTaskArchiveRestores(t *testing.T) {
	env := newTestEnv(t)
	env.requireExactRestore(env.addOracleBPELTarget(), taskTables, "restore", sqliteTasksRunID, "--yes")
}

func TestStoredRestorePlanRuns(t *testing.T) {
	env := newTestEnv(t)
	env.requireExactRestore(env.addOracleBPELTarget(), taskTables, "apply", "plans/restore.plan", "--yes")
}

func TestPostgresTaskArchiveRestores(t *testing.T) {
	env := newTestEnv(t)
	dsn := testenv.NewPostgresDatabase(t)
	db := env.createDatabase("pgx", dsn, env.readFile("databases/oracle-bpel.postgres.sql"))
	env.addTarget("soa-pg", fmt.Sprintf("dsn = %q", dsn))
	env.requireExactRestore(db, taskTables, "restore", postgresTasksRunID, "--yes")
}

func TestAuditArchiveRestores(t *testing.T) {
	env := newTestEnv(t)
	env.requireExactRestore(env.addIBMTarget(), []string{"audit_log_b"}, "restore", sqliteAuditRunID, "--yes")
}

// The archive's row counts are used only by the plan, so this test compares a new plan with the stored one.
func TestRestorePlanHasArchivedRowCounts(t *testing.T) {
	env := newTestEnv(t)
	env.execSQL(env.addOracleBPELTarget(), "DELETE FROM wftask; DELETE FROM wfnotificationmessages")
	env.runCommand(0, "restore", sqliteTasksRunID, "--save-plan", "new.plan")
	readTableCounts := func(name string) any {
		return decodeJSONLines(t, env.readFile(name))[0].(map[string]any)["tables"]
	}
	require.ElementsMatch(t, readTableCounts("plans/restore.plan"), readTableCounts("new.plan"))
}

// A version 1 archive identifies its database only by the target's name.
func TestArchiveIsRejectedUnderAnotherTargetName(t *testing.T) {
	env := newTestEnv(t)
	db := env.addSQLiteTarget("other", env.readFile("databases/oracle-bpel.sqlite.sql"))
	env.execSQL(db, "DELETE FROM wftask; DELETE FROM wfnotificationmessages")
	output, err := env.newCommand("restore", sqliteTasksRunID, "--yes").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "soa")
	require.Empty(t, env.queryRows(db, "SELECT * FROM wftask"))
}
