package activiti_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/test/testenv/engine"
)

func TestHistoryDisabled(t *testing.T) {
	for levelProperty, product := range map[string]engine.Product{
		"operaton.bpm.history-level=none": engine.Operaton,
		"flowable.history-level=none":     engine.Flowable,
	} {
		t.Run(product.Name, func(t *testing.T) {
			runningEngine := engine.Run(t, product, levelProperty)
			approvalID := runningEngine.MustStartInstance(t, "approval", "waiting")
			env := newTestEnv(t, runningEngine)
			require.Contains(t, env.source.Info().NoArrivalsReason, "history")
			order, _, charge := env.startFailedOrder(t, "off")
			require.Len(t, env.readTree(t, charge.ID).Nodes, 3, "the ended ping instance has no history row")
			require.Len(t, listAll(t, env.source.ListTasks, datasource.TaskFilter{}), 1)
			require.Equal(t, "outage|string|off|", env.readInstanceDetail(t, charge.ID, "Variables"))
			require.NoError(t, env.writer.Check(t.Context()))
			requireOutcome(t, env.writer.Suspend, env.readInstance(t, approvalID), outcomeDone)

			overview := monitor.New(env.source, monitor.Options{}).Poll(t.Context())
			require.NoError(t, overview.Err)
			var openCounts datasource.ClassCounts
			for _, state := range overview.States {
				openCounts.Add(state.State.Class, state.OlderOpen)
			}
			require.Equal(t, datasource.ClassCounts{Running: 2, Troubled: 1, Suspended: 1}, openCounts, "%+v", overview)

			env.EndOutage(t, "off")
			requireOutcome(t, env.writer.Recover, charge.Items[0], outcomeQueued)
			env.WaitUntilIdle(t)
			_, err := env.source.ReadTree(t.Context(), order.ID)
			require.ErrorIs(t, err, datasource.ErrNotFound)
		})
	}
}

func TestReducedHistoryLevels(t *testing.T) {
	// Both levels store each variable's last value. Flowable's stores no tasks.
	for levelProperty, product := range map[string]engine.Product{
		"operaton.bpm.history-level=audit": engine.Operaton,
		"flowable.history-level=activity":  engine.Flowable,
	} {
		t.Run(product.Name, func(t *testing.T) {
			env := newTestEnv(t, engine.Run(t, product, levelProperty))
			_, _, charge := env.startFailedOrder(t, "less")
			require.Equal(t, []string{"last value:outage:less"}, env.formatSteps(t, charge.ID, datasource.StepVariable))
			require.Len(t, env.formatSteps(t, charge.ID, datasource.StepFailure), 1)
			require.Contains(t, env.source.Mapping.AuditTrailLimitation, "no past failures")
			env.MustStartInstance(t, "approval", "")
			require.Len(t, listAll(t, env.source.ListTasks, datasource.TaskFilter{Open: true}), 1)
			env.readAPISnapshot(t).assertInstances(t, env.source)
		})
	}
}
