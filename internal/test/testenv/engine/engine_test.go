package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTimestampDecodesBothDateFormats(t *testing.T) {
	for _, timestampText := range []string{
		`"2026-03-01T15:30:00.250+0530"`, `"2026-03-01T15:30:00.250+05:30"`, `"2026-03-01T10:00:00.250Z"`,
	} {
		var s timestamp
		require.NoError(t, s.UnmarshalJSON([]byte(timestampText)))
		require.Equal(t, time.Date(2026, 3, 1, 10, 0, 0, 250e6, time.UTC), s.UTC())
	}
}
