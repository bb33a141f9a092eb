package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/internal/config"
)

func (a *app) newChangeCommands() []*cobra.Command {
	return []*cobra.Command{
		a.newRecoverCommand(),
		a.newCancelCommand(),
		a.newInstanceCommand("Pause instances", "every open member of each call tree",
			func(s verbs.InstanceSelection) actions.Verb { return verbs.Suspend{InstanceSelection: s} }),
		a.newInstanceCommand("Let suspended instances go on", "every suspended member of each call tree",
			func(s verbs.InstanceSelection) actions.Verb { return verbs.Resume{InstanceSelection: s} }),
		a.newPurgeCommand(),
		a.newRestoreCommand(),
		a.newApplyCommand(),
	}
}

func (a *app) newRecoverCommand() *cobra.Command {
	var flags changeFlags
	var scope scopeFlags
	var minAge config.DurationValue
	var verb verbs.Recover
	cmd := &cobra.Command{
		Use: "recover [ID...]", Short: "Recover stuck items, a few first, and read each back",
		Example: "  bpmtop recover --cause 'Connection refused' --process ChargeCard --yes",
	}
	cmd.RunE = a.newVerbHandler(&flags, func(ids []string) (actions.Verb, error) {
		if cmd.Flags().Changed("cause") && verb.Cause == "" {
			return verb, usageErrorf("--cause is empty: is a shell variable unset?")
		}
		if cmd.Flags().Changed("min-age") {
			verb.MinAge = &minAge.Duration
			verb.WaiveAgeProof = strings.TrimSpace(flags.confirmation.Reason) != ""
		}
		verb.IDs, verb.Scope = ids, scope.Scope
		return verb, nil
	})
	flags.registerFlags(cmd)
	flags.registerRecoveryFlags(cmd)
	scope.registerFlags(cmd)
	cmd.Flags().StringVar(&verb.Cause, "cause", "", "the items whose error holds this `text`, in any letter case")
	cmd.Flags().Var(nameListFlag{&verb.InstanceIDs}, "instance", "the items of this instance; repeatable")
	cmd.Flags().BoolVar(&verb.Complete, "complete", false,
		"count each failed activity as done without running it, where the engine can")
	cmd.Flags().Var(&minAge, "min-age",
		"use this minimum age instead of the target's; a lower one needs --reason, which also waives the age proof")
	return cmd
}

func (a *app) newCancelCommand() *cobra.Command {
	var skippedParts []string
	cmd := a.newInstanceCommand("Stop instances", "cancel from the root of each call tree",
		func(s verbs.InstanceSelection) actions.Verb {
			return verbs.Cancel{InstanceSelection: s, Skip: skippedParts}
		})
	cmd.Flags().StringSliceVar(&skippedParts, "skip", nil,
		"a `part` to leave out, where the engine can: listeners, io-mappings, subprocesses")
	return cmd
}

func (a *app) newInstanceCommand(
	shortHelp, treeHelp string, newVerb func(verbs.InstanceSelection) actions.Verb,
) *cobra.Command {
	var flags changeFlags
	var selection verbs.InstanceSelection
	cmd := &cobra.Command{Use: string(newVerb(selection).Name()) + " ID...", Short: shortHelp}
	cmd.RunE = a.newVerbHandler(&flags, func(ids []string) (actions.Verb, error) {
		selection.IDs = ids
		return newVerb(selection), nil
	})
	flags.registerFlags(cmd)
	cmd.Flags().BoolVar(&selection.WholeTree, "tree", false, treeHelp)
	return cmd
}

func (a *app) newRestoreCommand() *cobra.Command {
	var flags changeFlags
	var allowOtherDatabase bool
	cmd := &cobra.Command{
		Use: "restore RUN|DIRECTORY", Args: cobra.ExactArgs(1),
		Short: "Restore purged tasks or audit rows from their archive",
	}
	cmd.RunE = a.newVerbHandler(&flags, func(args []string) (actions.Verb, error) {
		return verbs.Restore{Archive: args[0], AllowOtherDatabase: allowOtherDatabase}, nil
	})
	flags.registerFlags(cmd)
	cmd.Flags().BoolVar(&allowOtherDatabase, "other-database", false,
		"restore an archive that came from another database")
	return cmd
}

func (a *app) newApplyCommand() *cobra.Command {
	var flags changeFlags
	cmd := &cobra.Command{
		Use: "apply FILE|RUN", Args: cobra.ExactArgs(1),
		Short: "Run a saved plan, or resume a stopped or interrupted run",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runChange(cmd, &flags, func(_ context.Context, executor *actions.Executor) (*actions.Plan, error) {
			if _, err := os.Stat(args[0]); err != nil && actions.IsRunID(args[0]) {
				return executor.LoadUnfinishedRun(args[0], verbs.Decode)
			}
			return executor.LoadPlan(args[0], verbs.Decode)
		})
	}
	flags.registerFlags(cmd)
	flags.registerRecoveryFlags(cmd)
	return cmd
}
