package oraclebpel_test

import (
	"testing"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqlsource/sqlpurge"
)

// Package actions tests the edge cases of a purge. This test also runs in the Oracle dialect.
func TestPurgeAndRestore(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		componentType := ""
		if env.layout != tables.V10g {
			componentType = " componenttype=Workflow"
		}
		env.insertRows("wftask", "taskid=a instanceid=7 createddate=48h tasknumber=-12 title=Größe␣'1'"+componentType,
			"taskid=b instanceid=7 createddate=48h taskgroupid=a"+componentType,
			"taskid=c createddate=48h"+componentType)
		env.insertRows("wftaskhistory", "taskid=a version=1 updateddate=47h", "taskid=c version=1")
		env.insertRows("wfnotificationmessages", "taskid=b taskversion=1")
		ctx, purger := env.t.Context(), sqlpurge.NewTaskPurger(env.Source)
		orphanSelection := datasource.PurgeSelection{Orphaned: true}

		var ids []string
		env.NoError(purger.ListCandidates(ctx, orphanSelection,
			func(id string) error { ids = append(ids, id); return nil }))
		env.ElementsMatch([]string{"a", "b"}, ids)
		counts, err := purger.CountRows(ctx, ids)
		env.NoError(err)
		rowCount := 0
		for _, tableCount := range counts {
			rowCount += tableCount.Rows
		}
		env.Equal(4, rowCount)

		purgeAndRestore := func() (archivedBatch datasource.ArchiveBatch) {
			saveBatch := func(batch datasource.ArchiveBatch) error { archivedBatch = batch; return nil }
			_, err := purger.Purge(ctx, orphanSelection, ids, saveBatch)
			env.NoError(err)
			existingIDs, err := purger.FindExisting(ctx, []string{"a", "b", "c"})
			env.NoError(err)
			env.Equal(map[string]bool{"c": true}, existingIDs)
			_, err = purger.Restore(ctx, archivedBatch, ids)
			env.NoError(err)
			return archivedBatch
		}
		firstBatch := purgeAndRestore()
		env.Contains(string(firstBatch.Tables[len(firstBatch.Tables)-1].Data), "Größe '1'")
		env.Equal(firstBatch.Tables, purgeAndRestore().Tables)

		results, err := purger.Purge(ctx, orphanSelection, ids, nil)
		env.NoError(err)
		env.Equal(datasource.OutcomeDone, results[0].Outcome)
		env.Equal(datasource.OutcomeDone, results[1].Outcome)
	}, tables.V10g, tables.V12c)
}

func TestOraclePurgeRejectsUnrestorableColumns(t *testing.T) {
	env := newTestEnv(t, schemaFactories["fakeoracle"], tables.V10g)
	ctx, ids, allTasks := t.Context(), []string{"a"}, datasource.PurgeSelection{All: true}
	env.insertRows("wftask", "taskid=a")
	env.NoError(env.store.Exec(ctx, "CREATE TABLE note (taskid VARCHAR2(64) REFERENCES wftask ON DELETE CASCADE, "+
		"twice INTEGER AS (2 * id), id INTEGER)", "INSERT INTO note (taskid, id) VALUES ('a', 21)"))
	var archivedBatch datasource.ArchiveBatch
	saveBatch := func(batch datasource.ArchiveBatch) error { archivedBatch = batch; return nil }
	_, err := sqlpurge.NewTaskPurger(env.Source).Purge(ctx, allTasks, ids, saveBatch)
	env.NoError(err)
	_, err = sqlpurge.NewTaskPurger(env.Source).Restore(ctx, archivedBatch, ids)
	env.NoError(err)

	env.NoError(env.store.Exec(ctx, "CREATE VIEW all_tab_identity_cols AS "+
		"SELECT 'MAIN' owner, 'NOTE' table_name, 'ID' column_name, 'ALWAYS' generation_type"))
	_, err = sqlpurge.NewTaskPurger(env.Source).Purge(ctx, allTasks, ids, saveBatch)
	env.ErrorContains(err, "NOTE.ID: a GENERATED ALWAYS identity column cannot be restored")
	counts, err := sqlpurge.NewTaskPurger(env.Source).CountRows(ctx, ids)
	env.NoError(err)
	env.Subset(counts, []datasource.TableCount{{Table: "WFTASK", Rows: 1}, {Table: "NOTE", Rows: 1}})
}

func TestOraclePurgeRollsBackOnTriggerOrRowPolicy(t *testing.T) {
	for expected, statement := range map[string]string{
		"WFCOMMENTS has a delete trigger": "INSERT INTO all_triggers " +
			"VALUES ('MAIN', 'WFCOMMENTS', 'ENABLED', 'INSERT OR DELETE')",
		"a row policy hides rows of WFCOMMENTS": "INSERT INTO all_policies " +
			"VALUES ('MAIN', 'WFCOMMENTS', 'YES', 'YES', 'NO')",
	} {
		env := newTestEnv(t, schemaFactories["fakeoracle"], tables.V10g)
		ctx, ids := t.Context(), []string{"a"}
		env.insertRows("wftask", "taskid=a")
		env.NoError(env.store.Exec(ctx, statement))
		_, err := sqlpurge.NewTaskPurger(env.Source).Purge(ctx, datasource.PurgeSelection{All: true}, ids, nil)
		env.ErrorContains(err, expected)
		existingIDs, err := sqlpurge.NewTaskPurger(env.Source).FindExisting(ctx, ids)
		env.NoError(err)
		env.Len(existingIDs, 1)
	}
}

func TestOracleHealthReportsStandbyAndRowPolicy(t *testing.T) {
	env := newTestEnv(t, schemaFactories["fakeoracle"], tables.V10g)
	for _, step := range []struct{ statement, expected string }{
		{
			"INSERT INTO all_policies VALUES ('MAIN', 'CUBE_INSTANCE', 'YES', 'YES', 'NO')",
			"hides rows of CUBE_INSTANCE",
		},
		{"INSERT INTO session_privs VALUES ('EXEMPT ACCESS POLICY')", "^$"},
		{"UPDATE v$database SET database_role = 'PHYSICAL STANDBY'", "is a physical standby"},
		{"UPDATE product_component_version SET version = '10.2.0.5.0'", "is a physical standby"},
	} {
		env.NoError(env.store.Exec(t.Context(), step.statement))
		health, err := env.ReadHealth(t.Context())
		env.NoError(err)
		env.Regexp(step.expected, health.String())
	}
}
