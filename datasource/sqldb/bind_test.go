package sqldb_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/sqlite"
)

func TestRenderReplacesBoundValues(t *testing.T) {
	statement := sqldb.Format("%s, %s, %[1]s", sqldb.Bind("'\x00"), sqldb.BindInt(-7))
	sqlText, args, err := sqldb.Render(sqlite.Dialect, statement)
	require.NoError(t, err)
	require.Equal(t, "?, ?, ?", sqlText)
	require.Equal(t, []any{"'\x00", int64(-7), "'\x00"}, args)
}

func TestRenderRejectsMalformedBoundValues(t *testing.T) {
	for statement, expectedMessage := range map[sqldb.SQL]string{
		sqldb.Bind("a")[:4]:              "unterminated bound value",
		"\x00tzz\x00":                    "bound value 1",
		sqldb.Bind("a") + "\x00nine\x00": "bound value 2",
		"\x00\x00":                       "unknown type prefix",
	} {
		_, _, err := sqldb.Render(sqlite.Dialect, statement)
		require.ErrorContains(t, err, expectedMessage)
	}
}
