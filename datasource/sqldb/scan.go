package sqldb

import (
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// Row is the current row of a result.
type Row interface {
	Scan(dest ...any) error
}

// TimestampLayout formats a timestamp without a zone. SQLite stores timestamps in it, and compares them as text.
const TimestampLayout = "2006-01-02 15:04:05.999999"

// LocalTimestamp scans a time column without its zone, into a Time in UTC. A number is read as an Epoch, and NULL as
// the zero time.
type LocalTimestamp struct {
	time.Time
}

// Scan implements sql.Scanner.
func (l *LocalTimestamp) Scan(src any) (err error) {
	switch t := src.(type) {
	case nil:
		l.Time = time.Time{}
	case time.Time:
		// Drivers attach different zones, so only the date and time fields are kept.
		_, offsetSeconds := t.Zone()
		l.Time = t.UTC().Add(time.Duration(offsetSeconds) * time.Second)
	case string:
		if !strings.Contains(t, ":") { // drivers return decimals as text
			return l.scanEpoch(t)
		}
		l.Time, err = time.Parse(TimestampLayout, t)
	default:
		err = l.scanEpoch(src)
	}
	return err
}

func (l *LocalTimestamp) scanEpoch(src any) (err error) {
	var millis sql.NullFloat64
	if err = millis.Scan(src); err != nil {
		err = fmt.Errorf("cannot scan a value of type %T as a timestamp", src)
	}
	l.Time = time.UnixMilli(int64(millis.Float64)).UTC()
	return err
}

// ScanText returns a Scanner that stores a column of any type in dest. NULL is stored as the empty string.
func ScanText(dest *string) sql.Scanner { return (*nullText)(dest) }

type nullText string

func (t *nullText) Scan(src any) error {
	if text, ok := src.(string); ok { // avoids an allocation on the hot path
		*t = nullText(text)
		return nil
	}
	var nullString sql.NullString
	err := nullString.Scan(src)
	*t = nullText(nullString.String)
	return err
}

// RowAdapter is the optional interface of a Dialect that converts values while they are scanned.
type RowAdapter interface {
	AdaptRows(rows *sql.Rows) (Row, error)
}

func (db *DB) wrapRows(rows *sql.Rows) (Row, error) {
	if adapter, ok := db.Dialect.(RowAdapter); ok {
		return adapter.AdaptRows(rows)
	}
	return rows, nil
}

// ScaleAdapter is the optional interface of a Dialect whose integer columns may be declared with a fixed scale.
type ScaleAdapter interface {
	// AdaptToScale returns the dialect for a schema whose numeric columns are declared like those of table.
	AdaptToScale(table *Table) Dialect
}

// WithNumericScaleOf returns a DB on the same pools that reads 12.0000000000 as 12 if table, which may be nil, has
// numeric columns with a fixed scale. Comparisons are unchanged, so that they use indexes.
func (db *DB) WithNumericScaleOf(table *Table) *DB {
	adapter, ok := db.Dialect.(ScaleAdapter)
	if !ok || table == nil {
		return db
	}
	adaptedDB := *db
	adaptedDB.Dialect = adapter.AdaptToScale(table)
	return &adaptedDB
}
