package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// newOutput returns the output settings for stdout. Times are displayed in --zone or, if that is unset, in zone.
func (a *app) newOutput(zone *time.Location) view.Output {
	return view.Output{Writer: a.stdout, Format: a.flags.outputFormat, Zone: cmp.Or(a.flags.displayZone.Location, zone)}
}

// printNote writes a sanitized line to stderr. Stdout is reserved for data.
func (a *app) printNote(noteFormat string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, format.Sanitize(fmt.Sprintf(noteFormat, args...)))
}

// printZoneNote prints the time zone of table output. The other formats include a UTC offset.
func (a *app) printZoneNote(out view.Output) {
	if out.Format == view.Table {
		a.printNote("Times are in %s.", strings.Replace(out.Zone.String(), "Local", "this machine's zone", 1))
	}
}

// printQueueWarning warns if only part of the recovery queue is readable, since the list is then incomplete.
func (a *app) printQueueWarning(c *connection) {
	reason := c.Source.Info().IncompleteQueueReason
	if reason != "" {
		a.printNote("Note: %s.", reason)
	}
}

// printWindowNote prints the time range of table output.
func (a *app) printWindowNote(out view.Output, w datasource.Window) {
	if out.Format == view.Table {
		since, until := view.Time(w.Since).Display(out.Zone), view.Time(w.Until).Display(out.Zone)
		a.printNote("From %s to %s, %s.", since, until, out.Zone)
	}
}
