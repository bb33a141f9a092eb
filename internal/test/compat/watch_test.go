package compat

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startWatch executes setupSQL and runs `bpmtop watch` on "soa" until the test ends. receiveDigest blocks until the
// next digest. The rule "backlog" is firing in the stored checkpoint, but not with the configured threshold.
func (e testEnv) startWatch(setupSQL string) (receiveDigest func() string) {
	digests := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a truncated body fails the comparison
		digests <- string(body)
	}))
	e.Cleanup(server.Close)
	db := e.addOracleBPELTarget("refresh = '200ms'", "budget = '100%'",
		"rules = [{name = 'backlog', stuck = 100}]",
		fmt.Sprintf("watch = {interval = '1s', webhook = {url = %q}}", server.URL))
	e.execSQL(db, setupSQL)
	command := e.newCommand("watch")
	command.Stderr = e.Output()
	require.NoError(e, command.Start())
	e.Cleanup(func() { _ = command.Wait() })
	return func() string {
		select {
		case digest := <-digests:
			return digest
		case <-time.After(commandTimeout):
			require.FailNow(e, "no digest was delivered", "timeout: %s", commandTimeout)
			return ""
		}
	}
}

func TestWatchDeliversStoredDigestsAndResumesFromCheckpoint(t *testing.T) {
	env := newTestEnv(t)
	var storedDigests []string
	for _, name := range env.listFiles("state/watch-soa/webhook/*.json", 3) {
		storedDigests = append(storedDigests, env.readFile(name))
	}
	// Insert an instance that failed after checkpointTime and within the watch's 24-hour lookback.
	checkpointTime := time.Date(2027, 1, 8, 11, 59, 4, 0, time.UTC)
	failureTime := time.Now().UTC().Add(-min(time.Since(checkpointTime), 23*time.Hour))
	receiveDigest := env.startWatch(fmt.Sprintf(`INSERT INTO cube_instance
		(cikey, state, creation_date, modify_date, domain_ref, process_id, revision_tag)
		VALUES (7, 6, '%[1]s', '%[1]s', 0, 'Order', '1.0')`, failureTime.Format(time.DateTime)))

	for _, storedDigest := range storedDigests {
		requireStoredFields(t, storedDigest, receiveDigest())
	}
	expectedTexts := map[string]string{
		"bookmark.starts":  `"kind":"started","process":"shop/Order"`,
		"bookmark.endings": `"kind":"failed","process":"shop/Order"`,
		"firing":           `"rule":"backlog","state":"resolved"`,
		"watched":          "No watch ran for",
	}
	var newDigests string
	for checkpointField, expectedText := range expectedTexts {
		t.Logf("waiting for %s, which depends on the checkpoint's %s", expectedText, checkpointField)
		for !strings.Contains(newDigests, expectedText) {
			newDigests += receiveDigest()
		}
	}
}
