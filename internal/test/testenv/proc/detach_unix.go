//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach configures cmd to start in a new session, isolated from this process group's signals, as user if non-nil.
func Detach(cmd *exec.Cmd, user *User) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if user != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
	}
}

// KillGroup sends SIGKILL to the process group of leader.
func KillGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
