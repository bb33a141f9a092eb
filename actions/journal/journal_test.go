package journal_test

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/journal"
	"bpmtop/datasource"
)

// Each AppendRecords call opens and locks the file, so goroutines contend for the lock as processes do.
func TestConcurrentAppendsDoNotInterleave(t *testing.T) {
	j, ids := journal.New(t.TempDir()), slices.Repeat([]string{"0123456789"}, 10_000)
	var writerGroup sync.WaitGroup
	for writerIndex := range 4 {
		writerGroup.Go(func() {
			for recordIndex := range 10 {
				record := journal.Record{Run: fmt.Sprint(writerIndex), Event: journal.Outcome, Count: recordIndex,
					IDs: ids}
				assert.NoError(t, j.AppendRecords(record))
			}
		})
	}
	writerGroup.Wait()
	nextCounts := map[string]int{}
	corruptCount, err := j.Read("", func(record journal.Record) error {
		assert.Equal(t, nextCounts[record.Run], record.Count)
		assert.Len(t, record.IDs, len(ids))
		nextCounts[record.Run]++
		return nil
	})
	require.NoError(t, err)
	assert.Zero(t, corruptCount)
	assert.Equal(t, map[string]int{"0": 10, "1": 10, "2": 10, "3": 10}, nextCounts)
}

func TestTruncatedLineDoesNotCorruptNextRecord(t *testing.T) {
	j := journal.New(t.TempDir())
	require.NoError(t, j.AppendRecords(journal.Record{Run: "truncated", Event: journal.Outcome}))
	line, err := os.ReadFile(j.Path)
	require.NoError(t, err)
	for truncatedLength := 1; truncatedLength < len(line)-1; truncatedLength++ {
		require.NoError(t, os.WriteFile(j.Path, line[:truncatedLength], 0o600))
		require.NoError(t, j.AppendRecords(journal.Record{Run: "complete", Event: journal.Outcome}))
		runs, corruptCount, err := j.SummarizeRuns("")
		require.NoError(t, err)
		require.Len(t, runs, 1)
		require.Equal(t, "complete", runs[0].BeginRecord.Run)
		require.Equal(t, 1, corruptCount)
	}
}

func TestSummaryCountsLastOutcomePerID(t *testing.T) {
	j := journal.New(t.TempDir())
	require.NoError(t, j.AppendRecords(
		journal.Record{Run: "r", Event: journal.Begin},
		journal.Record{Run: "r2", Event: journal.End},
		journal.Record{Run: "r", Event: journal.Sending, IDs: []string{"a", "b", "c"}, To: 3},
		journal.Record{Run: "r", Event: journal.Outcome, IDs: []string{"a", "b"}, Outcome: datasource.OutcomeQueued},
		journal.Record{Run: "r", Event: journal.Outcome, IDs: []string{"a"}, Outcome: datasource.OutcomeDone}))
	runs, _, err := j.SummarizeRuns("r")
	require.NoError(t, err)
	require.Len(t, runs, 1)
	assert.Equal(t, map[datasource.Outcome]int{"done": 1, "queued": 1, "unknown": 1}, runs[0].Counts)
	assert.Equal(t, []string{"c"}, runs[0].PendingIDs)
	assert.Zero(t, runs[0].EndRecord)
}

func TestNewerFormatVersionIsRejected(t *testing.T) {
	j := journal.New(t.TempDir())
	require.NoError(t, os.WriteFile(j.Path, []byte(`{"version":2,"ids":7}`+"\n"), 0o600))
	_, _, err := j.SummarizeRuns("")
	assert.ErrorContains(t, err, "format version 2")
}
