package inject

import (
	"slices"
	"strings"

	"bpmtop/actions/inject/follow"
	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// stagesPanelHeight is the panel's height in lines: six stages and the border.
const stagesPanelHeight = 8

// stage holds the count and ids of the instances in one lifecycle stage, such as created or completed.
type stage struct {
	symbol, name string
	style        tui.Style
	sampleCount  int64
	idLists      [][]string
}

// stagesPanel displays the instance counts of a load run by lifecycle stage.
type stagesPanel struct {
	env      *panes.Env
	runID    string
	snapshot follow.Snapshot
	table    tui.Table[stage]
	barWidth int // maximum bar width, in cells
}

const missingStage = "missing"

func newStagesPanel(env *panes.Env, runID string) *stagesPanel {
	p := &stagesPanel{env: env, runID: runID}
	getID := func(s stage) string { return s.name }
	p.table = tui.Table[stage]{ID: getID, HideHeader: true, Columns: []tui.Column[stage]{
		{Cell: func(s stage) tui.Line { return tui.Join(s.style.Text(s.symbol), tui.Plain.Text(s.name)) }},
		{AlignRight: true, Cell: func(s stage) tui.Line {
			return panes.RenderCount(tui.Strong, int(s.sampleCount)).AlignRight(len("100,000"))
		}},
		{MinWidth: 1, Cell: p.renderBar},
	}}
	return p
}

func (p *stagesPanel) renderBar(s stage) tui.Line {
	return tui.RenderRowBar(s.style, float64(s.sampleCount)/float64(max(1, p.snapshot.Followed)), p.barWidth)
}

func (p *stagesPanel) setSnapshot(s follow.Snapshot) {
	allIDs := [][]string{s.CompletedIDs, s.FailedIDs, s.OpenIDs}
	p.snapshot = s
	p.table.SetRows([]stage{
		{"", "accepted", tui.Dim, s.Accepted, allIDs},
		{"", "created", tui.Neutral, s.Created, allIDs},
		{"✓ ", "completed", tui.Success, s.Completed, allIDs[0:1]},
		{"✗ ", "failed", tui.Danger, s.Failed, allIDs[1:2]},
		{"● ", "still open", tui.Info, s.Open, allIDs[2:3]},
		{"? ", missingStage, tui.Warn, s.Missing, nil},
	})
}

func (p *stagesPanel) buildKeys() []tui.Key {
	currentStage, _ := p.table.Current()
	openKey := tui.Key{Action: keymap.Open, Label: "instances", Handler: func() {
		p.env.Open.ShowInstances("run "+p.runID+", "+currentStage.name,
			datasource.InstanceFilter{IDs: slices.Concat(currentStage.idLists...)})
	}}
	if currentStage.name == missingStage {
		openKey.Label, openKey.Handler = "keys", p.showMissingKeys
	}
	isEmpty := currentStage.sampleCount == 0 || currentStage.name != missingStage && p.snapshot.Created == 0
	return append(p.table.Keys(), openKey.DisabledIf(isEmpty, "The selected stage has no instances"))
}

func (p *stagesPanel) showMissingKeys() {
	const maxKeys = 200
	keys := p.snapshot.MissingKeys
	paragraphs := []tui.Paragraph{
		{Style: tui.Dim, Text: "The engine accepted these keys more often than it has instances with them. " +
			"A message may wait in its queue, or have been rolled back."},
		{}, {Text: strings.Join(keys[:min(maxKeys, len(keys))], "\n")},
	}
	if len(keys) > maxKeys {
		paragraphs = append(paragraphs,
			tui.Paragraph{Style: tui.Dim, Text: "and " + format.Count(len(keys)-maxKeys) + " more"})
	}
	p.env.ShowMessage("Keys with no instance", paragraphs...)
}

func (p *stagesPanel) renderLines(width, height int) []tui.Line {
	snapshot := p.snapshot
	box := tui.Box{Title: tui.Strong.Text("In the engine"), IsFocused: true}
	switch {
	case snapshot.Error != "":
		box.Note = tui.Danger.Text("✗ " + snapshot.Error)
	case snapshot.Troubled > 0:
		box.Note = tui.Warn.Text("! " + format.Count(int(snapshot.Troubled)) + " troubled")
	case snapshot.Followed < snapshot.Accepted:
		box.Note = tui.Warn.Text("the first " + format.Count(int(snapshot.Followed)))
	case snapshot.Field != "":
		box.Note = tui.Dim.Text("by " + snapshot.Field)
	}
	durationLabel := renderPercentiles(snapshot.Duration, width-len("start to end "))
	if durationLabel != nil {
		box.Status, box.Legend = durationLabel, tui.Dim.Text("took")
		if width >= 46 {
			box.Legend = tui.Dim.Text("start to end")
		}
	}
	innerWidth, innerHeight := tui.InnerSize(width, height)
	p.barWidth = max(1, innerWidth-len("> o still open  100,000  "))
	return box.Render(p.table.View(innerWidth, innerHeight), width, height)
}
