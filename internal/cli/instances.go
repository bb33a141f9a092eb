package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/view"
)

func (a *app) newInstancesCommand() *cobra.Command {
	var flags listFlags
	var filter datasource.InstanceFilter
	var states, classes []string
	cmd := &cobra.Command{
		Use: "instances", GroupID: groupRead, Args: cobra.NoArgs,
		Short: "List instances, newest first",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, _ []string) (err error) {
			filter.Scope, filter.Search = flags.Scope, flags.searchText
			filter.ExactMatchIgnoresWindow = !flags.isSet() && !filter.OnlyOlderOpen
			if filter.Window, err = flags.parseWindow(conn.now, conn.out.Zone); err != nil {
				return err
			}
			if filter.Classes, err = parseChoices("class", classes, datasource.Classes); err != nil {
				return err
			}
			if filter.States, err = parseStates(states, conn.Source.Info().States); err != nil {
				return err
			}
			return writeList(ctx, a, conn, view.Instances, conn.Source.ListInstances, filter, &flags)
		}),
	}
	flags.registerFlags(cmd, monitor.DefaultWindowDuration, "an id or business key of any age, or `text` in a title")
	cmd.Flags().StringSliceVar(&states, "state", nil, "only this `state`, as the engine names it; repeatable")
	cmd.Flags().StringSliceVar(&classes, "class", nil,
		"only this `class`: running, suspended, troubled, completed, failed, cancelled, unknown")
	cmd.Flags().BoolVar(&filter.OnlyRoots, "roots", false, "only instances without a parent")
	cmd.Flags().BoolVar(&filter.OnlyOlderOpen, "older", false, "instead, the open instances from before the window")
	return cmd
}

// parseStates rejects a state name that is not in knownStates, which would otherwise yield an empty list.
func parseStates(values []string, knownStates []datasource.State) ([]string, error) {
	var allowedNames []string
	for _, state := range knownStates {
		allowedNames = append(allowedNames, state.Name)
	}
	for _, name := range values {
		if strings.HasPrefix(name, "unknown(") {
			allowedNames = append(allowedNames, name)
		}
	}
	return parseChoices("state", values, slices.Compact(allowedNames))
}

func (a *app) newTreeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tree ID", GroupID: groupRead, Args: cobra.ExactArgs(1),
		Short: "List the whole call tree of any of its members, depth first",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, args []string) error {
			tree, err := conn.Source.ReadTree(ctx, args[0])
			if err != nil {
				return err
			}
			defer a.printZoneNote(conn.out)
			return view.Write(conn.out, view.Tree, view.IterateRows(tree.Nodes))
		}),
	}
}
