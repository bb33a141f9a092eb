package console

import (
	"cmp"
	"context"
	"time"

	"bpmtop/internal/target"
	"bpmtop/internal/watch/rules"
	"bpmtop/panes"
	"bpmtop/tui"
)

// startAlertPolling polls the metrics of the target's rules until the session ends.
// The returned function lists the firing alerts for the header.
func startAlertPolling(env *panes.Env, conn *target.Connection) func() []tui.Alert {
	alertRules := conn.Target.Rules
	if len(alertRules) == 0 {
		return func() []tui.Alert { return nil }
	}
	var metrics *rules.Metrics
	env.Go(func(ctx context.Context) func() {
		rules.Poll(ctx, conn.Source, conn.Budget, panes.ListRefreshInterval, alertRules,
			func(polledMetrics *rules.Metrics) {
				env.Post(func() {
					if polledMetrics.Err == nil { // keep the previous metrics, so that a failed poll resolves no alert
						metrics = polledMetrics
					}
				})
			})
		return nil
	})
	lastCountedAt := env.Now()
	return func() (alerts []tui.Alert) {
		lastCountedAt = cmp.Or(env.Monitor.Latest().CountedAt, lastCountedAt)
		for _, status := range rules.SortByPriority(rules.Evaluate(alertRules, metrics, lastCountedAt, time.Now())) {
			if status.Firing {
				alerts = append(alerts, tui.Alert{Name: status.Name, Critical: status.Outcome() == rules.Critical})
			}
		}
		return alerts
	}
}
