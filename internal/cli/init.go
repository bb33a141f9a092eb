package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bpmtop/datasource/engines"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
)

func (a *app) newInitCommand() *cobra.Command {
	var t config.Target
	cmd := &cobra.Command{
		Use: "init [NAME]", GroupID: groupStart,
		Short: "Connect to a database, and save it in the config as a target",
		Long: `Connect to --dsn or read --file, detect the engine and schema, and add a read-only target to the config.
NAME is by default the engine's. The engine's time zone is asked for, or given with --engine-zone.

No password is ever written, and nothing in an existing config is changed.`,
		Example: "  bpmtop init prod --dsn postgres://monitor@db1/engine --engine-zone Europe/Berlin",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || a.flags.targetName != "" || a.flags.dsn+a.flags.filePath == "" {
				return usageErrorf("usage: bpmtop init NAME --dsn postgres://USER@HOST:PORT/DATABASE, " +
					"or --dsn oracle://USER@HOST:PORT/SERVICE, or --file PATH")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			t.Name = strings.Join(args, "")
			return a.initTarget(cmd.Context(), t)
		},
	}
	cmd.Flags().Var(nonEmptyFlag{&t.PasswordEnv}, "password-env",
		"the environment `variable` that holds the password (default "+passwordEnv+", if that is set)")
	cmd.Flags().Var(nonEmptyFlag{&t.PasswordFile}, "password-file", "the `file` that holds the password")
	cmd.MarkFlagsMutuallyExclusive("password-env", "password-file")
	return cmd
}

// initTarget adds a target to the config. requestedTarget holds its optional name and password source.
func (a *app) initTarget(ctx context.Context, requestedTarget config.Target) error {
	if drivers.HasPassword(a.flags.dsn) { // the driver accepts forms that urlWithPasswordPattern does not match
		return wrapUsageError(errPasswordInArgs)
	}
	oldConfig, err := config.LoadForAppend(a.flags.configPath, engines.ConfigSections())
	if err == nil {
		err = oldConfig.ValidateNewTarget(requestedTarget.Name)
	}
	if err != nil {
		return wrapUsageError(err)
	}
	t, err := a.loadTarget()
	if err != nil {
		return err
	}
	if requestedTarget.Password().IsSet() {
		t.PasswordEnv, t.PasswordFile = requestedTarget.PasswordEnv, requestedTarget.PasswordFile
	}
	t.Name = cmp.Or(requestedTarget.Name, "the database")
	product, err := a.detectEngine(ctx, &t)
	if err != nil {
		return err
	}
	t.Name = cmp.Or(requestedTarget.Name, t.Engine)
	if err := oldConfig.ValidateNewTarget(t.Name); err != nil {
		return wrapUsageError(err)
	}
	err = prepareForSave(&t, oldConfig, requestedTarget.Password().IsSet())
	if err == nil {
		err = config.AppendTarget(oldConfig.Path, t, engines.ConfigSections())
	}
	if err != nil {
		return err
	}
	a.printNote("Found %s. Saved it in %s as the read-only target %s.", product, oldConfig.Path, t.Name)
	a.printNextSteps(t, oldConfig)
	return nil
}

// detectEngine sets t.Engine and t.Schema. If stdin is a terminal, it prompts for a missing password or zone.
func (a *app) detectEngine(ctx context.Context, t *config.Target) (product string, err error) {
	var options target.Options
	for {
		targetConnection, err := target.Open(ctx, *t, options)
		switch zoneErr, needsZone := errors.AsType[*target.ZoneError](err); {
		case err == nil:
			sourceInfo := targetConnection.Source.Info()
			t.Engine = sourceInfo.Engine
			if t.DSN != "" {
				t.Schema = sourceInfo.Schema
			}
			return sourceInfo.Product, targetConnection.Close()
		case needsZone && isTerminal(a.stdin):
			t.EngineZone, err = a.promptZone(ctx, zoneErr)
		case target.NeedsPassword(*t, err) && options.Password == "" && isTerminal(a.stdin):
			options.Password, err = a.promptPassword(ctx, t.Name)
		case target.NeedsPassword(*t, err) && options.Password == "":
			err = fmt.Errorf("%w: set the password in $%s, or use --password-env or --password-file", err, passwordEnv)
		}
		if err != nil {
			return "", err
		}
	}
}

// promptZone prompts until the user enters a valid zone. It offers no default, which the user might not verify.
func (a *app) promptZone(ctx context.Context, zoneErr *target.ZoneError) (zone config.Zone, err error) {
	a.printNote("The zone of the engine's JVM is needed, because %s.", zoneErr.DescribeEvidence())
	for {
		zoneName, err := a.readInput(ctx, "Time zone, such as Europe/Berlin: ", (*term.Terminal).ReadLine)
		if err != nil {
			return zone, usageErrorf("no time zone was entered, so the config is unchanged")
		}
		if err = zone.Set(zoneName); err == nil {
			return zone, nil
		}
		a.printNote("%s.", err)
	}
}

// prepareForSave makes the paths of t absolute, and clears a default PasswordEnv that an existing target also uses.
func prepareForSave(t *config.Target, oldConfig config.Config, isPasswordExplicit bool) (err error) {
	for _, otherTarget := range oldConfig.Targets {
		if otherTarget.PasswordEnv == t.PasswordEnv && !isPasswordExplicit {
			t.PasswordEnv = "" // sending another target's password could lock the account
		}
	}
	databasePath, isSQLite := sqlite.ParseDSN(t.DSN)
	for _, path := range []*string{&t.File, &t.PasswordFile, &databasePath} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	if isSQLite {
		t.DSN = sqlite.BuildDSN(databasePath)
	}
	return err
}

func (a *app) printNextSteps(t config.Target, previousConfig config.Config) {
	switch _, isSQLite := sqlite.ParseDSN(t.DSN); {
	case t.PasswordEnv != "":
		a.printNote("It takes its password from $%s.", t.PasswordEnv)
	case t.PasswordFile == "" && t.DSN != "" && !isSQLite:
		a.printNote("No password is saved: bpmtop asks when it needs one. " +
			"For scripts, add password_env, password_file or password_command.")
	}
	command := "bpmtop"
	if a.flags.configPath != "" {
		command += " --config " + quoteShellArg(a.flags.configPath)
	}
	if len(previousConfig.Targets) > 0 {
		command += " --target " + t.Name
	}
	_, _ = fmt.Fprintf(a.stderr, "\nNext:\n  %[1]s doctor   # checks the grants, the indexes and the zone\n"+
		"  %[1]s          # opens the console\n", format.Sanitize(command))
}

func quoteShellArg(arg string) string {
	if strings.ContainsAny(arg, " '\"$&;<>|()*?#`") {
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return arg
}
