package main

import (
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/cli"
)

const repositoryDir = "../../.."

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = repositoryDir + "/docs/commands.md"
	expected := renderReference(cli.NewCommandTree())
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(expected), 0o600))
	}
	actual, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, expected, string(actual), "run: go test ./internal/tools/gendocs -run Reference -update")
}

func TestWriteFilesGeneratesEveryPackagedFile(t *testing.T) {
	outputDir := t.TempDir()
	require.NoError(t, writeFiles(outputDir))
	releaseConfig, err := os.ReadFile(repositoryDir + "/.goreleaser.yaml")
	require.NoError(t, err)
	packagedFiles := regexp.MustCompile(`src: generated/([\w.]+)`).FindAllStringSubmatch(string(releaseConfig), -1)
	require.NotEmpty(t, packagedFiles)
	for _, name := range packagedFiles {
		assert.FileExists(t, filepath.Join(outputDir, name[1]))
	}

	file, err := os.Open(filepath.Join(outputDir, "bpmtop.1.gz"))
	require.NoError(t, err)
	defer file.Close()
	gzipReader, err := gzip.NewReader(file)
	require.NoError(t, err)
	roff, err := io.ReadAll(gzipReader)
	require.NoError(t, err)
	for _, cmd := range listSubcommands(cli.NewCommandTree()) {
		_, section, found := strings.Cut(string(roff), "\n.SS "+getCommandName(cmd)+"\n")
		require.True(t, found, cmd.CommandPath())
		section, _, _ = strings.Cut(section, "\n.SS ")
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) { assert.Contains(t, section, "--"+flag.Name) })
	}
}
