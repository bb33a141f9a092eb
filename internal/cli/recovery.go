package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"bpmtop/actions/recovery"
	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/view"
)

func (a *app) newRecoveryCommand() *cobra.Command {
	var flags listFlags
	var filter datasource.RecoveryItemFilter
	var verdicts []string
	var minAge config.DurationValue
	cmd := &cobra.Command{
		Use: "recovery", GroupID: groupRead, Args: cobra.NoArgs, Short: "List the recovery queue, oldest first",
	}
	cmd.RunE = a.withConnection(func(ctx context.Context, conn *connection, _ []string) (err error) {
		filter.Scope, filter.Search, filter.Kinds = flags.Scope, flags.searchText, flags.kinds
		if filter.Window, err = flags.parseWindow(conn.now, conn.out.Zone); err != nil {
			return err
		}
		allowedVerdicts := []datasource.Verdict{datasource.InFlight, datasource.Stuck, datasource.Exhausted}
		if filter.Verdicts, err = parseChoices("verdict", verdicts, allowedVerdicts); err != nil {
			return err
		}
		if cmd.Flags().Changed("min-age") {
			filter.MinAge = &datasource.MinAge{Default: minAge.Duration}
		}
		a.printQueueWarning(conn)
		return writeList(ctx, a, conn, view.Recovery, conn.Source.ListRecoveryItems, filter, &flags)
	})
	flags.registerFlags(cmd, 0, "an item's or instance's id, or `text` in the cause or activity")
	cmd.Flags().StringSliceVar(&verdicts, "verdict", nil, "only this `verdict`: in-flight, stuck, exhausted")
	cmd.Flags().StringSliceVar(&flags.kinds, "kind", nil, "only this `kind` of item; repeatable")
	cmd.Flags().Var(nameListFlag{&filter.InstanceIDs}, "instance", "only the items of this instance; repeatable")
	cmd.Flags().Var(&minAge, "min-age", "compute verdicts with this minimum age instead of the target's")
	cmd.AddCommand(a.newCausesCommand(), a.newRecoveryShowCommand())
	return cmd
}

func (a *app) newCausesCommand() *cobra.Command {
	var scope scopeFlags
	cmd := &cobra.Command{
		Use: "causes", Args: cobra.NoArgs, Short: "List the queue grouped by cause, largest group first",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, _ []string) error {
			groups, err := recovery.ListGroups(ctx, conn.Source, datasource.RecoveryItemFilter{Scope: scope.Scope})
			if err != nil {
				return err
			}
			a.printQueueWarning(conn)
			if len(groups) == 0 {
				a.warnUnknownNames(ctx, conn, scope.Scope, nil)
			}
			defer a.printZoneNote(conn.out)
			return view.Write(conn.out, view.Causes, view.IterateRows(groups))
		}),
	}
	scope.registerFlags(cmd)
	return cmd
}

func (a *app) newRecoveryShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Args: cobra.ExactArgs(1), Short: "Show an item's full error, and its payload or variables",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, args []string) error {
			filter := datasource.RecoveryItemFilter{IDs: args}
			itemPage, err := conn.Source.ListRecoveryItems(ctx, filter, datasource.Page{Limit: 1})
			if err != nil {
				return err
			}
			if len(itemPage.Rows) == 0 {
				return fmt.Errorf("item %s: %w", args[0], datasource.ErrNotFound)
			}
			sections, err := conn.Source.ReadRecoveryItemDetail(ctx, itemPage.Rows[0])
			if err != nil {
				return err
			}
			return a.writeSections(conn.out, sections)
		}),
	}
}
