package panes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/panetest"
	"bpmtop/panes"
)

func TestOverviewCountsEqualListedRowCounts(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsoleWithSize(200, 60, panetest.ZeroMinAge, "--since",
		panetest.FormatFixedSince())
	console.WaitForMatch(`cancelled  older(?s:.*)f panel`)
	requireListedRows := func(expectedCount int, title string) {
		t.Helper()
		require.Positive(t, expectedCount, title)
		console.Press("enter")
		console.WaitForMatch(`╭ Instances: ` + title + `(?s:.*)enter tree`)
		require.Equal(t, expectedCount, console.CountRows(), title)
		console.Press("esc")
		console.WaitFor("╭ States", "f panel")
	}
	readCount := func(rowName string, columnIndex int) int {
		cells := strings.Fields(console.WaitForMatch(`│ . ` + rowName + ` +([^│]*)│`)[1])
		return console.ParseInt(cells[columnIndex])
	}

	requireListedRows(readCount("ChargeCard", 9), "ChargeCard ")
	console.Press("right", "right")
	requireListedRows(readCount("ChargeCard", 2), "ChargeCard, troubled")
	console.Press("right", "right", "right", "right")
	requireListedRows(readCount("ChargeCard", 6), "ChargeCard, completed")
	console.Press("/")
	console.Submit("reviewcredit")
	console.Press("right", "right", "right")
	console.WaitForMatch(`Processes · /reviewcredit(?s:.*)╰ 1 of 1 `)
	requireListedRows(readCount("ReviewCredit", 7), "ReviewCredit, older")

	console.Press("f")
	requireListedRows(readCount("● open.running", 0), "open.running ")
	console.Press("right")
	requireListedRows(readCount("● open.running", 1), "open.running, older")
	console.Press("left", "down")
	requireListedRows(readCount("! open.running, stuck", 0), "open.running, stuck")
	console.Press("end")
	totalCount := readCount("  all", 0)
	require.Greater(t, totalCount, 2*panes.PageSize)
	requireListedRows(totalCount, "all")

	console.Press("f", "left")
	requireListedRows(console.WaitForInt(`–\d\d:\d\d +›([\d,]+) .* troubled`), `[^╮]*–`)
	console.Press("down", "down")
	requireListedRows(console.WaitForInt(`›([\d,]+) troubled`), `[^╮]*, troubled`)
}

func TestWideScreenAddsColumnsAndTimelineBars(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsoleWithSize(200, 60, "")
	console.SelectTab(panetest.Instances)
	console.WaitForMatch(`ended +age +deployed as(?s:.*) shop · \d`)
	console.SelectTab(panetest.Recovery)
	console.Press("enter")
	console.WaitFor("╭ Items", "enter tree")
	console.Press("enter")
	console.WaitForMatch(`FulfilOrder .* ■{60,} *│\n(?s:.*)CheckStock .*  │ +│\n`)
}

func TestStaleKeyIgnoresWindowAndLinksToItems(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole("", "--since", "15m")
	console.Press("S")
	staleCount := env.QueryString("SELECT count(*) FROM cube_instance WHERE state = 9")
	id := console.WaitForMatch(`stale, any age(?s:.*)│ › (\d+) (?s:.*) of ` + staleCount + ` `)[1]
	console.Press("i")
	console.WaitFor("╭ Items: of " + id)
}

func TestWindowAndScopeKeysUpdateSelection(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	console.Press("w", "3")
	console.WaitFor("last 4h", "Arrivals per 15m")
	console.Press("w", "9")
	console.Submit("soon")
	console.WaitFor(`"soon" is not a time`)
	console.Press("ctrl+u")
	console.Submit("2d")
	console.WaitFor("last 2d")
	console.Press("p")
	console.Type("shipo")
	console.Press("tab", "enter")
	console.WaitFor("Overview: ShipOrder", "1 of 1 ")
	console.Press("m")
	console.WaitFor("Messages received per")
	console.SelectTab(panetest.Recovery)
	assert.NotContains(t, console.WaitFor("Recovery: ShipOrder", "onDelivered"), "ChargeCard")
	console.Submit(":process postt\t")
	console.WaitFor("Recovery: PostToLedger")
}

func TestSwitchingTargetsClearsMarks(t *testing.T) {
	env := panetest.NewEnv(t)
	configText := env.FormatTarget("one", "") + env.FormatTarget("two", panetest.Production) +
		"[targets.missing]\ndsn = \"sqlite:none.db\"\n"
	console := env.StartConsole(env.NewCommand(configText, "--target", "one"), 80, 24)
	console.WaitFor("Processes")
	console.SelectTab(panetest.Instances)
	console.Press("space")
	console.WaitFor("1 marked")
	console.Press("T")
	console.WaitForMatch(`missing +✗(?s:.*)two \(PROD\) +! \d+ stuck`)
	console.Press("3")
	console.WaitFor("bpmtop two  PROD", "Processes")
	console.SelectTab(panetest.Instances)
	assert.NotContains(t, console.WaitFor("1 of 500"), "marked")
}
