package overview_test

import (
	"testing"
	"time"

	"bpmtop/internal/format"
	"bpmtop/internal/test/panetest"
)

func TestWideLayoutChartsQuarterHoursAndArrowKeysMoveFocus(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	console.Resize(120, 40)
	console.WaitFor("Arrivals per 15m", "╮╭ Processes", "stuck  oldest")
	console.Press("up")
	console.WaitFor("z zoom")
	console.Press("down", "down", "down", "left", "enter")
	console.WaitFor("╭ Instances: open.running ")
}

func TestRecountUpdatesTotalAndShowsCompletion(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole(panetest.ZeroMinAge, "--since", "400d")
	initialTotal := console.WaitForInt(`│ +all +([\d,]+) `)
	env.Exec("DELETE FROM cube_instance WHERE cikey = (SELECT min(cikey) FROM cube_instance WHERE state = 5)")
	console.Press("R")
	console.WaitForMatch(`│ +all +` + format.Count(initialTotal-1) + ` (?s:.*)✓ recounted at \d\d:\d\d:\d\d`)
}

func TestWindowMenuPreselectsCustomWindow(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("", "--since", time.Now().AddDate(0, 0, -2).Format(time.DateOnly))
	console.Press("w")
	console.WaitFor("› 9  another window")
}

func TestSelectingSortColumnAgainReversesOrder(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	console.SortBy("process ↑")
	console.WaitForMatch(`process ↑[^\n]*\n│ › ChargeCard[^\n]*\n│   CheckStock`)
	console.SortBy("process ↓")
	console.WaitForMatch(`process ↓[^\n]*\n│ › TakePayment`)
}
