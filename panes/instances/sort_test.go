package instances_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/format"
	"bpmtop/internal/test/panetest"
	"bpmtop/tui"
)

// exportFirstRow exports the list to the CSV file fileName, and returns the line after the header.
func exportFirstRow(console panetest.Console, fileName string) string {
	_, csvText := console.Export(fileName)
	return strings.Split(csvText, "\n")[1]
}

func TestSortByStartTimeIsPagedByDatabase(t *testing.T) {
	env := panetest.NewEnv(t)
	oldestID := queryOldestID(env, 0)
	console := openInstances(env, "--since", "400d")
	console.SortBy("started ↑")
	console.WaitFor("started ↑", "› "+oldestID, "1 of 500 · page 1")
	assert.Regexp(t, `^`+oldestID+`,`, exportFirstRow(console, "oldest.csv"))
	console.Press("]")
	console.WaitFor("› "+queryOldestID(env, 500), "page 2")
	console.Press("}")
	console.WaitFor("› "+env.QueryNewestID(0), "500 of 500 · last page")
}

func TestSortByUnindexedColumnCoversAllPages(t *testing.T) {
	env := panetest.NewEnv(t)
	minID := env.QueryString("SELECT min(cikey) FROM cube_instance")
	rowCount := env.QueryString("SELECT count(*) FROM cube_instance")
	console := openInstances(env, "--since", "400d")
	console.Press("space", "o")
	console.WaitFor("Marks belong to this page", "1 marked")
	console.Press("up", "space")
	console.WaitForAbsence("marked")
	console.SortBy("id ↑")
	console.WaitFor("id ↑", "› "+minID, "╰ 1 of "+format.Count(console.ParseInt(rowCount))+" ─")
	assert.Regexp(t, `^`+minID+`,`, exportFirstRow(console, "by-id.csv"))
	console.SortBy("the usual order")
	console.WaitFor("1 of 500 · page 1")
}

func TestSortIsResetWhenListExceedsMaxSortedRows(t *testing.T) {
	env := panetest.NewEnv(t)
	setNewestTitles(env, "needle b", "needle a")
	env.InsertCallTree(tui.MaxSortedRows, "NULL")
	console := openInstances(env, "--since", "400d")
	submitSearch(console, "needle")
	console.WaitFor("1 of 2 ")
	console.Press("space")
	console.SortBy("title ↑")
	console.WaitForMatch(`› [^\n]*needle a[^\n]*\n│  \*[^\n]*needle b(?s:.*)1 marked`)
	console.Press("esc")
	console.WaitForAbsence("marked")
	console.Press("esc")
	assert.NotContains(t, console.WaitFor("too many to sort by title", "sort by started", "1 of 500 · page 1"),
		"title ↑")
}

func TestSinglePageSortsWithoutReloadWhilePaused(t *testing.T) {
	env := panetest.NewEnv(t)
	setNewestTitles(env, "needle c", "needle b", "needle a")
	console := openInstances(env)
	submitSearch(console, "needle")
	console.WaitFor("1 of 3 ")
	console.SortBy("title ↑")
	console.WaitForMatch(`› [^\n]*needle a`)
	// Sorting starts a reload that a pause does not discard. It has finished once an update is displayed.
	env.Exec("UPDATE cube_instance SET title = 'needle d' WHERE title = 'needle c'")
	console.WaitFor("needle d")
	console.Press("P")
	console.WaitFor("PAUSED")
	env.Exec("DELETE FROM cube_instance WHERE title = 'needle b'")
	console.SortBy("title ↓")
	console.SortBy("started ↑")
	console.SortBy("the usual order")
	console.WaitForMatch(`needle b(?s:.*)1 of 3 .*` + pausedAgePattern)
	console.Press("P")
	console.WaitFor(" of 2 ")
}
