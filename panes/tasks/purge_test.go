package tasks_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/panetest"
)

func TestProductionPurgeRequiresTargetNameAndUsesPlannedIDs(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole(panetest.Production + panetest.ZeroMinAge)
	console.SelectTab(panetest.Tasks)
	console.Press("x")
	console.WaitFor("Purge which tasks?")
	console.Press("3")
	console.WaitFor("Purging all is refused on production")
	console.Press("1")
	plannedCount := console.WaitForInt(`Purge (\d+) tasks on shop\?`)
	assert.Regexp(t, `(?i)\d+  wftaskhistory`, console.WaitFor("Rows by table", "enter confirm"))

	const orphanedTasksClause = "FROM wftask WHERE instanceid NOT IN (SELECT cikey FROM cube_instance)"
	const ownedTasksClause = "FROM wftask WHERE instanceid IN (SELECT cikey FROM cube_instance)"
	const firstLeafTaskClause = " AND title LIKE 'Approve refund%' ORDER BY createddate LIMIT 1"
	require.Equal(t, strconv.Itoa(plannedCount), env.QueryString("SELECT count(*) "+orphanedTasksClause))
	env.Exec("DELETE FROM wftask WHERE taskid = (SELECT taskid " + orphanedTasksClause + firstLeafTaskClause + ")")
	env.Exec("UPDATE wftask SET instanceid = 1 WHERE taskid = (SELECT taskid " +
		ownedTasksClause + firstLeafTaskClause + ")")

	console.Submit("y")
	console.WaitFor("Type shop to confirm, or press esc")
	console.Press("backspace")
	console.Submit("shop")
	console.WaitFor("Result: ", strconv.Itoa(plannedCount-1)+" done, 1 skipped", "bpmtop restore")
	assert.Equal(t, "1", env.QueryString("SELECT count(*) "+orphanedTasksClause),
		"a task orphaned after planning is kept")
}
