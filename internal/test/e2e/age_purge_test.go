package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	oracletables "bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/fixture/oraclefixture"
)

const cutoffMovedWarning = "The cutoff is moved back by"

// purgeCase describes a purge command that selects records by age.
type purgeCase struct {
	engineFixture fixture.Fixture
	args          []string
	// insertRecord inserts a record that ended at now minus age. Each record produces stepCount plan steps.
	insertRecord func(e *ageEnv, id int, age time.Duration)
	stepCount    int
	// updateEndTimeSQL sets the end time of every record to %s.
	updateEndTimeSQL string
}

func insertFinishedTask(e *ageEnv, id int, age time.Duration) {
	task := fixture.Task{ID: id, Owner: e.newInstance(id, 0), Created: e.getTimestamp(age), Ended: e.getTimestamp(age)}
	e.insertRows(e.fixture.TaskRows(task))
}

func insertCompletedInstance(e *ageEnv, id int, age time.Duration) {
	instance := e.newInstance(id, age+time.Second)
	instance.Class, instance.Ended = datasource.Completed, e.getTimestamp(age)
	e.insertRows(e.fixture.InstanceRows(instance))
}

var purgeCases = map[string]purgeCase{
	"tasks": {
		engineFixture: oraclefixture.New(oracletables.V11g), args: []string{"purge", "tasks", "--finished"},
		insertRecord: insertFinishedTask, stepCount: 1, updateEndTimeSQL: "UPDATE wftask SET updateddate = %s",
	},
	"instances": {
		engineFixture: camundafixture.Fixture, args: []string{"purge", "instances", "--finished"},
		insertRecord: insertCompletedInstance, stepCount: 1,
		updateEndTimeSQL: "UPDATE act_hi_procinst SET end_time_ = %s WHERE end_time_ IS NOT NULL",
	},
	"audit rows": {
		engineFixture: ibmfixture.V51.Fixture(), args: []string{"purge", "audit"},
		insertRecord: insertCompletedInstance, stepCount: 2, updateEndTimeSQL: "UPDATE audit_log_b SET event_time = %s",
	},
	"audit rows of finished instances": {
		engineFixture: ibmfixture.V51.Fixture(), args: []string{"purge", "audit", "--finished"},
		insertRecord: insertCompletedInstance, stepCount: 2,
		// Event 21019 restarts the instance.
		updateEndTimeSQL: "UPDATE audit_log_b SET event_time = %s, audit_event = 21019 WHERE audit_event <> 21000",
	},
}

// newPurgeEnv returns an ageEnv for purge. For Camunda it starts a mock API that fails t on any non-GET request.
func newPurgeEnv(t *testing.T, purge purgeCase, clock engineClockCase) *ageEnv {
	if purge.engineFixture.Name != camundafixture.Fixture.Name {
		return newAgeEnv(t, purge.engineFixture, clock, "")
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("unexpected %s %s", r.Method, r.URL)
		}
		body := "{}"
		if strings.HasSuffix(r.URL.Path, "/process-instance") {
			body = "[]"
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(api.Close)
	return newAgeEnv(t, purge.engineFixture, clock, fmt.Sprintf("api = %q\n", api.URL))
}

// requireOnlyOldRecordPurgeable plans a purge of two records, aged three hours and youngAge. It then sets both ages
// to youngAge and asserts that applying the plan deletes nothing. It returns the stderr of the planning command.
func requireOnlyOldRecordPurgeable(
	t *testing.T, purge purgeCase, clock engineClockCase, retention string, youngAge time.Duration,
) string {
	env := newPurgeEnv(t, purge, clock)
	purge.insertRecord(env, 1, 3*time.Hour)
	purge.insertRecord(env, 2, youngAge)
	env.insertRecentInstances()
	results, stderr := env.runWriteCommand(append(purge.args, "--older-than", retention, "--save-plan=purge.plan")...)
	require.Len(t, results["planned"], purge.stepCount)

	env.execSQL(fmt.Sprintf(purge.updateEndTimeSQL, env.formatTimestamp(youngAge)))
	applyResults, _ := env.runWriteCommand("apply", "purge.plan", "--yes")
	require.Empty(t, applyResults["done"])
	require.Subset(t, applyResults["skipped"], results["planned"])
	return stderr
}

func TestPurgeSkipsNewRecordUnderClockSkew(t *testing.T) {
	for name, purge := range purgeCases {
		for clockName, clock := range map[string]engineClockCase{"east zone": wrongZoneClock, "slow clock": slowClock} {
			t.Run(name+"/"+clockName, func(t *testing.T) {
				stderr := requireOnlyOldRecordPurgeable(t, purge, clock, "15min", 5*time.Second)
				require.Regexp(t, cutoffMovedWarning+" [23]0 minutes", stderr)
			})
		}
	}
}

func TestPurgeResolvesAmbiguousTimestampToLaterInstant(t *testing.T) {
	for name, purge := range purgeCases {
		t.Run(name+"/during the repeated hour", func(t *testing.T) {
			requireOnlyOldRecordPurgeable(t, purge, newDSTEndClock(t, 10*time.Minute), "30min", 5*time.Second)
		})
		t.Run(name+"/after the repeated hour", func(t *testing.T) {
			stderr := requireOnlyOldRecordPurgeable(t, purge, newDSTEndClock(t, 65*time.Minute), "30min", 6*time.Minute)
			require.Contains(t, stderr, "the hour that the engine's clock repeats")
		})
	}
}

func TestPurgeCutoffIsUnchangedOnActiveEngine(t *testing.T) {
	for name, purge := range purgeCases {
		t.Run(name, func(t *testing.T) {
			e := newPurgeEnv(t, purge, correctClock)
			purge.insertRecord(e, 1, 91*time.Minute)
			purge.insertRecord(e, 2, 89*time.Minute)
			e.insertRecentInstances()
			results, stderr := e.runWriteCommand(append(purge.args, "--older-than=90min")...)
			require.Len(t, results["planned"], purge.stepCount)
			require.Regexp(t, `more than 1 hour 30 minutes ago, before \d{4}-`, stderr)
			require.NotContains(t, stderr, cutoffMovedWarning)
		})
	}
}

func TestOrphanPurgeSkipsNewTaskUnderClockSkew(t *testing.T) {
	for name, clock := range laggingClocks {
		t.Run(name, func(t *testing.T) {
			env := newPurgeEnv(t, purgeCases["tasks"], clock)
			env.insertRecentInstances()
			for id, age := range map[int]time.Duration{1: 17 * time.Minute, 2: 5 * time.Second} {
				task := fixture.Task{ID: id, Owner: env.newInstance(id, 0), Created: env.getTimestamp(age)}
				env.insertRows(env.fixture.TaskRows(task))
			}
			results, stderr := env.runWriteCommand("purge", "tasks", "2", "--yes")
			require.Equal(t, map[string][]string{"skipped": {"2"}}, results)
			require.Contains(t, stderr, cutoffMovedWarning)
			results, stderr = env.runWriteCommand("purge", "tasks", "--orphaned", "--yes")
			require.Equal(t, map[string][]string{"done": {"1"}}, results)
			require.Contains(t, stderr, cutoffMovedWarning)
		})
	}
}

func TestApplyVerifiesCutoffOfUnverifiedPlan(t *testing.T) {
	env := newPurgeEnv(t, purgeCases["tasks"], wrongZoneClock)
	env.insertRecentInstances()
	insertFinishedTask(env, 1, time.Hour)
	insertFinishedTask(env, 2, 5*time.Second)
	env.runWriteCommand("purge", "tasks", "--all", "--save-plan=purge.plan")

	// Replace the plan's parameters with those that an earlier release, with no age check, stored for --older-than 15m.
	path := filepath.Join(env.homeDir, "purge.plan")
	plan, err := os.ReadFile(path)
	require.NoError(t, err)
	params := fmt.Sprintf(`"terms":{"ended_before":%q}`, time.Now().Add(-15*time.Minute).Format(time.RFC3339))
	plan = regexp.MustCompile(`"terms":\{[^}]*\}`).ReplaceAll(plan, []byte(params))
	require.NoError(t, os.WriteFile(path, plan, 0o600))

	results, _ := env.runWriteCommand("apply", "purge.plan", "--yes")
	require.Equal(t, map[string][]string{"done": {"1"}, "skipped": {"2"}}, results)
}

func TestPurgeRejectsAnAmbiguousRetention(t *testing.T) {
	env := newPurgeEnv(t, purgeCases["tasks"], correctClock)
	env.insertRecentInstances()
	insertFinishedTask(env, 1, time.Hour)
	insertFinishedTask(env, 2, 200*24*time.Hour)
	for retention, hint := range map[string]string{
		"6m": "ambiguous", "6M": "ambiguous", "6": "ambiguous", "0": "--all", "0d": "--all", "-6d": "positive",
	} {
		for _, purge := range purgeCases {
			env.requireErrorLine(t, append(purge.args, "--older-than", retention, "--yes"), 2, "6min", "180d", hint)
		}
	}

	terminal := openConsole(t, env.client)
	typeCommand(terminal, "tasks")
	terminal.WaitFor("COMPLETED")
	terminal.Press("x")
	terminal.Press(terminal.WaitForMatch(`(\d) +finished, and older`)[1])
	terminal.WaitFor("Older than")
	for _, input := range [][2]string{
		{"6m", "write 6min for minutes, or 180d"}, {"0", "use --all"}, {"180d", "more than 180 days ago, before"},
	} {
		terminal.Press("ctrl+u")
		terminal.Type(input[0])
		terminal.Press("enter")
		waitForMessage(terminal, input[1])
	}

	results, stderr := env.runWriteCommand("purge", "tasks", "--finished", "--older-than=180d", "--yes")
	require.Equal(t, map[string][]string{"done": {"2"}}, results)
	require.Contains(t, stderr, "finished more than 180 days ago, before ")
}
