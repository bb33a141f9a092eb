package compat

import (
	"encoding/json"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/actions/journal"
)

func TestJournalCommandPrintsStoredRuns(t *testing.T) {
	env := newTestEnv(t)
	env.addOracleBPELTarget()
	requireStoredFields(t, env.readFile("journal-output/runs.json"), env.runCommand(0, "journal", "--output", "json"))
	for _, name := range env.listFiles("journal-output/2*.json", 5) {
		runID := strings.TrimSuffix(path.Base(name), ".json")
		requireStoredFields(t, env.readFile(name), env.runCommand(0, "journal", runID, "--output", "json"))
	}
}

// The journal command does not print every field, so this test decodes and encodes each record.
func TestJournalRecordsKeepEveryField(t *testing.T) {
	env := newTestEnv(t)
	var encodedJSON strings.Builder
	corruptCount, err := journal.New(env.resolvePath("state")).Read("", func(record journal.Record) error {
		switch {
		case record.Summary == nil:
		case record.Action == "inject":
			record.Summary = reencodeJSON[actions.LoadSummary](t, record.Summary)
		default:
			record.Summary = reencodeJSON[actions.Totals](t, record.Summary)
		}
		return json.NewEncoder(&encodedJSON).Encode(record)
	})
	require.NoError(t, err)
	require.Zero(t, corruptCount)
	requireStoredFields(t, env.readFile("state/journal.jsonl"), encodedJSON.String())
}

// reencodeJSON decodes storedJSON as a T and encodes it again, which drops the fields that T does not declare.
func reencodeJSON[T any](t *testing.T, storedJSON []byte) []byte {
	var decodedValue T
	require.NoError(t, json.Unmarshal(storedJSON, &decodedValue))
	encodedJSON, err := json.Marshal(decodedValue)
	require.NoError(t, err)
	return encodedJSON
}
