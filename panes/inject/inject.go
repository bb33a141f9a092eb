// Package inject implements the pane that configures and monitors a load run. A run continues while another pane is
// visible.
package inject

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/inject"
	"bpmtop/actions/inject/follow"
	"bpmtop/datasource"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// Target is the part of a target's configuration that a load run uses.
type Target struct {
	Scenarios map[string]inject.Scenario
	Guards    inject.Guards
	// UnavailableHint, if non-empty, is shown when the target does not allow load runs.
	UnavailableHint string
	// API returns the engine's API settings. It can block, because it may run a password command.
	API func() (datasource.API, error)
}

// Pane shows the setup screen or the latest run. There is one Pane per session.
type Pane struct {
	env           *panes.Env
	target        Target
	scenarioTable tui.Table[string] // the scenario names, followed by adHocScenario
	settings      settings
	draftLoader   *tui.Loader[runDraft]
	runView       *runView
	isStarting    bool
}

// adHocScenario is the scenario name of the single request that the form defines.
const adHocScenario = ""

// runDraft is a validated run that has not started.
type runDraft struct {
	plan       *inject.Plan
	preview    []string
	isFollowed bool
}

// New returns the Inject pane for target.
func New(env *panes.Env, target Target) *Pane {
	p := &Pane{env: env, target: target, settings: settings{threadCount: "10", loopCount: "50"}}
	p.scenarioTable = newScenarioTable(target.Scenarios)
	p.scenarioTable.SetRows(append(slices.Sorted(maps.Keys(target.Scenarios)), adHocScenario))
	p.draftLoader = tui.NewLoader[runDraft](env.Session, 0, nil)
	p.draftLoader.Load(p.newDraftReader())
	return p
}

// Title returns the constant breadcrumb text "Inject".
func (p *Pane) Title() string { return "Inject" }

// Show validates the settings and builds the request preview in the background. Cancelling ctx aborts that work.
func (p *Pane) Show(ctx context.Context) { p.draftLoader.Show(ctx) }

// Badge renders the progress of the active run for the tab bar. It returns nil if no run is active.
func (p *Pane) Badge() tui.Line {
	switch {
	case !p.isRunning():
		return nil
	case p.runView.progress.Paused:
		return tui.Warn.Text("‖")
	}
	return tui.Info.Textf("%.0f%%", 100*p.runView.progress.Fraction)
}

func (p *Pane) isRunning() bool { return p.runView != nil && !p.runView.progress.Done }

func (p *Pane) getSelectedScenario() string {
	name, _ := p.scenarioTable.Current()
	return name
}

// isURLMissing reports whether adHocScenario is selected and the form has no URL.
func (p *Pane) isURLMissing() bool {
	return p.getSelectedScenario() == adHocScenario && p.settings.url == ""
}

// getDisabledReason returns the reason why the target rejects all load runs, or "".
func (p *Pane) getDisabledReason() string { return p.env.Executor.GetReadOnlyReason() }

var errURLMissing = errors.New("the URL field is empty")

// newDraftReader returns a function that prepares a run from a copy of the settings, with new correlation keys.
func (p *Pane) newDraftReader() tui.ReadFunc[runDraft] {
	name, isURLMissing := p.getSelectedScenario(), p.isURLMissing()
	settings, target := p.settings, p.target
	return func(ctx context.Context, _ func(int)) (d runDraft, err error) {
		if isURLMissing {
			return d, errURLMissing
		}
		var api datasource.API
		selectedScenario := target.Scenarios[name]
		if name == adHocScenario {
			selectedScenario, err = settings.buildScenario()
		} else {
			api, err = target.API()
		}
		spec, specErr := settings.buildSpec(selectedScenario)
		if err = errors.Join(err, specErr); err != nil {
			return d, err
		}
		spec.Name = name
		spec.API = api
		spec.Guards = target.Guards
		if d.plan, err = inject.Prepare(ctx, spec); err != nil {
			return d, err
		}
		followField, _ := selectedScenario.ResolveFollow()
		d.preview = d.plan.Preview(previewRequestCount)
		d.isFollowed = d.plan.IsFollowable() && (followField != "" || name == adHocScenario)
		return d, nil
	}
}

// Keys returns the pause and stop keys while a run is active, and otherwise the start and edit keys.
func (p *Pane) Keys() []tui.Key {
	if p.isRunning() {
		reason := "A run is in progress: " + p.env.KeyName(keymap.Stop) + " stops it"
		newDisabledKey := func(action keymap.Action) tui.Key {
			return tui.Key{Action: action, Label: tui.HiddenLabel, DisabledReason: reason}
		}
		return append(p.runView.buildKeys(), newDisabledKey(keymap.Start), newDisabledKey(keymap.Edit))
	}
	startKey := tui.Key{Action: keymap.Start, Handler: p.prepareAndConfirm}.
		DisabledIf(p.getDisabledReason() != "", p.getDisabledReason()).
		DisabledIf(p.isURLMissing(), "There is no URL yet: press "+p.env.KeyName(keymap.Edit)).
		DisabledIf(p.isStarting, "The run is starting")
	if p.draftLoader.IsReady() && p.draftLoader.Value.plan.CheckAvailable() != nil {
		startKey = startKey.DisabledIf(true, p.draftLoader.Value.plan.CheckAvailable().Error())
	}
	editKey := tui.Key{Action: keymap.Edit, Handler: p.showForm}
	if p.runView != nil {
		startKey.Label = "again"
		backKey := tui.Key{Action: keymap.Back, Label: "scenarios", Handler: func() { p.runView = nil }}
		return append(p.runView.buildKeys(), startKey, editKey, backKey)
	}
	openKey := tui.Key{Action: keymap.Open, Label: tui.HiddenLabel, Handler: p.showForm}
	return append(p.newScenarioKeys(), startKey, editKey, openKey)
}

func (p *Pane) newScenarioKeys() []tui.Key {
	keys := p.scenarioTable.Keys()
	for i, key := range keys {
		keys[i].Handler = func() {
			key.Handler()
			p.draftLoader.Load(p.newDraftReader())
		}
	}
	return keys
}

func (p *Pane) showForm() {
	name := p.getSelectedScenario()
	p.env.ShowForm(p.settings.newForm(panes.JoinTitle("Load", name), name == adHocScenario, func(newSettings settings) {
		p.settings, p.runView = newSettings, nil
		p.draftLoader.Load(p.newDraftReader())
	}))
}

// prepareAndConfirm prepares a new draft, so that the confirmed run has the current file contents and unused keys.
func (p *Pane) prepareAndConfirm() {
	readDraft, name := p.newDraftReader(), p.getSelectedScenario()
	p.env.RunJob(tui.Job{Title: "Checking the run", Run: func(ctx context.Context, _ func(tui.Progress)) func() {
		draft, err := readDraft(ctx, nil)
		if err == nil {
			err = draft.plan.CheckAvailable()
		}
		if err != nil {
			return func() { p.env.ShowError(err) }
		}
		return func() { p.confirmRun(name, draft) }
	}})
}

func (p *Pane) confirmRun(name string, d runDraft) {
	title := "Send load"
	targetNames := d.plan.TargetNames()
	if len(targetNames) > 0 {
		title += " to " + strings.Join(targetNames, " and ")
	}
	p.env.ShowConfirm(tui.Confirm{
		Title: title + "?", YesLabel: "Send", AcceptsReason: true,
		RequiredText: strings.Join(d.plan.ProductionTargets(), ","),
		Text: []tui.Paragraph{
			{Style: tui.Strong, Text: d.plan.Summary()}, {},
			{Text: "The engine acts on every request. Stopping the run does not undo the instances that it started."},
		},
		OnConfirm: func(answer tui.Answer) { p.startRun(name, d, actions.Confirmation(answer)) },
	})
}

func (p *Pane) startRun(name string, d runDraft, confirmation actions.Confirmation) {
	var engineReader follow.Reader
	if d.isFollowed {
		engineReader = p.env.Source
	}
	v := &runView{env: p.env, scenarioName: formatScenarioName(name), requestPreviews: d.preview,
		stepTable: newStepTable()}
	p.isStarting = true
	p.env.GoTracked("A load run", func(ctx context.Context) func() {
		run, err := d.plan.StartRun(ctx, confirmation, engineReader)
		if err == nil {
			err = p.pollProgress(v, run)
		}
		return func() {
			p.isStarting = false
			if err != nil {
				p.env.ShowError(err)
			}
		}
	})
}

// pollProgress posts the progress of run to v until run ends. It is called on a background goroutine.
func (p *Pane) pollProgress(v *runView, run *inject.Run) error {
	ticker := time.NewTicker(inject.SampleInterval / 2)
	defer ticker.Stop()
	for {
		progress := run.Progress()
		p.env.Post(func() {
			if v.run == nil || progress.Done || !p.env.IsPaused() {
				p.runView, v.run = v, run
				v.setProgress(progress)
			}
		})
		if progress.Done {
			_, err := run.Wait()
			return err
		}
		select {
		case <-ticker.C:
		case <-run.Done():
		}
	}
}

// View renders the latest run, or the setup screen if there is none, in width by height cells.
func (p *Pane) View(width, height int) []tui.Line {
	if p.runView != nil {
		return p.runView.renderLines(width, height)
	}
	return p.renderSetup(width, height)
}
