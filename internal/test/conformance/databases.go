package conformance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/testenv"
)

// DatabaseFactory returns the DSN of an empty database.
type DatabaseFactory func(t testing.TB) string

// CreatePostgres is a DatabaseFactory that creates a database on the shared PostgreSQL server.
func CreatePostgres(t testing.TB) string { return testenv.NewPostgresDatabase(t) }

// CreateSQLite is a DatabaseFactory that creates an empty SQLite file in a temporary directory of t.
func CreateSQLite(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "engine.db")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	return sqlite.BuildDSN(path)
}

// StartFakeOracle is a DatabaseFactory for a fake server that accepts Oracle SQL through the real driver.
func StartFakeOracle(t testing.TB) string { return fakeoracle.Start(t, nil).DSN() }

// RunOnPostgresAndSQLite runs test as a subtest for each of the two databases.
func RunOnPostgresAndSQLite(t *testing.T, test func(*testing.T, DatabaseFactory)) {
	t.Run("postgres", func(t *testing.T) { test(t, CreatePostgres) })
	t.Run("sqlite", func(t *testing.T) { test(t, CreateSQLite) })
}

// OpenStore opens the database at dsn for writing, and closes it when t ends.
func OpenStore(t testing.TB, dsn string) *fixture.Store {
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Writable: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return &fixture.Store{DB: db}
}

// ConvertToOracleCopy alters the PostgreSQL database at dsn to match an Oracle migration tool's output: upper-case
// names, and numeric(38,10) for all integers.
func ConvertToOracleCopy(t testing.TB, dsn string) {
	require.NoError(t, testenv.Exec(t.Context(), dsn, `DO $$ DECLARE t record; c record; BEGIN
		FOR t IN SELECT schemaname, tablename FROM pg_tables
				WHERE schemaname NOT IN ('pg_catalog', 'information_schema') LOOP
			FOR c IN SELECT column_name, data_type FROM information_schema.columns
					WHERE table_schema = t.schemaname AND table_name = t.tablename LOOP
				IF c.data_type IN ('bigint', 'integer', 'smallint') THEN
					EXECUTE format('ALTER TABLE %I.%I ALTER %I TYPE numeric(38,10)',
						t.schemaname, t.tablename, c.column_name);
				END IF;
				EXECUTE format('ALTER TABLE %I.%I RENAME %I TO %I',
					t.schemaname, t.tablename, c.column_name, upper(c.column_name));
			END LOOP;
			EXECUTE format('ALTER TABLE %I.%I RENAME TO %I', t.schemaname, t.tablename, upper(t.tablename));
		END LOOP; END $$`))
}
