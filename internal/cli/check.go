package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
	"bpmtop/internal/watch/rules"
)

func (a *app) newCheckCommand() *cobra.Command {
	timeout := config.DurationValue{Duration: 50 * time.Second}
	cmd := &cobra.Command{
		Use: "check", GroupID: groupRead,
		Short: "Evaluate the alert rules once, as a Nagios plug-in",
		Long: `Prints a summary with performance data, and exits 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN).
With no rules in the config, any stuck item is a warning. Where there is no recovery queue, the last
24 hours are checked for failures or, if the engine records none, for cancellations and for silence.`,
		Args: func(cmd *cobra.Command, args []string) error {
			return a.exitUnknown(errors.Join(cobra.NoArgs(cmd, args), cmd.ValidateFlagGroups()))
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout.Duration)
			defer cancel()
			outcome, statusText, err := a.evaluateRules(ctx)
			if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("no response within %s (--timeout)", timeout)
			}
			if err != nil {
				return a.exitUnknown(err)
			}
			return a.exitWithOutcome(outcome, statusText)
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return a.exitUnknown(err) })
	cmd.Flags().Var(&timeout, "timeout", "exit with UNKNOWN after this duration")
	return cmd
}

func (a *app) evaluateRules(ctx context.Context) (rules.Outcome, string, error) {
	t, err := a.loadTarget()
	if err != nil {
		return 0, "", err
	}
	conn, err := a.openTarget(ctx, t, target.Options{})
	if err != nil {
		return 0, "", err
	}
	defer conn.Close()
	if len(t.Rules) == 0 {
		t.Rules = rules.GetDefaults(conn.Source.Info())
	}
	metrics := rules.ReadMetrics(ctx, conn.Source, t.Rules, conn.now)
	outcome, statusText := rules.FormatNagios(t.Name, rules.Evaluate(t.Rules, metrics, conn.now, conn.now))
	incompleteReason := conn.Source.Info().IncompleteQueueReason
	isOK := metrics.Err == nil && outcome == rules.OK
	if isOK && incompleteReason != "" && slices.ContainsFunc(t.Rules, isQueueRule) {
		return 0, "", errors.New(incompleteReason)
	}
	return outcome, statusText, metrics.Err
}

func isQueueRule(r config.Rule) bool { return r.Stuck > 0 || r.OldestStuck.Duration > 0 }

// exitUnknown prints err to stdout, the only stream that Nagios reads, and sets the exit status rules.Unknown.
// Nagios would interpret exitUsage as CRITICAL.
func (a *app) exitUnknown(err error) error {
	if err == nil {
		return nil
	}
	return a.exitWithOutcome(rules.Unknown, rules.FormatNagiosSummary(rules.Unknown, format.ErrorLine(err))+"\n")
}

func (a *app) exitWithOutcome(outcome rules.Outcome, statusText string) error {
	if _, err := fmt.Fprint(a.stdout, statusText); err != nil {
		return statusError{error: err, status: int(rules.Unknown)}
	}
	return exitSilently(int(outcome))
}
