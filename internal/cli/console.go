package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/datasource/engines"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/config"
	"bpmtop/internal/console"
	"bpmtop/internal/target"
	"bpmtop/internal/view"
	"bpmtop/keymap"
)

// consoleFlags holds the scope and window with which the console opens each target.
type consoleFlags struct {
	scope  scopeFlags
	window windowFlags
}

// registerConsole registers the console's flags on root, and sets root.RunE to open the console.
func (a *app) registerConsole(root *cobra.Command) {
	var flags consoleFlags
	flags.scope.registerFlags(root)
	flags.window.registerFlags(root, monitor.DefaultWindowDuration)
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		loadedConfig, err := a.loadConfig()
		if err != nil {
			return err
		}
		return a.runConsole(cmd.Context(), loadedConfig, flags)
	}
}

func (a *app) runDemoConsole(ctx context.Context, demoConfig config.Config) error {
	return a.runConsole(ctx, demoConfig, consoleFlags{})
}

// runConsole validates the flags and key bindings, then runs the console on the targets of loadedConfig.
func (a *app) runConsole(ctx context.Context, loadedConfig config.Config, flags consoleFlags) error {
	initialTarget, err := a.selectTarget(loadedConfig)
	if err != nil {
		return err
	}
	loadedConfig.Targets[initialTarget.Name] = initialTarget
	keyBindings, err := keymap.New(loadedConfig.Keys)
	if err != nil {
		return usageErrorf("%s: %w", loadedConfig.Path, err)
	}
	zone := a.flags.displayZone.Location
	if _, err := flags.parseSelection(cmp.Or(zone, initialTarget.EngineZone.Location, time.UTC)); err != nil {
		return err
	}
	if !isTerminal(a.stdin) || !isTerminal(a.stdout) {
		return usageErrorf("the console needs a terminal: over SSH use ssh -t, " +
			"and in a script a command such as `bpmtop states`")
	}
	options := console.Options{
		Config: loadedConfig, InitialTarget: initialTarget.Name, Keys: keyBindings, Zone: zone, Input: a.stdin,
		Output: a.stdout,
		InitialSelection: func(zone *time.Location) monitor.Selection {
			selection, _ := flags.parseSelection(zone) // validated above
			return selection
		},
	}
	if loadedConfig.Path == "" { // Path is empty with --dsn, --file or the demo command
		loadedConfig, err := config.Find(a.flags.configPath, engines.ConfigSections())
		options.ExtraGuards = target.BuildLoadGuards(loadedConfig, "")
		options.ExtraGuards.ConfigErr = err
	}
	return console.Run(ctx, options)
}

// parseSelection converts the flags to a monitor.Selection, and parses dates in zone. A duration in --since,
// without --until, selects a sliding window.
func (f *consoleFlags) parseSelection(zone *time.Location) (monitor.Selection, error) {
	selection := monitor.Selection{Scope: f.scope.Scope}
	if !f.window.isSet() {
		return selection, nil
	}
	window, err := f.window.parseWindow(time.Now(), zone)
	if err != nil {
		return selection, err
	}
	switch duration, err := view.ParseDuration(f.window.since); {
	case f.window.until != "":
		selection.FixedWindow = window
	case err == nil:
		selection.Duration = duration
	default:
		selection.FixedWindow.Since = window.Since
	}
	return selection, wrapUsageError(datasource.CheckBuckets(window, datasource.QuarterHour))
}
