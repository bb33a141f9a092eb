package recovery_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/panetest"
)

func TestRecoverExportsItemsWithoutRecoverCommand(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole(panetest.ZeroMinAge)
	console.SelectTab(panetest.Recovery)
	itemCount := console.WaitForInt(`› +(\d+) +! stuck`)
	console.Press("r")
	console.WaitFor("export the list")
	console.Press("enter")
	console.WaitFor("Exported " + strconv.Itoa(itemCount) + " items")
	assert.Equal(t, itemCount, strings.Count(env.ReadFile("state/bpmtop/exports/*"), "\n"))
}

func TestInFlightGroupsAreListedLastAndNotRecoverable(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole(panetest.Writable + panetest.RecoverCommand)
	console.SelectTab(panetest.Recovery)
	console.Press("end")
	console.WaitForMatch(`── In flight(?s:.*)›[^\n]*in-flight`)
	console.Press("r")
	console.WaitFor("The item is in flight")
}

func TestTypeAheadPasteAndEnterDoNotConfirm(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole(panetest.Writable + panetest.RecoverCommand)
	console.SelectTab(panetest.Recovery)
	// One write, so that the scheduling of this test cannot insert a pause after which y is a valid answer.
	console.Type("ry\ry\t\r" + strings.Repeat("y", 30))
	console.WaitFor("items on shop?", panetest.ConfirmHint)
	console.Paste("y\r")
	console.Press("esc")
	console.WaitForAbsence("items on shop?")
	console.WaitForAbsence(panetest.ConfirmHint)

	console.Press("r")
	console.WaitFor("items on shop?", panetest.ConfirmHint)
	console.Press("enter")
	console.WaitForAbsence("items on shop?")

	console.Press("q") // the process exits only after any run has ended
	assert.Zero(t, console.WaitForExit())
	assert.NoFileExists(t, env.Path(panetest.RecoveredFile))
	assert.NoDirExists(t, env.Path("state"))
}

func TestPartiallyLoadedQueueIsLabelledAndNotRecoverable(t *testing.T) {
	env := panetest.NewEnv(t)
	// Loading fails at row 5999, which has an invalid timestamp and is on the second page.
	env.Exec(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 6000)
		INSERT INTO invoke_message (message_guid, state, domain_ref, process_id, operation_name, receive_date)
		SELECT 'burst-' || n, 0, 0, 'Burst', 'start', CASE n
			WHEN 5999 THEN '2020-01-01 00:00:99' WHEN 6000 THEN '2020-01-01 00:01:00' ELSE '2020-01-01 00:00:00' END
		FROM numbers`)
	console := env.StartConsole(env.NewCommand(env.FormatTarget("shop", panetest.Writable+panetest.RecoverCommand)),
		120, 24)
	console.WaitFor("Recovery (")
	console.Press(panetest.Recovery.Key)
	console.WaitFor("partial: only the oldest 5,000 items", "5,000+", "Burst", "parsing time")
	console.Press("space", "a", "r")
	require.NotContains(t, console.WaitFor("counts are too low"), "marked")

	env.Exec("UPDATE invoke_message SET receive_date = '2020-01-01 00:00:59' WHERE message_guid = 'burst-5999'")
	console.Press("ctrl+r")
	require.NotContains(t, console.WaitFor("stuck from", " 6,000 "), "partial")
	console.Press("r")
	console.WaitFor("Recover 6,000 items on shop?")
}
