package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// buildVerbFunc returns the verb for a command's arguments.
type buildVerbFunc func(args []string) (actions.Verb, error)

// newVerbHandler returns a RunE function that plans the verb that buildVerb returns and, with --yes, runs the plan.
func (a *app) newVerbHandler(flags *changeFlags, buildVerb buildVerbFunc) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		verb, err := buildVerb(args)
		if err != nil {
			return err
		}
		if err := verb.Validate(); err != nil {
			return wrapUsageError(err)
		}
		return a.runChange(cmd, flags, func(ctx context.Context, executor *actions.Executor) (*actions.Plan, error) {
			unavailableReason := executor.GetUnavailableReason(verb)
			if unavailableReason != "" &&
				flags.isConfirmed { // reject the request before the planning queries, which may be slow
				return nil, actions.RejectedError(unavailableReason)
			}
			return executor.Plan(ctx, verb)
		})
	}
}

// planFunc creates a new plan or loads a saved plan.
type planFunc func(context.Context, *actions.Executor) (*actions.Plan, error)

// runChange prints the plan that getPlan returns or, with --yes, runs it.
func (a *app) runChange(cmd *cobra.Command, flags *changeFlags, getPlan planFunc) error {
	options, err := flags.getRunOptions(cmd)
	if err != nil {
		return err
	}
	return a.withConnection(func(ctx context.Context, c *connection, _ []string) error {
		executor, err := c.NewExecutor(ctx)
		if err != nil {
			return err
		}
		plan, err := getPlan(ctx, executor)
		if err != nil {
			return err
		}
		if err := a.writePlanFiles(ctx, executor, plan, flags); err != nil {
			return err
		}
		if !flags.isConfirmed {
			return a.printPlan(c.out, plan, flags)
		}
		if err := executor.CheckConfirmation(plan, flags.confirmation); err != nil {
			if plan.UnavailableReason != "" {
				return err
			}
			return usageErrorf("%w (this plan requires %s)", err, formatConfirmFlags(plan))
		}
		a.printPlanSummary(plan)
		return a.runPlan(ctx, c.out, plan, func(ctx context.Context, hooks actions.RunOptions) (actions.Report, error) {
			options.OnProgress, options.OnResults = hooks.OnProgress, hooks.OnResults
			return executor.Run(ctx, plan, flags.confirmation, options)
		})
	})(cmd, nil)
}

func (a *app) writePlanFiles(
	ctx context.Context, executor *actions.Executor, plan *actions.Plan, flags *changeFlags,
) error {
	if flags.planPath != "" {
		if err := plan.Save(flags.planPath); err != nil {
			return err
		}
	}
	if flags.exportPath == "" {
		return nil
	}
	path, itemCount, err := executor.ExportPlan(ctx, plan, flags.exportPath)
	if err == nil {
		a.printNote("Exported %s to %s.", format.Plural(itemCount, "item"), path)
	}
	return err
}

type runPlanFunc func(context.Context, actions.RunOptions) (actions.Report, error)

func (a *app) runPlan(ctx context.Context, out view.Output, plan *actions.Plan, executePlan runPlanFunc) error {
	// Without a SIGPIPE handler, a closed stdout would terminate the process before it writes the journal's end record.
	sigpipe := make(chan os.Signal, 1)
	signal.Notify(sigpipe, syscall.SIGPIPE)
	defer signal.Stop(sigpipe)

	var report actions.Report
	meter := newProgressMeter(a.stderr)
	err := view.Write(out, newResultColumns(plan.Verb.Name()), func(yield func(actions.Result, error) bool) {
		ctx, cancelRun := context.WithCancel(ctx)
		defer cancelRun()
		isOutputOpen := true
		writeResults := func(results []actions.Result) {
			for _, stepResult := range results {
				isOutputOpen = isOutputOpen && yield(stepResult, nil)
				if !isOutputOpen {
					cancelRun()
				}
			}
		}
		options := actions.RunOptions{OnProgress: meter.printProgress, OnResults: writeResults}
		if isInteractive(out) {
			options.OnResults = nil
		}
		var err error
		report, err = executePlan(ctx, options)
		meter.clearProgress()
		if err != nil {
			yield(actions.Result{}, err)
		} else if isInteractive(out) {
			writeResults(report.Results)
		}
	})
	if report.Run == "" {
		return err
	}
	if isInteractive(out) && len(report.Results) < report.Sum() {
		a.printNote("The list is cut. bpmtop journal %s lists every id.", report.Run)
	}
	a.printReport(plan, report)
	if err == nil && !report.OK() {
		return exitSilently(exitFailed)
	}
	return err
}
