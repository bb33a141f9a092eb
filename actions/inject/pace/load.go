// Package pace computes the number of conversations in a run and their start times.
package pace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// MaxThreads is the maximum number of connections per process.
	MaxThreads = 10_000
	// Unbounded is the conversation count of a run that is limited only by its duration.
	Unbounded int64 = 1 << 40

	defaultRateThreadCount = 1000
	maxConversationCount   = 10_000_000_000
	maxDuration            = 30 * 24 * time.Hour
)

// Load holds the load parameters of an entire run. Shard selects the subset that this process sends.
type Load struct {
	// Threads is the number of concurrent conversations. If Rate is set, it is the maximum.
	Threads int
	Loops   int           // number of conversations per thread
	Delay   time.Duration // delay between consecutive loops of a thread
	Rate    Rate
	// Duration is the run length if Rate is set, and otherwise a time limit.
	Duration   time.Duration
	Duplicates Fraction
	Shard      Shard
}

// Normalize returns l with defaults applied, or an error if its parameters are invalid.
func (l Load) Normalize() (Load, error) {
	hasRate := !l.Rate.IsZero()
	switch {
	case l.Threads < 0 || l.Loops < 0 || l.Delay < 0 || l.Duration < 0:
		return l, errors.New("--threads, --loops, --delay and --duration cannot be negative")
	case l.Threads > MaxThreads:
		return l, fmt.Errorf("--threads is %d: at most %d threads are allowed", l.Threads, MaxThreads)
	case l.Duration > maxDuration:
		return l, fmt.Errorf("--duration (%s) must not exceed 30 days", l.Duration)
	case hasRate && (l.Loops != 0 || l.Delay != 0):
		return l, errors.New("--rate cannot be combined with --loops or --delay")
	case hasRate && l.Duration == 0:
		return l, errors.New("--rate requires --duration")
	case hasRate:
		l.Threads = cmp.Or(l.Threads, defaultRateThreadCount)
	case l.Duration == 0:
		l.Loops = cmp.Or(l.Loops, 1)
	}
	l.Threads = cmp.Or(l.Threads, 1)
	l.Shard.Count = cmp.Or(l.Shard.Count, 1)
	if l.countConversations() > maxConversationCount {
		return l, fmt.Errorf("conversation count (%.0f) must not exceed %s", l.countConversations(),
			humanize.Comma(maxConversationCount))
	}
	return l, nil
}

func (l Load) countConversations() float64 {
	if l.Rate.IsZero() {
		return float64(l.Threads) * float64(l.Loops)
	}
	return max(1, math.Round(l.Rate.computeMean()*l.Duration.Seconds()))
}

// Count returns the number of conversations in this shard.
func (l Load) Count() int64 {
	if l.countConversations() == 0 {
		return Unbounded
	}
	return (int64(l.countConversations()) - int64(l.Shard.Index) + int64(l.Shard.Count) - 1) / int64(l.Shard.Count)
}

// ThreadCount returns the number of threads in this shard.
func (l Load) ThreadCount() int { return (l.Threads + l.Shard.Count - 1) / l.Shard.Count }

// TargetRate returns this shard's mean conversations per second, or 0 if Rate is not set.
func (l Load) TargetRate() float64 { return l.Rate.computeMean() / float64(l.Shard.Count) }

// SequenceNumber maps a shard-local conversation index to the run-wide number that determines its values.
// A duplicate has the same number as the preceding conversation.
func (l Load) SequenceNumber(localIndex int64) int64 {
	return l.Shard.toGlobalIndex(max(0, localIndex-l.Duplicates.Scale(localIndex+1)))
}

// computeStartOffset returns the time at which the integral of Rate equals the conversation's run-wide index.
func (l Load) computeStartOffset(localIndex int64) time.Duration {
	globalIndex := float64(l.Shard.toGlobalIndex(localIndex))
	if globalIndex == 0 {
		return 0
	}
	startRate, slope := l.Rate.From, (l.Rate.To-l.Rate.From)/l.Duration.Seconds()
	seconds := 2 * globalIndex / (startRate + math.Sqrt(max(0, startRate*startRate+2*slope*globalIndex)))
	return time.Duration(seconds * float64(time.Second))
}

func (l Load) String() string {
	description := fmt.Sprintf("%d threads", l.Threads)
	if l.Threads == 1 {
		description = "1 thread"
	}
	if !l.Rate.IsZero() {
		description = l.Rate.String() + "/s"
	}
	for _, clause := range []struct {
		isSet       bool
		description string
	}{
		{l.Loops > 0, " × " + humanize.Comma(int64(l.Loops))},
		{l.Duration > 0, " for " + l.Duration.String()},
		{l.Delay > 0, ", " + l.Delay.String() + " apart"},
		{l.Duplicates > 0, ", " + l.Duplicates.String() + " duplicates"},
		{l.Shard.Count > 1, ", shard " + l.Shard.String()},
	} {
		if clause.isSet {
			description += clause.description
		}
	}
	return description
}
