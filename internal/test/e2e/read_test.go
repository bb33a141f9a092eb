package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"bpmtop/internal/test/testenv"

	"github.com/stretchr/testify/require"
)

// engineZone is the zone of the demo and the test engines, defined independently of the code under test.
var engineZone = time.FixedZone("", 5*3600+1800)

func formatEngineTime(t time.Time) string {
	return t.In(engineZone).Format("'2006-01-02 15:04:05.999999'")
}

// These constants are SQL expressions for the 10g schema.
const (
	stateNameSQL = `CASE state WHEN 1 THEN 'open.running' WHEN 2 THEN 'open.suspended' WHEN 5 THEN 'closed.completed'
		WHEN 6 THEN 'closed.faulted' WHEN 7 THEN 'closed.cancelled' WHEN 9 THEN 'closed.stale' END`
	isOrphanedSQL = "instanceid NOT IN (SELECT CAST(cikey AS text) FROM cube_instance)"
)

func buildRFC3339SQL(column string) string { return "replace(" + column + ", ' ', 'T') || '+05:30'" }

// buildDemoViews returns a WITH clause with the expected rows of the list commands. An item whose timestamp precedes
// stuckBefore is stuck.
func buildDemoViews(stuckBefore string) string {
	return `WITH RECURSIVE queue AS (
		SELECT message_guid id, 'invoke' kind, process_id process, NULL owner, receive_date since, NULL cause
		FROM invoke_message WHERE state < 2
		UNION ALL SELECT message_guid, 'callback', process_id, NULL, receive_date, NULL FROM dlv_message WHERE state < 2
		UNION ALL SELECT concat_ws('-', cikey, node_id, scope_id, count_id), 'activity', process_id, cikey,
			w.modify_date, message
		FROM work_item w JOIN cube_instance USING (cikey)
		LEFT JOIN wi_exception USING (cikey, node_id, scope_id, count_id) WHERE w.state = 1),
	instances AS (SELECT cikey id, process_id process, domain_id domain, title, parent_id, root_id, creation_date,
		state < 5 open, ` + stateNameSQL + ` state,
		CASE WHEN state = 1 AND cikey IN (SELECT owner FROM queue WHERE since < ` + stuckBefore + `) THEN 'troubled'
			WHEN state = 1 THEN 'running' WHEN state = 2 THEN 'suspended' WHEN state = 5 THEN 'completed'
			WHEN state = 6 THEN 'failed' ELSE 'cancelled' END class
		FROM cube_instance JOIN domain USING (domain_ref)) `
}

func TestReadCommandsAgreeWithEachOtherAndWithSQL(t *testing.T) {
	testenv.SkipIfShort(t)
	testClient := newClient(t)
	configText, _ := testClient.startHeadlessDemo(t, "--instances", "6000", "--days", "3")
	// No item's age is near min_age, so no verdict changes during the test.
	testClient.writeConfig(t, strings.Replace(configText, "demo = true", "demo = true\nmin_age = '2h'", 1))
	db := testClient.openDemoDatabase(t)
	db.lockDemoDatabase(t)

	until := time.Now().Add(-time.Minute).Truncate(15 * time.Minute)
	since := until.Add(-20 * time.Hour)
	windowFlags := " --since " + since.UTC().Format(time.RFC3339) + " --until " + until.UTC().Format(time.RFC3339)
	stuckBefore := formatEngineTime(time.Now().Add(-2 * time.Hour))
	inWindowSQL := "creation_date >= " + formatEngineTime(since) + " AND creation_date < " + formatEngineTime(until)
	olderOpenSQL := "open AND creation_date < " + formatEngineTime(since)
	instancesSQL := "SELECT id, process, state, class, title, parent_id, " + buildRFC3339SQL("creation_date") +
		" started FROM instances WHERE "
	const orderByNewestSQL = " ORDER BY creation_date DESC"
	tasksSQL := "SELECT taskid id, title, coalesce(state, 'COMPLETED') state, instanceid instance_id, " +
		buildRFC3339SQL("createddate") + " created FROM wftask"
	member := db.queryRecords(t, `SELECT cikey, root_id, title FROM cube_instance JOIN wi_exception USING (cikey)
		WHERE process_id = 'ChargeCard' LIMIT 1`)[0]
	key := strings.Fields(member["title"])[1]

	for command, query := range map[string]string{
		"states" + windowFlags: fmt.Sprintf(`SELECT process, domain, state, class, sum(%s) count, sum(%s) older
			FROM instances WHERE %[1]s OR %[2]s GROUP BY 1, 2, 3, 4`, inWindowSQL, olderOpenSQL),
		"arrivals" + windowFlags: fmt.Sprintf(`, buckets(at) AS (
				SELECT %s UNION ALL SELECT datetime(at, '+15 minutes') FROM buckets LIMIT 80)
			SELECT %s start, (SELECT count(*) FROM cube_instance
				WHERE creation_date >= at AND creation_date < datetime(at, '+15 minutes')) count
			FROM buckets ORDER BY at`, formatEngineTime(since), buildRFC3339SQL("at")),
		"instances" + windowFlags: instancesSQL + inWindowSQL + orderByNewestSQL +
			" LIMIT 1000",
		"instances --limit 0 --roots" + windowFlags: instancesSQL + inWindowSQL + " AND parent_id IS NULL" +
			orderByNewestSQL,
		"instances --older" + windowFlags: instancesSQL + olderOpenSQL + orderByNewestSQL,
		"instances --class troubled" + windowFlags: instancesSQL + inWindowSQL + " AND class = 'troubled'" +
			orderByNewestSQL,
		"instances --process NotifyCustomer" + windowFlags: instancesSQL + inWindowSQL +
			" AND process = 'NotifyCustomer'" + orderByNewestSQL,
		"instances --search " + key: instancesSQL + "root_id = '" + member["root_id"] + "'",
		"tree " + member["cikey"]: `, tree(id, depth) AS (SELECT ` + member["root_id"] + `, 0
				UNION ALL SELECT i.id, depth + 1 FROM instances i JOIN tree ON i.parent_id = tree.id)
			SELECT id, parent_id, depth, process, state, class FROM tree JOIN instances USING (id)`,
		"recovery": "SELECT id, kind, process, " + buildRFC3339SQL("since") + " since, iif(since < " + stuckBefore +
			", 'stuck', 'in-flight') verdict, cause FROM queue ORDER BY queue.since",
		"recovery causes --process ChargeCard --process PostToLedger": "SELECT process, count(*) count, " +
			buildRFC3339SQL("min(since)") + " since FROM queue WHERE kind = 'activity' GROUP BY process",
		"tasks --limit 0":  tasksSQL,
		"tasks --orphaned": tasksSQL + " WHERE " + isOrphanedSQL,
	} {
		t.Run(strings.TrimSuffix(command, windowFlags), func(t *testing.T) {
			expected := db.queryRecords(t, buildDemoViews(stuckBefore)+query)
			actual := testClient.listInEveryFormat(t, strings.Fields(command))
			require.NotEmpty(t, expected)
			if strings.Contains(query, "ORDER BY") {
				require.Equal(t, expected, projectColumns(expected[0], actual))
			} else {
				require.ElementsMatch(t, expected, projectColumns(expected[0], actual))
			}
		})
	}
}

// projectColumns returns records with only the columns of sample.
func projectColumns(sample record, records []record) (projectedRecords []record) {
	for _, r := range records {
		row := record{}
		for name := range sample {
			if cellValue, found := r[name]; found {
				row[name] = cellValue
			}
		}
		projectedRecords = append(projectedRecords, row)
	}
	return projectedRecords
}

// listInEveryFormat returns the rows that the command args prints, and asserts that the JSON, CSV and table formats
// have equal values.
func (c *client) listInEveryFormat(t *testing.T, args []string) []record {
	runInFormat := func(format string) string { return c.runCommand(t, append(args, "--output", format)...) }
	records := parseJSONRows(t, runInFormat("json"))
	cells, err := csv.NewReader(strings.NewReader(runInFormat("csv"))).ReadAll()
	require.NoError(t, err)
	require.Equal(t, records, parseCells(cells), "JSON and CSV")

	cells = nil
	for _, line := range splitLines(runInFormat("table")) {
		cells = append(cells, columnSeparatorPattern.Split(strings.TrimSpace(line), -1))
	}
	tableRecords := parseCells(cells)
	require.Len(t, tableRecords, len(records))
	for i, row := range tableRecords {
		for name, cell := range row {
			require.Equal(t, formatTableCell(records[i][name]), cell, "row %d of the table, column %s", i, name)
		}
	}
	return records
}

var columnSeparatorPattern = regexp.MustCompile(`\s{2,}`)

func formatTableCell(cellValue string) string {
	if timestamp, err := time.Parse(time.RFC3339, cellValue); err == nil {
		return timestamp.Format(time.DateTime)
	} else if cellValue == "" {
		return "-"
	}
	return cellValue
}

func parseCells(cells [][]string) (records []record) {
	for _, values := range cells[1:] {
		r := record{}
		for i, name := range cells[0] {
			r[strings.ToLower(name)] = values[i]
		}
		records = append(records, r)
	}
	return records
}

// parseJSONRows decodes the JSON array in jsonText, and asserts that ids are strings and counts are numbers.
func parseJSONRows(t *testing.T, jsonText string) (records []record) {
	var objects []map[string]any
	decoder := json.NewDecoder(strings.NewReader(jsonText))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&objects))
	for _, object := range objects {
		r := record{}
		for name, fieldValue := range object {
			r[name] = ""
			if fieldValue == nil {
				continue
			}
			r[name] = fmt.Sprint(fieldValue)
			require.NotEmpty(t, r[name], "an absent %s is null", name)
			if name == "id" || strings.HasSuffix(name, "_id") {
				require.IsType(t, "", fieldValue, name)
			} else if name == "count" || name == "older" || name == "depth" {
				require.IsType(t, json.Number(""), fieldValue, name)
			}
		}
		records = append(records, r)
	}
	return records
}
