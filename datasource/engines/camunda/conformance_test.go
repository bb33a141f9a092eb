package camunda_test

import (
	"testing"

	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture/camundafixture"
)

// The tests against a real engine are in package activiti.
func TestConformance(t *testing.T) {
	conformance.Run(t, camundafixture.Fixture, conformance.CreatePostgres)
}

func TestConformanceInOracleDialect(t *testing.T) {
	conformance.Run(t, camundafixture.Fixture, conformance.StartFakeOracle)
}
