package ibmbpc_test

import (
	"testing"

	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture/ibmfixture"
)

var databases = map[string]conformance.DatabaseFactory{
	"postgres": conformance.CreatePostgres, "sqlite": conformance.CreateSQLite,
	"oracle": conformance.StartFakeOracle,
}

// TestConformance uses one layout for each database. The other tests cover every combination.
func TestConformance(t *testing.T) {
	layouts := map[string]ibmfixture.Layout{
		"postgres": ibmfixture.V85, "sqlite": ibmfixture.V85, "oracle": ibmfixture.V51,
	}
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, layout.Fixture(), databases[name])
		})
	}
}
