package cli

import (
	"context"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/internal/view"
)

func (a *app) newTasksCommand() *cobra.Command {
	var flags listFlags
	var filter datasource.TaskFilter
	cmd := &cobra.Command{
		Use: "tasks", GroupID: groupRead, Args: cobra.NoArgs,
		Short: "List human tasks, newest first",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, _ []string) (err error) {
			filter.Scope, filter.Search = flags.Scope, flags.searchText
			if filter.Window, err = flags.parseWindow(conn.now, conn.out.Zone); err != nil {
				return err
			}
			return writeList(ctx, a, conn, view.Tasks, conn.Source.ListTasks, filter, &flags)
		}),
	}
	flags.registerFlags(cmd, 0, "a task's or instance's id, or `text` in the title or assignees")
	cmd.Flags().BoolVar(&filter.Open, "open", false, "only open tasks")
	cmd.Flags().BoolVar(&filter.Finished, "finished", false, "only finished tasks")
	cmd.Flags().BoolVar(&filter.Orphaned, "orphaned", false, "only tasks whose instance no longer exists")
	cmd.Flags().Var(nameListFlag{&filter.InstanceIDs}, "instance", "only the tasks of this instance; repeatable")
	cmd.MarkFlagsMutuallyExclusive("open", "finished")
	return cmd
}
