package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// These constants limit the size of the text format.
const (
	maxHeadlineAlerts = 3
	maxTextGroups     = 15  // per event kind
	maxTextIDs        = 100 // per event kind, but at least minIDsPerGroup for each group
	lineWidth         = 76
)

// Headline returns a one-line summary, such as "prod: CRITICAL oldest_stuck; 3 stuck, 120 started".
func (d Digest) Headline() string {
	var alerts, counts []string
	for _, a := range d.Alerts[max(0, len(d.Alerts)-maxHeadlineAlerts):] {
		alerts = append(alerts, a.formatLabel()+" "+a.Rule)
	}
	omittedCount := len(d.Alerts) - len(alerts)
	if omittedCount > 0 {
		alerts = append(alerts, format.Plural(omittedCount, "more alert"))
	}
	for _, eventKind := range datasource.EventKinds {
		if d.Counts[eventKind] > 0 {
			counts = append(counts, format.Count(d.Counts[eventKind])+" "+string(eventKind))
		}
	}
	headlineParts := []string{strings.Join(alerts, ", "), strings.Join(counts, ", ")}
	if d.Dropped != (Dropped{}) {
		headlineParts = append(headlineParts, "some were dropped")
	}
	headlineParts = slices.DeleteFunc(headlineParts, func(headlinePart string) bool { return headlinePart == "" })
	return format.Sanitize(d.Target + ": " + strings.Join(headlineParts, "; "))
}

func (a Alert) formatLabel() string {
	if a.State == Resolved {
		return "RESOLVED"
	}
	return strings.ToUpper(a.Severity)
}

func (d Dropped) String() string {
	return fmt.Sprintf("%s, %s and %s",
		format.Plural(d.Digests, "digest"), format.Plural(d.Events, "event"), format.Plural(d.Alerts, "alert"))
}

// Body returns d as plain text. Text from the engine is always indented, so it cannot be mistaken for a heading.
func (d Digest) Body() string {
	var t textWriter
	t.writeLine(0, "%s, from %s to %s",
		d.Target, d.From.Format(view.TimeLayout), d.To.Format(view.TimeLayout+" -07:00"))
	if d.Dropped != (Dropped{}) {
		t.writeHeading("DROPPED before this digest: %s", d.Dropped)
	}
	for _, a := range d.Alerts {
		t.writeHeading("%s %s, at %s", a.formatLabel(), a.Rule, a.Time.Format(time.TimeOnly))
		t.writeLine(2, "%s", a.Message)
	}
	for _, eventKind := range datasource.EventKinds {
		if d.Counts[eventKind] > 0 {
			t.writeHeading("%s: %s", strings.ToUpper(string(eventKind)), format.Count(d.Counts[eventKind]))
			t.writeGroups(slices.DeleteFunc(slices.Clone(d.Groups), func(g Group) bool { return g.Kind != eventKind }))
		}
	}
	for _, note := range d.Notes {
		t.writeHeading("Note: %s", note)
	}
	return t.String()
}

type textWriter struct{ strings.Builder }

func (t *textWriter) writeHeading(lineFormat string, args ...any) {
	t.WriteByte('\n')
	t.writeLine(0, lineFormat, args...)
}

// writeLine writes the formatted text with indent spaces. It wraps at lineWidth, only at spaces, so no id is split.
func (t *textWriter) writeLine(indent int, lineFormat string, args ...any) {
	width := 0
	for word := range strings.FieldsSeq(format.Sanitize(fmt.Sprintf(lineFormat, args...))) {
		separator := " "
		if width == 0 || width+1+ansi.StringWidth(word) > lineWidth {
			separator = strings.Repeat(" ", indent)
			if width > 0 {
				t.WriteByte('\n')
			}
			width = 0
		}
		t.WriteString(separator + word)
		width += len(separator) + ansi.StringWidth(word)
	}
	t.WriteByte('\n')
}

func (t *textWriter) writeGroups(groups []Group) {
	shownCount := min(len(groups), maxTextGroups)
	omittedEventCount := 0
	for _, group := range groups[shownCount:] {
		omittedEventCount += group.Count
	}
	for _, group := range groups[:shownCount] {
		name := cmp.Or(group.Process, "(no process)")
		if group.IsOverflow {
			name = "(other processes and causes)"
		}
		t.writeLine(2, "%s x %s", format.Count(group.Count), strings.TrimSuffix(name+": "+group.Detail, ": "))
		t.writeIDs(group, max(minIDsPerGroup, maxTextIDs/shownCount))
	}
	if omittedEventCount > 0 {
		t.writeLine(2, "%s more in %s",
			format.Count(omittedEventCount), format.Plural(len(groups)-shownCount, "other group"))
	}
}

// writeIDs writes up to maxCount instance ids of group, or its recovery item ids if it has no instance ids.
func (t *textWriter) writeIDs(group Group, maxCount int) {
	label, ids := "", group.InstanceIDs
	if len(ids) == 0 {
		label, ids = "items ", group.ItemIDs
	}
	ids = ids[:min(len(ids), maxCount)]
	omittedCount := group.Count - len(ids)
	if omittedCount > 0 {
		t.writeLine(6, "%s%s and %s more", label, strings.Join(ids, " "), format.Count(omittedCount))
	} else {
		t.writeLine(6, "%s%s", label, strings.Join(ids, " "))
	}
}
