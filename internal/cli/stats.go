package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/report"
	"bpmtop/internal/view"
)

func (a *app) newStatsCommand() *cobra.Command {
	var scope scopeFlags
	var window windowFlags
	var definition view.AnyReport
	var key string
	helpText := "Print one report. An instance, task or activity counts in the window in which it ended; " +
		"a start, in which it started.\n"
	for _, r := range view.Reports {
		helpText += fmt.Sprintf("\n  %-12s%s", r.Info().Name, r.Info().Description)
	}
	cmd := &cobra.Command{
		Use: "stats NAME [KEY]", GroupID: groupRead, ValidArgs: listReportNames(),
		Short: "Report run times, failures, slow activities and more", Long: helpText,
		Example: `  bpmtop stats runtime --since 7d
  bpmtop stats arrivals --output csv > week.csv
  bpmtop stats trace cdr-000120`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			definition, key, err = selectReport(args, window)
			return err
		},
		RunE: a.withConnection(func(ctx context.Context, conn *connection, _ []string) error {
			timeWindow, err := parseReportWindow(conn, definition, window)
			if err != nil {
				return err
			}
			a.warnUnknownNames(ctx, conn, scope.Scope, nil)
			q := report.Query{Scope: scope.Scope, Window: timeWindow, Zone: conn.out.Zone, Now: conn.now, Key: key}
			if err := definition.Write(ctx, conn.Source, q, conn.out); err != nil {
				return err
			}
			if timeWindow.Since.IsZero() {
				a.printZoneNote(conn.out)
			} else if definition.Info().Coverage != view.CoversPresent {
				a.printWindowNote(conn.out, timeWindow)
			}
			return nil
		}),
	}
	scope.registerFlags(cmd)
	window.registerFlags(cmd, monitor.DefaultWindowDuration)
	return cmd
}

func listReportNames() (names []string) {
	for _, r := range view.Reports {
		names = append(names, r.Info().Name)
	}
	return names
}

// selectReport parses args as NAME [KEY], and returns the report definition and the key.
func selectReport(args []string, window windowFlags) (definition view.AnyReport, key string, err error) {
	nameErr := usageErrorf("NAME must be one of: %s", strings.Join(listReportNames(), ", "))
	if len(args) == 0 {
		return nil, "", nameErr
	}
	index := slices.IndexFunc(listReportNames(), func(name string) bool { return strings.EqualFold(name, args[0]) })
	if index < 0 {
		return nil, "", nameErr
	}
	definition = view.Reports[index]
	switch info := definition.Info(); {
	case info.Coverage == view.CoversKey && len(args) == 2:
		return definition, args[1], nil
	case info.Coverage == view.CoversKey:
		return nil, "", usageErrorf("report %s requires KEY, the key of one batch", info.Name)
	case len(args) > 1:
		return nil, "", nameErr
	case info.Coverage == view.CoversPresent && window.isSet():
		return nil, "", usageErrorf("report %s shows the current state, so it accepts no --since or --until", info.Name)
	}
	return definition, "", nil
}

// parseReportWindow returns the window that flags define. Without --since, its start depends on definition's Coverage.
func parseReportWindow(conn *connection, definition view.AnyReport, flags windowFlags) (datasource.Window, error) {
	w, err := flags.parseWindow(conn.now, conn.out.Zone)
	if err != nil || flags.since != "" {
		return w, err
	}
	switch definition.Info().Coverage {
	case view.CoversWholeDays:
		w.Since = report.LastWeekWindow(w.Until.Add(-time.Nanosecond), conn.out.Zone).Since // Until is exclusive
	case view.CoversKey:
		w.Since = time.Time{}
	}
	return w, nil
}
