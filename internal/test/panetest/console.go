package panetest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// Console drives a bpmtop process in a terminal emulator.
//
// A frame is drawn from top to bottom, and a wait can observe it partly drawn. A pattern that captures a value must
// therefore also match some text after that value.
type Console struct {
	*testenv.Terminal
	env *Env
}

// Tab holds the key and the screen text that identify a console tab.
type Tab struct {
	Key      string
	Name     string // the label in the breadcrumbs
	BoxTitle string // a prefix of the title of the pane's first box
}

// These variables describe the tabs that display rows for the demo database.
var (
	Overview  = Tab{"1", "Overview", "States"}
	Instances = Tab{"2", "Instances", "Instances"}
	Tree      = Tab{"3", "Tree", "Tree"}
	Recovery  = Tab{"4", "Recovery", "Recovery"}
	Tasks     = Tab{"5", "Tasks", "Tasks"}
	Inject    = Tab{"6", "Inject", "Scenario"}
	Stats     = Tab{"8", "Stats", "How long"}
)

// SelectTab switches to tab and waits for its title, cursor and breadcrumbs. The breadcrumbs are drawn after the
// rows, so the matched cursor cannot belong to the previous pane.
func (c Console) SelectTab(tab Tab) {
	c.env.t.Helper()
	c.Press(tab.Key)
	c.WaitForMatch(`\n[╭+] ` + tab.BoxTitle + `(?s:.*)[│|] [›>](?s:.*)\n .*` + tab.Name + `.* help`)
}

// Submit types inputText and presses Enter.
func (c Console) Submit(inputText string) {
	c.Type(inputText)
	c.Press("enter")
}

// WaitForInt waits until pattern matches, and returns its first group as an integer.
func (c Console) WaitForInt(pattern string) int {
	c.env.t.Helper()
	return c.ParseInt(c.WaitForMatch(pattern)[1])
}

// ParseInt parses numberText as an integer with optional thousands separators, and fails the test on an error.
func (c Console) ParseInt(numberText string) int {
	c.env.t.Helper()
	parsedNumber, err := strconv.Atoi(strings.ReplaceAll(numberText, ",", ""))
	require.NoError(c.env.t, err)
	return parsedNumber
}

// ConfirmHint is the footer text that is displayed while a confirmation dialog accepts the y key.
const ConfirmHint = "y confirm"

// Confirm waits until the confirmation dialog accepts input, and presses y.
func (c Console) Confirm() {
	c.env.t.Helper()
	c.WaitFor(ConfirmHint)
	c.Press("y")
}

// SetReason enters reason in the open confirmation dialog. The dialog then ignores input for a short interval.
// SetReason waits until ConfirmHint is erased, so that a following Confirm does not match the previous footer.
func (c Console) SetReason(reason string) {
	c.env.t.Helper()
	c.Press("ctrl+n")
	c.WaitFor("Reason")
	c.WaitForAbsence(ConfirmHint)
	c.Submit(reason)
	c.WaitFor("Reason: " + reason)
}

// SortBy selects the entry of the sort menu that starts with label.
func (c Console) SortBy(label string) {
	c.env.t.Helper()
	c.Press("o")
	c.Press(c.WaitForMatch(`Sort by(?s:.*) (\d)  ` + label)[1])
	c.WaitForAbsence("Sort by")
}

// CountRows pages from the first to the last page of the displayed list, and returns the total row count.
func (c Console) CountRows() (rowCount int) {
	c.env.t.Helper()
	for page := 1; ; page++ {
		legendMatch := c.WaitForMatch(fmt.Sprintf(`╰ 1 of (\d+) (─|· last page|· page %d )[^\n]*ago ╯`, page))
		rowCount += c.ParseInt(legendMatch[1])
		if !strings.HasPrefix(legendMatch[2], "· page") {
			return rowCount
		}
		c.Press("]")
	}
}

// Export exports the displayed rows to the file name. It returns the reported row count and the file's content.
func (c Console) Export(name string) (rowCount int, content string) {
	c.env.t.Helper()
	c.Press(":")
	c.WaitForAbsence("Saved ") // the status message of a previous export
	c.Submit("export " + name)
	rowCount = c.WaitForInt(`Saved ([\d,]+) rows? `)
	return rowCount, c.env.ReadFile(name)
}

// SaveHandoverNote saves the hand-over note and returns its content. targetName is the current target's name.
func (c Console) SaveHandoverNote(targetName string) string {
	c.env.t.Helper()
	c.Press("N")
	c.WaitFor("Saved the hand-over note")
	return c.env.ReadFile(targetName + "-handover-*.md")
}
