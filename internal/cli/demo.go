package cli

import (
	"context"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/internal/config"
	"bpmtop/internal/demo"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/demo/samples"
)

const (
	maxDemoDays = 3650
	// maxServedInstances limits the size of the temporary database. It does not apply to --dsn.
	maxServedInstances = 2_000_000
)

func (a *app) newDemoCommand() *cobra.Command {
	options, isHeadless := demo.DefaultOptions, false
	cmd := &cobra.Command{
		Use: "demo", GroupID: groupStart, Args: cobra.NoArgs,
		Short: "Open the console on a built-in simulated engine",
		Long: `Start a simulated Oracle BPEL engine in a temporary directory, with a week of history, live traffic
and an outage to triage, and open the console on it. The directory is deleted on exit.

With --engine, show a sample of another engine instead.

With --dsn, write such a history into an empty PostgreSQL schema instead, and print a config for it.`,
		Example: `  bpmtop demo
  bpmtop demo --headless > demo.toml
  bpmtop demo --dsn postgres://me@localhost/scratch --instances 1000000 > big.toml`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			shouldPopulate := cmd.Flags().Changed("dsn")
			switch {
			case options.Instances < 1 || options.Days < 1 || options.Days > maxDemoDays:
				return usageErrorf("--instances must be at least 1, and --days from 1 to %d", maxDemoDays)
			case shouldPopulate && isHeadless:
				return usageErrorf("--dsn cannot be combined with --headless: --dsn populates a database and exits")
			case shouldPopulate && !a.isDefaultDemoEngine():
				return usageErrorf("--dsn requires --engine %s", demo.EngineName)
			case shouldPopulate:
				return a.populateDemo(cmd.Context(), options)
			case options.Instances > maxServedInstances:
				return usageErrorf("--instances must not exceed %d without a PostgreSQL --dsn", maxServedInstances)
			case isHeadless:
				return a.runDemo(cmd.Context(), options, a.serveHeadless)
			default:
				return a.runDemo(cmd.Context(), options, a.runDemoConsole)
			}
		},
	}
	cmd.Flags().BoolVar(&isHeadless, "headless", false, "print a config and serve until stopped, with no console")
	cmd.Flags().IntVar(&options.Instances, "instances", options.Instances, "the `number` of instances in the history")
	cmd.Flags().IntVar(&options.Days, "days", options.Days, "the `number` of days that the history covers")
	cmd.Flags().Uint64Var(&options.Seed, "seed", options.Seed, "the `number` that seeds the history generator")
	cmd.AddCommand(&cobra.Command{
		Use: "recover URL", Hidden: true, Args: cobra.ExactArgs(1),
		Short: "The demo's recover_command",
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo.Recover(cmd.Context(), args[0], a.stdin, a.stdout)
		},
	})
	return cmd
}

// isDefaultDemoEngine reports whether --engine is unset or names the simulated engine.
func (a *app) isDefaultDemoEngine() bool {
	return a.flags.engineName == "" || strings.EqualFold(a.flags.engineName, demo.EngineName)
}

func (a *app) runDemo(
	ctx context.Context, options demo.Options, callback func(context.Context, config.Config) error,
) error {
	executablePath, err := os.Executable()
	if err != nil {
		return err
	}
	if !a.isDefaultDemoEngine() {
		engineName := strings.ToLower(a.flags.engineName)
		serveDemo, found := samples.ByEngine[engineName]
		if !found {
			engineNames := append([]string{demo.EngineName}, slices.Sorted(maps.Keys(samples.ByEngine))...)
			return usageErrorf("the demo has no engine %q: choose one of %s", a.flags.engineName,
				strings.Join(engineNames, ", "))
		}
		params := sample.Params{Now: time.Now(), Instances: options.Instances, Days: options.Days, Seed: options.Seed}
		return serveDemo.Run(ctx, engineName, params, callback)
	}
	return demo.Run(ctx, options, func(ctx context.Context, d *demo.Demo) error {
		return callback(ctx, d.Config(executablePath, "demo", "recover"))
	})
}

func (a *app) serveHeadless(ctx context.Context, demoConfig config.Config) error {
	signal.Ignore(syscall.SIGPIPE) // SIGPIPE would terminate the process before the directory is deleted
	if err := a.printConfig(demoConfig); err != nil {
		return err
	}
	if out, ok := a.stdout.(io.Closer); ok { // EOF marks the end of the config
		if err := out.Close(); err != nil {
			return err
		}
	}
	a.printNote("The demo is running. Pass its config with --config or $BPMTOP_CONFIG. Ctrl-C stops it.")
	<-ctx.Done()
	return nil
}

// printConfig prints c as TOML in a single write, so that another process cannot read a partial config.
func (a *app) printConfig(c config.Config) error {
	configText, err := c.Marshal()
	if err == nil {
		_, err = a.stdout.Write(configText)
	}
	return err
}
