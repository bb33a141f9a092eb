package oraclebpel_test

import (
	"testing"

	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture/oraclefixture"
)

// internal/test/oraclesql runs the suite in the Oracle dialect, and also parses its statements.
func TestConformance(t *testing.T) {
	databases := map[string]conformance.DatabaseFactory{"postgres": conformance.CreatePostgres,
		"sqlite": conformance.CreateSQLite}
	for name, createDatabase := range databases {
		for _, layoutFixture := range oraclefixture.All {
			t.Run(name+"/"+layoutFixture.Name, func(t *testing.T) {
				t.Parallel()
				conformance.Run(t, layoutFixture, createDatabase)
			})
		}
	}
}
