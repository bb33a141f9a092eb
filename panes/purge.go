package panes

import (
	"cmp"
	"errors"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/tui"
)

// PurgeMenu builds the menu options that select the criteria of a purge.
type PurgeMenu struct {
	env     *Env
	scope   datasource.Scope
	newVerb NewPurgeFunc
}

// NewPurgeFunc builds a purge verb from criteria.
type NewPurgeFunc func(criteria verbs.PurgeCriteria) actions.Verb

// NewPurgeMenu returns a PurgeMenu that builds verbs with newVerb, restricted to the processes in scope.
func (e *Env) NewPurgeMenu(scope datasource.Scope, newVerb NewPurgeFunc) PurgeMenu {
	return PurgeMenu{e, scope, newVerb}
}

// DescribeScope returns the menu text that names the purge's scope, which can be wider than the list's filter.
func (p PurgeMenu) DescribeScope() []tui.Paragraph {
	scopeText := cmp.Or(FormatScope(p.scope), "every process")
	process := p.scope.ExactProcess
	if process != nil {
		scopeText = process.String()
	}
	description := "A scope covers " + scopeText + ", whatever the list shows. A preview comes first."
	return []tui.Paragraph{{Style: tui.Dim, Text: description}}
}

// NewOrphanedOption returns the option that purges the rows whose instance no longer exists.
func (p PurgeMenu) NewOrphanedOption(label, note string) tui.Option {
	verb := verbs.PurgeTasks{Scope: p.scope, Orphaned: true}
	return tui.Option{Label: label, Note: tui.StaticNote(note), Handler: func() { p.env.RunAction(verb, nil) }}
}

// NewAllOption returns the option that purges every row in the scope. It is disabled on a production target.
func (p PurgeMenu) NewAllOption(label, note string) tui.Option {
	verb := p.newVerb(verbs.PurgeCriteria{Scope: p.scope, All: true})
	option := tui.Option{Label: label, Note: tui.StaticNote(note), Handler: func() { p.env.RunAction(verb, nil) }}
	if p.env.Executor.IsProduction() {
		option.DisabledReason = "Purging all is refused on production"
	}
	return option
}

// NewEndedOption returns the option that prompts for a retention period, and purges the rows that ended before it.
func (p PurgeMenu) NewEndedOption(label string) tui.Option {
	return p.newRetentionOption(label, "Purge what has ended", p.newVerb)
}

// NewLoggedOption returns the option that prompts for a retention period, and purges the audit rows logged before it.
func (p PurgeMenu) NewLoggedOption(label string) tui.Option {
	return p.newRetentionOption(label, "Purge rows of the audit log", func(criteria verbs.PurgeCriteria) actions.Verb {
		return verbs.PurgeAudit{Scope: p.scope, Retention: criteria.Retention, LoggedBefore: criteria.EndedBefore}
	})
}

func (p PurgeMenu) newRetentionOption(label, title string, newVerb NewPurgeFunc) tui.Option {
	submitForm := func(fieldValues []string) error {
		if fieldValues[0] == "" {
			return errors.New(`"Older than" is required: enter a duration such as 12h or 180d`)
		}
		retention, err := view.ParseRetention(fieldValues[0])
		if err == nil {
			cutoff := p.env.Now().In(p.env.Zone).Add(-retention)
			criteria := verbs.PurgeCriteria{Scope: p.scope, EndedBefore: cutoff, Retention: retention}
			p.env.RunAction(newVerb(criteria), nil)
		}
		return err
	}
	return tui.Option{Label: label, Handler: func() {
		field := tui.Field{Label: "Older than", Hint: "A span such as 90min, 12h or 180d."}
		p.env.ShowForm(tui.Form{Title: title, Fields: []tui.Field{field}, Submit: submitForm})
	}}
}
