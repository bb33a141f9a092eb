package datasource

import (
	"time"
	_ "time/tzdata" // servers often lack the zone database
)

// Zone converts between instants and the local times that an engine stores without an offset. A local time is
// represented as a time.Time in UTC.
//
// ToInstant is monotonic, and LowerBound is its inverse for comparisons: ToInstant(w) >= t if and only if w >=
// LowerBound(t). So a filter in SQL and a bucket in Go agree across every offset transition.
type Zone struct {
	*time.Location
}

// ToInstant converts localTime to an instant. An ambiguous local time maps to its first occurrence, and a nonexistent
// one to the transition.
func (z Zone) ToInstant(localTime time.Time) time.Time {
	t := localTime.Add(-24 * time.Hour).In(z.Location) // earlier than the result at any offset
	for {
		start, end := t.ZoneBounds()
		candidate := localTime.Add(-getOffset(t)).In(z.Location)
		switch {
		case !start.IsZero() && candidate.Before(start):
			return start
		case end.IsZero() || candidate.Before(end) || !end.After(t):
			return candidate
		}
		t = end
	}
}

// LowerBound returns the earliest local time whose ToInstant is not before t.
func (z Zone) LowerBound(t time.Time) time.Time {
	t = t.In(z.Location)
	localTime := z.ToLocalTime(t)
	start, _ := t.ZoneBounds()
	if start.IsZero() {
		return localTime
	}
	previousEnd := start.UTC().Add(getOffset(start.Add(-time.Second)))
	if t.Equal(start) || localTime.Before(previousEnd) {
		return previousEnd
	}
	return localTime
}

// ToLocalTime returns the local time at the instant t.
func (z Zone) ToLocalTime(t time.Time) time.Time { return t.UTC().Add(getOffset(t.In(z.Location))) }

// IsAmbiguous reports whether the local time of t occurs twice.
func (z Zone) IsAmbiguous(t time.Time) bool {
	t = t.In(z.Location)
	_, end := t.ZoneBounds()
	return z.IsSecondOccurrence(t) || !end.IsZero() && !z.ToLocalTime(t).Before(z.ToLocalTime(end)) && end.After(t)
}

// IsSecondOccurrence reports whether t is the second occurrence of an ambiguous local time.
func (z Zone) IsSecondOccurrence(t time.Time) bool { return z.ToInstant(z.ToLocalTime(t)).Before(t) }

// UnambiguousCutoff returns the latest cutoff such that a local time whose ToInstant is before the cutoff was written
// before t, in either occurrence. It returns t unless t is ambiguous. It is not idempotent.
func (z Zone) UnambiguousCutoff(t time.Time) time.Time {
	if !z.IsAmbiguous(t) {
		return t
	}
	localTime := z.ToLocalTime(t)
	if !z.IsSecondOccurrence(t) {
		_, transition := t.In(z.Location).ZoneBounds()
		localTime = z.ToLocalTime(transition) // the first ambiguous local time
	}
	return z.ToInstant(localTime).In(t.Location())
}

func getOffset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
