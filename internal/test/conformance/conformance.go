// Package conformance is the suite that every engine must pass. An engine's test calls
// Run(t, fixture, Postgres), with a fixture.Fixture from a package that benchmarks can import too.
//
// The schemas are fakes, so the suite verifies the mapping and the shared logic, not the rows that a real engine
// writes.
package conformance

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/fixture"
)

// Run runs every test case sequentially with engineFixture, in one database from createDatabase.
func Run(t *testing.T, engineFixture fixture.Fixture, createDatabase DatabaseFactory) {
	store := OpenStore(t, createDatabase(t))
	db := store.DB
	require.NoError(t,
		store.Exec(t.Context(), append(engineFixture.TableDDL(db.Name()), engineFixture.IndexDDL(db.Name())...)...))
	installation, err := sqlsource.Detect(t.Context(), db, []sqlsource.Engine{engineFixture.Engine}, "")
	require.NoError(t, err)

	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			w := newTestEnv(t, engineFixture, store, installation)
			defer w.deleteAllRows()
			testCase.runCase(w)
		})
	}
	t.Run("monitor counts are exact after a recount", func(t *testing.T) {
		testMonitorCountsAreExact(t, engineFixture, store, installation)
	})
	t.Run("each event is emitted once",
		func(t *testing.T) { testEventsAreEmittedOnce(t, engineFixture, store, installation) })
}

var testCases = []struct {
	name    string
	runCase func(*testEnv)
}{
	{"every class is counted and listed", testAllClasses},
	{"open instances before the window are counted separately", testOlderOpen},
	{"equal names in two domains are distinct", testDomains},
	{"buckets are half-open", testBucketBounds},
	{"buckets across DST transitions sum to the total", testDSTBuckets},
	{"a window without instances is readable", testEmptyWindow},
	{"starts and ends are visible at the next poll", testLatency},
	{"a late commit is counted once", testLateCommit},
	{"a periodic recount skips windows whose summary matches", testSummaryRecount},
	{"changes without a timestamp are detected within five minutes", testUntimestampedChanges},
	{"changes that preserve the summary are detected within an hour", testOffsettingChanges},
	{"an end before the start does not produce an older open instance", testEndBeforeStart},
	{"paging neither repeats nor skips", testPaging},
	{"a search is literal", withTitles(testLiteralSearch)},
	{"instances are found by key", withTitles(testFindByKey)},
	{"a tree is complete from any member", withCallers(testCompleteTree)},
	{"a tree tolerates missing parents and roots", withCallers(testMissingParents)},
	{"a parent cycle terminates", withCallers(testParentCycle)},
	{"a tree may be deep and wide", withCallers(testLargeTree)},
	{"two items make one troubled instance", testTwoItems},
	{"troubled counts are updated within a minute", testTroubledLatency},
	{"a failure three calls deep is one item", withCallers(testNestedFailure)},
	{"verdicts follow age and retries", testVerdicts},
	{"an item belongs to exactly its instance", testSimilarIDs},
	{"tasks are open, finished or orphaned", testTasks},
	{"each state transition emits an event", testLifecycleEvents},
	{"a late commit is one event", testLateEvents},
	{"an instance becomes stuck once", testStuckEvents},
	{"a stream resumes at an offset", testResumeAtOffset},
	{"events are filtered by scope", testEventScope},
	{"run times have exact percentiles", testRunTimes},
	{"a duration across a DST transition is elapsed time", testDSTRunTimes},
	{"completions and failures are counted by end time", testOutcomes},
	{"open instances are counted at any age", testOpenReport},
	{"starts are counted by user", testStartsByUser},
	{"completed tasks are timed", testTaskTimings},
	{"completed activities are timed", testActivityTimings},
	{"each day is compared with the previous week", testDailyArrivals},
	{"only committed rows are in a total", testBatchTotals},
}

func withTitles(runCase func(*testEnv)) func(*testEnv) {
	return func(env *testEnv) {
		if !env.fixture.NoTitles {
			runCase(env)
			return
		}
		env.addTitledInstance(1, time.Hour, "about 2")
		env.addTitledInstance(2, time.Hour, "")
		env.Equal([]string{"2"}, collectIDs(env.listInstances(datasource.InstanceFilter{Search: "2"})),
			"with no titles, a search finds ids")
	}
}

func withCallers(runCase func(*testEnv)) func(*testEnv) {
	return func(env *testEnv) {
		if !env.fixture.NoCallers {
			runCase(env)
			return
		}
		env.upsertInstances(env.newTreeMember(1, 0, 1), env.newTreeMember(2, 1, 1))
		_, nodes := env.readTree(2)
		env.Equal([]string{"2@0"}, nodes, "with no callers, each instance is its own tree")
	}
}

// The engine, the operator and the database use three different time zones.
var (
	kolkata, berlin = loadLocation("Asia/Kolkata"), loadLocation("Europe/Berlin")
	initialTime     = time.Date(2026, time.March, 11, 16, 7, 0, 0, kolkata)
)

func loadLocation(name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return location
}

func formatID(id int) string { return strconv.Itoa(id) }

func collectIDs(instances []datasource.Instance) []string {
	var allIDs []string
	for _, instance := range instances {
		allIDs = append(allIDs, instance.ID)
	}
	return allIDs
}
