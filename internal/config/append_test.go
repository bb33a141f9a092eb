package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const singleTargetTOML = "default_target = 'old' # comment\n[targets.old]\ndsn = 'postgres://db/old'\n" +
	"[keys]\nquit = ['q'] # no trailing newline"

var newTarget = Target{Name: "new", DSN: `postgres://db1/engine?sslrootcert=C:\it's "here"`}

func writeGroupReadableConfig(t *testing.T, content string) (path string) {
	path = filepath.Join(t.TempDir(), "config.toml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestAppendTargetPreservesContentAndMode(t *testing.T) {
	windowsText := "\ufeff" + strings.ReplaceAll(singleTargetTOML, "\n", "\r\n")
	for name, content := range map[string]string{"LF": singleTargetTOML, "BOM and CRLF": windowsText} {
		t.Run(name, func(t *testing.T) {
			path := writeGroupReadableConfig(t, content)
			initialInfo, err := os.Stat(path)
			require.NoError(t, err)
			require.NoError(t, AppendTarget(path, newTarget, sections))

			assert.True(t, strings.HasPrefix(readFile(t, path), content))
			finalInfo, err := os.Stat(path)
			require.NoError(t, err)
			assert.True(t, os.SameFile(initialInfo, finalInfo))
			assert.Equal(t, initialInfo.Mode(), finalInfo.Mode())
			loadedConfig, err := Load(path, sections)
			require.NoError(t, err)
			assert.Equal(t, "old", loadedConfig.DefaultTarget)
			assert.Equal(t, newTarget, loadedConfig.Targets["new"])
		})
	}
}

func TestAppendTargetErrorLeavesFileUnchanged(t *testing.T) {
	utf16Text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(singleTargetTOML)
	require.NoError(t, err)
	for content, expected := range map[string]string{
		strings.ReplaceAll(singleTargetTOML, "old", "new"):                 "already has a target new",
		"[targets.old]\ndsn = 'sqlite:a'":                                  `first put default_target = "old"`,
		"default_target = 'old'\ntargets = { old = { dsn = 'sqlite:a' } }": "would not load",
		utf16Text:      "the encoding is UTF-8",
		"[targets.old": "config.toml:1:",
	} {
		path := writeGroupReadableConfig(t, content)
		assert.ErrorContains(t, AppendTarget(path, newTarget, sections), expected)
		assert.Equal(t, content, readFile(t, path))
	}
}

func TestLoadForAppendDoesNotShadowSystemConfig(t *testing.T) {
	t.Setenv("BPMTOP_CONFIG", "")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	defer func(path string) { systemPath = path }(systemPath)
	systemPath = writeGroupReadableConfig(t, singleTargetTOML)

	_, err := LoadForAppend("", sections)
	require.ErrorContains(t, err, "add to it with --config "+systemPath)
	for _, path := range []string{systemPath, DefaultPath()} {
		loadedConfig, err := LoadForAppend(path, sections)
		require.NoError(t, err)
		assert.Equal(t, path, loadedConfig.Path)
	}
}
