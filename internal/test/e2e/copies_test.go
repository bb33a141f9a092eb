package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/testenv"
)

// createNonUTCDatabase runs statements in a new database whose default time zone is not UTC.
func createNonUTCDatabase(t *testing.T, statements string) (dsn string) {
	dsn = testenv.NewPostgresDatabase(t)
	conn, err := pgx.Connect(t.Context(), dsn)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	setZoneSQL := "ALTER DATABASE " + conn.Config().Database + " SET timezone = 'America/Denver'; "
	_, err = conn.Exec(t.Context(), setZoneSQL+statements)
	require.NoError(t, err)
	return dsn
}

const timestamptzInstancesSQL = `CREATE TABLE cube_instance (
cikey numeric, process_id text, state numeric, creation_date timestamptz);
	INSERT INTO cube_instance VALUES (1, 'A', 1, '2026-03-01 09:20:00+00'), (2, 'A', 5, '2026-03-01 08:59:00+00');`

func TestTimesWithAZoneAreInstants(t *testing.T) {
	dsn := createNonUTCDatabase(t, timestamptzInstancesSQL+`
		CREATE TABLE invoke_message (message_guid text, conv_id text, state numeric, receive_date timestamptz);
		INSERT INTO invoke_message VALUES ('old', '', 0, now() - interval '1 hour'), ('young', '', 0, now())`)
	testClient := newClient(t)
	testClient.env = append(testClient.env, "TZ=Asia/Tokyo")
	for _, zoneFlag := range []string{"--zone=UTC", "--engine-zone=Asia/Kolkata"} {
		readRows := func(args ...string) (rows []struct {
			ID, Verdict string
			Started     time.Time
			Count       int
		},
		) {
			args = append(args, "--dsn", dsn, zoneFlag, "--output=json")
			require.NoError(t, json.Unmarshal([]byte(testClient.runCommand(t, args...)), &rows))
			return rows
		}
		const sinceFlag, untilFlag = "--since=2026-03-01T09:00:00Z", "--until=2026-03-01T09:30:00Z"
		instances, buckets := readRows("instances", sinceFlag, untilFlag), readRows("arrivals", sinceFlag, untilFlag)
		recoveryRows := readRows("recovery")
		require.Len(t, instances, 1)
		require.Equal(t, "2026-03-01 09:20:00", instances[0].Started.UTC().Format(time.DateTime))
		require.Equal(t, []int{0, 1}, []int{buckets[0].Count, buckets[1].Count})
		require.Equal(t, []string{"stuck", "in-flight"}, []string{recoveryRows[0].Verdict, recoveryRows[1].Verdict})
	}
}

func TestMixedTimestampTypesAreReported(t *testing.T) {
	dsn := createNonUTCDatabase(t, timestamptzInstancesSQL+
		"CREATE TABLE invoke_message (message_guid text, conv_id text, state numeric, receive_date timestamp)")
	args := []string{"states", "--dsn", dsn, "--engine-zone", "UTC"}
	newClient(t).requireErrorLine(t, args, 1, "m.receive_date has none")
}

func TestPartlyInaccessibleQueueIsReported(t *testing.T) {
	dsn := createNonUTCDatabase(t, timestamptzInstancesSQL+
		"CREATE TABLE dlv_message (message_guid text, conv_id text, state numeric, receive_date timestamptz)")
	const warning = "INVOKE_MESSAGE is missing or not granted"
	testClient := newClient(t)

	stdout, stderr, exitCode := testClient.tryCommand(t, "recovery", "--dsn", dsn, "--output", "json")
	require.Zero(t, exitCode)
	require.Equal(t, "[]\n", stdout)
	require.Contains(t, stderr, warning)

	stdout, _, exitCode = testClient.tryCommand(t, "check", "--dsn", dsn)
	require.Equal(t, 3, exitCode)
	require.Contains(t, stdout, warning)

	term := testenv.StartTerminal(t, testClient.newCommand(t, "--dsn", dsn), 200, 30)
	term.WaitFor("Arrivals")
	term.Press("4")
	term.WaitFor("Only part of the recovery queue can be read")
}

func TestMigratedOracleSchemaHasEqualReadAndPurgeResults(t *testing.T) {
	testClient, dsn := newClient(t), testenv.NewPostgresDatabase(t)
	configText := testClient.runCommand(t, "demo", "--dsn", dsn, "--instances", "1500", "--days", "2")
	configText = regexp.MustCompile(`(?m)^(writable|production|min_age) = .*\n`).ReplaceAllString(configText, "")
	testClient.writeConfig(t, strings.Replace(configText, "\ndsn =", "\n"+writableSettings+"min_age = '1s'\ndsn =", 1))
	type queueItem struct {
		ID, Kind string
		Instance string `json:"instance_id"`
	}
	var queueItems []queueItem
	require.NoError(t, json.Unmarshal([]byte(testClient.runCommand(t, "recovery", "--output=json")), &queueItems))
	item := queueItems[slices.IndexFunc(queueItems, func(i queueItem) bool { return i.Kind == "activity" })]
	windowFlags := " --since 2000-01-01 --until " + time.Now().UTC().Format(time.RFC3339)
	readAllOutputs := func() (outputs []string) {
		for _, command := range []string{
			"states" + windowFlags, "instances --limit 0" + windowFlags, "instances --search " + item.Instance,
			"tree " + item.Instance, "recovery", "recovery show " + item.ID, "tasks --limit 0",
			"stats runtime" + windowFlags,
		} {
			outputs = append(outputs, testClient.runCommand(t, strings.Fields(command+" --output csv")...))
		}
		return outputs
	}
	originalOutputs := readAllOutputs()
	conformance.ConvertToOracleCopy(t, dsn)
	require.Equal(t, originalOutputs, readAllOutputs())

	testClient.runCommand(t, "purge", "tasks", "--all", "--yes")
	require.Equal(t, "[]\n", testClient.runCommand(t, "tasks", "--output=json"))
	var runs []struct{ Run string }
	require.NoError(t, json.Unmarshal([]byte(testClient.runCommand(t, "journal", "--output=json")), &runs))
	testClient.runCommand(t, "restore", runs[0].Run, "--yes")
	require.Equal(t, originalOutputs, readAllOutputs())
}
