package audittable_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/audittable"
	"bpmtop/datasource/report"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture/auditfixture"
	"bpmtop/internal/view"
)

func TestConformance(t *testing.T) {
	conformance.RunOnPostgresAndSQLite(t, func(t *testing.T, createDatabase conformance.DatabaseFactory) {
		conformance.Run(t, auditfixture.Fixture, createDatabase)
	})
}

// The table has no primary key. Its timestamps are epoch milliseconds: 900000 is 00:15.
var setupStatements = []string{
	`CREATE TABLE mz (logged bigint, wf text, "File" text, route text, consumed numeric(12), produced integer,
		txn numeric(12), aborted text)`,
	`INSERT INTO mz VALUES (1000, 'Collect', 'a', 'x', 60, 60, -1, NULL), (1000, 'Collect', 'a', 'y', 40, 38, -1, ''),
		(2000, 'Rate', 'a', 'x', 5, 5, -1, 'True'), (899999, 'Rate', 'a', 'x', 90, 90, -1, 'N'),
		(900000, 'Bill', 'a', 'x', 90, NULL, 4711, 'N'), (900000, 'Collect', 'b', 'x', 7, 7, -1, '0'),
		(900000, 'Collect', 'b', 'x', 7, 7, -1, '0'), (901000, 'Rate', 'b', 'x', 7, 7, -1, '0')`,
}

func newLayout() *audittable.Layout {
	return &audittable.Layout{
		Table: "MZ", Time: "LOGGED", Workflow: "wf", Keys: []string{"file", "route"},
		Counters: []string{"consumed"}, Transaction: "txn", Cancelled: "aborted",
		RecordsIn: []string{"consumed"}, RecordsOut: []string{"produced"}, Chain: []string{"Collect", "Rate", "Bill"},
	}
}

func createDatabase(t *testing.T, newDatabase conformance.DatabaseFactory, statements ...string) (dsn string) {
	dsn = newDatabase(t)
	require.NoError(t, conformance.OpenStore(t, dsn).Exec(t.Context(), statements...))
	return dsn
}

// renderReport opens dsn with layout and no engine_zone, and returns the lines of reportView with collapsed whitespace.
func renderReport(t *testing.T, dsn string, layout *audittable.Layout, reportView view.AnyReport, key string) []string {
	connection, err := target.Open(t.Context(), config.Target{DSN: dsn, EngineSection: layout}, target.Options{})
	require.NoError(t, err)
	defer connection.Close()
	var output strings.Builder
	query := report.Query{Window: datasource.Window{Since: time.Unix(0, 0), Until: time.Unix(3600, 0)}, Key: key}
	require.NoError(t, reportView.Write(t.Context(), connection.Source, query,
		view.Output{Writer: &output, Format: view.Table, Zone: time.UTC}))
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(output.String(), "1970-01-01", "")) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestTotalsAndTraces(t *testing.T) {
	conformance.RunOnPostgresAndSQLite(t, func(t *testing.T, newDatabase conformance.DatabaseFactory) {
		dsn, layout := createDatabase(t, newDatabase, setupStatements...), newLayout()
		require.Equal(t, []string{
			"WORKFLOW COMMITTED CANCELLED UNCOMMITTED CONSUMED", "Collect 4 0 0 114", "Rate 2 1 0 97", "Bill 0 0 1 0",
		},
			renderReport(t, dsn, layout, view.WorkflowTotals, ""))
		require.Equal(t, []string{
			"00:15:00 Bill 0 0 1 0", "00:15:00 Collect 2 0 0 14", "00:15:00 Rate 1 0 0 7",
			"00:00:00 Collect 2 0 0 100", "00:00:00 Rate 1 1 0 90",
		}, renderReport(t, dsn, layout, view.QuarterTotals, "")[1:])
		expected := []string{
			"WORKFLOW TIME STATE IN OUT MISSING NOTE FILE ROUTE CONSUMED",
			"Collect 00:00:01 committed 60 60 - - a x 60", "Collect 00:00:01 committed 40 38 - - a y 40",
			"Rate 00:00:02 cancelled - - - not counted a x 5",
			"Rate 00:14:59 committed 90 90 8 lost after Collect a x 90",
			"Bill 00:15:00 uncommitted - - - not counted a x 90",
		}
		require.Equal(t, expected, renderReport(t, dsn, layout, view.BatchTrace, "a"))
		require.Equal(t, []string{
			"Collect 00:15:00 committed 7 7 - equal keys: not compared b x 7",
			"Collect 00:15:00 committed 7 7 - equal keys: not compared b x 7",
			"Rate 00:15:01 committed 7 7 - - b x 7", "Bill - - - - 7 no row - - -",
		}, renderReport(t, dsn, layout, view.BatchTrace, "b")[1:])
		require.Len(t, renderReport(t, dsn, layout, view.BatchTrace, "a' OR ''='"), 1)

		layout.Chain = nil
		require.Equal(t, expected, renderReport(t, dsn, layout, view.BatchTrace, "a"),
			"without a chain, rows are ordered by time")
		layout.Workflow, layout.Committed, layout.CancelledWhen = "", new(4711), []string{"ABORTED"}
		require.Equal(t, []string{"mz 1 0 7 90"}, renderReport(t, dsn, layout, view.WorkflowTotals, "")[1:])
	})
}

func TestTimestampWithZoneNeedsNoEngineZone(t *testing.T) {
	dsn := createDatabase(t, conformance.CreatePostgres, "CREATE TABLE mz (at timestamptz, k integer, n integer)",
		"INSERT INTO mz VALUES ('1970-01-01 05:50+05:30', 1, 3)")
	layout := &audittable.Layout{Table: "mz", Time: "at", Keys: []string{"k"}, Counters: []string{"n"}}
	require.Equal(t, []string{"00:15:00 mz 1 0 0 3"}, renderReport(t, dsn, layout, view.QuarterTotals, "")[1:])
}

func TestInvalidLayoutErrors(t *testing.T) {
	dsn := createDatabase(t, conformance.CreateSQLite, setupStatements...)
	for expected, invalidateTarget := range map[string]func(*config.Target){
		"counters: column tok does not exist; mz has the columns logged, wf": func(t *config.Target) {
			t.EngineSection.(*audittable.Layout).Counters = []string{"tok"}
		},
		"has type text; expected a numeric type": func(t *config.Target) {
			t.EngineSection.(*audittable.Layout).RecordsIn = []string{"wf"}
		},
		"locate the table other": func(t *config.Target) {
			t.EngineSection.(*audittable.Layout).Table = "other"
		},
		"requires table, time and keys": func(t *config.Target) {
			t.EngineSection.(*audittable.Layout).Keys = nil
		},
		`repeated name: "FILE"`: func(t *config.Target) {
			t.EngineSection.(*audittable.Layout).Values = []string{"FILE"}
		},
		"requires a column mapping": func(t *config.Target) {
			t.EngineSection, t.Engine = nil, audittable.Name
		},
	} {
		targetConfig := config.Target{DSN: dsn, EngineSection: newLayout()}
		invalidateTarget(&targetConfig)
		err := targetConfig.Validate()
		if err == nil {
			_, err = target.Open(t.Context(), targetConfig, target.Options{})
		}
		require.ErrorContains(t, err, expected)
	}
}
