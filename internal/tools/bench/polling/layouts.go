package main

import (
	"slices"

	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/fixture/flowablefixture"
	"bpmtop/internal/test/fixture/oraclefixture"
)

var layouts = slices.Concat(oraclefixture.All, []fixture.Fixture{camundafixture.Fixture, flowablefixture.Fixture})
