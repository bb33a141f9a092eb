package sqldb

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// BucketKey returns the cheapest expression that groups rows like Dialect.BucketIndex.
func (db *DB) BucketKey(expr SQL, width time.Duration) SQL {
	if db.backend.BucketKey == nil {
		return db.BucketIndex(expr, width)
	}
	return cmp.Or(db.backend.BucketKey(expr, width), db.BucketIndex(expr, width))
}

// ParseBucketKey converts key, a BucketKey or BucketIndex value, to the bucket's start time, or zero if key is empty.
func ParseBucketKey(key string, width time.Duration) (start LocalTimestamp, err error) {
	switch {
	case strings.Contains(key, ":"):
		err = start.Scan(key)
	case key != "":
		var bucketIndex int64
		bucketIndex, err = strconv.ParseInt(key, 10, 64)
		start.Time = time.Unix(bucketIndex*int64(width/time.Second), 0).UTC()
	}
	return start, err
}
