package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// scenario describes an engine with an outage, for runScenario.
type scenario struct {
	engineProbe
	// injectedProcess is the name of the process that each request of the first load scenario starts.
	injectedProcess string
	// cause is a word in the outage's error message.
	cause string
	// purgeScope is the purge menu entry to select. purgedKind is the kind of task that this entry deletes.
	purgeScope, purgedKind string
}

// engineProbe reads and changes the engine without the code under test.
type engineProbe interface {
	listInstances(t *testing.T) []instance
	// listBlockedIDs returns the ids of the instances that are blocked by the outage and are no longer in flight.
	listBlockedIDs(t *testing.T) []string
	endOutage(t *testing.T)
	// countPurgeable counts the rows that the purge must delete. countRetained counts the rows that it must keep.
	countPurgeable(t *testing.T) int
	countRetained(t *testing.T) int
}

type instance struct {
	id, parentID, process, key string
	isCompleted                bool
	startTime                  time.Time
}

// runScenario injects load, recovers from the outage and purges, all in the console.
func runScenario(t *testing.T, term *testenv.Terminal, s scenario) {
	c := console{term, t, s}
	typeCommand(c.Terminal, "window 30d")
	c.verifyCounts()
	c.injectLoad()
	c.recoverOneTree()
	c.recoverRemainingItems()
	c.purgeTasks()
	c.verifyCounts()
	c.Press("q")
	require.Zero(t, c.WaitForExit())
}

// console runs the steps of a scenario against a bpmtop console in a terminal emulator.
type console struct {
	*testenv.Terminal
	t *testing.T
	scenario
}

// closeResultDialog waits for a result dialog with doneCount successes, and closes it.
func (c console) closeResultDialog(doneCount int) {
	c.WaitFor("Result: ", "✓ "+humanize.Comma(int64(doneCount))+" done") // a frame may arrive in parts
	c.Press("enter")
	c.WaitForAbsence("Result: ")
}

func (c console) parseNumber(numberText string) int {
	parsedNumber, err := strconv.Atoi(strings.ReplaceAll(numberText, ",", ""))
	require.NoError(c.t, err)
	return parsedNumber
}

// waitForEngineMatch waits until matchesEngine returns true. matchesEngine is called only after a screen change.
func (c console) waitForEngineMatch(description string, matchesEngine func(screen string) bool) {
	c.t.Helper()
	var previousScreen string
	c.WaitUntil("the screen to match the engine's "+description, func(screen string) bool {
		hasChanged := screen != previousScreen
		previousScreen = screen
		return hasChanged && matchesEngine(screen)
	})
}

// parseStateCount returns the count in the row of screen that matches label, or 0 if no row matches.
func (c console) parseStateCount(screen, label string) int {
	rowMatch := regexp.MustCompile(`(?im)^ *│[ ›]*` + label + ` +([\d,]+)`).FindStringSubmatch(screen)
	if rowMatch == nil {
		return 0
	}
	return c.parseNumber(rowMatch[1])
}

const completedPattern = `✓ \S*completed`

func filterInstances(allInstances []instance, isIncluded func(instance) bool) []instance {
	return slices.DeleteFunc(slices.Clone(allInstances), func(i instance) bool { return !isIncluded(i) })
}

func isCompleted(i instance) bool { return i.isCompleted }

func (c console) verifyCounts() {
	c.Press("1")
	c.waitForEngineMatch("counts", func(screen string) bool {
		allInstances := c.listInstances(c.t)
		return c.parseStateCount(screen, "all") == len(allInstances) &&
			c.parseStateCount(screen, completedPattern) == len(filterInstances(allInstances, isCompleted))
	})
}

func (c console) injectLoad() {
	isInjected := func(i instance) bool { return i.process == c.injectedProcess }
	initialCount := len(filterInstances(c.listInstances(c.t), isInjected))
	c.Press("6")
	c.WaitFor("sends 500 requests")
	c.Press("s")
	confirmDialog(c.Terminal)
	c.WaitFor("Finished", "500 sent", "500 ok")
	c.WaitForMatch(`completed +500 `)

	instances, keys := filterInstances(c.listInstances(c.t), isInjected), map[string]bool{}
	require.Len(c.t, filterInstances(instances, isCompleted), initialCount+500)
	for _, i := range filterInstances(instances, func(i instance) bool { return i.parentID == "" }) {
		keys[i.key] = true
	}
	require.Len(c.t, keys, 500, "distinct business keys")

	c.Press("1")
	typeCommand(c.Terminal, "window 24h")
	typeCommand(c.Terminal, "process "+c.injectedProcess)
	c.WaitUntil("500 more", func(screen string) bool {
		return c.parseStateCount(screen, completedPattern) == initialCount+500
	})
	c.verifyArrivals(instances)
	c.Press("p", "ctrl+u", "enter")
	typeCommand(c.Terminal, "window 30d")
}

// verifyArrivals compares the chart's bars with allInstances, newest first, until their sum is len(allInstances).
func (c console) verifyArrivals(allInstances []instance) {
	barPattern := regexp.MustCompile(`(\d\d:\d\d)–[^›\n]*›([\d,]+)`)
	c.Press("f", "f", "end")
	for arrivalCount, previousBarLabel := 0, ""; arrivalCount < len(allInstances); c.Press("left") {
		c.WaitUntil("the next bar to match the engine", func(screen string) bool {
			barMatch := barPattern.FindStringSubmatch(screen)
			if barMatch == nil || barMatch[1] == previousBarLabel {
				return false
			}
			since := time.Now().Truncate(time.Minute)
			// A partial frame may show an invalid time.
			for since.In(engineZone).Format("15:04") != barMatch[1] && time.Since(since) < 24*time.Hour {
				since = since.Add(-time.Minute)
			}
			expectedSum := len(filterInstances(allInstances,
				func(i instance) bool { return !i.startTime.Before(since) }))
			if arrivalCount+c.parseNumber(barMatch[2]) != expectedSum {
				return false
			}
			arrivalCount, previousBarLabel = expectedSum, barMatch[1]
			return true
		})
	}
}

// listTreeMembers returns the members of the call trees that contain ids.
func listTreeMembers(allInstances []instance, ids ...string) []instance {
	parentIDs := map[string]string{}
	for _, i := range allInstances {
		parentIDs[i.id] = i.parentID
	}
	findRoot := func(id string) string {
		for parentIDs[id] != "" {
			id = parentIDs[id]
		}
		return id
	}
	rootIDs := map[string]bool{}
	for _, id := range ids {
		rootIDs[findRoot(id)] = true
	}
	return filterInstances(allInstances, func(i instance) bool { return rootIDs[findRoot(i.id)] })
}

// isTreeDisplayed reports whether screen has a row for each of members, with a check mark for each completed member.
func isTreeDisplayed(screen string, members []instance) bool {
	isMissing := func(i instance) bool {
		rowMatch := regexp.MustCompile(i.process + ` .*` + i.id + ` +(\S)`).FindStringSubmatch(screen)
		return rowMatch == nil || (rowMatch[1] == "✓") != i.isCompleted
	}
	return strings.Contains(screen, fmt.Sprintf(" %d members", len(members))) &&
		!slices.ContainsFunc(members, isMissing)
}

func (c console) recoverOneTree() {
	c.Press("4", "/")
	c.Type(c.cause)
	c.Press("enter")
	c.WaitFor("Recovery · /"+c.cause, "enter items")
	c.Press("enter")
	c.WaitFor("enter tree")
	c.Press("enter")
	titlePattern, blockedIDs := regexp.MustCompile(`Tree of (\S+)`), c.listBlockedIDs(c.t)
	failedID := titlePattern.FindStringSubmatch(c.WaitUntil("the tree of a blocked instance", func(screen string) bool {
		match := titlePattern.FindStringSubmatch(screen)
		return match != nil && slices.Contains(blockedIDs, match[1])
	}))[1]
	c.waitForEngineMatch("tree", func(screen string) bool {
		return isTreeDisplayed(screen, listTreeMembers(c.listInstances(c.t), failedID))
	})
	c.WaitForMatch(`│ ›[^\n]*` + failedID)
	c.WaitFor("failed below")

	c.endOutage(c.t)
	c.Press("r")
	c.WaitFor("Recover 1 item")
	confirmDialog(c.Terminal)
	c.closeResultDialog(1)
	c.waitForEngineMatch("completed tree", func(screen string) bool {
		members := listTreeMembers(c.listInstances(c.t), failedID)
		return len(filterInstances(members, isCompleted)) == len(members) && isTreeDisplayed(screen, members)
	})
}

func (c console) recoverRemainingItems() {
	c.Press("esc", "esc")
	c.WaitFor("enter items")
	var blockedIDs []string
	c.waitForEngineMatch("queue", func(screen string) bool {
		blockedIDs = c.listBlockedIDs(c.t)
		return strings.Contains(screen, fmt.Sprintf("─ %d stuck", len(blockedIDs)))
	})
	c.Press("r")
	plannedCount := c.parseNumber(c.WaitForMatch(`Recover ([\d,]+) items`)[1])
	// An item may reach min_age between these reads.
	require.GreaterOrEqual(c.t, plannedCount, len(blockedIDs))
	require.LessOrEqual(c.t, plannedCount, len(c.listBlockedIDs(c.t)))
	confirmDialog(c.Terminal)
	c.closeResultDialog(plannedCount)
	testenv.WaitUntil(c.t, "every recovered tree to complete", func() bool {
		members := listTreeMembers(c.listInstances(c.t), blockedIDs...)
		return len(filterInstances(members, isCompleted)) == len(members)
	})
}

func (c console) purgeTasks() {
	purgeableCount, retainedCount := c.countPurgeable(c.t), c.countRetained(c.t)
	require.Positive(c.t, min(purgeableCount, retainedCount))
	c.Press("5")
	typeCommand(c.Terminal, "show "+c.purgedKind)
	c.WaitFor(c.purgedKind+" only", "╰ 1 of ")
	c.Press("x")
	c.Press(c.WaitForMatch(`(\d) +` + c.purgeScope)[1])
	require.Equal(c.t, purgeableCount, c.parseNumber(c.WaitForMatch(`Purge ([\d,]+) `)[1]))
	require.Equal(c.t, purgeableCount, c.countPurgeable(c.t), "a preview changes nothing")
	confirmDialog(c.Terminal)
	c.closeResultDialog(purgeableCount)
	c.WaitFor("No tasks.")
	require.Zero(c.t, c.countPurgeable(c.t))
	require.Equal(c.t, retainedCount, c.countRetained(c.t))
}
