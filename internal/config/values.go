package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"bpmtop/internal/view"
)

// Each type in this file is both a TOML value and a pflag.Value.

// DurationValue is a duration such as "15m" or "30d".
type DurationValue struct{ time.Duration }

// Set parses durationText as a duration.
func (s *DurationValue) Set(durationText string) (err error) {
	s.Duration, err = view.ParseDuration(durationText)
	return err
}

func (s DurationValue) String() string {
	if s.Duration == 0 {
		return "0"
	}
	return view.FormatDuration(s.Duration)
}

// Type returns the name of the type in a flag's help.
func (DurationValue) Type() string { return "span" }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *DurationValue) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// MarshalText implements encoding.TextMarshaler.
func (s DurationValue) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Zone is a time zone. Its Location is nil if none is set.
type Zone struct{ Location *time.Location }

// Set parses name as a time zone.
func (z *Zone) Set(name string) (err error) {
	z.Location, err = view.ParseZone(strings.TrimSpace(name))
	return err
}

func (z Zone) String() string {
	if z.Location == nil {
		return ""
	}
	return z.Location.String()
}

// Type returns the name of the type in a flag's help.
func (Zone) Type() string { return "zone" }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) error { return z.Set(string(text)) }

// MarshalText implements encoding.TextMarshaler.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// Fraction is a ratio in (0, 1], written as a percentage.
type Fraction struct{ Fraction float64 }

// Set parses fractionText as a percentage. The percent sign is required, since "1" could mean 100% or 1%.
func (s *Fraction) Set(fractionText string) error {
	numberText, hasPercentSign := strings.CutSuffix(strings.TrimSpace(fractionText), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(numberText), 64)
	isInRange := percent >= 0.001 && percent <= 100
	if !hasPercentSign || err != nil || !isInRange {
		return fmt.Errorf(`%q is not a percentage: write it like "5%%", from 0.001%% to 100%%`, fractionText)
	}
	s.Fraction = percent / 100
	return nil
}

func (s Fraction) String() string {
	if s.Fraction == 0 {
		return ""
	}
	return strconv.FormatFloat(s.Fraction*100, 'g', 6, 64) + "%"
}

// Type returns the name of the type in a flag's help.
func (Fraction) Type() string { return "percent" }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Fraction) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// MarshalText implements encoding.TextMarshaler.
func (s Fraction) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
