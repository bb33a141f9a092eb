package testenv

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv/proc"
)

// cacheSlotCount limits the number of cached binaries. A slot collision between checkouts only causes a relink.
const cacheSlotCount = 16

// BuildBinary returns the path of a current bpmtop binary, which is valid until this process exits.
// The working directory must be inside the module.
var BuildBinary = sync.OnceValues(func() (string, error) {
	output, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("find the module root: %w", err)
	}
	moduleDir := strings.TrimSpace(string(output))
	dir, err := proc.TempDir("binary")
	if err != nil {
		return "", err
	}
	cacheDir, err := os.UserCacheDir()
	if err != nil {
		cacheDir = dir
	}
	slot := strconv.Itoa(int(crc32.ChecksumIEEE([]byte(moduleDir)) % cacheSlotCount))
	path := filepath.Join(dir, "bpmtop")
	if err := buildCached(moduleDir, filepath.Join(cacheDir, "bpmtop", "test-binaries", slot), path); err != nil {
		return "", err
	}
	return path, registerSources(moduleDir)
})

// buildCached builds the main package of moduleDir in slotDir, under a file lock, and links or copies the binary to
// outputPath. go build relinks only if the build ID of the cached binary, a hash of all its inputs, is outdated.
// It then replaces the file by a rename, so an earlier outputPath keeps its content.
func buildCached(moduleDir, slotDir, outputPath string) error {
	if err := os.MkdirAll(slotDir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(slotDir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	// os.Rename requires a single file system. RemoveAll also deletes the files of an interrupted build.
	tempDir := filepath.Join(slotDir, "tmp")
	if err := os.MkdirAll(tempDir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)

	cachedPath := filepath.Join(slotDir, "bpmtop")
	buildCommand := exec.Command("go", "build", "-buildvcs=false", "-o", cachedPath, ".")
	buildCommand.Dir, buildCommand.Env = moduleDir, append(os.Environ(), "GOTMPDIR="+tempDir)
	if output, err := buildCommand.CombinedOutput(); err != nil {
		return fmt.Errorf("go build in %s: %w\n%s", moduleDir, err, output)
	}
	if os.Link(cachedPath, outputPath) == nil {
		return nil
	}
	// If this process wrote the copy, a concurrent fork could inherit the descriptor and cause ETXTBSY.
	if output, err := exec.Command("cp", cachedPath, outputPath).CombinedOutput(); err != nil {
		return fmt.Errorf("copy %s: %w\n%s", cachedPath, err, output)
	}
	return nil
}

// registerSources opens every directory in moduleDir, so that any changed file invalidates the cached test result.
func registerSources(moduleDir string) error {
	return filepath.WalkDir(moduleDir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// RequireBinary calls BuildBinary and fails t on an error.
func RequireBinary(t testing.TB) string {
	t.Helper()
	requireUnix(t)
	path, err := BuildBinary()
	require.NoError(t, err)
	return path
}
