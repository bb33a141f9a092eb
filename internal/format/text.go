package format

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Sanitize returns text without terminal control codes. It replaces newlines and tabs with spaces, and other control,
// bidirectional and line separator characters with U+FFFD.
func Sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.IsControl(r),
			r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// Count formats n with thousands separators.
func Count(n int) string { return humanize.Comma(int64(n)) }

const day = 24 * time.Hour

// Age formats d in at most two units, such as 47m or 3d4h.
func Age(d time.Duration) string {
	formatTwoUnits := func(majorUnit, minorUnit time.Duration, majorSuffix, minorSuffix string) string {
		remainder := d % majorUnit / minorUnit
		if remainder > 0 && d < 10*majorUnit {
			return fmt.Sprintf("%d%s%d%s", d/majorUnit, majorSuffix, remainder, minorSuffix)
		}
		return fmt.Sprintf("%d%s", d/majorUnit, majorSuffix)
	}
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return formatTwoUnits(time.Hour, time.Minute, "h", "m")
	default:
		return formatTwoUnits(day, time.Hour, "d", "h")
	}
}
