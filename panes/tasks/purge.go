package tasks

import (
	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/internal/format"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

func (p *Pane) newCancelKey() tui.Key {
	ids := panes.CollectIDs(p.pagedList.MarkedOrCurrent(), func(t task) string { return t.InstanceID })
	reason := p.env.Executor.GetUnavailableReason(verbs.Cancel{})
	return tui.Key{Action: keymap.Cancel, Label: "cancel instance", DisabledReason: reason, Handler: func() {
		p.env.RunAction(verbs.Cancel{IDs: ids}, p.pagedList)
	}}.DisabledIf(len(ids) == 0, "No instance belongs to this task")
}

// newPurgeKey returns the key that purges tasks, or ended instances if the engine supports only PurgeInstances.
func (p *Pane) newPurgeKey() tui.Key {
	executor := p.env.Executor
	canPurgeTasks := executor.GetUnsupportedReason(verbs.PurgeTasks{}) == ""
	if !canPurgeTasks && executor.GetUnsupportedReason(verbs.PurgeInstances{}) == "" {
		reason := executor.GetUnavailableReason(verbs.PurgeInstances{})
		return tui.Key{Action: keymap.Purge, DisabledReason: reason, Handler: p.showInstancePurgeMenu}
	}
	reason := executor.GetUnavailableReason(verbs.PurgeTasks{})
	return tui.Key{Action: keymap.Purge, DisabledReason: reason, Handler: p.showTaskPurgeMenu}
}

func (p *Pane) showTaskPurgeMenu() {
	ids := panes.CollectIDs(p.pagedList.MarkedOrCurrent(), func(t task) string { return t.ID })
	note := tui.StaticNote("if orphaned or finished")
	selectedOption := tui.Option{Label: "the task under the cursor", Note: note, Handler: func() {
		p.env.RunAction(verbs.PurgeTasks{IDs: ids}, p.pagedList)
	}}
	if p.pagedList.HasMarks() {
		selectedOption.Label = "the " + format.Plural(len(ids), "marked task")
	} else if len(ids) == 0 {
		selectedOption.DisabledReason = "No task is under the cursor"
	}
	menu := p.env.NewPurgeMenu(p.filter.Scope, func(criteria verbs.PurgeCriteria) actions.Verb {
		return verbs.PurgeTasks{PurgeCriteria: criteria}
	})
	p.env.ShowMenu(tui.Menu{Title: "Purge which tasks?", Text: menu.DescribeScope(), Options: []tui.Option{
		menu.NewOrphanedOption("orphaned", "their instance is gone"),
		menu.NewEndedOption("finished, and older than…"),
		menu.NewAllOption("all", "open ones too"),
		selectedOption,
	}})
}

func (p *Pane) showInstancePurgeMenu() {
	cancelKey := p.newCancelKey()
	menu := p.env.NewPurgeMenu(p.filter.Scope, func(criteria verbs.PurgeCriteria) actions.Verb {
		return verbs.PurgeInstances{PurgeCriteria: criteria}
	})
	paragraphs := []tui.Paragraph{
		{Text: "On this engine a task goes only with its instance. An open task goes by cancelling its instance."},
		{Style: tui.Warn, Text: "Purging erases whole instance histories, which cannot be restored."},
	}
	paragraphs = append(paragraphs, menu.DescribeScope()...)
	p.env.ShowMenu(tui.Menu{Title: "Purge what?", Text: paragraphs, Options: []tui.Option{
		menu.NewEndedOption("ended instances older than…"),
		menu.NewAllOption("all ended instances", "with their tasks"),
		{Label: "cancel this task's instance", DisabledReason: cancelKey.DisabledReason, Handler: cancelKey.Handler},
	}})
}
