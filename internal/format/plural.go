// Package format formats counts, durations and untrusted text for display. It imports no other bpmtop package.
package format

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Plural formats count with the singular or plural form of noun: "1 task", "1,200 tasks" or "2 retries".
func Plural(count int, noun string) string {
	return humanize.Comma(int64(count)) + " " + english.PluralWord(count, noun, "")
}
