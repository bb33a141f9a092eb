package compat

import (
	"testing"
)

// Merging one result must reproduce it, histograms included.
func TestLoadResultsKeepEveryField(t *testing.T) {
	expectedExitCodes := map[string]int{
		"results/followed.json":     1, // shard 2/2 is missing
		"results/failed.json":       1, // no request succeeded
		"results/follow-error.json": 0,
	}
	for name, expectedExitCode := range expectedExitCodes {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			env.runCommand(expectedExitCode, "inject", "merge", name, "--results", "merged.json")
			requireStoredFields(t, env.readFile(name), env.readFile("merged.json"))
		})
	}
}
