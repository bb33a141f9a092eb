//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWriteFileReplacesOnlyRegularFiles(t *testing.T) {
	dir := t.TempDir()
	regularPath, linkPath, pipePath := filepath.Join(dir, "plain"), filepath.Join(dir, "link"),
		filepath.Join(dir, "pipe")
	require.NoError(t, WriteFile(regularPath, strings.NewReader("old")))
	require.NoError(t, WriteFile(regularPath, strings.NewReader("new")))
	require.NoError(t, os.Symlink(regularPath, linkPath))
	require.NoError(t, syscall.Mkfifo(pipePath, 0o600))
	for path, expectedType := range map[string]fs.FileMode{linkPath: fs.ModeSymlink, pipePath: fs.ModeNamedPipe} {
		require.ErrorContains(t, WriteFile(path, strings.NewReader("other")), "not a regular file")
		fileInfo, err := os.Lstat(path)
		require.NoError(t, err)
		require.Equal(t, expectedType, fileInfo.Mode().Type())
	}
	content, err := os.ReadFile(regularPath)
	require.NoError(t, err)
	require.Equal(t, "new", string(content))
}
