package panes

import (
	"context"
	"errors"
	"fmt"

	"bpmtop/datasource"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/tui"
)

const noInstanceReason = "No instance belongs to this row"

// DescribeNotFound returns an error that names id if err is datasource.ErrNotFound, and err unchanged otherwise.
func DescribeNotFound(id string, err error) error {
	if errors.Is(err, datasource.ErrNotFound) {
		return fmt.Errorf("the engine has no instance %s; it may have been purged", id)
	}
	return err
}

// NewFindKey returns the key that prompts for an instance id and passes it to findInstance.
func (e *Env) NewFindKey(findInstance func(id string)) tui.Key {
	return tui.Key{Action: keymap.Filter, Label: "find", ArgHandler: findInstance, Handler: func() {
		e.ShowPrompt("Instance id /", "", nil, findInstance)
	}}
}

// NewTreeKey returns the key that opens the call tree of instance id. It is disabled if id is empty.
func (e *Env) NewTreeKey(id string) tui.Key {
	return tui.Key{Action: keymap.Open, Label: "tree", Handler: func() { e.Open.ShowTree(id) }}.
		DisabledIf(id == "", noInstanceReason)
}

// NewItemsKey returns the key that lists the recovery items of instance id. It is disabled if id is empty.
func (e *Env) NewItemsKey(id string) tui.Key {
	return tui.Key{Action: keymap.ListRecoveryItems, Handler: func() {
		e.Open.ShowRecovery("of "+id, datasource.RecoveryItemFilter{InstanceIDs: []string{id}})
	}}.DisabledIf(id == "", noInstanceReason)
}

// NewTasksKey returns the key that lists the tasks of instance id. It is disabled if id is empty.
func (e *Env) NewTasksKey(id string) tui.Key {
	return tui.Key{Action: keymap.ListTasks, Handler: func() {
		e.Open.ShowTasks("of "+id, datasource.TaskFilter{InstanceIDs: []string{id}})
	}}.DisabledIf(id == "", noInstanceReason)
}

// NewInstanceDetailKey returns the key that opens a DetailPane for instance.
func (e *Env) NewInstanceDetailKey(instance datasource.Instance) tui.Key {
	id := instance.ID
	return tui.Key{Action: keymap.Detail, Handler: func() {
		summary := BuildFieldSection(e, view.Instances, instance)
		if instance.StepOwnerID != "" {
			title := "Step " + instance.Process.Name
			e.ShowDetail(DetailOptions{Title: title, InstanceID: instance.StepOwnerID, Summary: summary})
			return
		}
		e.ShowDetail(DetailOptions{
			Title: "Instance " + id, InstanceID: id, Summary: summary,
			Read: func(ctx context.Context) ([]tui.Section, error) { return e.readInstance(ctx, id) },
			Keys: func() []tui.Key {
				keys := []tui.Key{e.NewTreeKey(id), e.NewItemsKey(id), e.NewTasksKey(id), e.NewCopyKey(id)}
				return append(keys, e.NewControlKeys(func() []string { return []string{id} }, nil)...)
			},
		})
	}}
}

func (e *Env) readInstance(ctx context.Context, id string) ([]tui.Section, error) {
	matches, err := e.Source.ListInstances(ctx, datasource.InstanceFilter{IDs: []string{id}}, datasource.Page{Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(matches.Rows) == 0 {
		return nil, DescribeNotFound(id, datasource.ErrNotFound)
	}
	sections, err := e.Source.ReadInstanceDetail(ctx, id)
	summary := BuildFieldSection(e, view.Instances, matches.Rows[0])
	return append([]tui.Section{summary}, e.ConvertSections(sections)...), err
}
