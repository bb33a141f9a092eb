package panes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
)

func TestEveryListCanBeExported(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	for _, tab := range []panetest.Tab{
		panetest.Overview, panetest.Instances, panetest.Tree, panetest.Recovery, panetest.Tasks, panetest.Stats,
	} {
		console.SelectTab(tab)
		rowCount, csvText := console.Export(tab.Name + ".csv")
		assert.Positive(t, rowCount, tab.Name)
		assert.Regexp(t, `^\W*\w+,.*\n.`, csvText, tab.Name)
	}
}

func TestDescendingAgeSortListsOldestFirst(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole(panetest.ZeroMinAge)
	oldestAge := console.WaitForMatch(`stuck +oldest (\w+) `)[1]
	console.SortBy("oldest ↓")
	console.WaitForMatch(`oldest ↓.*\n│ › \w+ +\d+ +` + oldestAge + ` `)
	console.SelectTab(panetest.Recovery)
	console.SortBy("oldest ↓")
	console.WaitForMatch(`oldest ↓.*\n│ › +\d+ +! stuck +` + oldestAge + ` `)
}

func TestNarrowScreenKeepsSortColumnVisible(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	console.Press("o", "end", "enter")
	console.WaitForMatch(`process +stuck[^\n]*fails ↓`)
	console.SelectTab(panetest.Instances)
	console.SortBy("age ↓")
	console.WaitForMatch(`started +age ↓ +│\n│ › [^\n]* \d+[hm] +│`)
}
