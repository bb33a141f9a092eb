package rules

import (
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/config"
)

// GetDefaults returns the rules for a target without configured rules. It selects the most specific failure metric
// that the engine described by info supports.
func GetDefaults(info datasource.Info) []config.Rule {
	oneDay := config.DurationValue{Duration: 24 * time.Hour}
	noArrivalsRule := config.Rule{Name: "no_arrivals", NoArrivals: oneDay, Severity: config.SeverityWarning}
	switch {
	case info.NoQueueReason == "" || info.IncompleteQueueReason != "": // never report an unreadable queue as empty
		return []config.Rule{{Name: "stuck", Stuck: 1, Severity: config.SeverityWarning}}
	case info.NoOutcomesReason != "":
		return []config.Rule{noArrivalsRule}
	case slices.ContainsFunc(info.States, func(s datasource.State) bool { return s.Class == datasource.Failed }):
		return []config.Rule{{Name: "failed", Failed: 1, Window: oneDay, Severity: config.SeverityWarning}}
	default:
		return []config.Rule{{Name: "cancelled", Cancelled: 1, Window: oneDay, Severity: config.SeverityWarning},
			noArrivalsRule}
	}
}
