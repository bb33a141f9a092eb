package compat

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/fixture/camundafixture"
)

// killedRunID identifies a recovery run of the messages m1 to m6 that was killed while sending m1 to m3.
const killedRunID = "20270108-115843-2viyhf"

// requirePlanRoundTrip loads the plan file fileName, saves it again, and asserts that every field is preserved.
func (e testEnv) requirePlanRoundTrip(fileName string) {
	storedPlan := e.readFile(fileName)
	targetName := decodeJSONLines(e, storedPlan)[0].(map[string]any)["target"].(string)
	e.runCommand(0, "apply", fileName, "--target", targetName, "--save-plan", fileName+".saved")
	requireStoredFields(e, storedPlan, e.readFile(fileName+".saved"))
}

// addActiveBPELTarget adds the target "activebpel" for the demo's server, and returns the server's URL.
func (e testEnv) addActiveBPELTarget() string {
	command := e.newCommand("demo", "--headless", "--engine", "activebpel", "--instances", "10")
	stdout, err := command.StdoutPipe()
	require.NoError(e, err)
	require.NoError(e, command.Start())
	e.Cleanup(func() { _ = command.Wait() })
	demoConfig, err := io.ReadAll(stdout)
	require.NoError(e, err)
	apiURL := activeBPELURLPattern.FindString(string(demoConfig))
	e.addTarget("activebpel", "engine = 'activebpel'", fmt.Sprintf("api = %q", apiURL))
	return apiURL
}

var activeBPELURLPattern = regexp.MustCompile(`http://[\w.:/-]+/ActiveBpelAdmin`)

func TestSavedPlansKeepEveryField(t *testing.T) {
	env := newTestEnv(t)
	env.addOracleBPELTarget("recover_command = ['true']")
	env.addIBMTarget()
	env.addSQLiteTarget("camunda", strings.Join(camundafixture.Fixture.TableDDL("sqlite"), ";"))
	const activeBPELPlan = "plans/recover-complete.plan"
	apiURL := env.addActiveBPELTarget()
	env.writeFile(activeBPELPlan, activeBPELURLPattern.ReplaceAllString(env.readFile(activeBPELPlan), apiURL))

	for _, name := range env.listFiles("plans/*.plan", 12) {
		t.Run(name, func(t *testing.T) { testEnv{T: t, rootDir: env.rootDir}.requirePlanRoundTrip(name) })
	}
}

// Only the console sets "Exactly", so this test inserts it into a stored plan, in the release's encoding.
func TestPlanScopeKeepsExactProcess(t *testing.T) {
	env := newTestEnv(t)
	env.addOracleBPELTarget("recover_command = ['true']")
	prefix, suffix, found := strings.Cut(env.readFile("plans/recover.plan"), `"Exactly":null`)
	require.True(t, found)
	env.writeFile("exact.plan", prefix+`"Exactly":{"Domain":"shop","Composite":"Sales","Name":"Order"}`+suffix)
	env.requirePlanRoundTrip("exact.plan")
}

func TestStoredPurgePlanRuns(t *testing.T) {
	env := newTestEnv(t)
	db := env.addOracleBPELTarget()
	env.runCommand(0, "apply", "plans/purge-tasks-finished.plan", "--yes")
	require.Equal(t, [][]any{{"t3"}, {"t4"}}, env.queryRows(db, "SELECT taskid FROM wftask ORDER BY 1"))
}

func TestKilledRunResumesWithoutResending(t *testing.T) {
	env := newTestEnv(t)
	env.addOracleBPELTarget("recover_command = ['sh', '-c', 'cat >> sent.jsonl']")
	// The exit code is 1 because the outcomes of m1 to m3 are unknown.
	env.runCommand(1, "apply", killedRunID, "--yes", "--reason", "resume", "--canary", "0", "--watch", "0")
	requireStoredFields(t, `{"id":"m4"} {"id":"m5"} {"id":"m6"}`, env.readFile("sent.jsonl"))
}
