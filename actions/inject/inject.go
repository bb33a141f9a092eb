// Package inject generates load on a workflow engine. A run repeats a conversation (a sequence of HTTP
// requests) with unique correlation values. Prepare validates a run without sending; Plan.StartRun sends it.
package inject

import "bpmtop/actions/inject/scenario"

// Scenario is the definition of a conversation in the config table [targets.NAME.scenarios.X].
type Scenario = scenario.Scenario
