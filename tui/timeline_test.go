package tui

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

type interval struct {
	start    time.Time
	duration time.Duration
}

func newInterval(startSeconds, seconds int) interval {
	return interval{time.Unix(1_700_000_000+int64(startSeconds), 0), time.Duration(seconds) * time.Second}
}

func renderBars(width int, intervals ...interval) (bars []string) {
	timeline := Timeline{Width: width}
	for _, entry := range intervals {
		timeline.Extend(entry.start, entry.duration)
	}
	for _, entry := range intervals {
		bars = append(bars, timeline.RenderBar(Plain, entry.start, entry.duration).String())
	}
	return bars
}

func TestBarsShareOneAxis(t *testing.T) {
	bars := renderBars(10,
		interval{}, newInterval(0, 0), newInterval(0, 30), newInterval(30, 1), newInterval(50, 50), newInterval(100, 0))
	require.Equal(t, []string{"", "│         ", "■■■       ", "   │      ", "     ■■■■■", "         │"}, bars)
}

func TestEveryBarIsVisibleAndFitsWidth(t *testing.T) {
	property.Check(t, 200, func(t *rapid.T) {
		seconds, width := rapid.IntRange(0, 5000), rapid.IntRange(1, 60).Draw(t, "width")
		intervals := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) interval {
			return newInterval(seconds.Draw(t, "start"), seconds.Draw(t, "took"))
		}), 1, 4).Draw(t, "spells")
		for _, bar := range renderBars(width, intervals...) {
			require.Len(t, []rune(bar), width)
			require.Regexp(t, "^ *(│|■+) *$", bar)
		}
	})
}
