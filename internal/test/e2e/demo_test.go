package e2e

import (
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

func TestScenarioOnTheDemo(t *testing.T) {
	testenv.SkipIfShort(t)
	testClient := newClient(t)
	term := openConsole(t, testClient, "demo", "--instances", "10000")
	term.WaitFor("DEMO")
	db := sqlProbe{testClient.openDemoDatabase(t), time.Now()}
	runScenario(t, term, scenario{
		engineProbe: db, injectedProcess: "SubmitOrder", cause: "gateway",
		purgeScope: "orphaned", purgedKind: "orphaned",
	})
	testClient.requireNoFiles(t)
}

// sqlProbe implements engineProbe with SQL queries on the demo's tables.
type sqlProbe struct {
	database
	startTime time.Time
}

func (db sqlProbe) listInstances(t *testing.T) (instances []instance) {
	rows, err := db.Query(`SELECT cikey, coalesce(parent_id, ''), process_id, title, state = 5, creation_date
FROM cube_instance`)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var scannedInstance instance
		var startTimeText string
		require.NoError(t, rows.Scan(&scannedInstance.id, &scannedInstance.parentID, &scannedInstance.process,
			&scannedInstance.key, &scannedInstance.isCompleted, &startTimeText))
		scannedInstance.startTime, err = time.ParseInLocation(time.DateTime, startTimeText, engineZone)
		require.NoError(t, err)
		instances = append(instances, scannedInstance)
	}
	require.NoError(t, rows.Err())
	return instances
}

func (db sqlProbe) listBlockedIDs(t *testing.T) (ids []string) {
	const query = "SELECT cikey FROM wi_exception WHERE message LIKE '%gateway%' AND retry_date < "
	for _, row := range db.queryRecords(t, query+formatEngineTime(time.Now().Add(-15*time.Minute))) {
		ids = append(ids, row["cikey"])
	}
	return ids
}

// endOutage is a no-op: the demo's outage ends with the first recovery.
func (sqlProbe) endOutage(*testing.T) {}

func (db sqlProbe) countPurgeable(t *testing.T) int {
	return db.countRows(t, "wftask WHERE "+isOrphanedSQL)
}

// countRetained counts the tasks that the purge must keep, and asserts that no child row of a deleted task remains.
func (db sqlProbe) countRetained(t *testing.T) int {
	require.Zero(t, db.countRows(t, "pragma_foreign_key_check"))
	require.Zero(t, db.countRows(t, "wfnotificationmessages WHERE taskid NOT IN (SELECT taskid FROM wftask)"))
	return db.countRows(t, "wftask WHERE NOT "+isOrphanedSQL+" AND createddate < "+formatEngineTime(db.startTime))
}

func TestDemoRemovesItsFilesOnSignal(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		testClient := newClient(t)
		_, demoCommand := testClient.startHeadlessDemo(t, "--instances", "100")
		require.NoError(t, demoCommand.Process.Signal(signal))
		require.NoError(t, demoCommand.Wait(), signal)
		testClient.requireNoFiles(t)
	}
}

func TestDemoConsoleRemovesItsFilesOnSIGHUP(t *testing.T) {
	testClient := newClient(t)
	cmd := testClient.newCommand(t, "demo", "--instances", "100")
	term := testenv.StartTerminal(t, cmd, 80, 24)
	term.WaitFor("DEMO", "Arrivals")
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	term.WaitForExit()
	testClient.requireNoFiles(t)
}

func TestDemoPopulatesOnlyAnEmptySchema(t *testing.T) {
	testClient, populateArgs := newClient(t), []string{"demo", "--instances", "2345", "--dsn",
		testenv.NewPostgresDatabase(t)}
	testClient.requireErrorLine(t, append(populateArgs, "--schema", "absent"), 1, "create it first")
	testClient.writeConfig(t, testClient.runCommand(t, populateArgs...))
	testClient.requireErrorLine(t, populateArgs, 2, "schema public has tables")

	totalCount := 0
	for _, row := range parseJSONRows(t, testClient.runCommand(t, "states", "--since", "100d", "--output", "json")) {
		instanceCount, err := strconv.Atoi(row["count"])
		require.NoError(t, err)
		totalCount += instanceCount
	}
	require.Equal(t, 2345, totalCount)
}
