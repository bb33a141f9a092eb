package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// The linker ignores -X for an unknown variable, so only running the binary verifies the release version.
func TestInstalledBinaryPrintsVersionAndRunsDemo(t *testing.T) {
	testenv.SkipIfShort(t)
	releaseConfig, err := os.ReadFile(repositoryDir + "/.goreleaser.yaml")
	require.NoError(t, err)
	ldflagsMatch := regexp.MustCompile(`ldflags: \["(.*)"\]`).FindStringSubmatch(string(releaseConfig))
	require.NotNil(t, ldflagsMatch)
	dir := t.TempDir()
	ldflags := strings.ReplaceAll(ldflagsMatch[1], "{{ .Version }}", "1.2.3")
	installCommand := exec.Command("go", "install", "-buildvcs=false", "-ldflags", ldflags, ".")
	installCommand.Dir, installCommand.Env = repositoryDir, append(os.Environ(), "GOBIN="+dir)
	output, err := installCommand.CombinedOutput()
	require.NoError(t, err, "%s", output)

	binaryPath := filepath.Join(dir, "bpmtop")
	output, err = exec.Command(binaryPath, "--version").Output()
	require.NoError(t, err)
	require.Contains(t, string(output), "v1.2.3")

	demoCommand := exec.Command(binaryPath, "demo", "--instances", "2000")
	demoCommand.Dir = dir
	demoCommand.Env = append(os.Environ(), "TERM=xterm-256color", "XDG_STATE_HOME="+dir, "XDG_CONFIG_HOME="+dir)
	terminal := testenv.StartTerminal(t, demoCommand, 80, 24)
	terminal.WaitFor("DEMO", "Processes", "Recovery (")
	terminal.Press("q")
	require.Zero(t, terminal.WaitForExit())
}
