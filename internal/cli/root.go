// Package cli defines the cobra commands, with one file for each command or command group.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb/oracle"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/version"
)

// app holds the standard streams and global flags of one invocation.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	flags          globalFlags
}

// Run calls Main with the process's arguments and streams. Later writes to os.Stdout and os.Stderr are discarded.
func Run() int {
	defer mirror.CloseAll()
	stdout, stderr := oracle.DetachOutput()
	return Main(os.Args[1:], os.Stdin, stdout, stderr)
}

// Main runs a command line and returns its exit status. A signal cancels the command's context.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	application := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := application.newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	wrapCommandErrors(root)
	cmd, err := executeCommand(ctx, root, args)
	switch {
	case cmd == root && errors.Is(err, config.ErrNoTarget):
		_, _ = io.WriteString(stderr, gettingStartedHelp)
	case err != nil && err.Error() != "" && !isBrokenStdout(err):
		application.printNote("bpmtop: %s", format.ErrorLine(err))
	}
	return getExitStatus(err)
}

const gettingStartedHelp = `bpmtop: no target is configured. To start:

  bpmtop demo             try the console on a simulated engine
  bpmtop --dsn URL        open your own engine, read-only
  bpmtop init --dsn URL   save it in a config, so that bpmtop alone opens it

URL is postgres://USER@HOST:PORT/DATABASE or oracle://USER@HOST:PORT/SERVICE.
bpmtop asks for the password. For more, see bpmtop --help.
`

// NewCommandTree returns the command tree, for generating documentation.
func NewCommandTree() *cobra.Command { return new(app).newRootCommand() }

// These constants are the IDs of the command groups in the help output.
const (
	groupStart  = "start"
	groupRead   = "read"
	groupChange = "change"
)

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bpmtop",
		Short: "A terminal operations console for workflow engines",
		Long: `bpmtop shows what a workflow engine is doing, from its database, and repairs it.
With no command it opens the console.

The config is --config, else $BPMTOP_CONFIG, else ~/.config/bpmtop/config.toml, else /etc/bpmtop/config.toml.`,
		Example: `  bpmtop demo
  bpmtop --dsn postgres://monitor@db1/engine --engine-zone Europe/Berlin
  bpmtop init prod --dsn postgres://monitor@db1/engine --engine-zone Europe/Berlin
  bpmtop --target prod recovery --output json`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	a.flags.registerFlags(root)
	a.registerConsole(root)
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Getting started:"},
		&cobra.Group{ID: groupRead, Title: "Commands that read:"},
		&cobra.Group{ID: groupChange, Title: "Commands that write (without --yes they only print a plan):"})
	root.AddCommand(
		a.newDemoCommand(),
		a.newInitCommand(),
		a.newStatesCommand(),
		a.newArrivalsCommand(),
		a.newInstancesCommand(),
		a.newTreeCommand(),
		a.newRecoveryCommand(),
		a.newTasksCommand(),
		a.newTrailCommand(),
		a.newStatsCommand(),
		a.newDoctorCommand(),
		a.newWatchCommand(),
		a.newCheckCommand(),
		a.newInjectCommand(),
		a.newJournalCommand(),
	)
	root.AddCommand(a.newChangeCommands()...)
	a.registerCompletions(root)
	return root
}
