// Package dialecttest is the conformance suite that each database package under datasource/sqldb runs. It also has
// the helpers that the tests of those packages share.
package dialecttest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/test/property"
)

// Database describes the database under test.
type Database struct {
	// NewDSN returns the DSN of an empty database.
	NewDSN func(t testing.TB) string
	// EndlessQuery is a query that runs until it is canceled. If it is empty, Run skips the timeout test.
	EndlessQuery sqldb.SQL
	// HasPartialIndexes is true if CREATE INDEX accepts a WHERE clause.
	HasPartialIndexes bool
}

// testEnv is a writable database whose table "one" has a single row, with n = 1.
type testEnv struct {
	Database
	dsn string
	db  *sqldb.DB
}

// Run runs the test suite on database. It connects with drivers.Open, so the driver must be registered.
func Run(t *testing.T, database Database) {
	tests := map[string]func(testEnv, *testing.T){
		"ReadOnly": testEnv.testReadOnly, "Binding": testEnv.testBinding, "Expressions": testEnv.testExpressions,
		"Catalog": testEnv.testCatalog, "RowSelection": testEnv.testRowSelection,
	}
	if database.EndlessQuery != "" {
		tests["Timeout"] = testEnv.testTimeout
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			dsn := database.NewDSN(t)
			env := testEnv{database, dsn, Open(t, sqldb.Options{DSN: dsn, Writable: true})}
			require.NoError(t, Exec(t.Context(), env.db, "CREATE TABLE one (n integer)", "INSERT INTO one VALUES (1)"))
			test(env, t)
		})
	}
}

// Open opens a database with options, and closes it when t ends.
func Open(t testing.TB, options sqldb.Options) *sqldb.DB {
	db, err := drivers.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Exec runs each of statements in a separate write transaction.
func Exec(ctx context.Context, db *sqldb.DB, statements ...sqldb.SQL) error {
	for _, statement := range statements {
		err := db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			_, err := tx.Exec(ctx, statement)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadColumn runs query on db and returns its single column as strings. NULL is returned as the empty string.
func ReadColumn(ctx context.Context, db *sqldb.DB, query sqldb.SQL) (values []string, err error) {
	err = db.Read(ctx, query, func(row sqldb.Row) error {
		values = append(values, "")
		return row.Scan(sqldb.ScanText(&values[len(values)-1]))
	})
	return values, err
}

func (e testEnv) mustReadColumn(t require.TestingT, query sqldb.SQL) []string {
	values, err := ReadColumn(context.Background(), e.db, query)
	require.NoError(t, err, query)
	return values
}

func (e testEnv) testReadOnly(t *testing.T) {
	_, err := ReadColumn(t.Context(), e.db, "DELETE FROM one")
	require.Error(t, err)
	assert.Regexp(t, `(?i)read.?only`, err.Error())
	readOnlyDB := Open(t, sqldb.Options{DSN: e.dsn})
	assert.ErrorIs(t, Exec(t.Context(), readOnlyDB, "DELETE FROM one"), sqldb.ErrReadOnly)
	assert.Len(t, e.mustReadColumn(t, "SELECT n FROM one"), 1)
}

func (e testEnv) testBinding(t *testing.T) {
	property.Check(t, 150, func(t *rapid.T) {
		textGenerator := rapid.StringOfN(rapid.RuneFrom([]rune(`a'"\%_!{},?$1 ü`)), 1, 4, -1)
		boundValue, otherValue := textGenerator.Draw(t, "value"), textGenerator.Draw(t, "other")
		isTrue := func(condition sqldb.SQL) bool {
			return e.mustReadColumn(t, "SELECT n FROM one WHERE "+condition) != nil
		}
		expr := e.db.CastText(sqldb.Bind(boundValue))
		require.Equal(t, strings.Contains(boundValue, otherValue), isTrue(e.db.MatchSubstring(expr, otherValue)))
		require.Equal(t, boundValue == otherValue, isTrue(e.db.MatchAny(expr, []string{otherValue, "zz"}, false)))
		require.True(t, isTrue(e.db.MatchAny(expr, []string{otherValue, boundValue}, false)))
	})
}

func (e testEnv) testExpressions(t *testing.T) {
	dialect := e.db.Dialect
	timestamp := dialect.BindTime(time.Date(1970, time.January, 2, 0, 0, 59, 250_000_000, time.UTC), sqldb.Timestamp)
	for _, testCase := range []struct {
		expr     sqldb.SQL
		expected string
	}{
		{dialect.Concat(dialect.Literal(`it's \`), dialect.CastText("n"), dialect.Literal("?")), `it's \1?`},
		{"n AS " + dialect.Quote("a \"b\" `c`"), "1"},
		{dialect.TruncateText(dialect.Literal("abcdef"), 3), "abc"},
		{dialect.CaptureGroup(dialect.Literal("id=12;"), "^id=([0-9]+);$"), "12"},
		{dialect.CaptureGroup(dialect.Literal("other"), "^id=([0-9]+);$"), ""},
		{dialect.EncodeHex(dialect.DecodeHex(dialect.Literal("C3A9"))), "c3a9"},
		{dialect.CastInteger(dialect.Literal("0120")), "120"},
		{dialect.CastInteger(dialect.Literal("12a")), ""},
		{dialect.CastInteger(dialect.Literal("-1")), ""},
		{dialect.BucketIndex(timestamp, time.Minute), "1440"},
		{dialect.EpochMillis(timestamp, sqldb.Timestamp), "86459250"},
	} {
		assert.Equal(t, []string{testCase.expected}, e.mustReadColumn(t, "SELECT "+testCase.expr+" FROM one"),
			testCase.expr)
	}
}

func (e testEnv) testRowSelection(t *testing.T) {
	require.NoError(t, Exec(t.Context(), e.db, "CREATE TABLE many (n integer)", "INSERT INTO many VALUES (2)",
		"INSERT INTO many VALUES (1)", "INSERT INTO many VALUES (3)", "INSERT INTO many VALUES (3)"))
	assert.Equal(t, []string{"1", "2"}, e.mustReadColumn(t, e.db.LimitRows("SELECT n FROM many ORDER BY n", 2)))
	notInSQL := e.db.NotIn("m.n", "SELECT n id FROM one")
	assert.ElementsMatch(t, []string{"2", "3", "3"}, e.mustReadColumn(t, "SELECT n FROM many m WHERE "+notInSQL))
	if locator, ok := e.db.Dialect.(sqldb.RowLocator); ok {
		rowID, _ := locator.RowID("m")
		assert.Len(t, e.mustReadColumn(t, "SELECT DISTINCT "+rowID+" FROM many m"), 4)
	}
}

func (e testEnv) testCatalog(t *testing.T) {
	require.NoError(t, Exec(t.Context(), e.db,
		"CREATE TABLE x_parent (id integer PRIMARY KEY, a varchar(9), b varchar(9))",
		"CREATE TABLE x_child (parent integer, FOREIGN KEY (parent) REFERENCES x_parent)",
		"CREATE INDEX both_columns ON x_parent (b, a)"))
	if e.HasPartialIndexes {
		require.NoError(t, Exec(t.Context(), e.db, "CREATE INDEX some_rows ON x_parent (a) WHERE b = 'x'"))
	}
	locations, err := e.db.LocateTables(t.Context(), "PARENT")
	require.NoError(t, err)
	require.Len(t, locations, 1)
	catalog, err := e.db.LoadCatalog(t.Context(), locations[0])
	require.NoError(t, err)
	table := catalog.Table("parent")
	assert.True(t, table.HasColumns("ID", "b") && table.IsIndexed("id") && table.IsIndexed("b", "a"))
	assert.False(t, table.HasColumns("c") || table.IsIndexed("a") || catalog.Table("absent").HasColumns("id"))

	keys, err := e.db.ListForeignKeys(t.Context(), locations[0].Schema)
	require.NoError(t, err)
	require.Len(t, keys, 1)
	actual := fmt.Sprintf("%s%s %s%s", keys[0].Child, keys[0].ChildColumns, keys[0].Parent, keys[0].ParentColumns)
	assert.Equal(t, "x_child[parent] x_parent[id]", strings.ToLower(actual))
}

func (e testEnv) testTimeout(t *testing.T) {
	e.db = Open(t, sqldb.Options{DSN: e.dsn, Timeout: time.Second})
	_, err := ReadColumn(t.Context(), e.db, e.EndlessQuery)
	require.Equal(t, sqldb.KindTimeout, sqldb.GetErrorKind(err), "%v", err)
	assert.Equal(t, []string{"1"}, e.mustReadColumn(t, "SELECT n FROM one"))
}
