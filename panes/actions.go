package panes

import (
	"context"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/internal/format"
	"bpmtop/keymap"
	"bpmtop/tui"
)

// MarkClearer is a table whose marks are cleared when an action on them is confirmed.
type MarkClearer interface{ ClearMarks() }

// NewControlKeys returns the cancel, suspend and resume keys for the ids from getIDs. markClearer may be nil.
func (e *Env) NewControlKeys(getIDs func() []string, markClearer MarkClearer) []tui.Key {
	newKey := func(action keymap.Action, newVerb func(getIDs []string) actions.Verb) tui.Key {
		reason := e.Executor.GetUnavailableReason(newVerb(nil))
		return tui.Key{Action: action, DisabledReason: reason,
			Handler: func() { e.RunAction(newVerb(getIDs()), markClearer) }}
	}
	return []tui.Key{
		newKey(keymap.Cancel, func(getIDs []string) actions.Verb { return verbs.Cancel{IDs: getIDs} }),
		newKey(keymap.Suspend, func(getIDs []string) actions.Verb { return verbs.Suspend{IDs: getIDs} }),
		newKey(keymap.Resume, func(getIDs []string) actions.Verb { return verbs.Resume{IDs: getIDs} }),
	}
}

// CollectIDs returns the non-empty results of getID for rows, in order.
func CollectIDs[T any](rows []T, getID func(T) string) []string {
	var ids []string
	for _, row := range rows {
		if getID(row) != "" {
			ids = append(ids, getID(row))
		}
	}
	return ids
}

// NewRecoverKey returns the key that recovers the items of buildVerb. If the target does not support recovery,
// the key exports the item list instead. markClearer may be nil.
func (e *Env) NewRecoverKey(buildVerb func() verbs.Recover, markClearer MarkClearer) tui.Key {
	reason := e.Executor.GetUnavailableReason(verbs.Recover{})
	recoverKey := tui.Key{Action: keymap.Recover, DisabledReason: reason, Handler: func() {
		verb := buildVerb()
		if len(verb.IDs)+len(verb.Groups) == 0 {
			e.ShowWarning("There is no recovery item here")
			return
		}
		e.RunAction(verb, markClearer)
	}}
	if e.Executor.GetUnsupportedReason(verbs.Recover{}) != "" {
		recoverKey.Label, recoverKey.DisabledReason = "list to recover", ""
	}
	return recoverKey
}

// RunAction plans verb, asks for confirmation, runs the plan and shows the report. markClearer may be nil.
func (e *Env) RunAction(verb actions.Verb, markClearer MarkClearer) {
	title := "Planning to " + string(verb.Name())
	e.RunJob(tui.Job{Title: title, Run: func(ctx context.Context, reportProgress func(tui.Progress)) func() {
		reportProgress(tui.Progress{Step: "Reading what would change. Nothing is changed yet."})
		plan, err := e.Executor.Plan(ctx, verb)
		if err != nil {
			return func() { e.ShowError(err) }
		}
		return func() { e.reviewPlan(plan, markClearer) }
	}})
}

// reviewPlan shows the confirmation dialog for plan, or the reason why plan cannot run.
func (e *Env) reviewPlan(plan *actions.Plan, markClearer MarkClearer) {
	var alternative *tui.Option
	if alternator, ok := plan.Verb.(verbs.AlternativeProvider); ok {
		verb, label := alternator.GetAlternative(e.Executor)
		if verb != nil {
			alternative = &tui.Option{Label: label, Handler: func() { e.RunAction(verb, markClearer) }}
		}
	}
	_, isRecovery := plan.Verb.(verbs.Recover) // a Recover alternative selects the same items
	emptyTitle := "Nothing to " + string(plan.Verb.Name())
	switch {
	case plan.Count == 0 && alternative != nil && !isRecovery:
		options := []tui.Option{{Label: "close", Handler: func() {}}, *alternative}
		e.ShowMenu(tui.Menu{Title: emptyTitle, Text: formatSkips(plan), Options: options})
	case plan.Count == 0:
		e.ShowMessage(emptyTitle, formatSkips(plan)...)
	case plan.UnavailableReason != "":
		e.offerExport(plan)
	default:
		confirm := tui.Confirm{
			Title: capitalizeText(plan.Title()) + "?", YesLabel: formatConfirmLabel(plan),
			Text: formatPreview(plan), Alternative: alternative, AcceptsReason: true,
		}
		confirm.OnConfirm = func(answer tui.Answer) {
			if markClearer != nil {
				markClearer.ClearMarks()
			}
			e.runPlan(plan, actions.Confirmation(answer))
		}
		if plan.Production {
			confirm.RequiredText = plan.Target
		}
		e.ShowConfirm(confirm)
	}
}

func (e *Env) offerExport(plan *actions.Plan) {
	exportPlan := func() {
		const title = "Exporting the list"
		e.RunJob(tui.Job{Title: title, Mutates: true, Run: func(ctx context.Context, _ func(tui.Progress)) func() {
			path, itemCount, err := e.Executor.ExportPlan(ctx, plan, "")
			if err != nil {
				return func() { e.ShowError(err) }
			}
			return func() {
				e.ShowMessage("Exported "+format.Plural(itemCount, "item"),
					tui.Paragraph{Text: "One JSON object a line, to finish in the engine's own console:"},
					tui.Paragraph{Style: tui.Strong, Text: path})
			}
		}})
	}
	e.ShowMenu(tui.Menu{
		Title:   "This cannot be recovered from here",
		Text:    []tui.Paragraph{{Style: tui.Warn, Text: plan.UnavailableReason}},
		Options: []tui.Option{{Label: "export the list of " + format.Plural(plan.Count, "item"), Handler: exportPlan}},
	})
}

func (e *Env) runPlan(plan *actions.Plan, confirmation actions.Confirmation) {
	title := capitalizeText(plan.Title())
	e.RunJob(tui.Job{Title: title, Mutates: true,
		Run: func(ctx context.Context, notifyProgress func(tui.Progress)) func() {
			notifyProgress(tui.Progress{Total: plan.Count + plan.SkippedCount})
			report, err := e.Executor.Run(ctx, plan, confirmation,
				actions.RunOptions{OnProgress: func(progress actions.Progress) {
					notifyProgress(tui.Progress{
						Step: capitalizeText(string(progress.Phase)) + "…", Note: progress.String(),
						Done: progress.Sum(), Total: progress.Total, Remaining: progress.Remaining,
					})
				}})
			e.Monitor.Invalidate()
			return func() {
				e.Reload()
				if err != nil {
					e.ShowMessage("Nothing was changed", tui.Paragraph{Style: tui.Danger, Text: "✗ " + err.Error()})
				} else {
					e.ShowMessage("Result: "+plan.Title(), formatReport(report)...)
				}
			}
		}})
}
