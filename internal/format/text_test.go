package format

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAge(t *testing.T) {
	for d, expected := range map[time.Duration]string{
		-time.Second: "0s", 59 * time.Second: "59s", 47 * time.Minute: "47m", 125 * time.Minute: "2h5m",
		24 * time.Hour: "24h", 76 * time.Hour: "3d4h",
	} {
		require.Equal(t, expected, Age(d))
	}
}
