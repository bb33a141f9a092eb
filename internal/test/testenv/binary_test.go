package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuildCachedRelinksOnlyAfterSourceChange(t *testing.T) {
	requireUnix(t)
	moduleDir, slotDir := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(moduleDir, "go.mod"), []byte("module example\n"), 0o600))
	buildProgram := func(text string) (string, os.FileInfo) {
		source := "package main\nfunc main() { print(`" + text + "`) }\n"
		require.NoError(t, os.WriteFile(filepath.Join(moduleDir, "main.go"), []byte(source), 0o600))
		path := filepath.Join(t.TempDir(), "program")
		require.NoError(t, buildCached(moduleDir, slotDir, path))
		fileInfo, err := os.Stat(path)
		require.NoError(t, err)
		return path, fileInfo
	}
	oldPath, firstInfo := buildProgram("old")
	_, secondInfo := buildProgram("old")
	require.True(t, os.SameFile(firstInfo, secondInfo), "the unchanged program was relinked")
	newPath, _ := buildProgram("new")
	for path, expected := range map[string]string{oldPath: "old", newPath: "new"} {
		output, err := exec.Command(path).CombinedOutput()
		require.NoError(t, err)
		require.Equal(t, expected, string(output))
	}
}
