package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/report"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

func (a *app) newStatesCommand() *cobra.Command {
	var scope scopeFlags
	var window windowFlags
	cmd := &cobra.Command{
		Use: "states", GroupID: groupRead, Args: cobra.NoArgs,
		Short: "Count instances by process and state",
		Long:  "Count the instances that started in the window, and as `older` the open ones from before it.",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, _ []string) error {
			timeWindow, err := window.parseWindow(conn.now, conn.out.Zone)
			if err != nil {
				return err
			}
			rows, newestStart, err := monitor.CountStates(ctx, conn.Source, scope.Scope, timeWindow)
			if err != nil {
				return err
			}
			if err := view.Write(conn.out, view.States, view.IterateRows(rows)); err != nil {
				return err
			}
			if len(rows) == 0 {
				a.warnUnknownNames(ctx, conn, scope.Scope, nil)
			}
			return a.describeWindow(ctx, conn, timeWindow, newestStart)
		}),
	}
	scope.registerFlags(cmd)
	window.registerFlags(cmd, monitor.DefaultWindowDuration)
	return cmd
}

func (a *app) newArrivalsCommand() *cobra.Command {
	var scope scopeFlags
	var window windowFlags
	var groupByProcess, byReceiveTime bool
	bucketWidth := config.DurationValue{Duration: datasource.QuarterHour}
	cmd := &cobra.Command{
		Use: "arrivals", GroupID: groupRead, Args: cobra.NoArgs,
		Short: "Count the instances that started in each 15 minutes",
		RunE: a.withConnection(func(ctx context.Context, conn *connection, _ []string) error {
			timeWindow, err := window.parseWindow(conn.now, conn.out.Zone)
			if err != nil {
				return err
			}
			if err := datasource.CheckBuckets(timeWindow, bucketWidth.Duration); err != nil {
				return wrapUsageError(err)
			}
			noArrivalsReason := conn.Source.Info().NoArrivalsReason
			if noArrivalsReason != "" && !byReceiveTime {
				a.printNote("%s", noArrivalsReason)
			}
			arrivals, err := report.CountArrivals(ctx, conn.Source, report.ArrivalsQuery{
				Scope: scope.Scope, Window: timeWindow, BucketWidth: bucketWidth.Duration, Zone: conn.out.Zone,
				Received: byReceiveTime, ByProcess: groupByProcess, Now: conn.now,
			})
			if err != nil {
				return err
			}
			if groupByProcess {
				err = view.Write(conn.out, view.ArrivalsByProcess, arrivals.ByProcess)
			} else {
				err = view.Write(conn.out, view.Arrivals, view.IterateRows(arrivals.Total()))
			}
			if err != nil {
				return err
			}
			if arrivals.Newest.IsZero() {
				a.warnUnknownNames(ctx, conn, scope.Scope, nil)
			}
			return a.describeWindow(ctx, conn, timeWindow, arrivals.Newest)
		}),
	}
	scope.registerFlags(cmd)
	window.registerFlags(cmd, monitor.DefaultWindowDuration)
	cmd.Flags().Var(&bucketWidth, "bucket", "the width of a bucket")
	cmd.Flags().BoolVar(&groupByProcess, "by-process", false, "a row for each bucket and process")
	cmd.Flags().BoolVar(&byReceiveTime, "received", false,
		"count requests by receive time, which shows demand during an outage")
	return cmd
}

// maxClockSkew is how far the engine's clock may be ahead of the local clock without a warning.
const maxClockSkew = 5 * time.Minute

// describeWindow prints window, and the latest start time if it is in the future or over 15 minutes old.
// newestStart is the latest start time among the counted instances.
func (a *app) describeWindow(
	ctx context.Context, conn *connection, window datasource.Window, newestStart time.Time,
) (err error) {
	formatTime := func(t time.Time) string { return view.Time(t).Display(conn.out.Zone) }
	a.printWindowNote(conn.out, window)
	if !window.Until.Equal(conn.now) {
		return nil
	}
	// Without an index, the query is a table scan, so it runs only if window contains no instance.
	if newestStart.Before(window.Since) || conn.Source.CountCapabilities().Indexed {
		if _, newestStart, err = conn.Source.ReadStartTimeRange(ctx); err != nil {
			return err
		}
	}
	switch age := conn.now.Sub(newestStart); {
	case age < -maxClockSkew:
		a.printNote("The newest instance starts %s from now, at %s: is %s the engine's zone?",
			format.Age(-age), formatTime(newestStart), conn.Source.Info().Zone)
	case !newestStart.IsZero() && age > datasource.QuarterHour:
		a.printNote("The last instance started %s ago, at %s.", format.Age(age), formatTime(newestStart))
	}
	return nil
}
