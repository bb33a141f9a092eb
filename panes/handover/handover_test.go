package handover_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
)

func TestNoteListsCausesAndStalledTrees(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole(panetest.ZeroMinAge)
	console.SelectTab(panetest.Recovery)
	itemCount := console.WaitForMatch(`› +(\d+) +! stuck`)[1]
	note := console.SaveHandoverNote("shop")
	causePattern := regexp.QuoteMeta("- **" + itemCount + " items** of `shop/ChargeCard`")
	assert.Regexp(t, causePattern+`.* since \d{4}-.*card gateway`, note)
	assert.Regexp(t, `ChargeCard \d+ open.running 1 recovery item  <- stalled here`, note)
}
