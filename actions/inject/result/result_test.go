package result

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/pace"
)

var testStartTime = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

// recordRun returns a 10-second run with one request per latency in minMillis..maxMillis. Every tenth request fails.
func recordRun(runID string, minMillis, maxMillis int) Result {
	recorder := NewRecorder([]string{"start"})
	for latencyMillis := minMillis; latencyMillis <= maxMillis; latencyMillis++ {
		request := Request{IsFirst: true, Redact: strings.TrimSpace,
			Latency: time.Duration(latencyMillis) * time.Millisecond}
		if latencyMillis%10 == 0 {
			request.Failure = &Failure{Kind: HTTPStatus, Code: "500"}
		}
		recorder.RecordRequest(request)
	}
	return recorder.FillCounts(Result{Run: runID, Started: testStartTime, Seconds: 10, StopReason: Finished})
}

func writeTempFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "result.json")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestMergedFilesEqualOneRun(t *testing.T) {
	var shardResults []Result
	for i, shardResult := range []Result{recordRun("a", 1, 900), recordRun("b", 901, 1000)} {
		shardResult.Shards = []string{strconv.Itoa(i) + "/3"}
		shardResult.Engine = &EngineCounts{Completed: 2, Duration: shardResult.Latency}
		var buffer bytes.Buffer
		require.NoError(t, Write(&buffer, shardResult))
		decodedResult, err := Read(writeTempFile(t, buffer.Bytes()))
		require.NoError(t, err)
		shardResults = append(shardResults, decodedResult)
	}
	mergedResult, err := Merge(shardResults)
	require.NoError(t, err)

	expected := recordRun("a+b", 1, 1000)
	expected.Shards, expected.Engine = []string{"0/3", "1/3"}, &EngineCounts{Completed: 4, Duration: expected.Latency}
	assert.Equal(t, expected, mergedResult)
	assert.InDelta(t, 990, float64(mergedResult.Latency.P99), 1)
	assert.Equal(t, []string{"2/3"}, mergedResult.MissingShards())

	_, err = Merge([]Result{mergedResult, shardResults[0]})
	assert.ErrorContains(t, err, "run a is specified twice")
}

func TestReadRejectsInvalidFiles(t *testing.T) {
	for content, expected := range map[string]string{
		`{"format":2}`:     "upgrade bpmtop",
		`{"sent":1}`:       "not a complete result file",
		`{"format":1,"run`: "not a complete result file",
	} {
		_, err := Read(writeTempFile(t, []byte(content)))
		assert.ErrorContains(t, err, expected)
	}
}

func TestGroupsOfFailuresAreBounded(t *testing.T) {
	recorder := NewRecorder([]string{"start"})
	for i := range 1000 {
		fault := &Failure{Kind: SOAPFault, Code: strconv.Itoa(i)}
		recorder.RecordRequest(Request{Failure: fault, Redact: strings.TrimSpace})
	}
	failures := recorder.FillCounts(Result{}).Failures
	assert.Len(t, failures, maxFailureGroups+1)
	assert.Equal(t, Failure{Step: "start", Kind: SOAPFault, Code: "others", Count: 950}, failures[0])
}

func TestOnlyStoredTextIsRedacted(t *testing.T) {
	recorder := NewRecorder([]string{"start"})
	var redactedTexts []string
	redactText := func(text string) string { redactedTexts = append(redactedTexts, text); return text }
	for range 100 {
		recorder.RecordRequest(Request{Redact: redactText})
		busyFault := &Failure{Kind: SOAPFault, Code: "Server", Example: "busy"}
		recorder.RecordRequest(Request{Failure: busyFault, Redact: redactText})
	}
	assert.Equal(t, []string{"Server", "busy"}, redactedTexts)
}

func TestThresholdsListViolations(t *testing.T) {
	runResult := recordRun("a", 1, 1000)
	runResult.Engine = &EngineCounts{Followed: 900, Completed: 891}
	assert.Empty(t, Thresholds{}.ListViolations(runResult))
	assert.Empty(t, Thresholds{new(pace.Fraction(100_000)), time.Second, 100, 990_000}.ListViolations(runResult))
	assert.Len(t,
		Thresholds{new(pace.Fraction(99_000)), 900 * time.Millisecond, 101, 991_000}.ListViolations(runResult), 4)
	assert.Equal(t, []string{"no request succeeded"}, Thresholds{}.ListViolations(recordRun("a", 10, 10)))
	assert.Len(t, Thresholds{MinCompleted: 1}.ListViolations(recordRun("a", 1, 1)), 1, "completed count is unknown")
}
