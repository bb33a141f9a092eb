// Package trail implements the pane for an instance's audit trail: its activities, failures and variable changes.
package trail

import (
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/panes"
	"bpmtop/tui"
)

// refreshInterval is short because a reload is a few indexed queries. The query budget still throttles it.
const refreshInterval = 2 * time.Second

// Pane displays the audit trail steps of one instance in a table with a timeline.
type Pane struct {
	env        *panes.Env
	instanceID string
	loader     *tui.Loader[datasource.AuditTrail]
	table      tui.Table[datasource.Step]
	timeline   tui.Timeline
}

// New returns the pane for instance id. If id is empty, the pane shows how to open a trail.
func New(env *panes.Env, id string) *Pane {
	p := &Pane{env: env}
	p.loader = tui.NewLoader(env.Session, refreshInterval, p.handleLoaded)
	p.loader.UnsupportedHint = env.KeyName(keymap.Open) + " shows the instance's call tree, and " +
		env.KeyName(keymap.ListRecoveryItems) + " its recovery items."
	p.table = tui.Table[datasource.Step]{ID: func(s datasource.Step) string { return s.ID }, Columns: p.buildColumns()}
	p.loadTrail(id)
	return p
}

func (p *Pane) loadTrail(id string) {
	if id == "" {
		return
	}
	p.instanceID = id
	p.table.Reset()
	source := p.env.Source
	p.loader.Load(func(ctx context.Context, _ func(int)) (datasource.AuditTrail, error) {
		trail, err := source.ReadAuditTrail(ctx, id)
		return trail, panes.DescribeNotFound(id, err)
	})
}

func (p *Pane) handleLoaded(trail datasource.AuditTrail) {
	wasFollowing := p.isFollowing()
	p.table.SetRows(trail.Steps)
	if wasFollowing {
		p.table.Move(len(trail.Steps))
	}
}

// isFollowing reports whether the cursor is on the last step. If so, a reload moves it to the new last step.
func (p *Pane) isFollowing() bool { return p.table.Cursor() >= len(p.table.Rows())-1 }

// Show reloads the audit trail every refreshInterval until ctx is cancelled.
func (p *Pane) Show(ctx context.Context) { p.loader.Show(ctx) }

// Title returns the breadcrumb text, which includes the instance id if there is one.
func (p *Pane) Title() string {
	if p.instanceID == "" {
		return "Trail"
	}
	return "Trail of " + p.instanceID
}

// SelectedID returns the id of the displayed instance, or "". It implements tui.SelectionProvider.
func (p *Pane) SelectedID() string { return p.instanceID }

// Keys returns the step, navigation, find and export keys that apply in the loader's current state.
func (p *Pane) Keys() []tui.Key {
	env := p.env
	findKey := env.NewFindKey(p.loadTrail)
	if p.loader.IsUnsupported() {
		return []tui.Key{env.NewTreeKey(p.instanceID), env.NewItemsKey(p.instanceID), env.NewTasksKey(p.instanceID),
			env.NewCopyKey(p.instanceID)}
	}
	if !p.loader.IsReady() {
		return append(p.loader.Keys(), findKey)
	}
	return slices.Concat(p.newStepKeys(),
		[]tui.Key{env.NewItemsKey(p.instanceID), env.NewTasksKey(p.instanceID), env.NewCopyKey(p.instanceID)},
		p.table.Keys(), p.loader.Keys(),
		[]tui.Key{findKey, panes.NewExportKey(env, "trail", view.Trail, panes.NewSliceSource(p.table.Rows()))})
}

// newStepKeys returns the detail key and the open key, which opens the called instance's trail or else the tree.
func (p *Pane) newStepKeys() []tui.Key {
	step, found := p.table.Current()
	openKey := p.env.NewTreeKey(p.instanceID)
	if step.CalledID != "" {
		openKey.Label, openKey.Handler = "called", func() { p.env.Push("", New(p.env, step.CalledID)) }
	}
	detailKey := tui.Key{Action: keymap.Detail, Handler: func() {
		p.env.ShowDetail(panes.DetailOptions{
			Title: panes.JoinTitle(step.Event, step.Activity), InstanceID: p.instanceID,
			Summary: panes.BuildFieldSection(p.env, view.Trail, step),
		})
	}}
	return []tui.Key{openKey, detailKey.DisabledIf(!found, "There is no step")}
}
