package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/datasource/engines"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/internal/view"
)

// passwordEnv is the environment variable that supplies the password for --dsn without exposing it in the process list.
const passwordEnv = "BPMTOP_PASSWORD"

// Names of the implicit targets that --dsn and --file define.
const (
	dsnTargetName  = "dsn"
	fileTargetName = "file"
)

// loadConfig loads the config file. With --dsn or --file, it returns a config with only that read-only target.
func (a *app) loadConfig() (config.Config, error) {
	if a.flags.filePath != "" {
		return config.NewSingleTarget(config.Target{Name: fileTargetName, File: a.flags.filePath}), nil
	}
	if a.flags.dsn == "" {
		loadedConfig, err := config.Find(a.flags.configPath, engines.ConfigSections())
		return loadedConfig, wrapUsageError(err)
	}
	t := config.Target{Name: dsnTargetName, DSN: a.flags.dsn}
	if os.Getenv(passwordEnv) != "" {
		t.PasswordEnv = passwordEnv
	}
	return config.NewSingleTarget(t), nil
}

// selectTarget returns the target that --target selects, with its settings overridden by the global flags.
func (a *app) selectTarget(loadedConfig config.Config) (config.Target, error) {
	flags := a.flags
	t, err := loadedConfig.Target(flags.targetName)
	if err != nil {
		return t, wrapUsageError(err)
	}
	t.Engine = cmp.Or(flags.engineName, t.Engine)
	t.Schema = cmp.Or(flags.schema, t.Schema)
	t.EngineZone = cmp.Or(flags.engineZone, t.EngineZone)
	t.Budget = cmp.Or(flags.budget, t.Budget)
	t.Refresh = cmp.Or(flags.refreshInterval, t.Refresh)
	return t, wrapUsageError(t.Validate())
}

// loadTarget loads the config and returns the selected target, with the global flags applied.
func (a *app) loadTarget() (config.Target, error) {
	loadedConfig, err := a.loadConfig()
	if err != nil {
		return config.Target{}, err
	}
	return a.selectTarget(loadedConfig)
}

// connection is an open target with its output settings and the time at which it was opened.
type connection struct {
	*target.Connection
	out view.Output
	now time.Time
}

// openTarget connects to t. It prompts for a password if one is required and stdin is a terminal.
func (a *app) openTarget(ctx context.Context, t config.Target, options target.Options) (*connection, error) {
	if t.DSN == "" { // SIGPIPE would terminate the process before the temporary database is deleted
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	var progress target.ImportProgress
	options.Progress = progress.Update
	stopProgress := a.showImportProgress(&progress)
	targetConnection, err := target.Open(ctx, t, options)
	stopProgress()
	if target.NeedsPassword(t, err) && isTerminal(a.stdin) {
		if options.Password, err = a.promptPassword(ctx, t.Name); err == nil {
			targetConnection, err = target.Open(ctx, t, options)
		}
	}
	if err != nil {
		return nil, err
	}
	return &connection{Connection: targetConnection, out: a.newOutput(targetConnection.Zone()), now: time.Now()}, nil
}

// runFunc is the type of cobra.Command.RunE.
type runFunc = func(*cobra.Command, []string) error

// withConnection returns a runFunc that opens the selected target, calls runCommand and closes the target.
func (a *app) withConnection(runCommand func(ctx context.Context, conn *connection, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		t, err := a.loadTarget()
		if err != nil {
			return err
		}
		conn, err := a.openTarget(cmd.Context(), t, target.Options{})
		if err != nil {
			return err
		}
		defer conn.Close()
		return runCommand(cmd.Context(), conn, args)
	}
}
