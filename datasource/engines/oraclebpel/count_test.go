package oraclebpel_test

import (
	"fmt"
	"testing"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/sqldb"
)

func TestOwnersInLargeQueueAreCountedOnce(t *testing.T) {
	const instanceCount = sqldb.MaxIn/2 + 100
	env := newTestEnv(t, schemaFactories["postgres"], tables.V12c)
	env.NoError(env.store.Exec(t.Context(),
		fmt.Sprintf(`INSERT INTO cube_instance (cikey, state)
			SELECT n, CASE n WHEN 1 THEN 5 ELSE 1 END FROM generate_series(1, %d) n`, instanceCount),
		`INSERT INTO dlv_message (message_guid, state, dlv_type, cikey)
			SELECT cikey || '-' || n, 4, 2, cikey FROM cube_instance, generate_series(1, 2) n WHERE cikey <> 2`))
	env.insertRows("dlv_message", "message_guid=unowned dlv_type=1 state=4")

	rows, _, err := monitor.CountStates(t.Context(), env.Source, datasource.Scope{}, datasource.Window{Since: baseTime})
	env.NoError(err)
	olderOpenCounts := map[datasource.Class]int{}
	for _, row := range rows {
		olderOpenCounts[row.State.Class] += row.OlderOpen
	}
	env.Equal(map[datasource.Class]int{datasource.Troubled: instanceCount - 2, datasource.Running: 1}, olderOpenCounts)
}

func TestCountSummaryIncludesStaleInstances(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertRows("cube_instance", "cikey=1 state=5 creation_date=3h modify_date=3h",
			"cikey=2 state=9 creation_date=3h modify_date=3h",
			"cikey=3 state=9 creation_date=3h modify_date=1s", "cikey=4 state=9 creation_date=3h")
		summary, err := env.SummarizeCounts(env.t.Context(), datasource.CountQuery{
			Window:      datasource.Window{Since: baseTime.Add(-4 * time.Hour)},
			BucketWidth: time.Hour, AsOf: baseTime.Add(-time.Minute),
		})
		env.NoError(err)
		mutableCounts := map[string]int{}
		for _, instanceCount := range summary.Mutable {
			mutableCounts[instanceCount.State.Name] += instanceCount.Count
		}
		env.Equal(map[string]int{"closed.stale": 2, "open.running": 1}, mutableCounts)
		env.Equal(4, summary.Total)
	}, tables.V10g, tables.V12c)
}
