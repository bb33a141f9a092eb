package instances_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
)

// insertNewestInstances inserts instanceCount running instances titled "Burst", with ids from firstID, at the head of
// the list.
func insertNewestInstances(env *panetest.Env, firstID, instanceCount int) {
	env.Exec(`WITH RECURSIVE numbers(n) AS (SELECT ?1 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ?1 + ?2)
		INSERT INTO cube_instance (cikey, domain_ref, process_id, revision_tag, creation_date, state, title)
		SELECT n, domain_ref, process_id, revision_tag, creation_date, 1, 'Burst'
		FROM numbers, cube_instance WHERE cikey = ?3`, firstID, instanceCount, env.QueryNewestID(0))
}

// queryOldestID returns the id of the instance at offset in ascending order of start time.
func queryOldestID(env *panetest.Env, offset int) string {
	return env.QueryString("SELECT cikey FROM cube_instance ORDER BY creation_date, cikey LIMIT 1 OFFSET ?", offset)
}

func TestLastPageEndsWithOldestAndPagesBackward(t *testing.T) {
	env := panetest.NewEnv(t)
	console := openInstances(env, "--since", "400d")
	console.WaitFor("page 1")
	console.Press("}")
	console.WaitForMatch(`› ` + queryOldestID(env, 0) + `(?s:.*)500 of 500 · last page`)
	console.Press("home", "up")
	console.WaitForMatch(`› ` + queryOldestID(env, 500) + `(?s:.*)page 2 from the end`)
}

func TestBurstPinsFirstPageWhichStillReloads(t *testing.T) {
	env := panetest.NewEnv(t)
	secondID := env.QueryNewestID(1)
	console := openInstances(env)
	console.Press("down")
	console.WaitFor("› " + secondID)

	insertNewestInstances(env, 90_000_000, 3)
	console.Press("ctrl+r")
	console.WaitFor("90000002", "› "+secondID, "5 of 500 · page 1")

	insertNewestInstances(env, 91_000_000, 700) // more than panes.PageSize
	env.Exec("UPDATE cube_instance SET title = 'Updated' WHERE cikey = ?", secondID)
	console.Press("ctrl+r")
	screen := console.WaitForMatch(`› ` + secondID + `.*Updated(?s:.*)5 of 500 · ↑ newer rows: home.*`)[0]
	assert.NotContains(t, screen, "91000")
	console.Press("]")
	console.WaitFor("page 2")
	console.Press("[")
	console.WaitFor("newer rows", secondID)
	console.Press("home")
	console.WaitFor("› 91000699", "1 of 500 · page 1")
}

func TestNewRowsDoNotDisplaceMarkedRows(t *testing.T) {
	env := panetest.NewEnv(t)
	console := openInstances(env)
	console.Press("a")
	console.WaitFor("500 marked")
	insertNewestInstances(env, 90_000_000, 3)
	console.Press("ctrl+r")
	console.WaitFor("newer rows", "500 marked")
}

func TestPageIsNotPinnedToDeletedRows(t *testing.T) {
	env := panetest.NewEnv(t)
	insertNewestInstances(env, 90_000_000, 500)
	console := openInstances(env)
	env.Exec("DELETE FROM cube_instance WHERE title = 'Burst'")
	console.Press("ctrl+r")
	console.WaitFor("› "+env.QueryNewestID(0), "1 of 500 · page 1")

	insertNewestInstances(env, 91_000_000, 600)
	console.Press("ctrl+r")
	console.WaitFor("newer rows")
	env.Exec("DELETE FROM cube_instance WHERE cikey < 91000000")
	console.Press("ctrl+r")
	console.WaitFor("› 91000599", "1 of 500 · page 1")
}
