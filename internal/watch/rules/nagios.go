package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bpmtop/internal/config"
	"bpmtop/internal/format"
)

// Outcome is the exit status of a Nagios plug-in.
type Outcome int

// These constants are the exit statuses that Nagios defines.
const (
	OK Outcome = iota
	Warning
	Critical
	Unknown
)

func (o Outcome) String() string { return [...]string{"OK", "WARNING", "CRITICAL", "UNKNOWN"}[o] }

// getPriority returns the sort priority of o. A firing rule has a higher priority than one that cannot be evaluated.
func (o Outcome) getPriority() int { return slices.Index([]Outcome{OK, Unknown, Warning, Critical}, o) }

// Outcome returns the Nagios exit status that corresponds to s.
func (s Status) Outcome() Outcome {
	switch {
	case s.Err != nil:
		return Unknown
	case !s.Firing:
		return OK
	case s.Severity == config.SeverityWarning:
		return Warning
	default:
		return Critical
	}
}

// Text returns s.Message, or the evaluation error.
func (s Status) Text() string {
	if s.Err != nil {
		return "cannot be evaluated: " + s.Err.Error()
	}
	return s.Message
}

// SortByPriority returns a copy of statuses in the order Critical, Warning, Unknown, OK.
func SortByPriority(statuses []Status) []Status {
	return slices.SortedStableFunc(slices.Values(statuses), func(a, b Status) int {
		return b.Outcome().getPriority() - a.Outcome().getPriority()
	})
}

// FormatNagios returns the exit status and the plug-in output: a summary with performance data, then one line per rule.
func FormatNagios(target string, statuses []Status) (Outcome, string) {
	outcome := OK
	var problems, performanceData, lines []string
	for _, status := range SortByPriority(statuses) {
		outcome = cmp.Or(outcome, status.Outcome())
		if status.Outcome() != OK {
			problems = append(problems, status.Name+": "+status.Text())
		}
		lines = append(lines, sanitizeText(fmt.Sprintf("%s %s: %s", status.Outcome(), status.Name, status.Text()))+"\n")
	}
	for _, status := range statuses {
		performanceData = append(performanceData, status.formatPerformanceData())
	}
	summary := cmp.Or(strings.Join(problems, ", "), "no rule fires")
	firstLine := FormatNagiosSummary(outcome, target+": "+summary) + " | " + strings.Join(performanceData, " ")
	return outcome, firstLine + "\n" + strings.Join(lines, "")
}

// FormatNagiosSummary returns the first line of the plug-in output, without performance data.
func FormatNagiosSummary(outcome Outcome, summaryText string) string {
	return "BPMTOP " + outcome.String() + " - " + sanitizeText(summaryText)
}

// sanitizeText replaces control characters and "|", which would start a new line or the performance data.
func sanitizeText(text string) string { return strings.ReplaceAll(format.Sanitize(text), "|", "/") }

// formatPerformanceData formats s as Nagios performance data. The threshold range "@N:" alerts at values >= N.
func (s Status) formatPerformanceData() string {
	label := sanitizeText(strings.NewReplacer("'", "_", "=", "_").Replace(s.Name))
	if strings.Contains(label, " ") {
		label = "'" + label + "'"
	}
	if s.Err != nil {
		return label + "=U"
	}
	warningRange, criticalRange := "", "@"+formatNumber(s.Threshold)+":"
	if s.Severity == config.SeverityWarning {
		warningRange, criticalRange = criticalRange, warningRange
	}
	return fmt.Sprintf("%s=%s%s;%s;%s;0", label, formatNumber(s.Value), s.Unit, warningRange, criticalRange)
}

func formatNumber(n float64) string { return strconv.FormatFloat(math.Round(n*1000)/1000, 'f', -1, 64) }
