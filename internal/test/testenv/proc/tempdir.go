package proc

import (
	"os"
	"os/exec"
	"sync"
)

// tempRoot is a directory that a cleanup process removes once every copy of the pipe lease is closed.
// Servers inherit lease, so the directory is removed after they exit.
type tempRoot struct {
	dir   string
	lease *os.File
}

var getTempRoot = sync.OnceValues(func() (*tempRoot, error) {
	dir, err := os.MkdirTemp("", "bpmtop-test-")
	if err != nil {
		return nil, err
	}
	// A server that runs as another user needs access to its subdirectory.
	if err := os.Chmod(dir, 0o711); err != nil {
		return nil, err
	}
	leaseReader, lease, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer leaseReader.Close()
	cleanupCommand := exec.Command("sh", "-c", `read -r _; rm -rf "$1"`, "bpmtop-cleanup", dir)
	cleanupCommand.Stdin = leaseReader
	Detach(cleanupCommand, nil)
	return &tempRoot{dir: dir, lease: lease}, cleanupCommand.Start()
})

// TempDir creates a directory that is removed after this process and its servers have exited.
func TempDir(prefix string) (string, error) {
	root, err := getTempRoot()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(root.dir, prefix+"-")
}
