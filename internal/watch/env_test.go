package watch_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/watch/digest"
)

const password = "hunter2-secret"

var oracleFixture = oraclefixture.New(tables.V12c)

// testEnv is an engine database that the test writes to, and a directory for the real binary's files.
type testEnv struct {
	t        *testing.T
	dir, dsn string
	fixture  fixture.Fixture
	store    *fixture.Store
}

func newTestEnv(t *testing.T) *testEnv {
	return newTestEnvWithFixture(t, oracleFixture, conformance.CreateSQLite(t))
}

func newTestEnvWithFixture(t *testing.T, engineFixture fixture.Fixture, dsn string) *testEnv {
	t.Parallel()
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Writable: true})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	env := &testEnv{t: t, dir: t.TempDir(), dsn: dsn, fixture: engineFixture, store: &fixture.Store{DB: db}}
	env.execSQL(append(engineFixture.TableDDL(db.Name()), engineFixture.IndexDDL(db.Name())...)...)
	return env
}

func (env *testEnv) execSQL(statements ...string) {
	env.t.Helper()
	require.NoError(env.t, env.store.Exec(env.t.Context(), statements...))
}

func (env *testEnv) replaceRows(oldRows, newRows []fixture.Row) {
	env.t.Helper()
	require.NoError(env.t, env.store.ApplyDiff(env.t.Context(), oldRows, newRows))
}

// addInstance inserts an instance that started age ago. A closed instance ends at its start time.
func (env *testEnv) addInstance(id int, process string, class datasource.Class, age time.Duration) fixture.Instance {
	i := fixture.Instance{
		ID: id, Root: id, Process: fixture.Process{Name: process}, Class: class, Started: time.Now().UTC().Add(-age),
	}
	if !class.IsOpen() {
		i.Ended = i.Started
	}
	env.replaceRows(nil, env.fixture.InstanceRows(i))
	return i
}

func (env *testEnv) startInstance(id int) { env.addInstance(id, "Order", datasource.Running, 0) }

// addStuckItem inserts a two-hour-old exhausted recovery item for owner, and returns its rows.
func (env *testEnv) addStuckItem(owner fixture.Instance) []fixture.Row {
	since := time.Now().UTC().Add(-2 * time.Hour)
	rows := env.fixture.ItemRows(fixture.Item{ID: owner.ID, Owner: owner, State: fixture.Exhausted, Since: since})
	env.replaceRows(nil, rows)
	return rows
}

func (env *testEnv) resolvePath(name string) string { return filepath.Join(env.dir, name) }

// newCommand writes a config with the target "shop" followed by settings, and prepares the real binary with args.
func (env *testEnv) newCommand(settings string, args ...string) *exec.Cmd {
	configText := fmt.Sprintf("[targets.shop]\ndsn = %q\nengine_zone = 'UTC'\nrefresh = '100ms'\nbudget = '100%%'\n%s",
		env.dsn, settings)
	require.NoError(env.t, os.WriteFile(env.resolvePath("config.toml"), []byte(configText), 0o600))
	args = append([]string{"--config", env.resolvePath("config.toml")}, args...)
	cmd := exec.Command(testenv.RequireBinary(env.t), args...)
	cmd.Env = append(os.Environ(),
		"XDG_STATE_HOME="+env.resolvePath("state"), "SECRET="+password, "TERM=xterm-256color", "LC_ALL=C.UTF-8")
	return cmd
}

func (env *testEnv) listPendingDigests(channel string) []string {
	files, err := filepath.Glob(env.resolvePath("state/bpmtop/watch-shop/" + channel + "/*.json"))
	require.NoError(env.t, err)
	return files
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *syncBuffer) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *syncBuffer) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// process is a running bpmtop subprocess with its captured stdout and stderr.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
}

func (env *testEnv) startProcess(cmd *exec.Cmd) *process {
	watchProcess := &process{t: env.t, cmd: cmd}
	cmd.Stdout, cmd.Stderr = &watchProcess.stdout, &watchProcess.stderr
	require.NoError(env.t, cmd.Start())
	env.t.Cleanup(func() {
		watchProcess.stopWithSignal(syscall.SIGKILL)
		assert.NotContains(env.t, watchProcess.stdout.String()+watchProcess.stderr.String(), password)
		if env.t.Failed() {
			env.t.Log(watchProcess.stderr.String())
		}
	})
	return watchProcess
}

// startWatch starts a watch and waits until it has connected. The interval is 1s unless args override it.
func (env *testEnv) startWatch(settings string, args ...string) *process {
	p := env.startProcess(env.newCommand(settings, append([]string{"watch", "--interval", "1s"}, args...)...))
	p.waitForLog("msg=watching")
	return p
}

func (p *process) waitForExit() int {
	_ = p.cmd.Wait() // the exit code reports a failure
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) stopWithSignal(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal) // fails if the process has exited
	return p.waitForExit()
}

func (p *process) waitForLog(pattern string) (match string) {
	p.t.Helper()
	testenv.WaitUntil(p.t, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(p.stderr.String())
		return match != ""
	})
	return match
}

// parseDigests returns "STATE RULE" for each alert and "KIND ID" for each event in the complete JSON lines.
func parseDigests(t *testing.T, lines string) (reportedEntries []string) {
	t.Helper()
	for line := range strings.Lines(lines[:strings.LastIndex(lines, "\n")+1]) {
		var intervalDigest digest.Digest
		require.NoError(t, json.Unmarshal([]byte(line), &intervalDigest))
		require.NotZero(t, intervalDigest.EventCount+len(intervalDigest.Alerts), "an empty digest")
		for _, a := range intervalDigest.Alerts {
			reportedEntries = append(reportedEntries, a.State+" "+a.Rule)
		}
		for _, g := range intervalDigest.Groups {
			for _, id := range g.InstanceIDs {
				reportedEntries = append(reportedEntries, string(g.Kind)+" "+id)
			}
		}
	}
	return reportedEntries
}

// requireReported waits until len(expected) events and alerts are printed, and compares them in any order.
func (p *process) requireReported(expected ...string) {
	p.t.Helper()
	testenv.WaitUntil(p.t, strconv.Quote(strings.Join(expected, ", ")), func() bool {
		return len(parseDigests(p.t, p.stdout.String())) >= len(expected)
	})
	require.ElementsMatch(p.t, expected, parseDigests(p.t, p.stdout.String()))
}
