package ibmbpc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/demo/ibmdemo"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/target"
)

const validExport = `ALID,EVENT_TIME,AUDIT_EVENT,PIID,PROCESS_TEMPL_NAME,ACTIVITY_NAME,EXCEPTION_TEXT
000000000000000000000000000000A1,2025-06-02-14.00.00.000000,21000,90030000000000000000000000000001,Claim,,
000000000000000000000000000000A2,2025-06-02-14.00.01.000000,42015,90030000000000000000000000000001,Claim,Pay,"refused
by the bank"
`

func openExportFile(t *testing.T, csvText, zone string) (*target.Connection, error) {
	targetConfig := config.Target{File: filepath.Join(t.TempDir(), "audit.csv")}
	require.NoError(t, os.WriteFile(targetConfig.File, []byte(csvText), 0o600))
	if zone != "" {
		require.NoError(t, targetConfig.EngineZone.Set(zone))
	}
	connection, err := target.Open(t.Context(), targetConfig, target.Options{})
	if err == nil {
		t.Cleanup(func() { require.NoError(t, connection.Close()) })
	}
	return connection, err
}

func TestExportFormatVariants(t *testing.T) {
	const berlinZone = "Europe/Berlin"
	spreadsheetReplacer := strings.NewReplacer(",", ";", "\n", "\r\n", "AUDIT_EVENT", "Audit Event")
	isoReplacer := strings.NewReplacer("-14.00.", "T14:00:", ".000000", "+02:00")
	utcReplacer := strings.NewReplacer("ALID", "OTHER", "EVENT_TIME", "EVENT_TIME_UTC", "-14.", "-12.")
	for name, c := range map[string]struct{ csvText, zone string }{
		"clean":                {validExport, berlinZone},
		"from a spreadsheet":   {"\ufeffAudit;;\r\n\r\n" + spreadsheetReplacer.Replace(validExport), berlinZone},
		"two exports, joined":  {validExport + validExport, berlinZone},
		"ISO, with an offset":  {isoReplacer.Replace(validExport), ""},
		"in UTC, with no ALID": {utcReplacer.Replace(validExport), ""},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := openExportFile(t, c.csvText, c.zone)
			require.NoError(t, err)
			items := listAll(t, c.Source.ListRecoveryItems, datasource.RecoveryItemFilter{})
			require.Len(t, items, 1)
			require.Equal(t, []any{formatPIID(1), "refused\nby the bank", 1},
				[]any{items[0].InstanceID, items[0].Cause, *items[0].Attempts})
			window := datasource.Window{Since: baseTime, Until: addSeconds(1)}
			instances := listAll(t, c.Source.ListInstances, datasource.InstanceFilter{Window: window})
			require.Len(t, instances, 1)
			require.Equal(t, datasource.Troubled, instances[0].State.Class)
		})
	}
}

func TestExportSearchIsCaseInsensitive(t *testing.T) {
	connection, err := openExportFile(t, `EVENT_TIME_UTC,AUDIT_EVENT,PIID,PROCESS_TEMPL_NAME,DESCRIPTION
2025-06-02 12:00:00,21000,_PI:1.0.0.1,Claim,Ärger mit Müller
2025-06-02 12:00:00,21000,_PI:1.0.0.2,Claim,
`, "")
	require.NoError(t, err)
	matchCounts := map[string]int{"MIT": 1, "ärger": 1, "MÜLLER": 1, "Müller": 1, "ü%": 0, "Möller": 0}
	for search, expectedCount := range matchCounts {
		require.Len(t, listAll(t, connection.Source.ListInstances, datasource.InstanceFilter{Search: search}),
			expectedCount, search)
	}
}

func TestInvalidExportErrors(t *testing.T) {
	replaceText := func(oldText, replacement string) string {
		return strings.Replace(validExport, oldText, replacement, 1)
	}
	for expected, csvText := range map[string]string{
		"add --engine-zone":                    validExport,
		`no column "PIID"`:                     replaceText("PIID", "ID"),
		`line 2: PIID is "9.003E+31"`:          replaceText("90030000000000000000000000000001", "9.003E+31"),
		`line 3: EVENT_TIME is "02/06/2025 14`: replaceText("2025-06-02-14.00.01.000000", "02/06/2025 14:00:01"),
		`line 3: AUDIT_EVENT is "42.015"`:      replaceText("42015", "42.015"),
		"line 3: extraneous or missing":        strings.TrimSuffix(validExport, "\"\n"),
	} {
		_, err := openExportFile(t, csvText, "")
		require.ErrorContains(t, err, expected)
	}
}

func TestDemoExportPopulatesEveryView(t *testing.T) {
	params := sample.Params{Dir: t.TempDir(), Now: baseTime, Instances: 400, Days: 1, Seed: 1}
	require.NoError(t, ibmdemo.Serve(t.Context(), params, func(demoTarget config.Target) error {
		connection, err := target.Open(t.Context(), demoTarget, target.Options{})
		require.NoError(t, err)
		csvText, err := os.ReadFile(demoTarget.File)
		require.NoError(t, err)
		require.Len(t, listAll(t, connection.Source.ListInstances, datasource.InstanceFilter{}),
			strings.Count(string(csvText), ",21000,"))
		require.Len(t, listAll(t, connection.Source.ListTasks, datasource.TaskFilter{}),
			strings.Count(string(csvText), ",21006,"))
		stoppedItems := listAll(t, connection.Source.ListRecoveryItems,
			datasource.RecoveryItemFilter{Kinds: []string{"activity"}})
		require.Len(t, stoppedItems, strings.Count(string(csvText), ",42015,"))
		require.Less(t, baseTime.Sub(stoppedItems[0].Since), time.Hour)
		tree, err := connection.Source.ReadTree(t.Context(), stoppedItems[0].InstanceID)
		require.NoError(t, err)
		require.Equal(t, "HandleClaim", tree.Nodes[0].Process.Name)
		return connection.Close()
	}))
}
