package sqlsource

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
)

func TestAbsentConditionDiffersFromAlways(t *testing.T) {
	for _, test := range []struct{ expected, actual sqldb.SQL }{
		{Always, And()}, {"a", And("", Always, "a")}, {Never, And("a", Never)}, {"(a) AND (b)", And("a", "b")},
		{Never, Or("")}, {"a", Or("", Never, "a")}, {Always, Or("a", Always)}, {"(a) OR (b)", Or("a", "b")},
		{Always, Not("")}, {Never, Not(Always)}, {Always, Not(Never)},
		{" FROM t", Relation{From: "t"}.BuildFromWhere(Always)},
	} {
		require.Equal(t, test.expected, test.actual)
	}
}
