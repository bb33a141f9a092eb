package stambia

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// The runtime uses the first layout. time.Parse also accepts a fraction after a comma or a period.
var timestampLayouts = []string{
	"2/1/2006 15:04:05", "2.1.2006 15:04:05", "2-1-2006 15:04:05", "2006-01-02 15:04:05", "2006/01/02 15:04:05",
	"2006-01-02T15:04:05",
}

var timestampPattern = regexp.MustCompile(`^\d{1,4}[/.-]\d{1,2}[/.-]\d{1,4}[ T]\d{1,2}:\d\d:\d\d[,.]\d{3}$`)

const maxTimestampLength = len("06/05/2024 11:01:02,345")

// cutTimestamp splits line into its local timestamp, zero if absent, and its text.
func cutTimestamp(line string) (timestamp time.Time, messageText string, err error) {
	endIndex := strings.Index(line[:min(len(line), maxTimestampLength+len(" -"))], " -")
	if endIndex < len("1/1/06 0:00:00,000") || line[endIndex-4] != ',' && line[endIndex-4] != '.' {
		return timestamp, line, nil
	}
	for _, layout := range timestampLayouts {
		if timestamp, err := time.Parse(layout, line[:endIndex]); err == nil {
			return timestamp, strings.TrimPrefix(line[endIndex+len(" -"):], " "), nil
		}
	}
	if timestampPattern.MatchString(line[:endIndex]) {
		return timestamp, "", fmt.Errorf("timestamp %q must be day/month/year or year-month-day", line[:endIndex])
	}
	return timestamp, line, nil
}

// runMarker is a log line that starts or ends a run.
type runMarker struct {
	name, id string
	isStart  bool
}

const idLength = 32

// parseRunMarker parses "NAME (ID) is started" or "NAME (ID) is ended". NAME may contain parentheses.
func parseRunMarker(messageText string) (marker runMarker, ok bool) {
	prefix, isStart := strings.CutSuffix(messageText, ") is started")
	if !isStart {
		if prefix, ok = strings.CutSuffix(messageText, ") is ended"); !ok {
			return marker, false
		}
	}
	idIndex := len(prefix) - idLength
	if idIndex < len(" (") || prefix[idIndex-len(" ("):idIndex] != " (" ||
		strings.Trim(prefix[idIndex:], "0123456789abcdefABCDEF") != "" {
		return marker, false
	}
	return runMarker{name: prefix[:idIndex-len(" (")], id: prefix[idIndex:], isStart: isStart}, true
}

// isBanner reports whether line is a header or footer that the startdelivery command prints for a run.
func isBanner(line string) bool {
	return strings.HasPrefix(line, "##### ") && strings.HasSuffix(line, " #####") ||
		strings.HasPrefix(line, "-- DURATION = ")
}

// A log that was truncated while open for writing starts with NUL bytes.
var controlReplacer = strings.NewReplacer("\x00", "", "\u00a0", " ")

// normalizeLine removes ANSI escapes and NUL bytes, and reverts the spaces and dashes that e-mail clients substitute.
func normalizeLine(line string) string {
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	if strings.Contains(line, "\x00") || strings.Contains(line, "\u00a0") {
		line = controlReplacer.Replace(line)
	}
	for _, dash := range []string{" – ", " — "} {
		if timestamp, messageText, found := strings.Cut(line, dash); found && timestampPattern.MatchString(timestamp) {
			line = timestamp + " - " + messageText
		}
	}
	return strings.TrimRight(line, " \t")
}

func findRunMarker(line string) (runMarker, bool) {
	timestamp, messageText, _ := cutTimestamp(normalizeLine(line)) // an invalid timestamp yields the zero time
	marker, ok := parseRunMarker(messageText)
	return marker, ok && !timestamp.IsZero()
}

func isConsoleLog(fileHead string) bool {
	for line := range strings.FieldsFuncSeq(fileHead, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if _, ok := findRunMarker(line); ok {
			return true
		}
	}
	return false
}
