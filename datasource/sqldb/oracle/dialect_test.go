package oracle_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/fakeoracle"
)

func TestBindsTimesAsTextOfTheColumnsType(t *testing.T) {
	_, db := startServer(t)
	timestamp := time.Date(2026, time.March, 29, 2, 30, 0, 120_000_000, time.UTC) // in the DST gap of Europe/Berlin
	for timeKind, expected := range map[sqldb.TimeKind]struct {
		sql         string
		scannedTime time.Time
	}{
		sqldb.Timestamp: {"TO_TIMESTAMP(:1, 'YYYY-MM-DD HH24:MI:SS.FF6')", timestamp},
		sqldb.Date:      {"TO_DATE(:1, 'YYYY-MM-DD HH24:MI:SS')", timestamp.Truncate(time.Second)},
	} {
		sqlText, _, err := sqldb.Render(db.Dialect, db.BindTime(timestamp, timeKind))
		require.NoError(t, err)
		require.Equal(t, expected.sql, sqlText)
		var actual sqldb.LocalTimestamp
		query := "SELECT " + db.BindTime(timestamp, timeKind) + " FROM dual"
		require.NoError(t, db.Read(t.Context(), query, func(row sqldb.Row) error { return row.Scan(&actual) }))
		require.Equal(t, expected.scannedTime, actual.Time)
	}
}

func TestMatchAnyRespectsListAndBindLimits(t *testing.T) {
	server, db := startServer(t)
	var values []string
	for n := range 2003 {
		values = append(values, strconv.Itoa(n+1))
	}
	counts, err := readColumn(t, db, "SELECT COUNT(*) FROM numbers WHERE n > 1 AND "+db.MatchAny("n", values, true))
	require.NoError(t, err)
	require.Equal(t, []string{"2002"}, counts)
	var listLengths []int
	for _, inList := range strings.Split(server.Stats().Statements[2], " IN ")[1:] {
		listLengths = append(listLengths, strings.Count(inList, ":"))
	}
	require.Equal(t, []int{1000, 1000, 4}, listLengths)

	oversizedCondition := sqldb.Join(slices.Repeat([]sqldb.SQL{db.MatchAny("n", values, true)}, 33), " OR ")
	_, err = readColumn(t, db, "SELECT n FROM numbers WHERE "+oversizedCondition)
	require.ErrorContains(t, err, "65535 bind values")
}

func TestCastInteger(t *testing.T) {
	_, db := startServer(t)
	for inputText, expected := range map[string]string{
		"0120": "120", "": "", "12a": "", "a12": "", "-1": "", "1 ": "", strings.Repeat("9", 19): "",
	} {
		actual, err := readColumn(t, db, "SELECT "+db.CastInteger(sqldb.Bind(inputText))+" FROM dual")
		require.NoError(t, err)
		require.Equal(t, []string{expected}, actual, "%q", inputText)
	}
}

func TestCatalogFollowsSynonyms(t *testing.T) {
	server, db := startServer(t)
	server.ExecSQLite(t,
		"CREATE TABLE parent (a INTEGER, b DATE, PRIMARY KEY (a, b))", "CREATE INDEX by_b ON parent (b, a)",
		"CREATE TABLE child (x INTEGER, y DATE, FOREIGN KEY (x, y) REFERENCES parent)",
		`INSERT INTO all_synonyms VALUES ('MONITOR', 'PARENT', 'MAIN', 'PARENT', NULL),
			('PUBLIC', 'PARENT', 'MAIN', 'PARENT', NULL),
			('OPS', 'OLD_PARENT', 'MAIN', 'PARENT', NULL), ('FAR', 'FAR_PARENT', 'MAIN', 'PARENT', 'LINK')`)

	locations, err := db.LocateTables(t.Context(), "parent")
	require.NoError(t, err)
	require.Equal(t, []sqldb.Location{{Schema: fakeoracle.Schema}, {Schema: "OPS", Prefix: "old_"}}, locations)
	ownerSchema, err := db.ResolveSynonym(t.Context(), "monitor", "parent")
	require.NoError(t, err)
	require.Equal(t, fakeoracle.Schema, ownerSchema)

	for _, location := range locations {
		catalog, err := db.LoadCatalog(t.Context(), location)
		require.NoError(t, err)
		parentTable := catalog.Table("parent")
		require.Equal(t, []sqldb.Column{{Name: "A", Type: "number"}, {Name: "B", Type: "date"}}, parentTable.Columns)
		require.Equal(t, []sqldb.Index{
			{Name: "BY_B", Columns: []string{"b", "a"}},
			{Name: "PARENT_PK", Columns: []string{"a", "b"}, Primary: true},
		}, parentTable.Indexes)

		keys, err := db.ListForeignKeys(t.Context(), location.Schema)
		require.NoError(t, err)
		require.Equal(t, []sqldb.ForeignKey{{
			ChildSchema: fakeoracle.Schema, Child: "CHILD", Name: "CHILD_FK0", ChildColumns: []string{"X", "Y"},
			Parent: parentTable.Name, ParentColumns: []string{"A", "B"},
		}}, keys)
	}

	server.ExecSQLite(t, "DELETE FROM session_privs")
	_, err = db.ListForeignKeys(t.Context(), fakeoracle.Schema)
	require.ErrorContains(t, err, "log in as MAIN", "a purge must not miss a cascade")
}
