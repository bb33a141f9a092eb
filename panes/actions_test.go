package panes_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/panetest"
)

func TestDemoOutageIsRecoveredWithThreeKeys(t *testing.T) {
	env := panetest.NewEnv(t)
	console := env.StartConsole(env.NewCommand("", "demo", "--instances", "4000"), 80, 24)
	console.WaitFor("DEMO", "Recovery (")
	console.SelectTab(panetest.Recovery)
	console.Press("r")
	itemCount := console.WaitForMatch(`Recover (\d\d+) items on demo\?`)[1]
	console.Confirm()
	console.WaitFor("✓ " + itemCount + " done")

	console.Press("enter")
	note := console.SaveHandoverNote("demo")
	assert.Regexp(t, ": recover `shop/ChargeCard at activity authorizeCard`: "+itemCount+" done", note)
	assert.Regexp(t, `- \d+ items in flight`, note)
}

func TestReadOnlyTargetRejectsEveryAction(t *testing.T) {
	env := panetest.NewEnv(t)
	const scenarioConfig = "[[targets.shop.scenarios.ping.steps]]\nurl = \"http://127.0.0.1:9/\"\n"
	console := env.OpenConsole(panetest.RecoverCommand + scenarioConfig)
	bindings := map[actions.Action]struct {
		key  string
		tabs []panetest.Tab
	}{
		"recover":         {"r", []panetest.Tab{panetest.Tree, panetest.Recovery}},
		"cancel":          {"c", []panetest.Tab{panetest.Instances, panetest.Tree, panetest.Tasks}},
		"suspend":         {"s", []panetest.Tab{panetest.Instances, panetest.Tree}},
		"resume":          {"u", []panetest.Tab{panetest.Instances, panetest.Tree}},
		"purge instances": {"x", []panetest.Tab{panetest.Instances}},
		"purge tasks":     {"x", []panetest.Tab{panetest.Tasks}},
		actions.Inject:    {"s", []panetest.Tab{panetest.Inject}},
		"purge audit":     {}, // unsupported by this engine: see TestAuditPurgeRecordsReason
		"restore":         {}, // available only as a CLI command
	}
	for _, verb := range verbs.All() {
		require.Contains(t, bindings, verb.Name())
	}
	for action := range bindings {
		for _, tab := range bindings[action].tabs {
			console.SelectTab(panetest.Overview)
			console.SelectTab(panetest.Instances)
			if tab != panetest.Instances {
				console.SelectTab(tab)
			}
			if action == actions.Inject {
				console.WaitFor("127.0.0.1:9")
			}
			console.Press(bindings[action].key)
			console.WaitForMatch(`\n [!✗] [^\n]*shop is read-only`)
		}
	}
	assert.NoFileExists(t, env.Path(panetest.RecoveredFile))
	assert.NoDirExists(t, env.Path("state"))
}

// createAuditDatabase creates an IBM BPC database with three audit rows, aged 1h, 3h and 5h, and returns its DSN.
func createAuditDatabase(t *testing.T, path string) string {
	dsn := sqlite.BuildDSN(path)
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Writable: true})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	store := fixture.Store{DB: db}
	require.NoError(t, store.Exec(t.Context(), ibmfixture.V85.BuildTableDDL("sqlite")...))
	for id := 1; id <= 3; id++ {
		const processStartedCode = 21000
		instance := fixture.Instance{ID: id, Root: id, Process: fixture.Process{Name: "Claim"}}
		loggedAt := time.Now().Add(-time.Duration(2*id-1) * time.Hour)
		event := ibmfixture.V85.NewEventRow(ibmfixture.NewIDValue(1, id), processStartedCode, loggedAt, instance, 0)
		require.NoError(t, store.ApplyDiff(t.Context(), nil, []fixture.Row{event}))
	}
	return dsn
}

func TestAuditPurgeRecordsReason(t *testing.T) {
	env := panetest.NewEnv(t)
	dsn := createAuditDatabase(t, env.Path("audit.db"))
	startPurge := func(settings string) panetest.Console {
		console := env.StartConsole(env.NewCommand(fmt.Sprintf("[targets.bpc]\ndsn = %q\n%s", dsn, settings)), 80, 24)
		console.WaitFor("Processes")
		console.SelectTab(panetest.Instances)
		console.Press("x")
		return console
	}
	startPurge("").WaitFor("bpc is read-only")

	console := startPurge(panetest.Writable)
	console.WaitFor("Purge which rows")
	console.Press("2")
	console.WaitFor("Older than")
	console.Submit("2h")
	console.WaitFor("Purge 2 audit rows on bpc?", "ctrl+n note a reason")
	console.SetReason("disk is full")
	console.Confirm()
	console.WaitFor("✓ 2 done", "bpmtop restore")
	assert.Contains(t, env.ReadFile("state/bpmtop/journal*.jsonl"), `"reason":"disk is full"`)
	console.Press("enter")
	console.WaitFor("1 of 1 ")
	assert.Contains(t, console.SaveHandoverNote("bpc"), "reason: `disk is full`")
}
