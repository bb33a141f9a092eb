package stats_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/panetest"
)

func TestEachReportHasChartAndListsCountedInstances(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsoleWithSize(140, 44, panetest.ZeroMinAge, "--since",
		panetest.FormatFixedSince())
	console.SelectTab(panetest.Stats)
	for _, report := range []struct {
		title, chartTitle string
		listsInstances    bool
	}{
		{"How long the instances", "how many took how long", true},
		{"Instances that failed", "the failed at the foot", false},
		{"still open", "how many are how old", true},
		{"whenever they started", "completed per", true},
		{"Starts by user", "who started it most", false},
		{"How long human tasks", "how many took how long", false},
		{"The slowest activities", "keeps no times of activities", false},
		{"Daily starts", "starts per day", false},
	} {
		console.WaitFor(report.title, report.chartTitle)
		if report.listsInstances {
			expectedCount := console.WaitForInt(`› \S+ +([\d,]+) `)
			console.Press("enter")
			console.WaitFor("╭ Instances: ", "enter tree")
			require.Equal(t, expectedCount, console.CountRows(), report.title)
			console.Press("esc")
			console.WaitFor(report.chartTitle)
		}
		console.Press("l")
	}
}

func TestSortDirectionMatchesArrow(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	console.SelectTab(panetest.Stats)
	for _, arrow := range []string{"↓", "↑"} {
		console.SortBy("count " + arrow)
		countsPattern := regexp.MustCompile(`count ` + arrow + `.*\n│ › \D+([\d,]+) (?:.*\n){4}│ +\D+([\d,]+) `)
		console.WaitUntil("rows in the order count "+arrow, func(screen string) bool {
			countMatches := countsPattern.FindStringSubmatch(screen)
			if countMatches == nil {
				return false
			}
			firstCount, fifthCount := console.ParseInt(countMatches[1]), console.ParseInt(countMatches[2])
			return arrow == "↓" && firstCount > fifthCount || arrow == "↑" && firstCount < fifthCount
		})
	}
}
