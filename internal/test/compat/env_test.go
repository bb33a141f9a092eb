package compat

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"bpmtop/internal/test/testenv"
)

const (
	// storedRootDir is the working directory path that is recorded in the stored files.
	storedRootDir  = "/srv/bpmtop"
	commandTimeout = 2 * time.Minute
)

// testEnv is a copy of testdata/v1 in rootDir, with a config file.
type testEnv struct {
	*testing.T
	rootDir string
}

// newTestEnv copies testdata/v1 to a temporary directory, whose path replaces storedRootDir in the copied files.
func newTestEnv(t *testing.T) testEnv {
	env := testEnv{T: t, rootDir: t.TempDir()}
	testdataFS := os.DirFS("testdata/v1")
	require.NoError(t, os.CopyFS(env.rootDir, testdataFS))
	require.NoError(t, fs.WalkDir(testdataFS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(name) != ".zst" {
			env.writeFile(name, strings.ReplaceAll(env.readFile(name), storedRootDir, env.rootDir))
		}
		return err
	}))
	env.writeFile("config.toml", "")
	return env
}

func (e testEnv) resolvePath(name string) string { return filepath.Join(e.rootDir, name) }

func (e testEnv) readFile(name string) string {
	content, err := os.ReadFile(e.resolvePath(name))
	require.NoError(e, err)
	return string(content)
}

func (e testEnv) writeFile(name, content string) {
	require.NoError(e, os.WriteFile(e.resolvePath(name), []byte(content), 0o600))
}

// listFiles returns the file names that match the glob pattern, and asserts that there are expectedCount matches.
func (e testEnv) listFiles(pattern string, expectedCount int) []string {
	names, err := fs.Glob(os.DirFS(e.rootDir), pattern)
	require.NoError(e, err)
	require.Len(e, names, expectedCount)
	return names
}

// addTarget appends a writable target to the config. Each of settings is a line of TOML.
func (e testEnv) addTarget(name string, settings ...string) {
	header := fmt.Sprintf("[targets.%s]\nengine_zone = 'UTC'\nproduction = false\nwritable = true\nstate_dir = %q\n",
		name, e.resolvePath("state"))
	e.writeFile("config.toml", e.readFile("config.toml")+header+strings.Join(settings, "\n")+"\n")
}

// addSQLiteTarget creates the database NAME.db from script, and appends a target for it to the config.
func (e testEnv) addSQLiteTarget(name, script string, settings ...string) *sql.DB {
	path := e.resolvePath(name + ".db")
	db := e.createDatabase("sqlite", "file:"+path+"?_pragma=foreign_keys(1)&_pragma=synchronous(0)", script)
	e.addTarget(name, slices.Insert(settings, 0, fmt.Sprintf("dsn = %q", "sqlite:"+path))...)
	return db
}

// addOracleBPELTarget adds the target "soa" with settings. Its database contains the rows from before the purge.
func (e testEnv) addOracleBPELTarget(settings ...string) *sql.DB {
	return e.addSQLiteTarget("soa", e.readFile("databases/oracle-bpel.sqlite.sql"), settings...)
}

// addIBMTarget adds the target "ibm". Its database contains the audit log rows from before the purge.
func (e testEnv) addIBMTarget() *sql.DB {
	return e.addSQLiteTarget("ibm", e.readFile("databases/ibm-bpc.sqlite.sql"))
}

func (e testEnv) createDatabase(driverName, dsn, script string) *sql.DB {
	db, err := sql.Open(driverName, dsn)
	require.NoError(e, err)
	e.Cleanup(func() { _ = db.Close() })
	e.execSQL(db, script)
	return db
}

func (e testEnv) execSQL(db *sql.DB, script string, args ...any) {
	_, err := db.ExecContext(e.Context(), script, args...)
	require.NoError(e, err)
}

// newCommand returns a bpmtop command with args. It is sent SIGTERM after commandTimeout or when the test ends.
func (e testEnv) newCommand(args ...string) *exec.Cmd {
	binaryPath := testenv.RequireBinary(e)
	ctx, cancel := context.WithTimeout(e.Context(), commandTimeout)
	e.Cleanup(cancel)
	command := exec.CommandContext(ctx, binaryPath, args...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.Dir = e.rootDir
	command.Env = []string{
		"HOME=" + e.rootDir, "TMPDIR=" + e.rootDir, "TZ=UTC", "PATH=" + os.Getenv("PATH"),
		"BPMTOP_CONFIG=" + e.resolvePath("config.toml"),
	}
	return command
}

// runCommand runs bpmtop with args, asserts that it exits with expectedExitCode, and returns its stdout.
func (e testEnv) runCommand(expectedExitCode int, args ...string) string {
	e.Helper()
	var stdout, stderr bytes.Buffer
	command := e.newCommand(args...)
	command.Stdout = &stdout
	command.Stderr = &stderr
	err := command.Run()
	require.Equal(e, expectedExitCode, command.ProcessState.ExitCode(), "%v: %v\n%s%s", args, err, &stdout, &stderr)
	return stdout.String()
}

// decodeJSONLines decodes every JSON value in jsonLines.
func decodeJSONLines(t testing.TB, jsonLines string) []any {
	var values []any
	for decoder := json.NewDecoder(strings.NewReader(jsonLines)); decoder.More(); {
		var decodedLine any
		require.NoError(t, decoder.Decode(&decodedLine))
		values = append(values, decodedLine)
	}
	return values
}

// requireStoredFields asserts that every field of storedJSON has the same value in actualJSON.
// Objects in actualJSON may have additional fields.
func requireStoredFields(t testing.TB, storedJSON, actualJSON string) {
	t.Helper()
	require.NotEmpty(t, storedJSON)
	requireSubset(t, "$", decodeJSONLines(t, storedJSON), decodeJSONLines(t, actualJSON))
}

func requireSubset(t testing.TB, jsonPath string, expected, actual any) {
	t.Helper()
	require.IsType(t, expected, actual, jsonPath)
	switch expected := expected.(type) {
	case map[string]any:
		object := actual.(map[string]any)
		for key, expectedValue := range expected {
			require.Contains(t, object, key, jsonPath)
			requireSubset(t, jsonPath+"."+key, expectedValue, object[key])
		}
	case []any:
		require.Len(t, actual, len(expected), jsonPath)
		for elementIndex, expectedValue := range expected {
			requireSubset(t, fmt.Sprintf("%s[%d]", jsonPath, elementIndex), expectedValue, actual.([]any)[elementIndex])
		}
	case float64: // rates and durations are recomputed
		require.InDelta(t, expected, actual, 1e-3, jsonPath)
	default:
		require.Equal(t, expected, actual, jsonPath)
	}
}
