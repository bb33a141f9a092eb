package cli

import (
	"iter"
	"time"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// maxInteractiveSteps is the maximum number of plan steps that are printed to a terminal.
const maxInteractiveSteps = 50

func newResultColumns(action actions.Action) []view.Column[actions.Result] {
	return []view.Column[actions.Result]{
		{Name: "id", Value: func(r actions.Result) view.Value { return view.Text(r.ID) }},
		{Name: "action", Value: func(actions.Result) view.Value { return view.Text(action) }},
		{Name: "outcome", Value: func(r actions.Result) view.Value { return view.Text(r.Outcome) }},
		{Name: "reason", Value: func(r actions.Result) view.Value { return view.Text(r.Reason) }},
	}
}

// isInteractive reports whether out is a table on a terminal, where long lists are truncated.
func isInteractive(out view.Output) bool { return out.Format == view.Table && isTerminal(out.Writer) }

// outcomePlanned is the outcome of a step that has not run.
const outcomePlanned = "planned"

func listPlannedResults(plan *actions.Plan, maxSteps int) iter.Seq2[actions.Result, error] {
	return func(yield func(actions.Result, error) bool) {
		for step, err := range plan.Steps() {
			plannedResult := actions.Result{ID: step.ID, Outcome: outcomePlanned, Reason: step.SkipReason}
			if step.SkipReason != "" {
				plannedResult.Outcome = datasource.OutcomeSkipped
			}
			maxSteps--
			if !yield(plannedResult, err) || maxSteps == 0 {
				return
			}
		}
	}
}

func (a *app) printPlan(out view.Output, plan *actions.Plan, flags *changeFlags) error {
	maxSteps := 0
	if isInteractive(out) {
		maxSteps = maxInteractiveSteps
	}
	if err := view.Write(out, newResultColumns(plan.Verb.Name()), listPlannedResults(plan, maxSteps)); err != nil {
		return err
	}
	if maxSteps > 0 && plan.Count+plan.SkippedCount > maxSteps {
		a.printNote("The list is cut at %d. --output csv or --save-plan has it all.", maxSteps)
	}
	a.printPlanSummary(plan)
	switch {
	case plan.UnavailableReason != "":
		a.printNote("Nothing was changed, and it cannot be run here: %s.", plan.UnavailableReason)
	case flags.planPath != "":
		a.printNote("Nothing was changed. To carry it out: bpmtop apply %s --target %s %s",
			flags.planPath, plan.Target, formatConfirmFlags(plan))
	default:
		a.printNote("Nothing was changed. To carry it out, add %s", formatConfirmFlags(plan))
	}
	return nil
}

// formatConfirmFlags returns the flags that confirm plan.
func formatConfirmFlags(plan *actions.Plan) string {
	flags := "--yes"
	if plan.Production {
		flags += " --confirm " + plan.Target
	}
	if plan.RequiresReason {
		flags += " --reason TEXT"
	}
	return flags
}

func (a *app) printPlanSummary(plan *actions.Plan) {
	a.printNote("Plan: %s (%s).", plan.Title(), plan.Selection)
	if plan.Effects != "" {
		a.printNote("%s", plan.Effects)
	}
	for _, table := range plan.Tables {
		a.printNote("%12s  %s", format.Count(table.Rows), table.Table)
	}
	for _, skipCount := range plan.SkipCounts {
		a.printNote("Skips %s: %s.", format.Count(skipCount.Count), skipCount.Reason)
	}
	for _, warning := range plan.Warnings {
		a.printNote("Warning: %s", warning)
	}
	if plan.FlagHint != "" {
		a.printNote("%s", plan.FlagHint)
	}
}

func (a *app) printReport(plan *actions.Plan, report actions.Report) {
	a.printNote("Run %s: %s, in %s.", report.Run, report.Totals, report.Duration.Round(10*time.Millisecond))
	if report.Archive != "" && report.Done+report.Unknown > 0 {
		a.printNote("The rows are archived in %s. To put them back: bpmtop restore %s --target %s",
			report.Archive, report.Run, plan.Target)
	}
	if report.StopReason != "" {
		a.printNote("It ended early: %s.", report.StopReason)
	}
	if report.Resumable {
		a.printNote("To go on with the rest: bpmtop apply %s --target %s %s",
			report.Run, plan.Target, formatConfirmFlags(plan))
	}
}
