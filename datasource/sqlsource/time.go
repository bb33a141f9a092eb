package sqlsource

import (
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// Time is an expression for a local timestamp in the engine's zone.
type Time struct {
	Expr    sqldb.SQL
	Kind    sqldb.TimeKind
	Indexed bool
	NotNull bool // if true, lists omit the query for null times
	HasZone bool // PostgreSQL's timestamptz, which scans as a local timestamp in UTC
	// IndexedUpperBound, for an unindexed column, is an indexed column that is always null or later, such as the
	// matching end time. A window filters on it too, to narrow the scan.
	IndexedUpperBound *Time
}

// NewTimeColumn describes alias.column from the catalogue. It returns the zero Time if table has no such column.
func NewTimeColumn(table *sqldb.Table, alias, column sqldb.SQL) Time {
	timeColumn := DescribeTimeColumn(table, string(column))
	timeColumn.Expr = OptionalColumn(table, alias, column)
	return timeColumn
}

// DescribeTimeColumn returns the catalog attributes of column in table. The caller must set the quoted Expr.
func DescribeTimeColumn(table *sqldb.Table, column string) Time {
	catalogColumn, _ := table.Column(column)
	timeColumn := Time{Indexed: table.IsIndexed(column), HasZone: catalogColumn.Type == "timestamp with time zone"}
	if catalogColumn.Type == "date" {
		timeColumn.Kind = sqldb.Date
	}
	return timeColumn
}

// nullTime replaces a null time in a sort key.
var nullTime = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)

// withWindow sets NotNull if window is bounded, since its condition excludes null times.
func (t Time) withWindow(window datasource.Window) Time {
	t.NotNull = t.NotNull || !window.IsZero()
	return t
}

func (t Time) getResolution() time.Duration {
	switch t.Kind {
	case sqldb.Date:
		return time.Second
	case sqldb.Epoch:
		return time.Millisecond
	default:
		return time.Microsecond
	}
}

func roundUp(t time.Time, resolution time.Duration) time.Time {
	return t.Add(resolution - 1).Truncate(resolution)
}

// ToInstant converts a scanned local timestamp to an instant. Null becomes the zero time.
func (s *Source) ToInstant(timestamp sqldb.LocalTimestamp) time.Time {
	if timestamp.IsZero() || timestamp.Equal(nullTime) {
		return time.Time{}
	}
	return s.Zone.ToInstant(timestamp.Time)
}

// bindLowerBound binds the smallest value of column that is not before the instant t.
func (s *Source) bindLowerBound(column Time, t time.Time) sqldb.SQL {
	return s.db.BindTime(roundUp(s.Zone.LowerBound(t), column.getResolution()), column.Kind)
}

// MatchSince matches the rows whose column is not before t. It returns Always if t is zero.
func (s *Source) MatchSince(column Time, t time.Time) sqldb.SQL {
	return s.compareTime(column, " >= ", t)
}

// MatchBefore matches the rows whose column is before t. It returns Always if t is zero.
func (s *Source) MatchBefore(column Time, t time.Time) sqldb.SQL {
	return s.compareTime(column, " < ", t)
}

func (s *Source) compareTime(column Time, operator sqldb.SQL, t time.Time) sqldb.SQL {
	switch {
	case t.IsZero():
		return Always
	case column.Expr == "":
		return Never
	default:
		return column.Expr + operator + s.bindLowerBound(column, t)
	}
}

func (s *Source) matchWindow(column Time, window datasource.Window) sqldb.SQL {
	inWindow := And(s.MatchSince(column, window.Since), s.MatchBefore(column, window.Until))
	upperBound := column.IndexedUpperBound
	if upperBound != nil && !window.Since.IsZero() {
		since := window.Since.Add(-maxClockShift)
		return And(inWindow, Or(s.MatchSince(*upperBound, since), upperBound.Expr+" IS NULL"))
	}
	return inWindow
}

// maxClockShift is the largest backward DST shift, by which a later local timestamp can precede an earlier one.
const maxClockShift = 2 * time.Hour

// buildBucketIndex returns a grouping key for column in buckets of width. sqldb.ParseBucketKey parses its value.
func (s *Source) buildBucketIndex(column Time, width time.Duration) sqldb.SQL {
	if column.Kind == sqldb.Epoch {
		return "FLOOR(" + column.Expr + " / " + sqldb.Int(width.Milliseconds()) + ")"
	}
	return s.db.BucketKey(column.Expr, width)
}

// buildMillis returns an expression for the milliseconds from 1970 to the local timestamp in column.
func (s *Source) buildMillis(column Time) sqldb.SQL {
	if column.Kind == sqldb.Epoch {
		return column.Expr
	}
	return s.db.EpochMillis(column.Expr, column.Kind)
}

// minOffsetTime is the earliest time for which BuildZoneOffset includes zone transitions.
var minOffsetTime = time.Date(2002, time.January, 1, 0, 0, 0, 0, time.UTC)

// BuildZoneOffset returns the UTC offset of zone, in minutes, at the value of column, which is in UTC if inUTC and
// otherwise local to zone. It lists the transitions in a CASE, since zone data differs between databases or is absent.
func BuildZoneOffset(dialect sqldb.Dialect, zone datasource.Zone, column Time, inUTC bool, now time.Time) sqldb.SQL {
	formatOffset := func(t time.Time) sqldb.SQL {
		_, offsetSeconds := t.Zone()
		return "(" + sqldb.Int(offsetSeconds/60) + ")"
	}
	minTime := minOffsetTime.In(zone.Location)
	var cases []sqldb.SQL
	maxTime := now.AddDate(1, 0, 0)
	_, transition := minTime.ZoneBounds()
	for ; !transition.IsZero() && transition.Before(maxTime); _, transition = transition.ZoneBounds() {
		transitionTime := transition.UTC()
		if !inUTC { // an ambiguous timestamp resolves to its first occurrence
			transitionTime = zone.LowerBound(transition)
		}
		cases = append(cases,
			" WHEN "+column.Expr+" >= "+dialect.BindTime(transitionTime, column.Kind)+" THEN "+formatOffset(transition))
	}
	if len(cases) == 0 {
		return formatOffset(minTime)
	}
	slices.Reverse(cases) // most rows are recent
	return "CASE" + sqldb.Join(cases, "") + " ELSE " + formatOffset(minTime) + " END"
}
