package cli

import (
	"context"

	"github.com/spf13/cobra"

	"bpmtop/internal/view"
)

func (a *app) newTrailCommand() *cobra.Command {
	return &cobra.Command{
		Use: "trail ID", GroupID: groupRead, Args: cobra.ExactArgs(1),
		Short: "List an instance's activities, failures and variable changes, oldest first",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, args []string) error {
			trail, err := conn.Source.ReadAuditTrail(ctx, args[0])
			if err != nil {
				return err
			}
			err = view.Write(conn.out, view.Trail, view.IterateRows(trail.Steps))
			a.printZoneNote(conn.out)
			for _, gap := range view.ListTrailGaps(trail) {
				a.printNote("Note: %s.", gap)
			}
			return err
		}),
	}
}
