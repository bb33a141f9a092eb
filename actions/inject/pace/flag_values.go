package pace

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Rate is a linear ramp from From to To conversations per second. Rate, Fraction and Shard implement pflag.Value.
type Rate struct{ From, To float64 }

var (
	ratePattern = regexp.MustCompile(`^(\d{1,9}(?:\.\d+)?)(?:\.\.(\d{1,9}(?:\.\d+)?))?(?:/1?([smh]))?$`)
	rateUnits   = map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour}
)

// Set parses flagValue as a rate per second ("200"), a rate with a unit ("600/m") or a linear ramp ("10..200").
func (r *Rate) Set(flagValue string) error {
	match := ratePattern.FindStringSubmatch(strings.ReplaceAll(flagValue, " ", ""))
	if match == nil {
		return errors.New("rate must have the format 200 (per second), 600/m, or 10..200 (linear ramp)")
	}
	startRate, _ := strconv.ParseFloat(match[1], 64)
	endRate, err := strconv.ParseFloat(match[2], 64)
	if err != nil {
		endRate = startRate
	}
	unitSeconds := rateUnits[match[3]].Seconds()
	*r = Rate{startRate / unitSeconds, endRate / unitSeconds}
	if r.IsZero() {
		return errors.New("rate must be greater than zero")
	}
	return nil
}

// IsZero reports whether the rate is unset.
func (r Rate) IsZero() bool { return r == Rate{} }

func (r Rate) computeMean() float64 { return (r.From + r.To) / 2 }

func (r Rate) String() string {
	if r.From == r.To {
		return humanize.Ftoa(r.From)
	}
	return humanize.Ftoa(r.From) + ".." + humanize.Ftoa(r.To)
}

// Type returns the value name shown in flag help.
func (Rate) Type() string { return "RATE" }

// Fraction is a ratio in parts per million.
type Fraction int64

const fractionScale Fraction = 1_000_000

// Set parses flagValue as a percentage ("5%") or a decimal fraction ("0.05").
func (s *Fraction) Set(flagValue string) error {
	numberText, isPercent := strings.CutSuffix(strings.TrimSpace(flagValue), "%")
	fraction, err := strconv.ParseFloat(strings.TrimSpace(numberText), 64)
	if isPercent {
		fraction /= 100
	}
	// "1" without a percent sign is rejected as ambiguous: 1% or 100%.
	isInRange := fraction >= 0 && (fraction < 1 || fraction == 1 && isPercent)
	if err != nil || !isInRange {
		return errors.New("value must be from 0% to 100%, including the percent sign")
	}
	*s = Fraction(math.Round(fraction * float64(fractionScale)))
	return nil
}

// Scale returns total multiplied by the fraction, rounded down.
func (s Fraction) Scale(total int64) int64 { return total * int64(s) / int64(fractionScale) }

// Complement returns 100% minus the fraction.
func (s Fraction) Complement() Fraction { return fractionScale - s }

func (s Fraction) String() string { return humanize.Ftoa(float64(s)*100/float64(fractionScale)) + "%" }

// Type returns the value name shown in flag help.
func (Fraction) Type() string { return "SHARE" }

// Shard is one of Count partitions of a run. It contains every Count-th conversation, starting at Index.
type Shard struct{ Index, Count int }

var shardPattern = regexp.MustCompile(`^(\d{1,4})/([1-9]\d{0,3})$`)

// Set parses flagValue as "I/N". Kubernetes indexes from 0 and GNU parallel from 1, so N/N is equivalent to 0/N.
func (s *Shard) Set(flagValue string) error {
	match := shardPattern.FindStringSubmatch(flagValue)
	if match != nil {
		shardIndex, _ := strconv.Atoi(match[1])
		shardCount, _ := strconv.Atoi(match[2])
		if shardIndex <= shardCount {
			*s = Shard{shardIndex % shardCount, shardCount}
			return nil
		}
	}
	return errors.New("shard must have the format I/N, with I from 0 to N-1 or from 1 to N")
}

func (s Shard) toGlobalIndex(localIndex int64) int64 {
	return localIndex*int64(s.Count) + int64(s.Index)
}

func (s Shard) String() string {
	if s.Count <= 1 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type returns the value name shown in flag help.
func (Shard) Type() string { return "I/N" }
