package datasource

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/datasource/internal/timeutil"
	"bpmtop/internal/test/property"
)

func loadZone(t require.TestingT, name string) Zone {
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return Zone{location}
}

func parseUTC(timeText string) time.Time {
	t, err := time.Parse(time.DateTime, timeText)
	if err != nil {
		panic(err)
	}
	return t
}

func TestToInstantAtTransitions(t *testing.T) {
	berlinZone := loadZone(t, "Europe/Berlin")
	for localTime, instant := range map[string]string{
		"2026-07-01 12:00:00": "2026-07-01 10:00:00",
		"2026-03-29 02:30:00": "2026-03-29 01:00:00", // nonexistent: the transition instant
		"2026-10-25 02:30:00": "2026-10-25 00:30:00", // ambiguous: the first occurrence
		"2026-10-25 03:00:00": "2026-10-25 02:00:00",
		"2040-12-31 23:30:00": "2040-12-31 22:30:00", // after the last transition in the zone database
	} {
		require.Equal(t, parseUTC(instant), berlinZone.ToInstant(parseUTC(localTime)).UTC(), localTime)
	}
}

// drawTimeNearTransition draws a zone and an instant within three hours of one of its offset transitions.
func drawTimeNearTransition(t *rapid.T) (Zone, time.Time) {
	zone := loadZone(t, rapid.SampledFrom([]string{
		"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe",
		"Pacific/Chatham", "Asia/Kolkata", "UTC",
	}).Draw(t, "zone"))
	sampleTime := parseUTC("2024-01-01 00:00:00").AddDate(0, rapid.IntRange(0, 60).Draw(t, "months"), 0)
	_, transition := sampleTime.In(zone.Location).ZoneBounds()
	if !transition.IsZero() {
		sampleTime = transition
	}
	return zone, sampleTime.Add(drawOffset(t))
}

func drawOffset(t *rapid.T) time.Duration {
	return time.Duration(rapid.IntRange(-36, 36).Draw(t, "five minutes")) * 5 * time.Minute
}

func TestLowerBoundIsConsistentWithToInstant(t *testing.T) {
	property.Check(t, 5000, func(t *rapid.T) {
		zone, sampleTime := drawTimeNearTransition(t)
		localTime := zone.ToLocalTime(sampleTime).Add(drawOffset(t))
		require.Equal(t, zone.ToInstant(localTime).Before(sampleTime), localTime.Before(zone.LowerBound(sampleTime)))
	})
}

func TestBucketsPartitionWindow(t *testing.T) {
	property.Check(t, 2000, func(t *rapid.T) {
		zone, sampleTime := drawTimeNearTransition(t)
		width := rapid.SampledFrom([]time.Duration{
			time.Minute, QuarterHour, 45 * time.Minute, time.Hour, 6 * time.Hour, timeutil.Day, 7 * timeutil.Day,
		}).Draw(t, "width")
		bucketCount := rapid.IntRange(1, 20).Draw(t, "buckets")
		window := Window{Since: sampleTime, Until: sampleTime.Add(width * time.Duration(bucketCount))}
		require.NoError(t, CheckBuckets(window, width))
		previousEnd := window.Since
		for _, bucket := range (Calendar{DisplayZone: zone, EngineZone: zone, Now: window.Until}).SplitWindow(window,
			width) {
			require.True(t, bucket.Window.Since.Equal(previousEnd) && bucket.Window.Until.After(previousEnd),
				"%v after %s", bucket.Window, previousEnd)
			previousEnd = bucket.Window.Until
		}
		require.True(t, previousEnd.Equal(window.Until))
	})
}

func TestCheckBucketsRejectsInvalidWidths(t *testing.T) {
	yearWindow := Window{Since: parseUTC("2026-01-01 00:00:00"), Until: parseUTC("2027-01-01 00:00:00")}
	require.NoError(t, CheckBuckets(yearWindow, QuarterHour))
	require.ErrorContains(t, CheckBuckets(yearWindow, time.Minute), "limit")
	for _, width := range []time.Duration{0, 30 * time.Second, 7 * time.Minute, 36 * time.Hour} {
		require.ErrorContains(t, CheckBuckets(yearWindow, width), "invalid bucket width")
	}
}
