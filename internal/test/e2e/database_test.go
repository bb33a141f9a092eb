package e2e

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

// database runs SQL directly, without the code under test.
type database struct{ *sql.DB }

func (c *client) openDemoDatabase(t *testing.T) database {
	files, err := filepath.Glob(filepath.Join(c.tempDir, "*", "*.db"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	db, err := sql.Open("sqlite", files[0]+"?_pragma=busy_timeout(30000)")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return database{db}
}

// record maps the column names of one row to their values. NULL is represented by the empty string.
type record map[string]string

func (db database) queryRecords(t *testing.T, query string) (records []record) {
	t.Helper()
	rows, err := db.Query(query)
	require.NoError(t, err)
	defer rows.Close()
	columnNames, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		values := make([]any, len(columnNames))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		require.NoError(t, rows.Scan(values...))
		row := record{}
		for i, name := range columnNames {
			row[name] = values[i].(*sql.NullString).String
		}
		records = append(records, row)
	}
	require.NoError(t, rows.Err())
	return records
}

func (db database) countRows(t *testing.T, fromClause string) (rowCount int) {
	t.Helper()
	require.NoError(t, db.QueryRow("SELECT count(*) FROM "+fromClause).Scan(&rowCount))
	return rowCount
}

// lockDemoDatabase holds the write lock until the test ends, so that the demo engine changes no row.
func (db database) lockDemoDatabase(t *testing.T) {
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	_, err = conn.ExecContext(t.Context(), "BEGIN IMMEDIATE")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
}
