package events_test

import (
	"testing"

	"bpmtop/internal/test/panetest"
)

func TestRecoverFromEventSelectsOnlyItsItem(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.OpenConsole(panetest.Writable + panetest.RecoverCommand + panetest.ZeroMinAge)
	console.Press("9")
	console.WaitForMatch(`╭ Events(?s:.*)following.* ago ╯`) // the first poll has succeeded
	// Insert two items with the same cause, which the Recovery pane would put in one group.
	env.Exec(`INSERT INTO invoke_message (message_guid, state, receive_date, process_id, operation_name)
		SELECT id, 0, datetime('now'), 'SameCause', 'initiate' FROM (SELECT 'item-1' AS id UNION SELECT 'item-2')`)
	console.WaitForMatch(`│ › .*SameCause`)
	console.Press("enter")
	console.WaitForMatch(`╭ Items: item-(?s:.*)╰ 1 of 1 `)
	console.Press("r")
	console.WaitFor("Recover 1 item on shop?")
}
