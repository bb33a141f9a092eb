//go:build !race

package oraclesql

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
	"bpmtop/datasource/sqlsource/sqlpurge"
	"bpmtop/internal/doctor"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/fixture"
)

// runWorkload exercises one engine through go-ora. It returns the statements that were sent or recommended, and the SQL
// of the mapping.
func runWorkload(t *testing.T, engineFixture fixture.Fixture) (statements []string, mappingSQL []fragment) {
	server := fakeoracle.Start(t, nil)
	conformance.Run(t, engineFixture, func(testing.TB) string { return server.DSN() })

	store := conformance.OpenStore(t, server.DSN())
	now := time.Now().UTC().Truncate(time.Second)
	owner := fixture.Instance{
		ID: 1, Root: 1, Process: fixture.Process{Name: "Checked"}, Class: datasource.Running, Started: now,
	}
	rows := engineFixture.InstanceRows(owner)
	if engineFixture.ItemRows != nil {
		rows = append(rows, engineFixture.ItemRows(fixture.Item{ID: 1, Owner: owner, Since: now})...)
	}
	if engineFixture.TaskRows != nil {
		rows = append(rows, engineFixture.TaskRows(fixture.Task{ID: 1, Owner: owner, Created: now, Ended: now})...)
	}
	rows = slices.DeleteFunc(rows, func(row fixture.Row) bool { return row.Shared })
	require.NoError(t, store.ApplyDiff(t.Context(), nil, rows))

	_, err := store.DB.ResolveSynonym(t.Context(), fakeoracle.User, engineFixture.Engine.SignatureTable)
	require.NoError(t, err)
	rowID, _ := store.DB.Dialect.(sqldb.RowLocator).RowID("a") // used only for a table without a key
	_, err = store.DB.HasRows(t.Context(), "SELECT "+rowID+" FROM session_roles a")
	require.NoError(t, err)
	source := detectSource(t, store.DB, engineFixture)
	recommendedSQL := runDoctor(t, source)
	readItemDetails(t, source)
	for _, clockSource := range []datasource.ClockEvidence{datasource.EvidenceIndexed, datasource.EvidenceUnindexed} {
		_, err := source.ReadMaxClockLag(t.Context(), clockSource, 0)
		require.NoError(t, err)
	}
	if engineFixture.Name == "oracle-12c" {
		readLargeTree(t, server, source)
	}
	readHealth(t, server, source)
	purgeAndRestore(t, server, source)
	purgeAudit(t, source)
	return append(recommendedSQL, slices.DeleteFunc(server.Stats().Statements, func(statement string) bool {
		// The fixture DDL of other engines is not written for Oracle.
		return strings.HasPrefix(statement, "CREATE") && !strings.HasPrefix(engineFixture.Name, "oracle")
	})...), listMappingSQL(engineFixture.Name, source)
}

func detectSource(t *testing.T, db *sqldb.DB, engineFixture fixture.Fixture) *sqlsource.Source {
	installation, err := sqlsource.Detect(t.Context(), db, []sqlsource.Engine{engineFixture.Engine}, "")
	require.NoError(t, err)
	return sqlsource.New(installation, sqlsource.Settings{Zone: datasource.Zone{Location: time.UTC}})
}

func runDoctor(t *testing.T, source *sqlsource.Source) (recommendedSQL []string) {
	findings, err := (&doctor.Doctor{ReadTimeout: time.Minute}).Examine(t.Context(), source)
	require.NoError(t, err)
	for _, finding := range findings {
		assert.NotEqual(t, doctor.Failed, finding.Status, "%+v", finding)
		if finding.Status == doctor.Advice {
			recommendedSQL = append(recommendedSQL, finding.SQL)
		}
	}
	return recommendedSQL
}

// readHealth calls source.ReadHealth as Oracle 10.2 and 11.2, which use different queries for the database role.
func readHealth(t *testing.T, server *fakeoracle.Server, source *sqlsource.Source) {
	for _, version := range []string{"10.2.0.5.0", "11.2.0.4.0"} {
		server.ExecSQLite(t, "UPDATE product_component_version SET version = '"+version+"'")
		health, err := source.ReadHealth(t.Context())
		require.NoError(t, err)
		require.Empty(t, health)
	}
}

// readItemDetails reads the details of the item kinds that no fixture stores.
func readItemDetails(t *testing.T, source *sqlsource.Source) {
	for _, itemKind := range []string{"invoke", "callback", "activity", "fault"} {
		item := datasource.RecoveryItem{ID: "1", InstanceID: "1", Kind: itemKind}
		sections, err := source.ReadRecoveryItemDetail(t.Context(), item)
		require.NoError(t, err)
		for _, section := range sections {
			assert.NoError(t, section.Err)
		}
	}
}

// readLargeTree reads a tree with more than sqldb.MaxIn members.
func readLargeTree(t *testing.T, server *fakeoracle.Server, source *sqlsource.Source) {
	server.ExecSQLite(t, fmt.Sprintf(`WITH RECURSIVE numbers(n) AS
		(SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO cube_instance (cikey, state, flow_id) SELECT 100 + n, 5, 7 FROM numbers`, sqldb.MaxIn))
	tree, err := source.ReadTree(t.Context(), "100")
	require.NoError(t, err)
	require.Len(t, tree.Nodes, sqldb.MaxIn+1)
}

func purgeAndRestore(t *testing.T, server *fakeoracle.Server, source *sqlsource.Source) {
	purger := sqlpurge.NewTaskPurger(source)
	ctx, ids := t.Context(), []string{"1"}
	if purger == nil {
		return
	}
	server.ExecSQLite(t,
		"CREATE TABLE note (taskid VARCHAR2(64) REFERENCES wftask ON DELETE CASCADE, "+
			"id INTEGER PRIMARY KEY, at TIMESTAMP, body CLOB, data BLOB)",
		"CREATE TABLE reply (note INTEGER REFERENCES note ON DELETE CASCADE, "+
			"taskid VARCHAR2(64) REFERENCES wftask ON DELETE CASCADE)",
		"CREATE TABLE invoice (note INTEGER REFERENCES note)",
		"INSERT INTO note VALUES ('1', 5, '2026-03-11 12:00:00.25', '', x'')", "INSERT INTO reply VALUES (5, NULL)",
		"CREATE VIEW all_tab_identity_cols AS SELECT 'MAIN' owner, 'NOTE' table_name, 'ID' column_name, "+
			"'BY DEFAULT' generation_type")
	selection := datasource.PurgeSelection{Orphaned: true, EndedBefore: time.Now().Add(time.Hour)}
	require.NoError(t, purger.ListCandidates(ctx, selection, func(string) error { return nil }))
	initialCounts, err := purger.CountRows(ctx, ids)
	require.NoError(t, err)

	_, err = purger.ReadIdentity(ctx)
	require.NoError(t, err)

	var archive datasource.ArchiveBatch
	_, err = purger.Purge(ctx, selection, ids, func(b datasource.ArchiveBatch) error { archive = b; return nil })
	require.NoError(t, err)
	require.Equal(t, ids, archive.Tasks)
	_, err = purger.Restore(ctx, archive, ids)
	require.NoError(t, err)
	finalCounts, err := purger.CountRows(ctx, ids)
	require.NoError(t, err)
	require.Equal(t, initialCounts, finalCounts)

	_, err = purger.Purge(ctx, selection, ids, nil)
	require.NoError(t, err)
	remainingIDs, err := purger.FindExisting(ctx, ids)
	require.NoError(t, err)
	require.Empty(t, remainingIDs)
}

func purgeAudit(t *testing.T, source *sqlsource.Source) {
	purger, cutoff := sqlpurge.NewAuditPurger(source), time.Now().Add(time.Hour)
	if purger == nil {
		return
	}
	var ids []string
	collectID := func(id string) error { ids = append(ids, id); return nil }
	require.NoError(t, purger.ListCandidates(t.Context(), datasource.PurgeSelection{LoggedBefore: cutoff}, collectID))
	require.NotEmpty(t, ids)
	endedSelection := datasource.PurgeSelection{EndedBefore: cutoff}
	require.NoError(t, purger.ListCandidates(t.Context(), endedSelection, func(string) error { return nil }))
	_, err := purger.Purge(t.Context(), endedSelection, ids, func(datasource.ArchiveBatch) error { return nil })
	require.NoError(t, err)
}
