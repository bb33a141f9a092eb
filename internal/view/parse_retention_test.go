package view

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestParseRetention(t *testing.T) {
	for retentionText, expected := range map[string]time.Duration{
		"90s": 90 * time.Second, "6min": 6 * time.Minute, "6 min": 6 * time.Minute, "1.5h": 90 * time.Minute,
		"2h30m": 150 * time.Minute, "2h30min": 150 * time.Minute, "180d": 4320 * time.Hour, "1w1d": 192 * time.Hour,
	} {
		retention, err := ParseRetention(retentionText)
		require.NoError(t, err, retentionText)
		require.Equal(t, expected, retention, retentionText)
	}
}

func TestParseRetentionRejectsAmbiguousInput(t *testing.T) {
	for _, retentionText := range []string{
		"6m", "6M", "6 m", "6", "6mo", "6 months", "06m", "1.5m", "6m15d", "1d6m", "6ms", "1y", "1000", "-6d", "+6m",
		"", "d", "1..5d", "9999999999d", "0", "0d", "0s", "0m", "0min", "0.0h",
	} {
		_, err := ParseRetention(retentionText)
		require.ErrorContains(t, err, "6min", retentionText)
		require.ErrorContains(t, err, "180d", retentionText)
	}
	_, err := ParseRetention("3m")
	require.EqualError(t, err, `retention "3m" is ambiguous: write 3min for minutes, or 90d for 3 months`)
}
