package testenv

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Disk is a small file system on which writes fail with ENOSPC.
type Disk struct {
	Dir string
	t   testing.TB
}

// MountSmallDisk mounts a 16 MiB tmpfs in a mount namespace that is destroyed when t ends or the process is killed.
// It skips t unless it runs on Linux with either the mount privilege or user namespaces.
func MountSmallDisk(t testing.TB) Disk {
	t.Helper()
	disk, rootErr := mountTmpfs(t, "--mount")
	if rootErr == nil {
		return disk
	}
	disk, userErr := mountTmpfs(t, "--mount", "--map-root-user")
	if userErr != nil {
		Skip(t, "no tmpfs can be mounted, as root (%v) or in a user namespace (%v)", rootErr, userErr)
	}
	return disk
}

func mountTmpfs(t testing.TB, namespaceFlags ...string) (Disk, error) {
	t.Helper()
	dir := t.TempDir()
	const script = `mount -t tmpfs -o size=16m bpmtop "$0" && echo && read -r _`
	mountCommand := exec.Command(RequireProgram(t, "unshare"), append(namespaceFlags, "sh", "-c", script, dir)...)
	var stderr strings.Builder
	mountCommand.Stderr = &stderr
	stdin, err := mountCommand.StdinPipe()
	require.NoError(t, err)
	stdout, err := mountCommand.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, mountCommand.Start())
	if _, err := bufio.NewReader(stdout).ReadByte(); err != nil {
		_ = mountCommand.Wait()
		return Disk{}, errors.New(strings.TrimSpace(stderr.String()))
	}
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = mountCommand.Wait()
	})
	return Disk{Dir: fmt.Sprintf("/proc/%d/root%s", mountCommand.Process.Pid, dir), t: t}, nil
}

func (d Disk) getFillerPath() string { return filepath.Join(d.Dir, "filler") }

// WriteFiller writes a file named filler that leaves freePageCount pages free.
func (d Disk) WriteFiller(freePageCount int) {
	d.t.Helper()
	require.ErrorIs(d.t, os.WriteFile(d.getFillerPath(), make([]byte, 17<<20), 0o600), syscall.ENOSPC)
	fileInfo, err := os.Stat(d.getFillerPath())
	require.NoError(d.t, err)
	require.NoError(d.t, os.Truncate(d.getFillerPath(), fileInfo.Size()-int64(freePageCount*os.Getpagesize())))
}

// RemoveFiller deletes the filler file that Fill wrote, which releases its disk space.
func (d Disk) RemoveFiller() { require.NoError(d.t, os.Remove(d.getFillerPath())) }
