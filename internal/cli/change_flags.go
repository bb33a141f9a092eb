package cli

import (
	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/internal/config"
	"bpmtop/internal/view"
)

// changeFlags are the flags of every command that runs through the executor.
type changeFlags struct {
	isConfirmed          bool
	confirmation         actions.Confirmation
	planPath, exportPath string
	rate                 float64
	canaryCount          uint16
	watchDuration        config.DurationValue
}

func (f *changeFlags) registerFlags(cmd *cobra.Command) {
	cmd.GroupID = groupChange
	flags := cmd.Flags()
	flags.BoolVar(&f.isConfirmed, "yes", false, "run the plan")
	flags.StringVar(&f.confirmation.TypedName, "confirm", "", "the `target`'s name, which production needs")
	flags.StringVar(&f.confirmation.Reason, "reason", "", "`text` for the journal")
	flags.StringVar(&f.planPath, "save-plan", "", "write the plan to this `file`, for bpmtop apply")
	flags.Float64Var(&f.rate, "rate", 0, "the maximum `items` per second; 0 for no limit (default 50, and 2000 tasks)")
}

func (f *changeFlags) registerRecoveryFlags(cmd *cobra.Command) {
	f.watchDuration.Duration = actions.DefaultWatch
	cmd.Flags().Uint16Var(&f.canaryCount, "canary", actions.DefaultCanary,
		"recover this `many` first, and stop unless all succeed; 0 continues after any failure")
	cmd.Flags().Var(&f.watchDuration, "watch", "how long to follow an item before reporting it as queued")
	cmd.Flags().StringVar(&f.exportPath, "export", "", "write the items to this `file`, for the engine's own console")
}

// getRunOptions maps an explicit 0 to actions.Off. An absent flag keeps the default.
func (f *changeFlags) getRunOptions(cmd *cobra.Command) (actions.RunOptions, error) {
	options := actions.RunOptions{Rate: f.rate, Canary: int(f.canaryCount), Watch: f.watchDuration.Duration}
	if !(f.rate == 0 || f.rate >= minRate) { // the negated condition also rejects NaN
		return options, usageErrorf("--rate must be 0, or at least %g, not %g", minRate, f.rate)
	}
	if cmd.Flags().Changed("rate") && f.rate == 0 {
		options.Rate = actions.Off
	}
	if cmd.Flags().Changed("canary") && f.canaryCount == 0 {
		options.Canary = actions.Off
	}
	if cmd.Flags().Changed("watch") && f.watchDuration.Duration == 0 {
		options.Watch = actions.Off
	}
	return options, nil
}

const minRate = 0.001

// retentionFlag is the value of --older-than.
type retentionFlag struct{ config.DurationValue }

// Set implements pflag.Value.
func (f *retentionFlag) Set(flagValue string) (err error) {
	f.Duration, err = view.ParseRetention(flagValue)
	return err
}
