package view

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// ParseDuration parses durationText as a non-negative duration such as 90s, 15m, 15min, 2h30m, 7d or 2w.
func ParseDuration(durationText string) (time.Duration, error) {
	duration, err := str2duration.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(durationText))
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a duration: use a value such as 90s, 15m, 2h or 7d", durationText)
	}
	return duration, nil
}

var (
	// retentionPattern accepts the unit m only after hours, where it cannot mean months.
	retentionPattern = regexp.MustCompile(`^([0-9.]+(w|d|h|h[0-9]+m|min|s))+$`)
	// monthsPattern matches a number that may be a count of months.
	monthsPattern = regexp.MustCompile(`(?i)^([1-9][0-9]{0,2})(m|mo|months?)?$`)
)

const daysPerMonth = 30

// ParseRetention parses text as the age above which a purge deletes records. Unlike ParseDuration, it returns an error
// for zero, which selects all records, and for the unit m, which is ambiguous between minutes and months.
func ParseRetention(text string) (time.Duration, error) {
	const unitHint = "write minutes as in 6min, and months in days as in 180d"
	compactText := strings.ReplaceAll(text, " ", "")
	match := monthsPattern.FindStringSubmatch(compactText)
	if match != nil {
		monthCount, _ := strconv.Atoi(match[1]) // monthsPattern allows three digits at most
		return 0, fmt.Errorf("retention %q is ambiguous: write %dmin for minutes, or %dd for %s",
			text, monthCount, monthCount*daysPerMonth, format.Plural(monthCount, "month"))
	}
	retention, err := ParseDuration(compactText)
	switch {
	case err == nil && retention == 0:
		return 0, fmt.Errorf("retention %q is zero and selects everything: use --all for that, or %s", text, unitHint)
	case strings.HasPrefix(compactText, "-"):
		return 0, fmt.Errorf("retention %q must be positive: %s", text, unitHint)
	case err != nil || !retentionPattern.MatchString(compactText):
		return 0, fmt.Errorf("retention %q must be a number with the unit s, min, h, d or w: %s", text, unitHint)
	}
	return retention, nil
}

// ParseTime parses timeText as RFC 3339, a date with an optional time of day in zone, "now", or a duration before now.
func ParseTime(timeText string, now time.Time, zone *time.Location) (time.Time, error) {
	timeText = strings.TrimSpace(timeText)
	if strings.EqualFold(timeText, "now") {
		return now, nil
	}
	if duration, err := ParseDuration(timeText); err == nil {
		return now.Add(-duration), nil
	}
	timestamp := strings.ToUpper(strings.Replace(timeText, " ", "T", 1))
	for _, offsetLayout := range []string{"Z07:00", "Z0700", "Z07"} { // RFC 3339, Camunda and PostgreSQL offsets
		if t, err := time.Parse("2006-01-02T15:04:05"+offsetLayout, timestamp); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if localTime, err := time.Parse(layout, timestamp); err == nil {
			return datasource.Zone{Location: zone}.ToInstant(localTime), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: use a value such as "+
		`2h, 7d, 2027-01-31, "2027-01-31 09:15" or 2027-01-31T09:15:00+01:00`, timeText)
}

// ParseZone loads the time zone with the given IANA name.
func ParseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("%q is not a time zone: use a case-sensitive name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// FormatDuration formats d without rounding, in a form that ParseDuration accepts.
func FormatDuration(d time.Duration) string { return str2duration.String(d) }
