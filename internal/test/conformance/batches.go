package conformance

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
	"bpmtop/internal/test/fixture"
)

// testBatchTotals requires a fixture that maps Instance.Title to its first key and Instance.ID to its only counter.
func testBatchTotals(env *testEnv) {
	if _, err := report.SumByWorkflow(env.ctx, env.source, env.buildReportQuery()); env.isUnsupported(err) {
		env.Nil(env.source.Info().Batches)
		return
	}
	for classIndex, class := range []datasource.Class{
		datasource.Completed, datasource.Completed, datasource.Cancelled, datasource.Running,
	} {
		env.upsertInstances(withClass(class, fixture.Instance{
			ID: 1 << classIndex, Process: orderProcess, Title: "batch", Started: env.getLocalTimeAgo(time.Hour),
		}))
	}
	workflowTotals, err := report.SumByWorkflow(env.ctx, env.source, env.buildReportQuery())
	env.NoError(err)
	env.Len(workflowTotals, 1)
	env.Equal(datasource.ClassCounts{Completed: 2, Cancelled: 1, Running: 1}, workflowTotals[0].Rows)
	env.Equal([]float64{1 + 2}, workflowTotals[0].Counters)
	traceRows, err := report.TraceBatch(env.ctx, env.source, report.Query{Key: "batch"})
	env.NoError(err)
	env.Len(traceRows, 4, "equal keys are never merged")
}
