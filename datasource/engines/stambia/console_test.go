package stambia

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/report"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/config"
	"bpmtop/internal/watch/rules"
)

func formatRunID(runNumber int) string { return fmt.Sprintf("%032x", runNumber) }

func formatLine(offsetSeconds int, messageText string) string {
	timestamp := time.Date(2024, time.May, 6, 11, 0, offsetSeconds, 0, time.UTC)
	return timestamp.Format("02/01/2006 15:04:05,000") + " - " + messageText + "\n"
}

func formatStart(offsetSeconds, runNumber int) string {
	return formatLine(offsetSeconds, "Load (EU) orders ("+formatRunID(runNumber)+") is started")
}

func formatEnd(offsetSeconds, runNumber int) string {
	return formatLine(offsetSeconds, "Load (EU) orders ("+formatRunID(runNumber)+") is ended")
}

// testEnv is a console log file with its importer and source.
type testEnv struct {
	*require.Assertions
	t               *testing.T
	consoleImporter *consoleImporter
	source          *sqlsource.Source
}

func openLog(t *testing.T, logText string) (*testEnv, error) {
	env, path := &testEnv{Assertions: require.New(t), t: t}, filepath.Join(t.TempDir(), "runtime.log")
	env.NoError(os.WriteFile(path, []byte(logText), 0o600))
	store, err := mirror.NewStore()
	env.NoError(err)
	t.Cleanup(func() { env.NoError(store.Close()) })
	origin := mirror.Origin{File: path, Report: func(datasource.Progress) {}}
	if env.consoleImporter, err = openConsole(t.Context(), store, origin); err != nil {
		return nil, err
	}
	db, err := drivers.Open(sqldb.Options{DSN: sqlite.BuildDSN(store.Path())})
	env.NoError(err)
	t.Cleanup(func() { _, _ = db.Close(), env.consoleImporter.file.Close() })
	installation, err := sqlsource.Detect(t.Context(), db, []sqlsource.Engine{Engine}, "")
	env.NoError(err)
	env.source = sqlsource.New(installation, sqlsource.Settings{
		Zone: datasource.Zone{Location: time.FixedZone("", 2*3600)},
	})
	return env, nil
}

func newTestEnv(t *testing.T, logText string) *testEnv {
	env, err := openLog(t, logText)
	require.NoError(t, err)
	return env
}

func (env *testEnv) writeFile(openFlag int, logText string) {
	file, err := os.OpenFile(env.consoleImporter.path, os.O_WRONLY|os.O_CREATE|openFlag, 0o600)
	env.NoError(err)
	_, err = file.WriteString(logText)
	env.NoError(err)
	env.NoError(file.Close())
}

func (env *testEnv) appendText(logText string) {
	env.writeFile(os.O_APPEND, logText)
	env.NoError(env.consoleImporter.importNewLines(env.t.Context()))
}

// readTrail returns the state of the run with runNumber, followed by its messages.
func (env *testEnv) readTrail(runNumber int) []string {
	trail, err := env.source.ReadAuditTrail(env.t.Context(), formatRunID(runNumber))
	env.NoError(err)
	lines := []string{trail.Instance.State.Name}
	for _, step := range trail.Steps {
		lines = append(lines, step.Event+": "+step.Detail)
	}
	return lines
}

func TestConsoleLogOutcomesAreUnsupported(t *testing.T) {
	const reason = "does not say whether a run succeeded"
	env, now := newTestEnv(t, formatStart(2, 1)+formatEnd(5, 1)), time.Date(2024, time.May, 6, 9, 30, 0, 0, time.UTC)
	query := report.Query{Window: datasource.Window{Since: now.Add(-time.Hour), Until: now}, Zone: time.UTC, Now: now}
	_, err := report.CountFailures(t.Context(), env.source, query)
	env.ErrorContains(err, reason)
	_, err = report.CountCompleted(t.Context(), env.source, query)
	env.ErrorContains(err, reason)
	failureRules := []config.Rule{{FailureShare: config.Fraction{Fraction: 0.05}}}
	metrics := rules.ReadMetrics(t.Context(), env.source, failureRules, now)
	env.ErrorContains(rules.Evaluate(failureRules, metrics, now, now)[0].Err, reason)
}

func TestConsoleLogFormatVariants(t *testing.T) {
	cleanLog := "##### BEGIN #####\n" + formatStart(2, 1) + formatLine(3, "fehlgeschlagen: ü") +
		"\tat Job.run\n\n-- DURATION = 00:00:03,000\n##### STATISTICS #####\nROWS = 3\n" + formatEnd(5, 1)
	utf16Log, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanLog)
	require.NoError(t, err)
	for name, logText := range map[string]string{
		"clean": cleanLog, "crlf": strings.ReplaceAll(cleanLog, "\n", "\r\n"), "bom": "\ufeff" + cleanLog,
		"utf-16": utf16Log, "title": "Runtime 1\n\n" + cleanLog,
		"cr":              strings.ReplaceAll(cleanLog, "\n", "\r"),
		"coloured":        strings.ReplaceAll(cleanLog, "is started", "\x1b[32mis started\x1b[0m"),
		"pasted":          strings.NewReplacer(" - ", " – ", "is ended", "is\u00a0ended").Replace(cleanLog),
		"no last newline": strings.TrimSpace(cleanLog), "iso": strings.ReplaceAll(cleanLog, "06/05/2024", "2024-05-06"),
		"points": strings.ReplaceAll(cleanLog, "06/05/", "6.5."),
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t, logText)
			env.Equal([]string{"ended", "message: fehlgeschlagen: ü\n\tat Job.run", "message: ROWS = 3"},
				env.readTrail(1))
			timings, err := env.source.AggregateTimings(t.Context(), datasource.TimingInstances, datasource.Scope{},
				datasource.Window{
					Since: time.Date(2024, time.May, 6, 9, 0, 5, 0, time.UTC),
					Until: time.Date(2024, time.May, 6, 9, 0, 6, 0, time.UTC),
				})
			env.NoError(err)
			env.Len(timings, 1)
			env.Equal("Load (EU) orders", timings[0].Process.Name)
			env.Equal(3*time.Second, timings[0].Mean)
		})
	}
}

func TestMessagesOfOverlappingRunsAreUnattributed(t *testing.T) {
	env := newTestEnv(t, formatStart(0, 1)+formatLine(1, "a")+formatStart(1, 2)+formatLine(1, "b")+
		formatEnd(1, 1)+formatLine(1, "c")+formatEnd(2, 2)+formatLine(3, "idle"))
	env.Equal([]string{"ended", "message: a", "unattributed: b"}, env.readTrail(1))
	env.Equal([]string{"ended", "unattributed: b", "message: c"}, env.readTrail(2))

	env.appendText(formatEnd(4, 3) + formatStart(5, 4) + formatLine(6, "d"))
	env.Equal([]string{"ended", "unattributed: a", "unattributed: b"}, env.readTrail(1),
		"a run without a start marker is open from the first line")
	env.Equal([]string{"running", "message: d"}, env.readTrail(4))
}

func TestRestartKeepsInstanceID(t *testing.T) {
	env := newTestEnv(t, formatStart(0, 1)+formatLine(1, "a")+formatEnd(2, 1)+formatLine(3, "idle")+
		formatStart(4, 1)+formatLine(5, "b")+formatStart(6, 1)+formatLine(7, "c"))
	env.Equal([]string{"running", "message: a", "message: b", "message: c"}, env.readTrail(1))
	instanceList, err := env.source.ListInstances(t.Context(), datasource.InstanceFilter{}, datasource.Page{Limit: 9})
	env.NoError(err)
	env.Len(instanceList.Rows, 1)
}

func TestImportContinuesAfterRotation(t *testing.T) {
	env := newTestEnv(t, "")
	for chunk := range slices.Chunk([]byte(formatStart(0, 1)+formatLine(1, "ü")+"more\n"), 7) {
		env.appendText(string(chunk))
	}
	expected := []string{"running", "message: ü\nmore"}
	env.Equal(expected, env.readTrail(1))

	env.writeFile(os.O_APPEND, strings.TrimSpace(formatLine(2, "last of the old file")))
	env.NoError(os.Rename(env.consoleImporter.path, env.consoleImporter.path+".1"))
	env.NoError(env.consoleImporter.importNewLines(t.Context()), "there is no file yet")
	env.appendText(formatLine(3, "renamed"))
	env.writeFile(os.O_TRUNC, formatLine(4, "emptied, and then longer than before"))
	env.appendText(formatEnd(5, 1))
	env.Equal([]string{
		"ended", expected[1], "message: last of the old file", "message: renamed",
		"message: emptied, and then longer than before",
	}, env.readTrail(1))

	env.writeFile(os.O_APPEND, "05/13/2024 11:00:00,000 - month first\n")
	for range 2 {
		env.ErrorContains(env.consoleImporter.importNewLines(t.Context()), "line 3", "the error is permanent")
	}
}

func TestParseErrorHasLineNumber(t *testing.T) {
	for logText, expected := range map[string]string{
		formatStart(0, 1) + "05/13/2024 11:00:00,000 - x\n": `line 2: timestamp "05/13/2024 11:00:00,000" must be`,
		"a,b\n1,2\n": "no line starts with a console log timestamp",
		formatStart(0, 1) + strings.Repeat("x", maxLineBytes+1): "line 2 is longer than 16 MiB",
	} {
		_, err := openLog(t, logText)
		require.ErrorContains(t, err, expected)
	}
}
