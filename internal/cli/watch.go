package cli

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/internal/watch"
)

func (a *app) newWatchCommand() *cobra.Command {
	var scope scopeFlags
	var overrides config.Watch
	cmd := &cobra.Command{
		Use: "watch", GroupID: groupRead, Args: cobra.NoArgs,
		Short: "Send digests of events and alerts, without a console",
		Long: `Poll a target until stopped, and send one digest for each interval that has events: by e-mail,
to a webhook, or as JSON Lines. The config defines the channels; the default is standard output.`,
		Example: `  bpmtop watch --target prod
  bpmtop watch --interval 10s --metrics 9464 | jq .text`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := a.loadTarget()
			if err != nil {
				return err
			}
			t.Watch.Interval = cmp.Or(overrides.Interval, t.Watch.Interval)
			t.Watch.JSONL = cmp.Or(overrides.JSONL, t.Watch.JSONL)
			t.Watch.Metrics = cmp.Or(overrides.Metrics, t.Watch.Metrics)
			if err := t.Validate(); err != nil {
				return wrapUsageError(err)
			}
			return a.runWatch(cmd.Context(), t, scope)
		},
	}
	scope.registerFlags(cmd)
	cmd.Flags().Var(&overrides.Interval, "interval", "the interval between digests (default 60s)")
	cmd.Flags().StringVar(&overrides.JSONL, "jsonl", "", "append digests to this `file`; - is standard output")
	cmd.Flags().StringVar(&overrides.Metrics, "metrics", "",
		"serve Prometheus metrics on this loopback `port`, or at HOST:PORT")
	return cmd
}

func (a *app) runWatch(ctx context.Context, t config.Target, scope scopeFlags) error {
	watcher, err := watch.New(ctx, watch.Options{
		Target: t, Scope: scope.Scope, StateDir: watch.GetStateDir(t, a.flags.dsn+a.flags.filePath != ""),
		Zone: cmp.Or(a.flags.displayZone.Location, t.EngineZone.Location, time.UTC),
		Log:  slog.New(slog.NewTextHandler(a.stderr, nil)), Stdout: a.stdout,
		Connect: func(ctx context.Context) (*target.Connection, error) {
			c, err := a.openTarget(ctx, t, target.Options{Follow: true})
			if err != nil {
				return nil, err
			}
			return c.Connection, nil
		},
	})
	if err != nil {
		return wrapUsageError(err)
	}
	defer watcher.Close()
	err = watcher.Run(ctx)
	if target.IsLoginError(err) {
		return wrapUsageError(err) // systemd does not restart on exitUsage, so the login is not retried
	}
	return err
}
