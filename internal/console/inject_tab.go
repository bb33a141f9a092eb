package console

import (
	"sync"

	run "bpmtop/actions/inject"
	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/panes"
	"bpmtop/panes/inject"
	"bpmtop/tui"
)

// newInjectTab returns the Inject tab. It reuses one pane, so that a load run continues while another tab is active.
func (c *console) newInjectTab(env *panes.Env, selectedTarget config.Target) tui.Tab {
	ctx := env.Context()
	readAPI := sync.OnceValues(func() (datasource.API, error) { return selectedTarget.ResolveAPI(ctx) })
	paneTarget := inject.Target{
		Scenarios: selectedTarget.Scenarios, Guards: c.buildGuards(selectedTarget.Name), API: readAPI,
	}
	if c.Config.Path == "" && !selectedTarget.Demo {
		paneTarget.UnavailableHint = "bpmtop init adds this source to the config.\n" +
			"bpmtop inject --url URL sends load with no target."
	}
	pane := inject.New(env, paneTarget)
	return tui.Tab{Name: "Inject", Open: reusePane(pane), Badge: pane.Badge}
}

// buildGuards returns the load run guards for selectedTarget, merged with c.ExtraGuards.
func (c *console) buildGuards(selectedTarget string) run.Guards {
	guards := target.BuildLoadGuards(c.Config, selectedTarget)
	guards.Targets = append(guards.Targets, c.ExtraGuards.Targets...)
	guards.ConfigErr = c.ExtraGuards.ConfigErr
	return guards
}
