package tui

import "time"

// Timeline is a time axis, Width cells wide, on which intervals are rendered as bars. Its range is initially empty.
type Timeline struct {
	Width      int
	start, end time.Time
}

// Extend widens the range to include the interval from start to start+duration. It does nothing if start is zero.
func (t *Timeline) Extend(start time.Time, duration time.Duration) {
	if start.IsZero() {
		return
	}
	if t.start.IsZero() || start.Before(t.start) {
		t.start = start
	}
	end := start.Add(duration)
	if end.After(t.end) {
		t.end = end
	}
}

func (t Timeline) toCells(d time.Duration) int {
	return int(float64(d) / float64(max(1, t.end.Sub(t.start))) * float64(t.Width))
}

// RenderBar renders an interval that was passed to Extend. An interval shorter than one cell is a vertical line.
func (t Timeline) RenderBar(style Style, start time.Time, duration time.Duration) Line {
	if start.IsZero() {
		return nil
	}
	offset := start.Sub(t.start)
	startCell := min(t.toCells(offset), t.Width-1)
	bar := style.Text("│")
	if t.toCells(duration) > 0 {
		bar = style.Repeat('■', min(t.toCells(offset+duration), t.Width)-startCell)
	}
	return Join(Space(startCell), bar).Fit(t.Width)
}
