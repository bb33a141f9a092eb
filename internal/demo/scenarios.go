package demo

import (
	"fmt"
	"time"

	"bpmtop/actions/inject/scenario"
	"bpmtop/internal/demo/bpel"
)

// buildScenarios returns one load scenario per service. The first in name order is the default.
func (d *Demo) buildScenarios() map[string]scenario.Scenario {
	callbackStep := newSOAPStep(bpel.OnPaid)
	callbackStep.NoMatch = noReceiverFault
	callbackStep.Retries = new(200)
	callbackStep.RetryDelay = scenario.Duration(10 * time.Millisecond)
	newScenario := func(service, description string, steps ...scenario.Step) scenario.Scenario {
		return scenario.Scenario{
			Description: description, URL: d.URL + buildServicePath(service), Follow: "title", Steps: steps,
		}
	}
	startStep := newSOAPStep(initiateOperation)
	return map[string]scenario.Scenario{
		"order": newScenario(bpel.SubmitOrder, "One instance a request", startStep),
		"payment": newScenario(bpel.AwaitPayment, "A start, then a callback with the same key",
			startStep, callbackStep),
		"quote": newScenario(bpel.RequestQuote, "A calls B, B calls C, C calls A back by key", startStep),
	}
}

func newSOAPStep(operation string) scenario.Step {
	return scenario.Step{
		SOAP: "1.1", SOAPAction: operation,
		Body: fmt.Sprintf(`<%s xmlns="urn:bpmtop:demo"><key>{{key}}</key></%[1]s>`, operation),
	}
}
