package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/datasource/engines"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// globalFlags holds the persistent flags, which every command accepts.
type globalFlags struct {
	configPath, targetName  string
	dsn, filePath           string
	engineName, schema      string
	engineZone, displayZone config.Zone
	budget                  config.Fraction
	refreshInterval         config.DurationValue
	outputFormat            view.Format
}

func (f *globalFlags) registerFlags(root *cobra.Command) {
	f.outputFormat = view.Table
	flags := root.PersistentFlags()
	flags.Var(nonEmptyFlag{&f.configPath}, "config", "the config `file`")
	flags.VarP(nonEmptyFlag{&f.targetName}, "target", "t", "the `name` of a target in the config")
	flags.Var(nonEmptyFlag{&f.dsn}, "dsn",
		"open this database `URL` read-only, with no config; its password may be in $"+passwordEnv)
	flags.Var(nonEmptyFlag{&f.filePath}, "file", "read this `path`, an export or a log, with no config")
	flags.StringVar(&f.engineName, "engine", "",
		"the engine's `name`, if it cannot be detected: "+strings.Join(engines.ListNames(), ", "))
	flags.StringVar(&f.schema, "schema", "", "the engine's schema `name`, if there are several")
	flags.Var(&f.engineZone, "engine-zone", "the time zone of the engine's clock, such as Europe/Berlin")
	flags.Var(&f.displayZone, "zone", "the time zone to show times in (default the engine's)")
	flags.Var(&f.budget, "budget", "the fraction of one connection's time that polling may take (default 5%)")
	flags.Var(&f.refreshInterval, "refresh", "the polling interval (default 2s)")
	flags.VarP(&f.outputFormat, "output", "o", "the output format")
	root.MarkFlagsMutuallyExclusive("dsn", "file", "target")
}

// scopeFlags holds the --process and --domain filters.
type scopeFlags struct {
	datasource.Scope
}

func (f *scopeFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().VarP(nameListFlag{&f.Processes}, "process", "p", "only this process or composite; repeatable")
	cmd.Flags().Var(nameListFlag{&f.Domains}, "domain", "only this domain, partition or tenant; repeatable")
}

var errEmptyValue = errors.New("the value is empty: is a shell variable unset?")

// nonEmptyFlag is a string flag that rejects an empty value, which would silently select the default target.
type nonEmptyFlag struct{ destination *string }

func (f nonEmptyFlag) Set(flagValue string) error {
	if flagValue == "" {
		return errEmptyValue
	}
	*f.destination = flagValue
	return nil
}

func (f nonEmptyFlag) String() string { return *f.destination }

func (nonEmptyFlag) Type() string { return "string" }

// nameListFlag is a repeatable string flag that rejects an empty value.
type nameListFlag struct{ destination *[]string }

func (n nameListFlag) Set(name string) error {
	if name == "" {
		return errEmptyValue
	}
	*n.destination = append(*n.destination, name)
	return nil
}

func (n nameListFlag) String() string { return strings.Join(*n.destination, ",") }

func (nameListFlag) Type() string { return "name" }

// windowFlags holds the --since and --until filters.
type windowFlags struct {
	since, until    string
	defaultDuration time.Duration // zero means that the window is unbounded by default
}

func (f *windowFlags) registerFlags(cmd *cobra.Command, defaultDuration time.Duration) {
	f.defaultDuration = defaultDuration
	sinceHelp := "from this `time`: RFC 3339, a date, or a duration such as 2h or 7d"
	if defaultDuration > 0 {
		sinceHelp += " (default " + format.Age(defaultDuration) + " before --until)"
	}
	cmd.Flags().StringVar(&f.since, "since", "", sinceHelp)
	cmd.Flags().StringVar(&f.until, "until", "", "up to this `time`, exclusive")
}

func (f *windowFlags) isSet() bool { return f.since != "" || f.until != "" }

// parseWindow parses --since and --until. A date without an offset is interpreted in zone.
func (f *windowFlags) parseWindow(now time.Time, zone *time.Location) (window datasource.Window, err error) {
	if f.until != "" {
		if window.Until, err = view.ParseTime(f.until, now, zone); err != nil {
			return window, usageErrorf("--until: %w", err)
		}
	}
	if f.since != "" {
		if window.Since, err = view.ParseTime(f.since, now, zone); err != nil {
			return window, usageErrorf("--since: %w", err)
		}
	}
	if f.defaultDuration > 0 {
		window.Until = cmp.Or(window.Until, now)
		window.Since = cmp.Or(window.Since, window.Until.Add(-f.defaultDuration))
	}
	if !window.Until.IsZero() && !window.Since.Before(window.Until) {
		return window, usageErrorf("the window is empty: --since (%s) must be before --until (%s)",
			window.Since.In(zone).Format(view.TimeLayout), window.Until.In(zone).Format(view.TimeLayout))
	}
	return window, nil
}

// parseChoices maps each of values to an element of allowedValues, ignoring case. Its error names flagName.
func parseChoices[S ~string](flagName string, values []string, allowedValues []S) ([]S, error) {
	var parsedValues []S
	for _, value := range values {
		choiceIndex := slices.IndexFunc(allowedValues, func(s S) bool { return strings.EqualFold(string(s), value) })
		if choiceIndex < 0 {
			return nil,
				usageErrorf("--%s %q: choose from %s", flagName, value, strings.Trim(fmt.Sprint(allowedValues), "[]"))
		}
		parsedValues = append(parsedValues, allowedValues[choiceIndex])
	}
	return parsedValues, nil
}
