// Package panes contains the code that all console panes use: the target environment, navigation between panes,
// and common widgets. Each pane is a subpackage, and no pane imports another.
package panes

import (
	"context"
	"time"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/tui"
)

// ListRefreshInterval is the minimum interval between reloads of a visible list. The query budget can extend it.
const ListRefreshInterval = 5 * time.Second

// Env holds the data source, monitor and executor of one target. Only the UI goroutine may access it.
type Env struct {
	*tui.Session
	Target   string
	Source   datasource.Source
	Monitor  *monitor.Monitor
	Executor *actions.Executor // executes every write action
	Zone     *time.Location    // the display time zone
	Open     Navigator

	// Overview is the displayed snapshot. Selection is the tabs' time window and scope; it is immutable, and a
	// change replaces the pointer.
	Overview  *monitor.Overview
	Selection *monitor.Selection

	knownProcesses map[datasource.Process]bool
	nameCounts     map[string]int
}

// Navigator holds the functions that push a pane onto the navigation stack. title is shown in the breadcrumbs.
type Navigator struct {
	ShowInstances func(title string, filter datasource.InstanceFilter)
	ShowTree      func(id string)
	ShowRecovery  func(title string, filter datasource.RecoveryItemFilter)
	ShowTasks     func(title string, filter datasource.TaskFilter)
}

// StartMonitor runs e.Monitor until the session ends, and copies each new snapshot to e.Overview.
func (e *Env) StartMonitor() {
	e.Overview = e.Monitor.Latest()
	selection := e.Overview.Selection
	e.Selection = &selection
	e.Go(func(ctx context.Context) func() { e.Monitor.Run(ctx); return nil })
	e.Go(func(ctx context.Context) func() {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-e.Monitor.Updates():
				e.Post(e.refreshOverview)
			}
		}
	})
}

func (e *Env) refreshOverview() {
	if e.IsPaused() && IsCounted(e.Overview) {
		return
	}
	e.Overview = e.Monitor.Latest()
	for i := range e.Overview.Processes {
		e.registerProcess(e.Overview.Processes[i].Process)
	}
}

// registerProcess records p, and reports whether another recorded process has the same name.
func (e *Env) registerProcess(p datasource.Process) (isAmbiguous bool) {
	if e.knownProcesses == nil {
		e.knownProcesses, e.nameCounts = map[datasource.Process]bool{}, map[string]int{}
	}
	if !e.knownProcesses[p] {
		e.knownProcesses[p] = true
		e.nameCounts[p.Name]++
	}
	return e.nameCounts[p.Name] > 1
}

// IsCounted reports whether o is non-nil and its initial count is complete.
func IsCounted(o *monitor.Overview) bool {
	return o != nil && !o.CountedAt.IsZero() && o.Progress >= 1
}
