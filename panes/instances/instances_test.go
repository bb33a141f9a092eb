package instances_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/panetest"
)

// setNewestTitles assigns titles to the newest instances, newest first.
func setNewestTitles(env *panetest.Env, titles ...string) {
	for i, title := range titles {
		env.Exec("UPDATE cube_instance SET title = ? WHERE cikey = ?", title, env.QueryNewestID(i))
	}
}

// openInstances starts a read-only console with args, and waits for the first page of the Instances tab.
func openInstances(env *panetest.Env, args ...string) panetest.Console {
	console := env.OpenConsole("", args...)
	console.SelectTab(panetest.Instances)
	return console
}

func submitSearch(console panetest.Console, searchText string) {
	console.Press("/")
	console.Submit(searchText)
}

// pausedAgePattern matches a data age of at least 10s, which exceeds panes.ListRefreshInterval.
const pausedAgePattern = ` ([1-5]0s|\d+m) ago`

func TestUntrustedTitlesAreEscapedOnScreenAndInExports(t *testing.T) {
	env := panetest.NewEnv(t)
	setNewestTitles(env, "odd \x1b[8mhid\x1b]0;t\a", "odd kept\rgone", "odd \u202eleft", "odd 注文書 🙂", "=odd(1)")
	console := openInstances(env)
	submitSearch(console, "odd")
	screen := console.WaitFor("1 of 5 ", "hid", "kept", "gone", "注文書")
	assert.NotContains(t, screen, "\u202e")
	assert.NotRegexp(t, `\x1b\[(\d+;)*8m`,
		strings.NewReplacer("38;5;8m", "", "48;5;8m", "").Replace(console.StyledScreen()))
	for line := range strings.Lines(screen) {
		if strings.HasPrefix(line, "│") {
			assert.Equal(t, 80, ansi.StringWidth(line), line)
		}
	}

	rowCount, csvText := console.Export("odd.csv")
	assert.Equal(t, 5, rowCount)
	records, err := csv.NewReader(strings.NewReader(csvText)).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, "'=odd(1)", records[5][4])
	rowCount, csvText = console.Export("odd.json")
	assert.Equal(t, 5, rowCount)
	assert.Contains(t, csvText, `"odd kept\rgone"`)
	console.Submit(":export config.toml.csv/x.csv")
	console.WaitFor("nothing was saved")
	console.Submit(":export odd.csv")
	console.WaitFor("exists")
}

func TestSearchEscapesSQLWildcards(t *testing.T) {
	env := panetest.NewEnv(t)
	setNewestTitles(env, "50%_o'k", "50 pct o'k", "50%-o'k")
	console := openInstances(env)
	submitSearch(console, "0%_o'")
	console.WaitFor("1 of 1 ", "50%_o'k")
}

func TestPauseSuspendsReloadAndCursorTracksID(t *testing.T) {
	env := panetest.NewEnv(t)
	thirdID := env.QueryNewestID(2)
	console := openInstances(env)
	console.Press("down", "down", "P")
	console.WaitFor("› "+thirdID, "3 of 500", "PAUSED")
	env.Exec("DELETE FROM cube_instance WHERE cikey = ?", env.QueryNewestID(0))
	console.WaitForMatch(`3 of 500 .*` + pausedAgePattern)
	console.Press("P")
	console.WaitFor("› "+thirdID, "2 of 500")
}

func TestUnsupportedActionShowsReason(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole(panetest.Writable)
	console.SelectTab(panetest.Instances)
	console.Press("c")
	console.WaitForMatch(`\n ! [^\n]*Oracle`)
}
