package console

import (
	"cmp"

	"bpmtop/actions"
	"bpmtop/actions/journal"
	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
	"bpmtop/panes"
	"bpmtop/panes/events"
	"bpmtop/panes/handover"
	"bpmtop/panes/instances"
	"bpmtop/panes/overview"
	"bpmtop/panes/recovery"
	"bpmtop/panes/stats"
	"bpmtop/panes/tasks"
	"bpmtop/panes/trail"
	"bpmtop/panes/tree"
	"bpmtop/tui"
)

// openTabs installs the header, keys and tabs for conn in session s. Register a new pane here.
func (c *console) openTabs(s *tui.Session, conn *target.Connection, executor *actions.Executor) {
	zone := cmp.Or(c.Zone, conn.Zone())
	env := &panes.Env{
		Session: s, Target: conn.Target.Name, Source: conn.Source, Executor: executor, Zone: zone,
		Monitor: conn.NewMonitor(c.InitialSelection(zone)),
	}
	env.StartMonitor()
	openTree := cacheLastPane(func(id string) tui.Pane { return tree.New(env, id) })
	env.Open = panes.Navigator{
		ShowInstances: func(title string, filter datasource.InstanceFilter) {
			s.Push("Instances", instances.New(env, title, filter))
		},
		ShowTree: func(id string) { s.Push("Tree", openTree(id)) },
		ShowRecovery: func(title string, filter datasource.RecoveryItemFilter) {
			s.Push("Recovery", recovery.New(env, title, filter))
		},
		ShowTasks: func(title string, filter datasource.TaskFilter) { s.Push("Tasks", tasks.New(env, title, filter)) },
	}
	s.Throttle = conn.Budget.Wait
	listAlerts := startAlertPolling(env, conn)
	s.Header = func() tui.Header {
		header, snapshot := newHeader(conn.Target), env.Overview
		header.Product, header.Zone = env.Source.Info().Product, env.Zone.String()
		if s.ActiveTab() == "Overview" || s.ActiveTab() == "Instances" {
			header.Window = env.FormatWindow()
		}
		header.Updated, header.Load = snapshot.CountedAt, snapshot.Utilization
		header.Err, header.Alerts = snapshot.Err, listAlerts()
		return header
	}
	s.Keys = func() []tui.Key {
		handoverKey := handover.NewKey(env, journal.New(conn.Target.EffectiveStateDir()))
		return []tui.Key{c.newTargetKey(s, env.Target), handoverKey}
	}
	openTrail := cacheLastPane(func(id string) tui.Pane { return trail.New(env, id) })
	renderBadge := func() tui.Line { return renderStuckBadge(env.Overview.Queue) }
	refreshInterval := cmp.Or(conn.Target.Refresh.Duration, monitor.DefaultRefresh)
	s.SetTabs(
		tui.Tab{Name: "Overview", Open: reusePane(overview.New(env))},
		tui.Tab{Name: "Instances", Open: reusePane(instances.NewTab(env))},
		tui.Tab{Name: "Tree", PushesSelection: true, Open: openTree},
		tui.Tab{Name: "Recovery", Open: reusePane(recovery.NewTab(env)), Badge: renderBadge},
		tui.Tab{Name: "Tasks", Open: reusePane(tasks.NewTab(env))},
		c.newInjectTab(env, conn.Target),
		tui.Tab{Name: "Trail", PushesSelection: true, Open: openTrail},
		tui.Tab{Name: "Stats", Open: reusePane(stats.New(env))},
		tui.Tab{Name: "Events", Open: reusePane(events.New(env, conn.Budget, refreshInterval))},
	)
}

// reusePane returns a Tab.Open function that always returns pane, which preserves its state.
func reusePane(pane tui.Pane) func(string) tui.Pane { return func(string) tui.Pane { return pane } }

// cacheLastPane returns a Tab.Open function that calls openPane(id), or returns the previous pane if id is "".
func cacheLastPane(openPane func(id string) tui.Pane) func(string) tui.Pane {
	lastPane := openPane("")
	return func(id string) tui.Pane {
		if id != "" {
			lastPane = openPane(id)
		}
		return lastPane
	}
}

func renderStuckBadge(queue monitor.QueueCount) tui.Line {
	stuckCount := queue.Stuck + queue.Exhausted
	if stuckCount > 0 {
		return tui.Warn.Text("(" + format.Count(stuckCount) + ")")
	}
	return nil
}
