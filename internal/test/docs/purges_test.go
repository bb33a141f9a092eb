package docs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

// oldInstanceAge is greater than every --older-than value in the documentation.
const oldInstanceAge = 1000 * 24 * time.Hour

// needsEngine reports whether the invocation args requires a real engine.
func needsEngine(args invocation) bool {
	return strings.HasPrefix(args.String(), "purge instances") || slices.Contains(args, "engine.toml")
}

// startEngine starts Operaton as the default target and creates two ended instances, one aged oldInstanceAge.
func (r *runner) startEngine() {
	runningEngine := engine.Run(r, engine.Operaton)
	r.hasDemo = true
	r.writeFile("demo.toml", runningEngine.FormatConfig())
	r.writeFile("engine.toml", runningEngine.FormatConfig())
	runningEngine.MustStartInstance(r, "ping", "")
	oldID := runningEngine.MustStartInstance(r, "ping", "")
	require.NoError(r, testenv.Exec(r.Context(), runningEngine.DSN, fmt.Sprintf(
		"UPDATE act_hi_procinst SET start_time_ = start_time_ - %[1]s, end_time_ = end_time_ - %[1]s WHERE id_ = '%s'",
		fmt.Sprintf("interval '%.0f hours'", oldInstanceAge.Hours()), oldID)))
}

// createAuditLog creates an IBM audit log on PostgreSQL with two ended instances, one aged oldInstanceAge.
// It returns the path of a config file for that database.
func (r *runner) createAuditLog() (configPath string) {
	engineFixture := ibmfixture.V85.Fixture()
	dsn := createEmptySchema(r.T, engineFixture, "public")
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Writable: true})
	require.NoError(r, err)
	defer db.Close()
	store := fixture.Store{DB: db}
	for i, age := range []time.Duration{time.Hour, oldInstanceAge} {
		startTime := time.Now().UTC().Add(-age)
		require.NoError(r, store.ApplyDiff(r.Context(), nil, engineFixture.InstanceRows(fixture.Instance{
			ID: i + 1, Root: i + 1, Process: fixture.Process{Name: "Order"}, Class: datasource.Completed,
			Started: startTime, Ended: startTime.Add(time.Minute),
		})))
	}
	const format = "[targets.audit]\ndsn = %q\nengine_zone = 'UTC'\nwritable = true\nproduction = false\n"
	r.writeFile("audit.toml", fmt.Sprintf(format, dsn))
	return "audit.toml"
}

// runPurge runs args with targetArgs, first as a dry run and then with --yes, and asserts that only the older
// instance is deleted.
func (r *runner) runPurge(args invocation, targetArgs ...string) {
	listInstances := func() (rows []row) {
		listArgs := slices.Concat([]string{"instances", "--since", "2000-01-01", "--output", "json"}, targetArgs)
		require.NoError(r, json.Unmarshal(r.runCommand(r.newCommand(listArgs...)), &rows))
		return rows
	}
	initialInstances := listInstances()
	require.Len(r, initialInstances, 2)
	require.Contains(r, string(r.runCommand(r.newCommand(slices.Concat(args, targetArgs)...))), "planned")
	require.Equal(r, initialInstances, listInstances())
	r.runCommand(r.newCommand(slices.Concat(args, targetArgs, []string{"--yes"})...))
	require.Equal(r, initialInstances[:1], listInstances())
}
