package inject

import (
	"cmp"
	"slices"

	"bpmtop/actions/inject"
	"bpmtop/keymap"
	"bpmtop/tui"
)

func formatScenarioName(name string) string { return cmp.Or(name, "a URL") }

func newScenarioTable(scenarios map[string]inject.Scenario) tui.Table[string] {
	getID := func(name string) string { return name }
	return tui.Table[string]{ID: getID, HideHeader: true, Columns: []tui.Column[string]{
		{MinWidth: 10, Cell: func(name string) tui.Line { return tui.Plain.Text(formatScenarioName(name)) }},
		{MinWidth: 10, Cell: func(name string) tui.Line {
			if name == adHocScenario {
				return tui.Dim.Text("One request, given in the form")
			}
			return tui.Dim.Text(scenarios[name].Description)
		}},
	}}
}

// renderSetup renders the screen before a run: the scenarios, the load settings, a summary and a request preview.
func (p *Pane) renderSetup(width, height int) []tui.Line {
	fields := p.settings.listFields(p.getSelectedScenario() == adHocScenario)
	if len(fields)+2 > height/2-1 {
		fields = slices.DeleteFunc(fields, func(field formField) bool { return *field.value == "" })
	}
	leftWidth, topHeight := width*3/5, min(max(len(p.scenarioTable.Rows()), len(fields))+2, height/2)
	box := tui.Box{Title: tui.Strong.Text("Scenario"), IsFocused: true}
	scenarioLines := box.Render(p.scenarioTable.View(tui.InnerSize(leftWidth, topHeight)), leftWidth, topHeight)
	settingLines := p.renderLoadSettings(fields, width-leftWidth, topHeight)
	lines := slices.Concat(tui.JoinHorizontal(scenarioLines, settingLines), p.renderSummary(width))
	return append(lines, p.renderPreview(width, height-len(lines))...)
}

func (p *Pane) renderLoadSettings(fields []formField, width, height int) []tui.Line {
	var lines []tui.Line
	for _, field := range fields {
		valueLine := tui.Strong.Text(*field.value)
		if *field.value == "" {
			valueLine = tui.Faint.Text("–")
		}
		lines = append(lines, tui.Join(tui.Dim.Text(field.label).Fit(len("SOAP action  ")), valueLine))
	}
	box := tui.Box{Title: tui.Strong.Text("Load"), Status: tui.Dim.Text(p.env.KeyName(keymap.Edit) + " changes it")}
	return box.Render(lines, width, height)
}

// renderSummary renders the summary of the draft, or the reason why it cannot start. Its height is fixed, so that
// the preview below it does not move.
func (p *Pane) renderSummary(width int) []tui.Line {
	var lines []tui.Line
	if p.draftLoader.IsReady() {
		draft := p.draftLoader.Value
		style, summary := tui.Info, p.env.KeyName(keymap.Start)+" sends "+draft.plan.Summary()
		if err := draft.plan.CheckAvailable(); err != nil {
			style, summary = tui.Warn, "! "+err.Error()
		} else if draft.isFollowed {
			summary += ", and follows the keys into the engine"
		}
		lines = tui.Indent(2, style.Wrap(summary+".", width-4))
	}
	if width < 160 {
		return tui.FitBlock(lines, width, 2)
	}
	return tui.FitBlock(lines, width, 1)
}

func (p *Pane) renderPreview(width, height int) []tui.Line {
	if p.draftLoader.IsReady() {
		return renderPreviewBox(p.draftLoader.Value.preview, width, height)
	}
	innerWidth, innerHeight := tui.InnerSize(width, height)
	body := p.draftLoader.RenderPlaceholder(innerWidth, innerHeight)
	if p.isURLMissing() && p.getDisabledReason() != "" {
		notice := "! " + p.getDisabledReason() + "."
		body = tui.RenderNotice(tui.Warn, notice, p.target.UnavailableHint, innerWidth, innerHeight)
	} else if p.isURLMissing() {
		body = tui.RenderNotice(tui.Plain, "Press "+p.env.KeyName(keymap.Edit)+" to give a URL and a body.",
			"For a conversation of several steps, add a scenario to the target in the config.", innerWidth, innerHeight)
	}
	return tui.Box{Title: tui.Strong.Text("First requests")}.Render(body, width, height)
}
