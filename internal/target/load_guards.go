package target

import (
	"bpmtop/actions/inject"
	"bpmtop/internal/config"
)

// BuildLoadGuards creates a load executor for each target of loadedConfig. It opens no connections.
func BuildLoadGuards(loadedConfig config.Config, selectedTarget string) inject.Guards {
	guards := inject.Guards{SelectedTarget: selectedTarget, StateDir: config.StateDir()}
	for _, name := range loadedConfig.Names() {
		t := loadedConfig.Targets[name]
		guardedTarget := inject.GuardedTarget{Executor: NewLoadExecutor(t), URLs: []string{t.API}}
		for _, s := range t.Scenarios {
			guardedTarget.URLs = append(guardedTarget.URLs, s.URLs()...)
		}
		guards.Targets = append(guards.Targets, guardedTarget)
	}
	return guards
}
