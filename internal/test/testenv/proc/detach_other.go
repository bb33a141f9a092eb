//go:build !unix

package proc

import (
	"os"
	"os/exec"
)

// Detach does nothing: test servers run only on Unix.
func Detach(*exec.Cmd, *User) {}

// KillGroup kills only leader on this platform.
func KillGroup(leader *os.Process) error { return leader.Kill() }
