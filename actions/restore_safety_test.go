//go:build unix

package actions_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

func TestInexactRestoreChangesNothing(t *testing.T) {
	const triggerDeclaration = "TRIGGER t BEFORE INSERT ON wfcomments"
	for name, testCase := range map[string]struct {
		statements      []string
		expectedMessage string
	}{
		"narrowed column": {[]string{"ALTER TABLE wftask ALTER amount TYPE numeric(12, 2)"},
			"rows of wftask do not match"},
		"trigger drops rows": {formatTriggerDDL(triggerDeclaration, "RETURN NULL"),
			"rows of wfcomments do not match"},
		"trigger edits rows": {formatTriggerDDL(triggerDeclaration, "new.wfcomment = ''; RETURN new"),
			"rows of wfcomments do not match"},
		"trigger edits tasks": {
			formatTriggerDDL(triggerDeclaration, "UPDATE wftask SET title = '' WHERE taskid = 'live'; RETURN new"),
			"update rows of wftask"},
		"trigger adds rows": {
			formatTriggerDDL(triggerDeclaration,
				"INSERT INTO wftasktimer VALUES (new.taskid, new.version); RETURN new"),
			"insert rows into wftasktimer"},
	} {
		t.Run(name, func(t *testing.T) {
			env := newPurgeEnv(t)
			env.execSQL("ALTER TABLE wftask ADD amount numeric(12, 4) DEFAULT 1.2345")
			runID := env.mustRun(orphanPurge).Run
			env.execSQL(testCase.statements...)
			expected := env.readChecksums()
			result := env.configureCLI(env.dsn, writableSettings).runCommand(1, "restore", runID, "--yes")
			env.Contains(result.stderr, testCase.expectedMessage)
			env.Len(result.filterIDs("failed"), 2)
			env.Equal(expected, env.readChecksums())
		})
	}
}

func TestArchiveIsRestoredOnlyIntoSourceDatabase(t *testing.T) {
	for _, createDatabase := range []conformance.DatabaseFactory{conformance.CreateSQLite, conformance.CreatePostgres} {
		env, otherEnv := newTestEnv(t, createDatabase, tables.V10g), newTestEnv(t, createDatabase, tables.V10g)
		env.insertOrphans(3)
		expected := env.dumpRows()
		runID := env.mustRun(orphanPurge).Run

		sameNameCLI := env.configureCLI(otherEnv.dsn, writableSettings)
		env.Contains(sameNameCLI.runCommand(2, "restore", runID, "--yes").stderr,
			"the archive is from another database")
		env.Empty(otherEnv.listRowKeys())
		sameNameCLI.runCommand(0, "restore", runID, "--yes", "--other-database")
		env.Equal(expected, otherEnv.dumpRows())

		configText := fmt.Sprintf("[targets.renamed]\ndsn = %q\nengine_zone = 'UTC'\n%s", env.dsn, writableSettings)
		newTestCLI(t, configText, env.target.StateDir).runCommand(0, "restore", runID, "--yes")
		env.Equal(expected, env.dumpRows())
	}
}

// rollbackPurger rolls each purge back after its rows were archived.
type rollbackPurger struct{ datasource.Purger }

func (p rollbackPurger) Purge(
	ctx context.Context, selection datasource.PurgeSelection, ids []string, archiveBatch datasource.ArchiveFunc,
) ([]datasource.Result, error) {
	return p.Purger.Purge(ctx, selection, ids, func(batch datasource.ArchiveBatch) error {
		return cmp.Or(archiveBatch(batch), errors.New("injected failure"))
	})
}

func TestNewerUncommittedCopyDoesNotBlockRestore(t *testing.T) {
	env := newPurgeEnv(t)
	expected := env.readChecksums()
	committedRunID := env.mustRun(orphanPurge).Run
	env.restoreArchive(committedRunID)

	purger := env.target.Writer.Tasks
	env.target.Writer.Tasks = rollbackPurger{purger}
	env.Equal(2, env.runPlan(env.createPlan(orphanPurge), actions.RunOptions{}).Failed)
	env.target.Writer.Tasks = purger
	env.mustRun(verbs.PurgeTasks{Orphaned: true, NoArchive: true})

	env.Equal(2, env.restoreArchive(committedRunID).Done)
	env.Equal(expected, env.readChecksums())
}
