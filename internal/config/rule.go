package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Rule is an alert rule that fires while one metric is at or above a threshold. Exactly one threshold field is set.
type Rule struct {
	Name     string `toml:"name,omitempty"`
	Severity string `toml:"severity,omitempty"`
	Process  string `toml:"process,omitempty"`
	Domain   string `toml:"domain,omitempty"`

	Stuck        int           `toml:"stuck,omitempty"`
	OldestStuck  DurationValue `toml:"oldest_stuck,omitempty"`
	Failed       int           `toml:"failed,omitempty"`
	Cancelled    int           `toml:"cancelled,omitempty"`
	FailureShare Fraction      `toml:"failure_share,omitempty"`
	NoArrivals   DurationValue `toml:"no_arrivals,omitempty"`
	Stale        DurationValue `toml:"stale,omitempty"`

	// Window applies only if CountsInstances is true, and MinInstances only to FailureShare.
	Window       DurationValue `toml:"window,omitempty"`
	MinInstances int           `toml:"min_instances,omitempty"`
}

// These constants are the valid values of Rule.Severity.
const (
	SeverityWarning  = "warning"
	SeverityCritical = "critical"
)

// EffectiveSeverity returns Severity in lower case, or SeverityCritical if it is empty.
func (r Rule) EffectiveSeverity() string {
	return cmp.Or(strings.ToLower(r.Severity), SeverityCritical)
}

// CountsInstances reports whether the rule counts the outcomes of the instances in Window.
func (r Rule) CountsInstances() bool {
	return r.Failed > 0 || r.Cancelled > 0 || r.FailureShare.Fraction > 0
}

func (r Rule) listThresholdKeys() (keys []string) {
	for key, isSet := range map[string]bool{
		"stuck": r.Stuck > 0, "oldest_stuck": r.OldestStuck.Duration > 0, "stale": r.Stale.Duration > 0,
		"failed": r.Failed > 0, "cancelled": r.Cancelled > 0, "failure_share": r.FailureShare.Fraction > 0,
		"no_arrivals": r.NoArrivals.Duration > 0,
	} {
		if isSet {
			keys = append(keys, key)
		}
	}
	return keys
}

// Label returns Name or, if that is empty, a generated name such as ChargeCard_stuck_warning.
func (r Rule) Label() string {
	labelParts := slices.Concat([]string{r.Domain, r.Process}, r.listThresholdKeys())
	if r.EffectiveSeverity() == SeverityWarning {
		labelParts = append(labelParts, SeverityWarning)
	}
	labelParts = slices.DeleteFunc(labelParts, func(labelPart string) bool { return labelPart == "" })
	return cmp.Or(r.Name, strings.Join(labelParts, "_"))
}

func (r Rule) validateRule() error {
	switch {
	case len(r.listThresholdKeys()) != 1:
		return errors.New("set exactly one of stuck, oldest_stuck, failed, cancelled, failure_share, no_arrivals " +
			"and stale, to more than zero")
	case r.EffectiveSeverity() != SeverityWarning && r.EffectiveSeverity() != SeverityCritical:
		return fmt.Errorf("severity is %q: choose %s or %s", r.Severity, SeverityWarning, SeverityCritical)
	case !r.CountsInstances() && r.Window.Duration != 0:
		return errors.New("window requires failed, cancelled or failure_share")
	case r.FailureShare.Fraction == 0 && r.MinInstances != 0:
		return errors.New("min_instances requires failure_share")
	case r.Stale.Duration > 0 && r.Process+r.Domain != "":
		return errors.New("stale applies to the whole target, so process and domain must not be set")
	}
	return nil
}

func validateRules(rules []Rule) error {
	for ruleIndex, rule := range rules {
		if err := rule.validateRule(); err != nil {
			return fmt.Errorf("rule %d: %w", ruleIndex+1, err)
		}
		firstIndex := slices.IndexFunc(rules, func(r Rule) bool { return r.Label() == rule.Label() })
		if firstIndex < ruleIndex {
			return fmt.Errorf("rules %d and %d have the same name %s: set a distinct name",
				firstIndex+1, ruleIndex+1, rule.Label())
		}
	}
	return nil
}
