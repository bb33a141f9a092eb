package digest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
)

var testTime = time.Date(2026, time.March, 11, 12, 0, 0, 0, time.UTC)

func newEvent(eventKind datasource.EventKind, process string, id int, detail string) datasource.Event {
	return datasource.Event{
		Kind: eventKind, Time: testTime, Process: datasource.Process{Name: process},
		InstanceID: strconv.Itoa(id), Detail: detail,
	}
}

func TestHeadlineAndBodyFormat(t *testing.T) {
	var c Collector
	c.AddNote("It waited.")
	_, hasDigest := c.BuildDigest("prod", testTime, testTime)
	require.False(t, hasDigest, "a note alone must not produce a digest")

	c.Add(newEvent(datasource.EventStarted, "Order", 1, ""))
	c.Add(newEvent(datasource.EventStuck, "Pay\r\nFAILED: 9\x1b[2J", 2, "no answer to order 17"))
	c.Add(newEvent(datasource.EventStuck, "Pay\r\nFAILED: 9\x1b[2J", 3, "no answer to order 18"))
	c.Add(datasource.Event{Kind: datasource.EventStuck, ItemID: "guid"})
	c.AddAlert(Alert{Rule: "stuck", State: Firing, Severity: "critical", Time: testTime, Message: "3 stuck items"})
	c.AddDroppedEvents(4)
	d, _ := c.BuildDigest("prod", testTime, testTime.Add(time.Minute))
	require.Equal(t, "prod: CRITICAL stuck; 3 stuck, 1 started; some were dropped", d.Text)
	require.Equal(t, `prod, from 2026-03-11 12:00:00 to 2026-03-11 12:01:00 +00:00

DROPPED before this digest: 0 digests, 4 events and 0 alerts

CRITICAL stuck, at 12:00:00
  3 stuck items

STUCK: 3
  2 x Pay� FAILED: 9�[2J: no answer to order #
      2 3
  1 x (no process)
      items guid

STARTED: 1
  1 x Order
      1

Note: It waited.
`, d.Body())
	_, hasDigest = c.BuildDigest("prod", testTime, testTime)
	require.False(t, hasDigest)
}

func TestDigestSizeIsBoundedAndCountsAreExact(t *testing.T) {
	var collector Collector
	const eventCount = 200_000
	for n := range eventCount {
		collector.Add(newEvent(datasource.EventStarted, fmt.Sprint("P", n%5000), n, ""))
	}
	for n := range 1000 {
		collector.AddAlert(Alert{Rule: "flapping", State: []string{Firing, Resolved}[n%2]})
	}
	collector.Add(newEvent(datasource.EventFailed, "Last", 424242, "faulted"))
	intervalDigest, _ := collector.BuildDigest("prod", testTime, testTime)

	require.Equal(t, map[datasource.EventKind]int{"started": eventCount, "failed": 1}, intervalDigest.Counts)
	for _, g := range intervalDigest.Groups {
		require.Equal(t, g.Count, len(g.InstanceIDs)+g.UnlistedCount)
	}
	require.Equal(t, 1000, len(intervalDigest.Alerts)+intervalDigest.Dropped.Alerts)
	require.Equal(t, Resolved, intervalDigest.Alerts[len(intervalDigest.Alerts)-1].State)
	encodedDigest, err := json.Marshal(intervalDigest)
	require.NoError(t, err)
	require.Less(t, len(encodedDigest), 200_000)
	intervalDigest.Alerts = nil
	require.Contains(t, intervalDigest.Body(), "424242", "start events must not displace a failure")
	require.Less(t, strings.Count(intervalDigest.Body(), "\n"), 60)
}
