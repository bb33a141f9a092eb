package cli

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/result"
	"bpmtop/internal/demo"
	"bpmtop/internal/test/testenv/engine"
)

// getEngineCounts returns Accepted, Created, Completed, Failed, Open and Missing.
func getEngineCounts(t *testing.T, r result.Result) []int64 {
	require.NotNil(t, r.Engine)
	e := r.Engine
	return []int64{e.Accepted, e.Created, e.Completed, e.Failed, e.Open, e.Missing}
}

func TestInjectFollowsInstancesInDemo(t *testing.T) {
	options := demo.Options{Instances: 100, Days: 1, Seed: 1}
	require.NoError(t, demo.Run(t.Context(), options, func(_ context.Context, runningDemo *demo.Demo) error {
		configText, err := toml.Marshal(runningDemo.Config("unused"))
		require.NoError(t, err)
		env := newInjectEnv(t, string(configText))
		loadArgs := []string{
			"--scenario", "quote", "--threads", "100", "--loops", "50", "--wait", "1m", "--timeout", "2m", "--yes",
		}

		variedResult := env.runForResult(0, append(loadArgs, "--min-completed", "100%")...)
		assert.Equal(t, []int64{5000, 5000, 5000, 0, 0, 0}, getEngineCounts(t, variedResult))
		assert.Positive(t, variedResult.Engine.Duration.Max)

		duplicateResult := env.runForResult(0, append(loadArgs, "--duplicates", "100%")...)
		require.Len(t, duplicateResult.Failures, 1)
		assert.Equal(t, []any{result.SOAPFault, "conflictingReceive", int64(4999)},
			[]any{duplicateResult.Failures[0].Kind, duplicateResult.Failures[0].Code,
				duplicateResult.Failures[0].Count})
		assert.Equal(t, []int64{1, 1, 1, 0, 0, 0}, getEngineCounts(t, duplicateResult))

		callbackResult := env.runForResult(0,
			"--scenario", "payment", "--threads", "10", "--loops", "5", "--wait", "1m", "--yes")
		assert.Equal(t, []int64{50, 50, 50, 0, 0, 0}, getEngineCounts(t, callbackResult))

		orderURL := runningDemo.Config().Targets["demo"].Scenarios["order"].URL
		bodyFile := env.writeFile("order.xml", `<initiate xmlns="urn:bpmtop:demo"><key>A-1</key></initiate>`)
		addressingResult := env.runForResult(0, "--url", orderURL, "--soap-action", "initiate", "--addressing",
			"2005/08",
			"--body", bodyFile, "--vary", "key",
			"--follow", "index", "--loops", "20", "--wait", "1m", "--yes")
		assert.EqualValues(t, 20, addressingResult.Engine.Created)

		_, stderr, status := env.runCommand("--scenario", "order", "--follow", "colour", "--yes")
		assert.Equal(t, exitUsage, status)
		assert.Contains(t, stderr, "nothing was sent")
		return nil
	}))
}

const engineScenarios = `
[targets.lab.scenarios.paid]
steps = [
  { preset = "%[1]s-start", process = "invoice", variables = { amount = "{{int 1 500}}", rush = true, ` +
	`note = "<{{seq}}>" } },
  { preset = "%[1]s-correlate", message = "paid", variables = { by = "{{choice card|cash}}" } },
]
[targets.lab.scenarios.unpaid]
steps = [
  { preset = "%[1]s-start", process = "invoice", business_key = "unpaid & {{key}}" },
  { preset = "%[1]s-correlate", message = "paid", business_key = "nobody & {{key}}", retries = 2 },
]
[targets.lab.scenarios.tree]
steps = [{ preset = "%[1]s-start", process = "order" }]
`

// parcelsModel waits for three messages in parallel, each with a distinct correlation key.
const parcelsModel = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
  xmlns:camunda="http://camunda.org/schema/1.0/bpmn" targetNamespace="urn:bpmtop:lab">
<message id="shippedMessage" name="shipped"/>
<process id="parcels" isExecutable="true">
  <startEvent id="start"/>
  <sequenceFlow id="flow" sourceRef="start" targetRef="await"/>
  <receiveTask id="await" messageRef="shippedMessage">
    <extensionElements><camunda:inputOutput>
      <camunda:inputParameter name="parcel">${execution.processBusinessKey}-${loopCounter + 1}</camunda:inputParameter>
    </camunda:inputOutput></extensionElements>
    <multiInstanceLoopCharacteristics><loopCardinality>3</loopCardinality></multiInstanceLoopCharacteristics>
  </receiveTask>
</process>
</definitions>`

const parcelsScenario = `
[targets.lab.scenarios.parcels]
steps = [
  { preset = "camunda-start", process = "parcels" },
  { preset = "camunda-correlate", message = "shipped", fan_out = 3, ` +
	`correlation_keys = { parcel = "{{branch.key}}" }, no_match = "updated by another transaction" },
]
`

func TestInjectFollowsInstancesInRealEngines(t *testing.T) {
	for preset, product := range map[string]engine.Product{"camunda": engine.Operaton, "flowable": engine.Flowable} {
		t.Run(product.Name, func(t *testing.T) {
			runningEngine := engine.Run(t, product)
			env := newInjectEnv(t, runningEngine.FormatConfig()+fmt.Sprintf(engineScenarios, preset))

			paidResult := env.runForResult(0,
				"--scenario", "paid", "--threads", "4", "--loops", "25", "--max-failed", "0%", "--yes")
			assert.Equal(t, []int64{100, 100, 100, 0, 0, 0}, getEngineCounts(t, paidResult))
			hasEndedByKey := map[string]bool{}
			for _, instance := range runningEngine.ListInstances(t) {
				isFromRun := strings.HasPrefix(instance.BusinessKey, paidResult.Run)
				hasEndedByKey[instance.BusinessKey] = isFromRun && !instance.Ended.IsZero()
				require.True(t, hasEndedByKey[instance.BusinessKey], instance)
			}
			assert.Len(t, hasEndedByKey, 100, "instance count from the engine's API")

			unpaidResult := env.runForResult(exitFailed,
				"--scenario", "unpaid", "--loops", "3", "--wait", "1ms", "--min-completed", "100%", "--yes")
			assert.Equal(t, []int64{3, 3, 6}, []int64{unpaidResult.OK, unpaidResult.Failed, unpaidResult.Retried})
			assert.Equal(t, result.NoMatch, unpaidResult.Failures[0].Kind)
			assert.Equal(t, []int64{3, 3, 0, 0, 3, 0}, getEngineCounts(t, unpaidResult))

			treeResult := env.runForResult(0, "--scenario", "tree", "--loops", "10", "--wait", "1m", "--yes")
			assert.Equal(t, []int64{10, 10, 10, 0, 0, 0}, getEngineCounts(t, treeResult),
				"child instances are not counted")

			if preset == "camunda" {
				require.NoError(t, runningEngine.Deploy(t.Context(), "", parcelsModel))
				parcelsResult := newInjectEnv(t, runningEngine.FormatConfig()+parcelsScenario).runForResult(0,
					"--scenario", "parcels", "--loops", "5", "--max-failed", "0%", "--yes")
				assert.EqualValues(t, 5+5*3, parcelsResult.OK)
				assert.Equal(t, []int64{5, 5, 5, 0, 0, 0}, getEngineCounts(t, parcelsResult))
			}
		})
	}
}
