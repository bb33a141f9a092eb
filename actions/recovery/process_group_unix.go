//go:build unix

package recovery

import (
	"os/exec"
	"syscall"
)

// isolateProcessGroup starts cmd in a new session, so that the terminal's SIGINT and SIGHUP do not interrupt a batch.
// A timeout kills the whole process group, including a JVM that a wrapper script started.
func isolateProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
