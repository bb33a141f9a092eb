package datasource

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

func TestUnambiguousCutoffSelectsOnlyOlderRows(t *testing.T) {
	property.Check(t, 5000, func(t *rapid.T) {
		zone, requestedCutoff := drawTimeNearTransition(t)
		writtenAt := requestedCutoff.Add(drawOffset(t))
		timestamp := zone.ToLocalTime(writtenAt)
		// Search for the latest instant with this local timestamp. Every offset transition is a multiple of 30 minutes.
		latestInstant := writtenAt
		for _, shift := range []time.Duration{30 * time.Minute, time.Hour} {
			if zone.ToLocalTime(writtenAt.Add(shift)).Equal(timestamp) {
				latestInstant = writtenAt.Add(shift)
			}
		}
		isSelected := zone.ToInstant(timestamp).Before(zone.UnambiguousCutoff(requestedCutoff))
		require.Equal(t, latestInstant.Before(requestedCutoff), isSelected)
	})
}

func TestMaxClockLagCoversEveryZone(t *testing.T) {
	property.Check(t, 5000, func(t *rapid.T) {
		configuredZone, now := drawTimeNearTransition(t)
		trueOffset := time.Duration(rapid.IntRange(-12*4, 14*4).Draw(t, "quarter hours")) * 15 * time.Minute
		lag := now.Sub(configuredZone.ToInstant(now.UTC().Add(trueOffset)))
		require.LessOrEqual(t, lag, configuredZone.MaxClockLag(now, false))
	})
}

func TestMinAgeForProcess(t *testing.T) {
	ageByProcess := map[string]time.Duration{"Charge": time.Minute, "Shop": 2 * time.Hour}
	minAge := MinAge{Default: time.Hour, ByProcess: ageByProcess}
	require.Equal(t, time.Hour, minAge.ForProcess(Process{Name: "Refund"}))
	require.Equal(t, time.Minute, minAge.ForProcess(Process{Name: "Charge"}))
	require.Equal(t, 2*time.Hour, minAge.ForProcess(Process{Composite: "Shop", Name: "Charge"}))
	require.Equal(t, 2*time.Hour, minAge.Max())
}
