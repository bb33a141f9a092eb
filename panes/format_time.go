package panes

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// FormatAge formats the duration from t to now. It returns "" if t is zero.
func FormatAge(t, now time.Time) string {
	if t.IsZero() {
		return ""
	}
	return format.Age(now.Sub(t))
}

// FormatTimeAgo formats the duration from t to now as "5m ago". It omits seconds, to avoid a redraw every second.
func FormatTimeAgo(t, now time.Time) string {
	if now.Sub(t) < time.Minute {
		return "<1m ago"
	}
	return FormatAge(t, now) + " ago"
}

// FormatLifetime formats the duration of instance, up to now if it is open. It returns "" if that is unknown.
func FormatLifetime(instance datasource.Instance, now time.Time) string {
	age := instance.Age(now)
	switch {
	case instance.Started.IsZero() || instance.Ended.IsZero() && !instance.State.Class.IsOpen():
		return ""
	case age < time.Second:
		return "<1s"
	default:
		return format.Age(age)
	}
}

// FormatTime formats t in e.Zone: the time of day for today, otherwise with the date. It returns "" if t is zero.
func (e *Env) FormatTime(t time.Time) string { return e.formatTimestamp(t, time.TimeOnly) }

// FormatShortTime formats t in e.Zone as FormatTime does, but omits the seconds.
func (e *Env) FormatShortTime(t time.Time) string { return e.formatTimestamp(t, "15:04") }

func (e *Env) formatTimestamp(t time.Time, todayLayout string) string {
	t, now := t.In(e.Zone), e.Now().In(e.Zone)
	switch {
	case t.IsZero():
		return ""
	case t.Year() == now.Year() && t.YearDay() == now.YearDay():
		return t.Format(todayLayout)
	case now.Sub(t).Abs() < 300*24*time.Hour:
		return t.Format("Jan 2 15:04")
	default:
		return t.Format(time.DateOnly)
	}
}
