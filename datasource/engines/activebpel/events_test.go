package activebpel_test

import (
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"bpmtop/actions/journal"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/activebpel"
	"bpmtop/datasource/eventstream"
	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/target"
	"bpmtop/internal/test/testenv"
)

// connectWithListener returns a function that waits for count more events, and returns their kinds by instance ID.
func (env *testEnv) connectWithListener() func(expectedCount int) map[string]string {
	env.config.Listen = "0"
	env.connectSource(true)
	env.Len(env.Listeners(), 1)
	offset := eventstream.Offset{Starts: time.Now().Add(-time.Hour)}
	stream := eventstream.New(env.Source, eventstream.Options{From: offset})
	return func(expectedCount int) map[string]string {
		events, receivedCount := map[string]string{}, 0
		testenv.WaitUntil(env.t, "the expected events are received", func() bool {
			env.NoError(stream.Drain(env.t.Context(), func(event datasource.Event) {
				events[event.InstanceID] = strings.TrimSpace(events[event.InstanceID] + " " + string(event.Kind))
				receivedCount++
			}))
			return receivedCount >= expectedCount
		})
		env.Zero(stream.DroppedCount())
		return events
	}
}

func TestEventsAreDeliveredOnceAfterListenerRemoval(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	existingPID := env.Start(orderProcess, 0)
	waitForEvents := env.connectWithListener()
	pid := env.Start(orderProcess, 0)
	env.Equal(fakeactivebpel.Running, env.Get(pid).State, "the listener must respond with false")
	env.Suspend(pid)
	env.Resume(pid)
	env.End(pid, fakeactivebpel.Faulted)
	env.Equal(map[string]string{formatPID(pid): "started suspended resumed failed"}, waitForEvents(4))

	env.RemoveListeners()
	unreportedPID := env.Start(orderProcess, 0)
	env.End(unreportedPID, fakeactivebpel.Completed)
	env.Equal(map[string]string{formatPID(unreportedPID): "started ended"}, waitForEvents(2))
	testenv.WaitUntil(t, "the listener is registered again", func() bool { return len(env.Listeners()) == 1 })
	env.RaiseFault(existingPID, "refused")
	env.ElementsMatch([]string{"suspended", "stuck"}, strings.Fields(waitForEvents(2)[formatPID(existingPID)]))

	env.NoError(env.Close())
	env.Empty(env.Listeners())
}

func TestOutdatedProcessListCausesNoEvents(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{DeferListWrites: true})
	pid := env.Start(orderProcess, 0)
	waitForEvents := env.connectWithListener()
	env.Suspend(pid)
	env.Equal(map[string]string{formatPID(pid): "suspended"}, waitForEvents(1))
	gracePeriodEnd := time.Now().Add(activebpel.CallbackGracePeriod)
	testenv.WaitUntil(t, "the callback no longer takes precedence",
		func() bool { return time.Now().After(gracePeriodEnd) })
	listCount := env.countCalls("getProcessList")
	testenv.WaitUntil(t, "ten more polls", func() bool { return env.countCalls("getProcessList") > listCount+9 })
	env.Equal(map[string]int{"urn:shop/Order suspended": 1}, env.countStates())

	env.FlushList()
	markerPID := env.Start(orderProcess, 0)
	env.Equal(map[string]string{formatPID(markerPID): "started"}, waitForEvents(1))
}

func TestEndOfDeletedInstanceIsReported(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{DeleteEnded: true})
	waitForEvents := env.connectWithListener()
	pid := env.Start(orderProcess, 0)
	env.End(pid, fakeactivebpel.Completed)
	env.Equal(map[string]string{formatPID(pid): "started ended"}, waitForEvents(2))
}

func TestConcurrentCallbacksAreNotLost(t *testing.T) {
	const senderCount, cycleCount = 20, 250
	env := newTestEnv(t, fakeactivebpel.Options{})
	env.config.Refresh.Duration = time.Hour // prevents a poll or a renewal from masking a lost callback
	waitForEvents := env.connectWithListener()
	var group sync.WaitGroup
	for range senderCount {
		group.Go(func() {
			pid := env.Start(orderProcess, 0)
			for range cycleCount {
				env.Suspend(pid)
				env.Resume(pid)
			}
		})
	}
	group.Wait()
	events := waitForEvents(senderCount * (2*cycleCount + 1))
	env.Len(events, senderCount)
	for _, eventKinds := range events {
		env.Equal("started"+strings.Repeat(" suspended resumed", cycleCount), eventKinds)
	}
}

func TestListenerRequiresSecretAndIgnoresInvalidBodies(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	waitForEvents := env.connectWithListener()
	url := env.Listeners()[0]
	postCallback := func(url, body string) (int, string) {
		response, err := http.Post(url, "text/xml", strings.NewReader(body))
		env.NoError(err)
		defer response.Body.Close()
		responseBody, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(responseBody)
	}
	buildCallback := func(paddingBytes int) string {
		return "<Envelope><Body><AesEngineEventHandlerInput><processId>99</processId><eventType>4</eventType>" +
			strings.Repeat(" ", paddingBytes) + "</AesEngineEventHandlerInput></Body></Envelope>"
	}
	status, _ := postCallback(strings.TrimSuffix(url, path.Base(url))+"guess", buildCallback(0))
	env.Equal(http.StatusNotFound, status)
	alertBody := strings.ReplaceAll(buildCallback(0), "EventHandler", "AlertHandler")
	for _, body := range []string{"not XML", buildCallback(1 << 20), alertBody} {
		status, responseBody := postCallback(url, body)
		env.Equal(http.StatusOK, status)
		env.Contains(responseBody, "<response>false</response>")
	}
	pid := env.Start(orderProcess, 0)
	env.Equal(map[string]string{formatPID(pid): "started"}, waitForEvents(1), "invalid callbacks produce no events")
}

func TestListenerRegistrationIsJournalled(t *testing.T) {
	env := newTestEnv(t, fakeactivebpel.Options{})
	runJournal := journal.New(env.config.StateDir)
	readSingleRun := func() *journal.Run {
		runs, _, err := runJournal.SummarizeRuns("")
		env.NoError(err)
		env.Len(runs, 1)
		return runs[0]
	}
	env.connectWithListener()
	beginRecord := readSingleRun().BeginRecord
	env.Equal([]string{"test", "listen"}, []string{beginRecord.Target, beginRecord.Action})
	env.Regexp(`at 127.0.0.1:[1-9]\d+$`, beginRecord.Selection)
	env.Zero(readSingleRun().EndRecord)
	env.NoError(env.Close())
	env.Equal(journal.End, readSingleRun().EndRecord.Event)

	env.NoError(os.Remove(runJournal.Path))
	env.NoError(os.Mkdir(runJournal.Path, 0o700))
	_, err := target.Open(t.Context(), env.config, target.Options{Follow: true})
	env.ErrorContains(err, "cannot write the journal")
	env.Empty(env.Listeners())
}
