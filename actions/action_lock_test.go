package actions_test

import (
	"context"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

func TestConcurrentRecoveriesSendItemOnce(t *testing.T) {
	t.Run("shared state directory", func(t *testing.T) {
		env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
		env.requireExclusiveRecovery(func(*actions.Target) {}, func() {})
	})
	t.Run("separate state directories", func(t *testing.T) {
		env := newTestEnv(t, conformance.CreatePostgres, tables.V10g)
		env.target.Lock = func(ctx context.Context, name string) (datasource.Lock, bool, error) {
			return env.db.TryLock(ctx, name)
		}
		env.requireExclusiveRecovery(func(secondTarget *actions.Target) { secondTarget.StateDir = t.TempDir() },
			func() {
				counts := env.queryText(`SELECT COUNT(*) || ' ' || COUNT(backend_xmin) FROM pg_stat_activity
				WHERE datname = current_database() AND state = 'idle in transaction'`)
				env.Equal([]string{"1 0"}, counts, "the lock's transaction must hold no snapshot, which blocks VACUUM")
			})
	})
}

// requireExclusiveRecovery starts a second recovery between the first one's recheck and its engine call, and then
// calls whileLocked. configureSecond modifies the second executor's target.
func (e *testEnv) requireExclusiveRecovery(configureSecond func(*actions.Target), whileLocked func()) {
	e.insertMessages("Order", time.Hour, "m1")
	e.insertOrphans(1)
	var secondExecutor *actions.Executor
	var secondPlan *actions.Plan
	sentCount := 0
	e.target.Writer.Recover.Apply = func(ctx context.Context, items []datasource.RecoveryItem) []datasource.Result {
		sentCount++
		if sentCount == 1 {
			_, err := secondExecutor.Run(ctx, secondPlan, actions.Confirmation{}, noWatchOptions)
			e.ErrorContains(err, "another recover is running on test")
			e.True(actions.IsRejected(err))
			e.Equal(1, e.mustRun(orphanPurge).Done, "the lock is per action")
			whileLocked()
		}
		return e.markHandled(items)
	}
	secondTarget := e.target
	configureSecond(&secondTarget)
	secondExecutor, secondPlan = actions.NewExecutor(secondTarget), e.createPlan(orderRecovery)

	e.Equal(map[string]string{"m1": "done"}, formatOutcomes(e.runPlan(e.createPlan(orderRecovery), noRateLimit)))
	report, err := secondExecutor.Run(e.t.Context(), secondPlan, actions.Confirmation{}, noWatchOptions)
	e.NoError(err)
	e.Equal(map[string]string{"m1": "skipped: it has left the queue"}, formatOutcomes(report))
	e.Equal(1, sentCount)
}
