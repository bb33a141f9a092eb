package verbs

import (
	"cmp"
	"context"
	"strings"
	"time"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// PurgeCriteria holds the selection parameters that all purge verbs share.
type PurgeCriteria struct {
	// Scope restricts the other criteria to the given processes and domains.
	Scope datasource.Scope `json:"scope,omitzero"`
	// EndedBefore selects the records whose end time precedes it.
	EndedBefore time.Time `json:"ended_before,omitzero"`
	// All selects every record in Scope. It is rejected on a production target.
	All bool `json:"all,omitempty"`
	// Retention, if non-zero, is the duration from which the cutoff was computed. It appears in the description.
	Retention time.Duration `json:"-"`
	// CutoffsProven is true after proveCutoff has adjusted the cutoffs.
	CutoffsProven bool `json:"cutoffs_proven,omitempty"`
}

// validateCriteria returns a RejectedError unless ids is non-empty or a criterion is set, or if several are set.
// hasOwnCriterion is true if a verb-specific criterion is set. usage lists the valid flags for the error message.
func (c PurgeCriteria) validateCriteria(ids []string, hasOwnCriterion bool, usage string) error {
	hasCutoff := !c.EndedBefore.IsZero()
	switch {
	case c.All && hasCutoff, hasOwnCriterion && (c.All || hasCutoff):
		return actions.RejectedError("--orphaned, --older-than and --all are mutually exclusive")
	case !c.All && !hasCutoff && !hasOwnCriterion && len(ids) == 0:
		return actions.RejectedError("a purge has no default scope: give " + usage)
	}
	return validateNotBlank(ids, c.Scope.Processes, c.Scope.Domains)
}

func (c PurgeCriteria) getForbiddenReason(target *actions.Target) string {
	if c.All && target.Production {
		return target.Name + " is production, where purging all is refused: choose the orphaned or the finished"
	}
	return ""
}

// describeCriteria appends the descriptions of All, EndedBefore and Scope to clauses, and returns the joined text.
func (c PurgeCriteria) describeCriteria(clauses description) string {
	clauses.addPartIf(c.All, "all")
	clauses.addPartIf(!c.EndedBefore.IsZero(), "finished %s", c.describeCutoff(c.EndedBefore))
	clauses.addScope(c.Scope)
	return clauses.String()
}

// describeCutoff formats cutoff and c.Retention, such as "more than 180 days ago, before 2026-07-12T09:00:00Z".
func (c PurgeCriteria) describeCutoff(cutoff time.Time) string {
	cutoffText := "before " + cutoff.Format(time.RFC3339)
	if c.Retention == 0 {
		return cutoffText
	}
	return "more than " + formatDuration(c.Retention) + " ago, " + cutoffText
}

// proveCutoff subtracts the engine's maximum clock lag from *cutoff, and adds a warning about subject to plan if the
// adjustment exceeds the tolerance. It runs once per plan, and rechecks use the stored cutoff.
func (c *PurgeCriteria) proveCutoff(
	ctx context.Context, target *actions.Target, plan *actions.Plan, cutoff *time.Time, subject string,
) error {
	if c.CutoffsProven || c.All || cutoff.IsZero() {
		return nil
	}
	requestedCutoff := *cutoff
	tolerance := computeTolerance(plan.CreatedAt.Sub(requestedCutoff))
	isSufficient := func(maxLag time.Duration) bool { return maxLag <= tolerance }
	maxLag, err := new(ageProof).boundClockLag(ctx, target.Source, tolerance, isSufficient)
	if err != nil {
		return err
	}
	// The time elapsed since plan.CreatedAt is subtracted from maxLag.
	provenCutoff := requestedCutoff.Add(-max(0, maxLag-time.Since(plan.CreatedAt)))
	if requestedCutoff.Sub(provenCutoff) > tolerance {
		plan.Warnf("The cutoff is moved back by %s: only %s before %s are proven old enough. "+
			"The engine has written no later timestamps, so it is idle, or engine_zone or its clock is wrong.",
			formatDuration(requestedCutoff.Sub(provenCutoff)), subject, provenCutoff.Format(time.RFC3339))
	}
	*cutoff = target.Source.Info().Zone.UnambiguousCutoff(provenCutoff)
	if cutoff.Before(provenCutoff) {
		plan.Warnf("The cutoff is in the hour that the engine's clock repeats, where a timestamp counts as the later "+
			"of its two instants: only %s before %s are selected.", subject, cutoff.Format(time.RFC3339))
	}
	c.CutoffsProven = true
	return nil
}

func (c *PurgeCriteria) proveEndedBefore(ctx context.Context, target *actions.Target, plan *actions.Plan) error {
	return c.proveCutoff(ctx, target, plan, &c.EndedBefore, "records that finished")
}

// formatDuration formats duration, truncated to seconds, such as "1 hour 30 minutes".
func formatDuration(duration time.Duration) string {
	units := []struct {
		name     string
		duration time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}}
	var unitLabels []string
	for _, unit := range units {
		if duration >= unit.duration {
			unitLabels = append(unitLabels, format.Plural(int(duration/unit.duration), unit.name))
		}
		duration %= unit.duration
	}
	return cmp.Or(strings.Join(unitLabels, " "), "0 seconds")
}
