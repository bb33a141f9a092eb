package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"bpmtop/datasource"
)

// BatchTotal holds the totals of one workflow. Rows counts all rows; Counters sums only the committed rows.
type BatchTotal struct {
	Process     datasource.Process
	QuarterHour time.Time // zero for a total of the whole window
	Rows        datasource.ClassCounts
	Counters    []float64
	Buckets     []datasource.Bucket
}

func (t *BatchTotal) addSum(batchSum datasource.BatchSum) {
	if t.Counters == nil {
		t.Process, t.Counters = batchSum.Process, make([]float64, len(batchSum.Counters))
	}
	t.Rows.Add(batchSum.State.Class, batchSum.Count)
	if batchSum.State.Class == datasource.Completed {
		for i, counterValue := range batchSum.Counters {
			t.Counters[i] += counterValue
		}
	}
}

// SumByWorkflow reports the totals of each workflow, by descending number of committed rows.
func SumByWorkflow(ctx context.Context, source Source, query Query) ([]BatchTotal, error) {
	sums, err := source.SumBatches(ctx, query.Scope, query.Window)
	rows := processMap[BatchTotal]{}
	for _, batchSum := range sums {
		row := rows.getOrCreate(batchSum.Process)
		row.addSum(batchSum)
		if query.BucketWidth > 0 {
			if row.Buckets == nil {
				row.Buckets = query.buildCalendar(source).SplitWindow(query.Window, query.BucketWidth)
			}
			row.Buckets[datasource.FindBucketIndex(row.Buckets, batchSum.BucketStart)].Count.Add(batchSum.State.Class,
				batchSum.Count)
		}
	}
	return rows.toSortedRows(func(row *BatchTotal, _ datasource.Process) int { return row.Rows.Completed }), err
}

// SumByQuarterHour returns the totals of each workflow for each non-empty quarter-hour, in descending time order.
func SumByQuarterHour(ctx context.Context, source Source, query Query) (rows []BatchTotal, err error) {
	sums, err := source.SumBatches(ctx, query.Scope, query.Window)
	slices.SortFunc(sums, func(a, b datasource.BatchSum) int {
		return cmp.Or(b.BucketStart.Compare(a.BucketStart), a.Process.Compare(b.Process))
	})
	for i, batchSum := range sums {
		if i == 0 || batchSum.Process != sums[i-1].Process || !batchSum.BucketStart.Equal(sums[i-1].BucketStart) {
			rows = append(rows, BatchTotal{QuarterHour: batchSum.BucketStart})
		}
		rows[len(rows)-1].addSum(batchSum)
	}
	return rows, err
}

// TraceRow is one row of a batch's trace, or a placeholder for a workflow of the chain that has no row.
type TraceRow struct {
	datasource.BatchRow
	// Missing is the output record count of the workflow Upstream minus the input record count of this one. It is set
	// on a workflow's first committed row, and is nil if unknown.
	Missing  *float64
	Upstream string
	// Duplicate is true if another committed row of this workflow has the same keys, which implies a second batch.
	Duplicate bool
}

// TraceBatch reports the rows of the batch query.Key in workflow order. It ignores query.Scope.
func TraceBatch(ctx context.Context, source Source, query Query) ([]TraceRow, error) {
	rows, err := source.ListBatchRows(ctx, query.Key, query.Window)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return buildTrace(source.Info().Batches, rows), nil
}

// buildTrace orders rows, given oldest first, by layout.Chain, and compares each workflow with its predecessor.
// Without a chain, workflows are ordered by their first committed row.
func buildTrace(layout *datasource.BatchLayout, rows []datasource.BatchRow) (traceRows []TraceRow) {
	workflowOrder := slices.Clone(layout.Chain)
	for _, selectCommitted := range []bool{true, false} {
		for _, row := range rows {
			if isCommitted(row) == selectCommitted && !slices.Contains(workflowOrder, row.Process.Name) {
				workflowOrder = append(workflowOrder, row.Process.Name)
			}
		}
	}
	var previousStage workflowStage
	for stageIndex, name := range workflowOrder {
		currentStage := newWorkflowStage(name, rows)
		inChain := stageIndex < len(layout.Chain) || len(layout.Chain) == 0
		if layout.HasRecordCounts && inChain && previousStage.hasCommittedRow && previousStage.isFinal() &&
			currentStage.isFinal() {
			rowIndex := slices.IndexFunc(currentStage.traceRows,
				func(r TraceRow) bool { return isCommitted(r.BatchRow) })
			firstRow := &currentStage.traceRows[max(0, rowIndex)]
			firstRow.Missing = new(previousStage.outputCount - currentStage.inputCount)
			firstRow.Upstream = workflowOrder[stageIndex-1]
		}
		traceRows = append(traceRows, currentStage.traceRows...)
		previousStage = currentStage
	}
	return traceRows
}

func isCommitted(row datasource.BatchRow) bool { return row.State.Class == datasource.Completed }

// workflowStage is one workflow's part of a trace.
type workflowStage struct {
	traceRows                     []TraceRow
	inputCount, outputCount       float64
	hasCommittedRow, hasDuplicate bool
	hasOpenRow                    bool
}

// isFinal reports whether the sums belong to exactly one batch and no row is still open.
func (s workflowStage) isFinal() bool { return !s.hasDuplicate && !s.hasOpenRow }

func newWorkflowStage(workflow string, rows []datasource.BatchRow) (stage workflowStage) {
	indexByKey := map[string]int{}
	for _, row := range rows {
		if row.Process.Name != workflow {
			continue
		}
		stage.traceRows = append(stage.traceRows, TraceRow{BatchRow: row})
		if !isCommitted(row) {
			stage.hasOpenRow = stage.hasOpenRow || row.State.Class.IsOpen()
			continue
		}
		stage.inputCount += row.In
		stage.outputCount += row.Out
		stage.hasCommittedRow = true
		joinedKey, lastIndex := strings.Join(row.Keys, "\x00"), len(stage.traceRows)-1
		if duplicateIndex, found := indexByKey[joinedKey]; found {
			stage.traceRows[duplicateIndex].Duplicate, stage.traceRows[lastIndex].Duplicate = true, true
			stage.hasDuplicate = true
		}
		indexByKey[joinedKey] = lastIndex
	}
	if stage.traceRows == nil {
		stage.traceRows = make([]TraceRow, 1)
		stage.traceRows[0].Process.Name = workflow
	}
	return stage
}
