package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/datasource"
)

// These constants are the process exit statuses other than 0.
const (
	exitFailed = 1 // the command failed completely or partly, or its outcome is unknown
	exitUsage  = 2 // the usage was invalid, or the request was rejected
)

// statusError attaches an exit status to an error.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// exitSilently returns an error that sets the exit status and prints no message.
func exitSilently(status int) error { return statusError{error: errors.New(""), status: status} }

// wrapUsageError attaches exitUsage to err. It returns nil if err is nil.
func wrapUsageError(err error) error {
	if err == nil {
		return nil
	}
	return statusError{error: err, status: exitUsage}
}

func usageErrorf(messageFormat string, args ...any) error {
	return wrapUsageError(fmt.Errorf(messageFormat, args...))
}

// getExitStatus returns the exit status of err. An error without a status is a cobra parse error, so it maps to
// exitUsage.
func getExitStatus(err error) int {
	if statusErr, ok := errors.AsType[statusError](err); ok {
		return statusErr.status
	}
	if err != nil {
		return exitUsage
	}
	return 0
}

// wrapCommandErrors applies attachStatus to the RunE errors of command and its descendants.
func wrapCommandErrors(command *cobra.Command) {
	runCommand := command.RunE
	if runCommand != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error { return attachStatus(runCommand(cmd, args)) }
	}
	for _, child := range command.Commands() {
		wrapCommandErrors(child)
	}
}

func attachStatus(err error) error {
	_, hasStatus := errors.AsType[statusError](err)
	_, isSetupError := errors.AsType[datasource.SetupError](err)
	_, isUnsupported := errors.AsType[datasource.UnsupportedError](err)
	switch {
	case err == nil || hasStatus:
		return err
	case isSetupError || isUnsupported || actions.IsRejected(err):
		return wrapUsageError(err)
	default:
		return statusError{error: err, status: exitFailed}
	}
}

// isBrokenStdout reports whether err is EPIPE on stdout, as when the output is piped to head.
func isBrokenStdout(err error) bool {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	return ok && pathErr.Path == "/dev/stdout" && errors.Is(err, syscall.EPIPE)
}
