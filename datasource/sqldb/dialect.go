package sqldb

import "time"

// Dialect builds the SQL that differs between databases. Its methods take and return SQL, except for parameters
// named value or values, which they bind. StandardSQL provides default implementations.
type Dialect interface {
	// Name identifies the database in reports and selects fixture DDL. Do not branch on it: add a method instead.
	Name() string
	// FormatPlaceholder returns the marker of the bind parameter at position, which starts at 1.
	FormatPlaceholder(position int) SQL
	// Quote returns name as a quoted SQL identifier. name must be in the catalog's letter case.
	Quote(name string) SQL
	// Literal returns constant as a string literal, which the planner can evaluate. User input needs Bind.
	Literal(constant string) SQL
	// LimitRows returns the first rowCount rows of an ordered query whose columns all have distinct names.
	LimitRows(query SQL, rowCount int) SQL
	// CreateIndex returns the statement that builds index with the least locking of table.
	CreateIndex(table *Table, index Index) SQL

	TextFunctions
	TimeFunctions
	Predicates
}

// TextFunctions is the part of Dialect for text and conversions.
type TextFunctions interface {
	// Concat joins one or more text expressions. The result for a NULL operand differs between databases.
	// The result is not parenthesized: it may be compared or passed to a function, but not used in arithmetic.
	Concat(exprs ...SQL) SQL
	// CastText converts a number or any short text type to the plain text type.
	CastText(expr SQL) SQL
	// CastInteger converts text to a number, or to NULL if it is not a sequence of digits.
	CastInteger(expr SQL) SQL
	// EncodeHex converts bytes to lower-case hexadecimal, and DecodeHex is its inverse. Both preserve NULL.
	EncodeHex(expr SQL) SQL
	DecodeHex(expr SQL) SQL
	// TruncateText returns at most maxLength characters of a text or a character LOB, as plain text.
	TruncateText(expr SQL, maxLength int) SQL
	// CaptureGroup returns the first group of a POSIX pattern, or NULL. pattern must match the whole text,
	// unambiguously.
	CaptureGroup(expr SQL, pattern string) SQL
}

// TimeFunctions is the part of Dialect for timestamps. Timestamps have no time zone unless documented otherwise.
type TimeFunctions interface {
	// BindTime binds timestamp with the type of a column of that kind, so that a comparison uses the column's index.
	BindTime(timestamp time.Time, kind TimeKind) SQL
	// CastTimestamp converts expr, a text in TimestampLayout, to a timestamp.
	CastTimestamp(expr SQL) SQL
	// FormatTime converts a timestamp to text in the layout time.DateTime.
	FormatTime(expr SQL) SQL
	// ToUTC converts a timestamp with a zone to one in UTC without a zone.
	ToUTC(expr SQL) SQL
	// BucketIndex returns the time from the Unix epoch to expr divided by width, rounded down.
	BucketIndex(expr SQL, width time.Duration) SQL
	// EpochMillis returns the number of milliseconds from 1970 to expr.
	EpochMillis(expr SQL, kind TimeKind) SQL
	// AddMinutes adds the numeric expression minutes to expr.
	AddMinutes(expr, minutes SQL) SQL
}

// Predicates is the part of Dialect for conditions.
type Predicates interface {
	// MatchSubstring tests case-insensitively whether substring, which has no wildcards, is a substring of expr.
	MatchSubstring(expr SQL, substring string) SQL
	// MatchAny tests whether expr equals one of values, whose length is between 1 and MaxIn.
	MatchAny(expr SQL, values []string, numeric bool) SQL
	// NotIn tests that expr is absent from subquery, whose only column is "id" and is never NULL.
	NotIn(expr, subquery SQL) SQL
}

// RowLocator is the optional interface of a Dialect whose rows have a physical identifier.
type RowLocator interface {
	// RowID returns an expression that is unique for each row of the table with the given alias.
	RowID(alias SQL) (expr SQL, numeric bool)
}

// MaxIn is the maximum number of values for Dialect.MatchAny.
const MaxIn = 10_000

// TimeKind is the storage type of a time column.
type TimeKind int

// These constants are the supported storage types of a time column.
const (
	Timestamp TimeKind = iota
	Date               // Oracle's DATE, which has whole seconds
	Epoch              // a number of milliseconds from 1970
)

// LockTimeout is the maximum lock wait of a statement, on databases that can enforce it.
const LockTimeout = 3 * time.Second
