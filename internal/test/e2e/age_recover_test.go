package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	oracletables "bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/oraclefixture"
)

const unprovenReason = "its age is not proven"

var recoverArgs = []string{"recover", "--process=Order", "--watch=0", "--canary=0"}

// newRecoveryEnv returns an ageEnv with clock, whose recover_command appends its stdin to sent.jsonl.
func newRecoveryEnv(t *testing.T, clock engineClockCase) *ageEnv {
	const script = `tee -a sent.jsonl | sed -E 's/.*"id":"([^"]*)".*/{"id":"\1","outcome":"queued"}/'`
	command, err := json.Marshal([]string{"/bin/sh", "-c", script})
	require.NoError(t, err)
	e := newAgeEnv(t, oraclefixture.New(oracletables.V11g), clock, "recover_command = "+string(command)+"\n")
	e.env = append(e.env, "PATH="+os.Getenv("PATH"))
	e.insertRows(e.fixture.InstanceRows(e.newInstance(1, 72*time.Hour)))
	return e
}

// insertMessage inserts a message with the GUID "guid-<id>" and the given state and age.
func (e *ageEnv) insertMessage(id int, state fixture.ItemState, age time.Duration) {
	item := fixture.Item{ID: id, Owner: e.newInstance(1, 0), State: state, Since: e.getTimestamp(age)}
	e.insertRows(e.fixture.ItemRows(item))
}

// readItemIDs returns the recovery item ids in the JSON Lines file fileName, or nil if it does not exist.
func (e *ageEnv) readItemIDs(fileName string) (ids []string) {
	content, err := os.ReadFile(filepath.Join(e.homeDir, fileName))
	if err != nil {
		require.ErrorIs(e.t, err, fs.ErrNotExist)
	}
	for line := range strings.Lines(string(content)) {
		var item struct{ ID string }
		require.NoError(e.t, json.Unmarshal([]byte(line), &item))
		ids = append(ids, item.ID)
	}
	return ids
}

func TestRecoverSkipsNewMessageUnderClockSkew(t *testing.T) {
	for name, clock := range laggingClocks {
		t.Run(name, func(t *testing.T) {
			env := newRecoveryEnv(t, clock)
			env.insertRecentInstances()
			env.insertMessage(1, fixture.Waiting, 17*time.Minute)
			env.insertMessage(2, fixture.Waiting, 5*time.Second)
			env.insertMessage(3, fixture.Exhausted, 3*time.Second)
			listedItems := parseJSONRows(t, env.runCommand(t, "recovery", "--output=json"))
			require.Equal(t, "stuck", listedItems[1]["verdict"], "lists use the configured zone")

			results, stderr := env.runWriteCommand(append(recoverArgs, "--export=export.jsonl", "--yes")...)
			require.Equal(t, []string{"guid-2"}, results["skipped"])
			require.Regexp(t, unprovenReason+".*--min-age with --reason", stderr)
			require.Equal(t, []string{"guid-1", "guid-3"}, env.readItemIDs("sent.jsonl"))
			require.Equal(t, []string{"guid-1", "guid-3"}, env.readItemIDs("export.jsonl"))
		})
	}
}

func TestRecoverVerifiesAgeAtRecheck(t *testing.T) {
	env := newRecoveryEnv(t, wrongZoneClock)
	env.insertRecentInstances()
	env.insertMessage(1, fixture.Waiting, time.Hour)
	env.insertMessage(2, fixture.Waiting, time.Hour)
	results, _ := env.runWriteCommand(append(recoverArgs, "--save-plan=recover.plan")...)
	require.Len(t, results["planned"], 2)

	env.execSQL("UPDATE dlv_message SET receive_date = " + env.formatTimestamp(0) + " WHERE message_guid = 'guid-2'")
	require.Contains(t, env.runCommand(t, "apply", "recover.plan", "--watch=0", "--yes"), unprovenReason)
	require.Equal(t, []string{"guid-1"}, env.readItemIDs("sent.jsonl"))
}

func TestAgeCheckIgnoresFutureTimestampsAndDueDates(t *testing.T) {
	env := newRecoveryEnv(t, wrongZoneClock)
	env.insertMessage(1, fixture.Waiting, 5*time.Second)
	// Age -20m is in the future only on the engine's clock. The other ages are also future times in engine_zone.
	for ageIndex, age := range []time.Duration{-20 * time.Minute, -2 * time.Hour, -3 * time.Hour, -9000 * time.Hour} {
		env.insertRows(env.fixture.InstanceRows(env.newInstance(10+ageIndex, age)))
	}
	for id := 1; id <= 2; id++ {
		task := fixture.Task{ID: id, Owner: env.newInstance(1, 0), Created: env.getTimestamp(time.Hour)}
		env.insertRows(env.fixture.TaskRows(task))
	}
	dueDate := env.formatTimestamp(-29 * time.Minute)
	env.execSQL("UPDATE wftask SET updateddate = NULL, expirationdate = " + dueDate + ", enddate = " + dueDate)

	results, _ := env.runWriteCommand(append(recoverArgs, "--yes")...)
	require.Equal(t, map[string][]string{"skipped": {"guid-1"}}, results)
	require.Empty(t, env.readItemIDs("sent.jsonl"))
}

func TestRecoverRequiresNoOverrideOnActiveEngine(t *testing.T) {
	e := newRecoveryEnv(t, correctClock)
	e.insertRecentInstances()
	e.insertMessage(1, fixture.Waiting, 15*time.Minute+10*time.Second)
	e.runWriteCommand(append(recoverArgs, "--yes")...)
	require.Equal(t, []string{"guid-1"}, e.readItemIDs("sent.jsonl"))
}

func TestMinAgeWithReasonOverridesAgeCheckOnIdleEngine(t *testing.T) {
	for _, minAge := range []string{"10m0s", "15m0s", "30m0s"} {
		t.Run(minAge, func(t *testing.T) {
			env := newRecoveryEnv(t, correctClock)
			env.insertMessage(1, fixture.Waiting, 20*time.Hour) // exceeds min_age in every time zone
			env.insertMessage(2, fixture.Waiting, time.Hour)
			results, _ := env.runWriteCommand(append(recoverArgs, "--reason=no min-age")...)
			require.Equal(t, map[string][]string{"planned": {"guid-1"}, "skipped": {"guid-2"}}, results)

			env.tryCommand(t, append(recoverArgs, "--min-age", minAge, "--yes", "guid-2")...)
			env.runWriteCommand(append(recoverArgs, "--min-age", minAge, "--reason=idle", "--save-plan=p.plan",
				"guid-2")...)
			env.requireErrorLine(t, []string{"apply", "p.plan", "--yes"}, 2, "needs a reason")
			require.Empty(t, env.readItemIDs("sent.jsonl"))

			env.runWriteCommand(append(recoverArgs, "--min-age", minAge, "--reason=idle", "--yes", "guid-2")...)
			require.Equal(t, []string{"guid-2"}, env.readItemIDs("sent.jsonl"))
			journal, err := os.ReadFile(filepath.Join(env.homeDir, "state", "journal.jsonl"))
			require.NoError(t, err)
			for _, field := range []string{`"min_age":"` + minAge + `"`, `"reason":"idle"`, "age not proven"} {
				require.Contains(t, string(journal), field)
			}
		})
	}
}
