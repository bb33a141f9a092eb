package target

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines"
	"bpmtop/datasource/engines/audittable"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqlengine"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/config"
	"bpmtop/internal/test/testenv"
)

// linesEngine imports a file with the id of one running instance on each line.
var linesEngine = sqlsource.Engine{
	Name: "lines", SignatureTable: "run",
	Map: func(context.Context, sqlsource.Schema) (sqlsource.Mapping, error) {
		runs := sqlsource.Instances{From: "run", ID: sqlsource.Key{Expr: "id"}}
		return sqlsource.Mapping{UTC: true, Instances: []sqlsource.Instances{runs}}, nil
	},
	Importer: &sqlsource.Importer{
		MatchesFile: func(filePrefix string) bool { return strings.HasPrefix(filePrefix, "run-") },
		Load: func(ctx context.Context, store *mirror.Store, origin mirror.Origin) (sqlsource.MirrorSession, error) {
			readFile := func(ctx context.Context) error {
				return store.Write(ctx, func(tx *mirror.Tx) error { return importLines(ctx, tx, origin) })
			}
			followFile := func(ctx context.Context) { store.Poll(ctx, time.Millisecond, readFile) }
			return sqlsource.MirrorSession{Follow: followFile}, readFile(ctx)
		},
	},
}

func importLines(ctx context.Context, tx *mirror.Tx, origin mirror.Origin) error {
	file, err := os.Open(origin.File)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := tx.Exec("CREATE TABLE IF NOT EXISTS run (id text PRIMARY KEY)"); err != nil {
		return err
	}
	return tx.Insert(ctx, "INSERT OR IGNORE INTO run (id)", 1, func(addRow func(...any) error) (err error) {
		for scanner := bufio.NewScanner(origin.NewProgressReader(file)); err == nil && scanner.Scan(); {
			err = addRow(scanner.Text())
			if scanner.Text() == "invalid" {
				err = errors.New("invalid line")
			}
		}
		return err
	})
}

// newFileTarget returns a target for a file with the given content, and the parent directory of its mirror.
func newFileTarget(t *testing.T, content string) (config.Target, string) {
	originalEngines := engines.All
	path := filepath.Join(t.TempDir(), "runs.txt")
	tempDir := t.TempDir()
	engines.All = append([]datasource.Engine{sqlengine.New(linesEngine)}, originalEngines...)
	t.Cleanup(func() { engines.All = originalEngines })
	t.Setenv("TMPDIR", tempDir)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return config.Target{Name: "file", File: path}, tempDir
}

func TestFileIsImportedFollowedAndMirrorRemoved(t *testing.T) {
	target, tempDir := newFileTarget(t, "run-1\nrun-2\n")
	progress := make(chan datasource.Progress, 1)
	connection, err := Open(t.Context(), target, Options{Follow: true, Progress: func(p datasource.Progress) {
		select {
		case progress <- p:
		default:
		}
	}})
	require.NoError(t, err)
	require.Equal(t, datasource.Progress{Description: "Reading runs.txt", Done: 12, Total: 12}, <-progress)
	require.Equal(t, target.File+", schema main", connection.engine.Address)
	paths, err := filepath.Glob(filepath.Join(tempDir, "*", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	fileInfo, err := os.Stat(paths[0])
	require.NoError(t, err)
	require.True(t, runtime.GOOS == "windows" || fileInfo.Mode().Perm() == 0o600)

	newRowCountPredicate := func(expectedCount int, expectedErr error) func() bool {
		return func() bool {
			instancePage, err := connection.Source.ListInstances(t.Context(), datasource.InstanceFilter{},
				datasource.Page{Limit: 9})
			return len(instancePage.Rows) == expectedCount && errors.Is(err, expectedErr)
		}
	}
	require.True(t, newRowCountPredicate(2, nil)())
	require.NoError(t, os.Remove(target.File))
	testenv.WaitUntil(t, "an error instead of stale rows", newRowCountPredicate(0, os.ErrNotExist))
	require.NoError(t, os.WriteFile(target.File, []byte("run-3\n"), 0o600))
	testenv.WaitUntil(t, "the rows of the new file", newRowCountPredicate(3, nil))

	require.NoError(t, connection.Close())
	entries, err := os.ReadDir(tempDir)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestFailedImportRemovesMirror(t *testing.T) {
	for _, testCase := range []struct{ fileContent, engine, expected string }{
		{"run-1\ninvalid\n", "", "invalid line"},
		{"something else", "", "is not a file of a known engine"},
		{"run-1", "camunda7", "camunda7 is not read from a file"},
	} {
		t.Run(testCase.expected, func(t *testing.T) {
			target, tempDir := newFileTarget(t, testCase.fileContent)
			target.Engine = testCase.engine
			_, err := Open(t.Context(), target, Options{})
			require.ErrorContains(t, err, testCase.expected)
			entries, err := os.ReadDir(tempDir)
			require.NoError(t, err)
			require.Empty(t, entries)
		})
	}
}

func TestAuditTableRejectsFile(t *testing.T) {
	target, _ := newFileTarget(t, "run-1")
	target.EngineSection = &audittable.Layout{Table: "audit", Time: "at", Keys: []string{"file"}}
	_, err := Open(t.Context(), target, Options{})
	require.ErrorContains(t, err, "audit-table is not read from a file")
}
