package panetest

import (
	"github.com/stretchr/testify/require"
)

// Exec executes the SQL statement query with the bind parameters args, and fails the test on an error.
func (e *Env) Exec(query string, args ...any) {
	e.t.Helper()
	_, err := e.db.Exec(query, args...)
	require.NoError(e.t, err)
}

// QueryString returns the single column of the first row of query.
func (e *Env) QueryString(query string, args ...any) (columnValue string) {
	e.t.Helper()
	require.NoError(e.t, e.db.QueryRow(query, args...).Scan(&columnValue))
	return columnValue
}

// QueryNewestID returns the id of the instance at offset in descending order of start time.
func (e *Env) QueryNewestID(offset int) string {
	e.t.Helper()
	return e.QueryString(
		"SELECT cikey FROM cube_instance ORDER BY creation_date DESC, cikey DESC LIMIT 1 OFFSET ?", offset)
}

// InsertCallTree inserts instanceCount running instances of the process DeepDown, with ids from 1 and root id 1.
// parentSQL is an SQL expression for the parent id of instance n.
func (e *Env) InsertCallTree(instanceCount int, parentSQL string) {
	e.t.Helper()
	e.Exec(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
		INSERT INTO cube_instance
			(cikey, domain_ref, process_id, revision_tag, creation_date, state, root_id, parent_id)
		SELECT n, domain_ref, 'DeepDown', revision_tag, creation_date, 1, '1', `+parentSQL+`
		FROM numbers, (SELECT * FROM cube_instance LIMIT 1)`, instanceCount)
}
