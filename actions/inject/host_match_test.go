package inject

import (
	"context"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/actions"
	"bpmtop/actions/inject/scenario"
)

// fixedResolver resolves every name to the same address, as for hosts behind one load balancer.
type fixedResolver struct{}

func (fixedResolver) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("::ffff:192.0.2.1")}, nil
}

func TestIsSameHost(t *testing.T) {
	for hostPair, expected := range map[[2]string]bool{
		{"localhost", "127.0.0.1"}: true, {"a.localhost.", "::1"}: true, {"0.0.0.0", "::ffff:127.0.0.2"}: true,
		{"soa.example.", "soa.example"}: true, {"soa", "soa.example"}: true, {"soa.example", "192.0.2.1"}: true,
		{"soa.example", "192.0.2.2"}: false, {"dev.example", "soa.example"}: false, {"soa", "soa2.example"}: false,
		{"soa.example", "localhost"}: false,
	} {
		assert.Equal(t, expected, isSameHost(t.Context(), fixedResolver{}, hostPair[0], hostPair[1]), hostPair)
		assert.Equal(t, expected, isSameHost(t.Context(), fixedResolver{}, hostPair[1], hostPair[0]), hostPair)
	}
}

func newProductionTarget(t *testing.T, name string, urls ...string) GuardedTarget {
	target := actions.Target{Name: name, Writable: true, Production: true, StateDir: t.TempDir()}
	return GuardedTarget{actions.NewExecutor(target), urls}
}

func TestTargetMatchUsesDefaultPortsAndIgnoresCase(t *testing.T) {
	guards := Guards{Targets: []GuardedTarget{
		newProductionTarget(t, "plain", "http://localhost/api"),
		newProductionTarget(t, "secure", "", "https://127.0.0.1:443"),
	}}
	for url, expected := range map[string][]string{
		"HTTP://LOCALHOST:080/x": {"plain"},
		"https://[::1]/{{key}}":  {"secure"},
		"http://localhost:443":   {"secure"},
		"http://localhost:81":    nil,
	} {
		plan := preparePlan(t, Spec{Scenario: Scenario{Steps: []scenario.Step{{URL: url}}}, Guards: guards})
		assert.Equal(t, expected, plan.TargetNames(), url)
	}
}

func TestStartRequiresAllProductionNamesAndRejectsReuse(t *testing.T) {
	server := startServer(t, nil)
	spec := server.newSpec(1, scenario.Step{})
	spec.Guards.Targets = []GuardedTarget{newProductionTarget(t, "a", server.URL),
		newProductionTarget(t, "b", server.URL)}
	plan := preparePlan(t, spec)
	_, err := plan.StartRun(t.Context(), actions.Confirmation{TypedName: "a"}, nil)
	assert.ErrorContains(t, err, "b is production")

	run, err := plan.StartRun(t.Context(), actions.Confirmation{TypedName: "a,b"}, nil)
	if assert.NoError(t, err) {
		assert.EqualValues(t, 1, waitForResult(t, run).OK)
	}
	_, err = plan.StartRun(t.Context(), actions.Confirmation{TypedName: "a,b"}, nil)
	assert.True(t, actions.IsRejected(err))
}
