// Package samples is the registry of the sample data of `bpmtop demo --engine NAME`.
package samples

import (
	"bpmtop/datasource/engines/activebpel"
	"bpmtop/datasource/engines/audittable"
	"bpmtop/datasource/engines/ibmbpc"
	"bpmtop/datasource/engines/stambia"
	"bpmtop/internal/demo/auditdemo"
	"bpmtop/internal/demo/fakeactivebpel"
	"bpmtop/internal/demo/ibmdemo"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/demo/stambiademo"
)

// ByEngine maps an engine name to the function that serves its sample data. Package demo simulates Oracle BPEL.
var ByEngine = map[string]sample.ServeFunc{
	ibmbpc.Engine.Name:     ibmdemo.Serve,
	stambia.Engine.Name:    stambiademo.Serve,
	audittable.Name:        auditdemo.Serve,
	activebpel.Engine.Name: fakeactivebpel.Serve,
}
