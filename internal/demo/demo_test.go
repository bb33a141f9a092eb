package demo_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/soap"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/demo"
	"bpmtop/internal/test/testenv"
)

// testEnv is a running demo and a separate connection to its database.
type testEnv struct {
	*demo.Demo
	t  *testing.T
	db *sql.DB
}

func runWithDemo(t *testing.T, instanceCount int, runTest func(testEnv)) {
	var dir string
	options := demo.Options{Instances: instanceCount, Days: 2, Seed: 1}
	require.NoError(t, demo.Run(t.Context(), options, func(_ context.Context, runningDemo *demo.Demo) error {
		db, err := sql.Open("sqlite", runningDemo.DatabasePath()+"?_pragma=busy_timeout(10000)")
		require.NoError(t, err)
		defer db.Close()
		dir = runningDemo.Dir
		runTest(testEnv{runningDemo, t, db})
		return nil
	}))
	require.NoDirExists(t, dir)
}

func (s testEnv) countRows(fromClause string) (rowCount int) {
	require.NoError(s.t, s.db.QueryRow("SELECT count(*) FROM "+fromClause).Scan(&rowCount))
	return rowCount
}

func (s testEnv) waitForRowCount(expected int, fromClause string) {
	s.t.Helper()
	hasCount := func() bool { return s.countRows(fromClause) == expected }
	testenv.WaitUntil(s.t, fmt.Sprintf("%d rows in %s", expected, fromClause), hasCount)
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 50}}

// postRequest returns the fault code of the response, or "ok".
func (s testEnv) postRequest(service, body string) string {
	response, err := client.Post(s.URL+"/orabpel/shop/"+service+"/1.0", "text/xml", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	assert.NoError(s.t, err)
	fault := soap.FindFault(responseBody)
	if fault != nil {
		assert.Equal(s.t, http.StatusInternalServerError, response.StatusCode)
		return fault.Code
	}
	assert.Equal(s.t, http.StatusOK, response.StatusCode)
	return "ok"
}

func buildEnvelope(operation, key string) string {
	return fmt.Sprintf(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
		<s:Header><key>no</key></s:Header><s:Body><%s><key>%s</key></%[1]s></s:Body></s:Envelope>`, operation, key)
}

// sendLoad sends 50 × loopCount initiate requests, and counts the results of postRequest.
func (s testEnv) sendLoad(service string, loopCount int, getKey func(requestIndex int) string) map[string]int {
	var mu sync.Mutex
	var waitGroup sync.WaitGroup
	resultCounts := map[string]int{}
	for threadIndex := range 50 {
		waitGroup.Go(func() {
			for loopIndex := range loopCount {
				resultCode := s.postRequest(service, buildEnvelope("initiate", getKey(threadIndex*loopCount+loopIndex)))
				mu.Lock()
				resultCounts[resultCode]++
				mu.Unlock()
			}
		})
	}
	waitGroup.Wait()
	return resultCounts
}

func TestRequestCreatesOneInstanceWithItsKey(t *testing.T) {
	runWithDemo(t, 1, func(s testEnv) {
		require.Equal(t, "ok", s.postRequest("SubmitOrder", buildEnvelope("initiate", "a&lt;&amp;'é")))
		require.Equal(t, 1, s.countRows(`cube_instance JOIN ci_indexes USING (cikey)
			WHERE process_id = 'SubmitOrder' AND title = 'a<&''é' AND index_1 = title AND conversation_id = title`),
			"committed before the response")
		s.waitForRowCount(1, "cube_instance WHERE title = 'a<&''é' AND state = 5")
		require.Equal(t, "conflictingReceive", s.postRequest("SubmitOrder", buildEnvelope("initiate", "a&lt;&amp;'é")))
		require.Equal(t, 1, s.countRows("cube_instance WHERE title = 'a<&''é'"))
	})
}

func TestCallbackCorrelatesByKey(t *testing.T) {
	runWithDemo(t, 1, func(env testEnv) {
		require.Equal(t, "noMatchingReceive", env.postRequest("AwaitPayment", buildEnvelope("onPaid", "12")))
		require.Equal(t, "ok", env.postRequest("AwaitPayment", buildEnvelope("initiate", "12")))
		require.Equal(t, "ok", env.postRequest("AwaitPayment", buildEnvelope("initiate", "120")))
		env.waitForRowCount(2, "dlv_subscription WHERE operation_name = 'onPaid' AND state = 0")
		require.Equal(t, "ok", env.postRequest("AwaitPayment", buildEnvelope("onPaid", "12")))
		require.Equal(t, 1, env.countRows("cube_instance WHERE title = '12' AND state = 5"))
		require.Equal(t, 1, env.countRows("cube_instance WHERE title = '120' AND state = 1"))
	})
}

func TestVariedRequestsCompleteAndIdenticalOnesConflict(t *testing.T) {
	runWithDemo(t, 1, func(env testEnv) {
		getUniqueKey := func(requestIndex int) string { return fmt.Sprint("q", requestIndex) }
		require.Equal(t, map[string]int{"ok": 500}, env.sendLoad("RequestQuote", 10, getUniqueKey))
		env.waitForRowCount(500, `cube_instance a
			JOIN cube_instance b ON b.parent_id = a.cikey JOIN cube_instance c ON c.parent_id = b.cikey
			WHERE a.process_id = 'RequestQuote' AND c.process_id = 'ApproveQuote'
			AND a.state = 5 AND b.state = 5 AND c.state = 5`)
		require.Equal(t, 500, env.countRows("dlv_message WHERE operation_name = 'onQuote' AND state = 2"))
		getConstantKey := func(int) string { return "same" }
		expected := map[string]int{"ok": 1, "conflictingReceive": 499}
		require.Equal(t, expected, env.sendLoad("RequestQuote", 10, getConstantKey))
	})
}

func TestBadRequestsAreClientFaults(t *testing.T) {
	runWithDemo(t, 1, func(env testEnv) {
		soap12Envelope := strings.Replace(buildEnvelope("initiate", "k"),
			"http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope", 1)
		for name, body := range map[string]string{
			"empty":       "",
			"JSON":        `{"key": "k"}`,
			"no envelope": "<initiate><key>k</key></initiate>",
			"SOAP 1.2":    soap12Envelope,
			"no key":      buildEnvelope("initiate", " "),
			"long key":    buildEnvelope("initiate", strings.Repeat("k", 101)),
			"operation":   buildEnvelope("onPaid", "k"),
			"too large":   buildEnvelope("initiate", "k"+strings.Repeat(" ", 1<<20)),
		} {
			assert.Equal(t, "Client", env.postRequest("SubmitOrder", body), name)
		}
		require.Zero(t, env.countRows("cube_instance WHERE process_id = 'SubmitOrder'"))
	})
}

// recoverItems passes the IDs that query selects to demo.Recover, and returns its output.
func (s testEnv) recoverItems(query string) string {
	var itemLines string
	row := s.db.QueryRow(`SELECT group_concat(json_object('id', id), char(10)) FROM (` + query + `)`)
	require.NoError(s.t, row.Scan(&itemLines))
	var output bytes.Buffer
	require.NoError(s.t, demo.Recover(s.t.Context(), s.URL, strings.NewReader(itemLines), &output))
	return output.String()
}

func TestRecoverRetriesActivitiesAndMessages(t *testing.T) {
	const activityQuery = "SELECT cikey || '-' || node_id || '-' || scope_id || '-' || count_id AS id " +
		"FROM wi_exception WHERE message LIKE "
	const invokeQuery = "SELECT message_guid AS id FROM invoke_message WHERE state = 0 AND process_id = 'SyncCustomer'"
	const callbackQuery = "SELECT message_guid AS id FROM dlv_message WHERE state = 0"
	runWithDemo(t, 3000, func(env testEnv) {
		_, err := env.db.Exec(`CREATE TABLE blocked AS
			SELECT root_id FROM cube_instance JOIN wi_exception USING (cikey) WHERE message LIKE 'remoteFault%'`)
		require.NoError(t, err)
		blockedCount := env.countRows("blocked")
		require.Greater(t, blockedCount, 30)
		require.GreaterOrEqual(t, strings.Count(env.recoverItems(activityQuery+"'remoteFault%'"), `"queued"`),
			blockedCount)
		require.Equal(t, 14, strings.Count(env.recoverItems(activityQuery+"'bindingFault%'"), `"queued"`))
		require.Equal(t, 7, strings.Count(env.recoverItems(invokeQuery), `"queued"`))
		require.Equal(t, 4, strings.Count(env.recoverItems(callbackQuery), `"failed"`))
		require.Contains(t, env.recoverItems("SELECT 'nothing' AS id"), `"failed"`)

		env.waitForRowCount(7*blockedCount, "cube_instance WHERE root_id IN blocked AND state = 5")
		env.waitForRowCount(14, "wi_exception WHERE message LIKE 'bindingFault%' AND retry_count = 2")
		require.Zero(t, env.countRows("invoke_message WHERE state = 0 AND process_id = 'SyncCustomer'"))
	})
}

func TestHistoryHasEveryKindOfTask(t *testing.T) {
	runWithDemo(t, 3000, func(env testEnv) {
		const orphanCondition = "instanceid NOT IN (SELECT CAST(cikey AS text) FROM cube_instance)"
		for _, condition := range []string{"state = 'ASSIGNED'", "state IS NULL", "taskgroupid IS NOT NULL"} {
			assert.Positive(t, env.countRows("wftask WHERE "+condition+" AND "+orphanCondition), condition)
			assert.Positive(t, env.countRows("wftask WHERE "+condition+" AND NOT "+orphanCondition), condition)
		}
		for _, table := range tables.V10g.Tables() {
			assert.Positive(t, env.countRows(table.Name), table.Name)
		}
		assert.Zero(t, env.countRows("pragma_foreign_key_check"))
	})
}
