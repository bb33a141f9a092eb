// Package timeutil provides comparison functions for time.Time values and the Day constant.
package timeutil

import "time"

// Day is 24 hours, regardless of daylight saving time.
const Day = 24 * time.Hour

// Min returns the earlier of a and b.
func Min(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Max returns the later of a and b.
func Max(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// MinNonZero returns the earlier of a and b, ignoring a zero time. It returns zero only if both are zero.
func MinNonZero(a, b time.Time) time.Time {
	if a.IsZero() || b.IsZero() {
		return Max(a, b)
	}
	return Min(a, b)
}
