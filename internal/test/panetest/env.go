// Package panetest is the test harness of the panes. It runs the real binary in a terminal emulator, against a
// private copy of the demo database.
package panetest

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/demo"
	"bpmtop/internal/test/testenv"
)

// loadSnapshot returns the demo database as a SQLite file that no simulator writes to, so its counts are constant.
var loadSnapshot = sync.OnceValues(func() (content []byte, err error) {
	options := demo.Options{Instances: 4000, Days: 3, Seed: 1}
	err = demo.Run(context.Background(), options, func(_ context.Context, d *demo.Demo) error {
		db, err := sql.Open("sqlite", d.DatabasePath()+"?_pragma=busy_timeout(10000)")
		if err != nil {
			return err
		}
		defer db.Close()
		path := filepath.Join(d.Dir, "snapshot.db")
		if _, err := db.Exec("VACUUM INTO ?", path); err != nil {
			return err
		}
		content, err = os.ReadFile(path)
		return err
	})
	return content, err
})

// These constants are TOML lines for the settings parameter of FormatTarget and OpenConsole.
const (
	Writable   = "writable = true\nproduction = false\n"
	Production = "writable = true\nproduction = true\n"
	// RecoverCommand appends the items to RecoveredFile, and does not change the database.
	RecoverCommand = `recover_command = ["sh", "-c", "cat >> ` + RecoveredFile + `"]` + "\n"
	// ZeroMinAge classifies no item as in flight, so that the counts do not change as items age.
	ZeroMinAge = `min_age = "0s"` + "\n"
)

// RecoveredFile is the output file of RecoverCommand, relative to the working directory.
const RecoveredFile = "recovered.jsonl"

const databaseFile = "engine.db"

// Env is a temporary working directory with a writable copy of the demo database.
type Env struct {
	t   *testing.T
	dir string
	db  *sql.DB
}

// NewEnv marks t as parallel and returns an Env that is removed when t ends.
func NewEnv(t *testing.T) *Env {
	t.Parallel()
	content, err := loadSnapshot()
	require.NoError(t, err)
	env := &Env{t: t, dir: t.TempDir()}
	require.NoError(t, os.WriteFile(env.Path(databaseFile), content, 0o600))
	env.db, err = sql.Open("sqlite", env.Path(databaseFile)+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)")
	require.NoError(t, err)
	t.Cleanup(func() { _ = env.db.Close() })
	require.NoError(t, env.db.Ping())
	return env
}

// Path returns the absolute path of name in the working directory.
func (e *Env) Path(name string) string { return filepath.Join(e.dir, name) }

// DSN returns the connection string of the database.
func (e *Env) DSN() string { return sqlite.BuildDSN(e.Path(databaseFile)) }

// ReadFile returns the content of the file that matches the glob pattern. Exactly one file must match.
func (e *Env) ReadFile(pattern string) string {
	e.t.Helper()
	paths, err := filepath.Glob(e.Path(pattern))
	require.NoError(e.t, err)
	require.Len(e.t, paths, 1)
	content, err := os.ReadFile(paths[0])
	require.NoError(e.t, err)
	return string(content)
}

// FormatTarget returns the TOML table [targets.<name>] for the database, with settings appended.
func (e *Env) FormatTarget(name, settings string) string {
	return fmt.Sprintf("[targets.%s]\ndsn = %q\nengine_zone = \"Asia/Kolkata\"\n%s", name, e.DSN(), settings)
}

// NewCommand writes configText to config.toml, and returns a command that runs the binary with that file and args.
// The state directory is state/bpmtop in the working directory.
func (e *Env) NewCommand(configText string, args ...string) *exec.Cmd {
	configPath := e.Path("config.toml")
	require.NoError(e.t, os.WriteFile(configPath, []byte(configText), 0o600))
	cmd := exec.Command(testenv.RequireBinary(e.t), append([]string{"--config", configPath}, args...)...)
	cmd.Dir = e.dir
	cmd.Env = append(os.Environ(),
		"TERM=xterm-256color", "LC_ALL=C.UTF-8", "NO_COLOR=", "XDG_STATE_HOME="+e.Path("state"))
	return cmd
}

// StartConsole starts cmd on a terminal of width by height cells.
func (e *Env) StartConsole(cmd *exec.Cmd, width, height int) Console {
	return Console{Terminal: testenv.StartTerminal(e.t, cmd, width, height), env: e}
}

// OpenConsole calls OpenConsoleWithSize with settings, args and a size of 80x24 cells.
func (e *Env) OpenConsole(settings string, args ...string) Console {
	e.t.Helper()
	return e.OpenConsoleWithSize(80, 24, settings, args...)
}

// OpenConsoleWithSize starts the console on a target called "shop" with settings, and waits until the Overview has
// counted the instances and the recovery queue.
func (e *Env) OpenConsoleWithSize(width, height int, settings string, args ...string) Console {
	e.t.Helper()
	c := e.StartConsole(e.NewCommand(e.FormatTarget("shop", settings), args...), width, height)
	c.WaitFor("Processes", "Recovery (", "open.running, stuck", "f panel")
	return c
}

// FormatFixedSince returns an absolute --since value about 24 hours ago, so that the window start is constant.
func FormatFixedSince() string {
	return time.Now().Add(-24 * time.Hour).Truncate(time.Hour).Format(time.RFC3339)
}
