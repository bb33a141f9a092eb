// Package engines is the registry of the supported engines.
package engines

import (
	"fmt"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activebpel"
	"bpmtop/datasource/engines/audittable"
	"bpmtop/datasource/engines/camunda"
	"bpmtop/datasource/engines/flowable"
	"bpmtop/datasource/engines/ibmbpc"
	"bpmtop/datasource/engines/oraclebpel"
	"bpmtop/datasource/engines/stambia"
	"bpmtop/datasource/sqlengine"
)

// All lists the engines in display order.
var All = []datasource.Engine{
	sqlengine.New(oraclebpel.Engine),
	sqlengine.New(camunda.Engine),
	sqlengine.New(flowable.Engine),
	sqlengine.New(ibmbpc.Engine),
	sqlengine.New(stambia.Engine),
	sqlengine.New(activebpel.Engine),
	audittable.Engine{},
}

// SelectEngines returns the engine that defines section, if section is non-nil, and otherwise the engine that matches
// name case-insensitively. If both are unset, it returns an engine that detects the product from the schema.
func SelectEngines(name string, section datasource.ConfigSection) (datasource.Engine, error) {
	if name == "" && section == nil {
		return sqlengine.NewDetector(All), nil
	}
	for _, engine := range All {
		configurable, ok := engine.(datasource.ConfigurableEngine)
		ownsSection := ok && section != nil && configurable.NewConfigSection().Key() == section.Key()
		nameMatches := strings.EqualFold(engine.Name(), name)
		switch {
		case ownsSection && name != "" && !nameMatches:
			return nil, fmt.Errorf("%s is set, so the engine is %s and not %s", section.Key(), engine.Name(), name)
		case ownsSection, section == nil && nameMatches:
			return engine, nil
		}
	}
	return nil, fmt.Errorf("unknown engine %q: choose one of %s", name, strings.Join(ListNames(), ", "))
}

// ListNames returns the name of each engine.
func ListNames() (names []string) {
	for _, engine := range All {
		names = append(names, engine.Name())
	}
	return names
}

// ConfigSections returns an empty section of each datasource.ConfigurableEngine.
func ConfigSections() (sections []datasource.ConfigSection) {
	for _, engine := range All {
		if configurable, ok := engine.(datasource.ConfigurableEngine); ok {
			sections = append(sections, configurable.NewConfigSection())
		}
	}
	return sections
}
