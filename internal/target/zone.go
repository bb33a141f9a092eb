package target

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/view"
)

// ZoneError reports that engine_zone is required but unset. SuggestedZone is never applied automatically, since an
// incorrect zone would add hours to the age of every recovery item.
type ZoneError struct {
	NewestStart   time.Time // the newest start time as a local time; zero if unknown
	SuggestedZone string    // empty if NewestStart is not recent in any of CommonZones
}

// DescribeEvidence formats NewestStart and SuggestedZone as a clause for an error message or a prompt.
func (e *ZoneError) DescribeEvidence() string {
	const prefix = "the engine stores times with no zone, and its newest instance started at "
	switch {
	case e.NewestStart.IsZero():
		return "the engine stores times with no zone"
	case e.SuggestedZone == "":
		return prefix + e.NewestStart.Format(view.TimeLayout)
	default:
		return prefix + e.NewestStart.Format(view.TimeLayout) + ", which is about now in " + e.SuggestedZone
	}
}

func (e *ZoneError) Error() string {
	return fmt.Sprintf("%s: add --engine-zone %s, or engine_zone in the config, with the zone of the engine's JVM",
		e.DescribeEvidence(), cmp.Or(e.SuggestedZone, "ZONE"))
}

// zoneHintTimeout limits the query for the newest start time, which may be a table scan.
const zoneHintTimeout = 10 * time.Second

// newZoneError returns a ZoneError with the newest start time of source. The zone of source must be UTC, so that local
// times are not converted.
func newZoneError(ctx context.Context, source datasource.Counter) *ZoneError {
	ctx, cancel := context.WithTimeout(ctx, zoneHintTimeout)
	defer cancel()
	_, newestStart, _ := source.ReadStartTimeRange(ctx) // on error, newestStart is zero and no zone is suggested
	return &ZoneError{NewestStart: newestStart, SuggestedZone: SuggestZone(newestStart, time.Now())}
}

// CommonZones lists an IANA time zone name for each commonly used UTC offset.
var CommonZones = []string{
	"UTC", "Europe/Berlin", "Europe/London", "Europe/Athens", "Europe/Moscow", "Asia/Tehran", "Asia/Dubai",
	"Asia/Karachi", "Asia/Kolkata", "Asia/Kathmandu", "Asia/Dhaka", "Asia/Bangkok", "Asia/Singapore", "Asia/Tokyo",
	"Australia/Adelaide", "Australia/Sydney", "Australia/Brisbane", "Pacific/Auckland", "America/Sao_Paulo",
	"America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Halifax",
	"America/Anchorage", "Pacific/Honolulu",
}

// SuggestZone returns the first of CommonZones in which localTime is less than 14 minutes before now, or "".
func SuggestZone(localTime, now time.Time) string {
	for _, name := range CommonZones {
		location, err := time.LoadLocation(name)
		if err != nil {
			continue
		}
		age := datasource.Zone{Location: location}.ToLocalTime(now).Sub(localTime)
		if age > -time.Minute && age < 14*time.Minute {
			return name
		}
	}
	return ""
}
