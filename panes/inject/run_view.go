package inject

import (
	"context"
	"io"
	"slices"
	"time"

	"bpmtop/actions/inject"
	"bpmtop/actions/inject/result"
	"bpmtop/internal/format"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// runView renders the progress of an active load run or the result of a finished one.
type runView struct {
	env             *panes.Env
	scenarioName    string
	requestPreviews []string
	run             *inject.Run
	progress        inject.Progress
	isStopping      bool
	stepTable       tui.Table[result.Step]
	stagesPanel     *stagesPanel
}

func (v *runView) setProgress(progress inject.Progress) {
	v.progress = progress
	v.stepTable.SetRows(progress.Steps)
	if progress.FollowSnapshot != nil {
		if v.stagesPanel == nil {
			v.stagesPanel = newStagesPanel(v.env, progress.Run)
		}
		v.stagesPanel.setSnapshot(*progress.FollowSnapshot)
	}
}

func (v *runView) buildKeys() []tui.Key {
	var keys []tui.Key
	progress := v.progress
	if v.stagesPanel != nil {
		keys = v.stagesPanel.buildKeys()
	}
	if progress.StopReason == "" {
		pauseKey := tui.Key{Action: keymap.PauseRun, Handler: func() {
			v.run.SetPaused(!progress.Paused)
			v.progress.Paused = !progress.Paused
		}}
		if progress.Paused {
			pauseKey.Label = "go on"
		}
		keys = append(keys, pauseKey)
	}
	if !progress.Done {
		keys = append(keys, tui.Key{Action: keymap.Stop, Handler: func() {
			v.run.Stop()
			v.isStopping = true
		}})
	}
	failureDetails := formatFailureDetails(progress.Result)
	if len(failureDetails) > 0 {
		keys = append(keys, tui.Key{Action: keymap.Detail, Label: "failures", Handler: func() {
			v.env.ShowMessage("What went wrong", failureDetails...)
		}})
	}
	return append(keys, v.newExportKey(), v.env.NewCopyKey(progress.Run))
}

// newExportKey returns the key that saves the result in the format of `inject --results`.
func (v *runView) newExportKey() tui.Key {
	runResult := v.progress.Result
	saveResult := func(path string) {
		v.env.SaveFile(path, func(_ context.Context, writer io.Writer, _ func(tui.Progress)) (string, error) {
			return "the result as JSON", result.Write(writer, runResult)
		})
	}
	return tui.Key{Action: keymap.Export, ArgHandler: saveResult, Handler: func() {
		v.env.ShowPrompt("Save the result as JSON to:", v.env.SuggestFileName("load", ".json"), nil, saveResult)
	}}.DisabledIf(!v.progress.Done, "The result can be saved once the run has ended")
}

func (v *runView) describeState() (tui.Style, string) {
	progress := v.progress
	switch {
	case v.isStopping && !progress.Done:
		return tui.Warn, "Stopping…"
	case progress.Paused:
		return tui.Warn, "‖ Paused"
	case progress.StopReason == "":
		return tui.Info, "● Sending"
	case !progress.Done:
		return tui.Info, "● Following"
	case progress.StopReason == result.Stopped:
		return tui.Warn, "! Stopped"
	case progress.StopReason == result.CredentialRejected:
		return tui.Danger, "✗ Credential rejected"
	case progress.StopReason == result.OutOfData:
		return tui.Warn, "! Data ran out"
	case progress.OK == 0:
		return tui.Danger, "✗ Finished"
	}
	return tui.Success, "✓ Finished"
}

func (v *runView) renderStatus(width int) tui.Line {
	progress := v.progress
	style, state := v.describeState()
	leftLine := tui.Join(tui.Space(1), style.Text(state), tui.Space(2), tui.Strong.Text(v.scenarioName).Clip(width/5),
		tui.Space(2))
	if width >= 110 {
		leftLine = tui.Join(leftLine, tui.Dim.Text("run "+progress.Run), tui.Space(2))
	}
	renderCounter := func(style tui.Style, count int64, label string) tui.Line {
		return tui.Join(panes.RenderCount(style, int(count)), tui.Dim.Text(" "+label))
	}
	rightLine := tui.Join(tui.Space(2), tui.JoinWithDots(
		renderCounter(tui.Strong, progress.Sent, "sent"),
		renderCounter(tui.Success, progress.OK, "ok"),
		renderCounter(tui.Danger, progress.Failed, "failed"),
		tui.Dim.Text(format.Age(time.Duration(progress.Seconds*float64(time.Second)))),
	), tui.Space(1))
	progressBar := tui.RenderProgressBar(style, progress.Fraction, width-leftLine.Width()-rightLine.Width()-1)
	return tui.Justify(tui.Join(leftLine, progressBar), rightLine, width)
}

func (v *runView) renderLines(width, height int) []tui.Line {
	lines := []tui.Line{v.renderStatus(width)}
	if v.progress.Bottleneck != "" {
		lines = append(lines, tui.Warn.Text(" ! Rate not reached. The limit was "+v.progress.Bottleneck))
	}
	height -= len(lines)
	tableHeight := max(stagesPanelHeight, min(height/3, len(v.progress.Steps)+3))
	chartHeight := height - tableHeight
	const minTallHeight = 34
	if height >= minTallHeight {
		chartHeight = height * 2 / 5
	}
	leftWidth := width / 2
	rightWidth := width - leftWidth
	rateChart := renderRateChart(v.progress, leftWidth, chartHeight)
	lines = append(lines, tui.JoinHorizontal(rateChart, renderLatencyChart(v.progress, rightWidth, chartHeight))...)
	remainingHeight := height - chartHeight - tableHeight
	if v.stagesPanel == nil {
		lines = append(lines, v.renderRequests(remainingHeight == 0, width, tableHeight)...)
	} else {
		requestLines := v.renderRequests(remainingHeight == 0, rightWidth, tableHeight)
		lines = append(lines, tui.JoinHorizontal(v.stagesPanel.renderLines(leftWidth, tableHeight), requestLines)...)
	}
	previewLines := renderPreviewBox(v.requestPreviews, leftWidth, remainingHeight)
	return append(lines, tui.JoinHorizontal(previewLines, v.renderFailures(rightWidth, remainingHeight))...)
}

// renderRequests renders the table of steps, followed by the failures if includeFailures is true.
func (v *runView) renderRequests(includeFailures bool, width, height int) []tui.Line {
	innerWidth, innerHeight := tui.InnerSize(width, height)
	var failureLines []tui.Line
	if includeFailures {
		stepsHeight := min(len(v.progress.Steps)+1, innerHeight/2)
		failureLines = renderFailureGroups(v.progress.Result, innerWidth, innerHeight-stepsHeight)
	}
	stepLines := v.stepTable.View(innerWidth, max(innerHeight/2, innerHeight-len(failureLines)))
	box := tui.Box{Title: tui.Strong.Text("Requests")}
	if v.progress.Retried > 0 {
		box.Note = tui.Warn.Text(format.Count(int(v.progress.Retried)) + " no match yet")
	}
	hiddenCount := len(v.progress.Steps) + 1 - len(stepLines)
	if hiddenCount > 0 {
		box.Status = tui.Dim.Text(format.Plural(hiddenCount, "more step"))
	}
	return box.Render(slices.Concat(stepLines, failureLines), width, height)
}

func (v *runView) renderFailures(width, height int) []tui.Line {
	innerWidth, innerHeight := tui.InnerSize(width, height)
	lines := renderFailureGroups(v.progress.Result, innerWidth, innerHeight)
	if lines == nil {
		lines = tui.RenderNotice(tui.Success, "✓ No request has failed", "", innerWidth, innerHeight)
	}
	return tui.Box{Title: tui.Strong.Text("Failures")}.Render(lines, width, height)
}
