// Package conventions tests the rules of the whole module that the linter cannot check.
package conventions

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const moduleDir = "../../.."

// listGoFiles returns the path of every Go file. It also makes the cached test result depend on those files.
func listGoFiles(t *testing.T) (paths []string) {
	require.NoError(t, filepath.WalkDir(moduleDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleDir && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") {
			paths = append(paths, path)
		}
		return err
	}))
	require.NotEmpty(t, paths)
	return paths
}

// listPackages runs `go list` with args and returns its output lines.
func listPackages(t *testing.T, args ...string) []string {
	listGoFiles(t)
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Dir, command.Stderr = moduleDir, t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	require.NotEmpty(t, output, "no package matches %v", args)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestTransitiveImports(t *testing.T) {
	for pattern, forbiddenPaths := range map[string]string{
		".":                `bpmtop/internal/(test|tools)`,
		"./tui/...":        `bpmtop/(datasource|actions)`,
		"./datasource":     `bpmtop/datasource/(poll|monitor|eventstream|report)`,
		"./datasource/...": `bpmtop/(actions|panes|tui|internal/config|internal/demo)`,
		"./panes/...": `bpmtop/datasource/(sqldb|sqlsource|engines)|` +
			`github.com/jackc|github.com/sijms|github.com/go-sql-driver|modernc.org/sqlite`,
	} {
		t.Run(pattern, func(t *testing.T) {
			isForbidden := regexp.MustCompile(`^(` + forbiddenPaths + `)(/|$)`).MatchString
			for _, line := range listPackages(t, "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, pattern) {
				paths := strings.Fields(line)
				for _, importPath := range paths[1:] {
					if isForbidden(importPath) && !isForbidden(paths[0]) {
						t.Errorf("%s must not depend on %s, but %s imports it", pattern, importPath, paths[0])
					}
				}
			}
		})
	}
}

func TestToolsAreMainPackages(t *testing.T) {
	for _, line := range listPackages(t, "-f", "{{.ImportPath}} {{.Name}}", "./internal/tools/...") {
		path, name, _ := strings.Cut(line, " ")
		assert.Equal(t, "main", name, path)
	}
}
