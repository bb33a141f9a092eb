package datasource

import (
	"context"
)

// MaxTraceRows is the maximum number of rows for one batch key.
const MaxTraceRows = 10_000

// BatchReader reads a table in which workflows count the records of each batch.
type BatchReader interface {
	// SumBatches aggregates the rows by workflow, state and quarter-hour.
	SumBatches(ctx context.Context, scope Scope, window Window) ([]BatchSum, error)
	// ListBatchRows lists the rows whose first key column equals key, oldest first.
	ListBatchRows(ctx context.Context, key string, window Window) ([]BatchRow, error)
}

// BatchLayout lists the key, counter and value column names of an audit table.
type BatchLayout struct {
	Keys, Counters, Values []string
	// HasRecordCounts is true if BatchRow.In and BatchRow.Out, the input and output record counts, are known.
	HasRecordCounts bool
	// Chain lists the workflow names in processing order. It is empty if the order is unknown.
	Chain []string
}

// BatchSum is an InstanceCount with the sum of each counter.
type BatchSum struct {
	InstanceCount
	Counters []float64
}

// BatchRow is one audit table row. It is committed if State.Class is Completed, and uncommitted if it is Running.
type BatchRow struct {
	Instance
	Keys, Values []string
	Counters     []float64
	In, Out      float64
}
