package main

import (
	"context"
	"fmt"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/fixture"
)

// traffic simulates the engine's writes, and provides the benchmark's clock.
type traffic struct {
	*dataset
	tickCount int // includes the ticks of previous benchmark runs
	now       func() time.Time
}

// newTraffic resumes the clock from the start time of the newest instance.
func (s *dataset) newTraffic(ctx context.Context) (*traffic, error) {
	source, err := s.openSource(ctx, poll.NewBudget(1), nil)
	if err != nil {
		return nil, err
	}
	defer source.Schema.Close()
	_, newestStartTime, err := source.ReadStartTimeRange(ctx)
	offset := time.Until(newestStartTime)
	return &traffic{
		dataset: s, tickCount: int(newestStartTime.Sub(epoch) / tickInterval),
		now: func() time.Time { return time.Now().Add(offset) },
	}, err
}

// failureInterval is the number of ticks between new recovery items, so that the queue changes between polls.
const failureInterval = 400

// runTraffic commits one transaction per tick until ctx is done.
func (t *traffic) runTraffic(ctx context.Context) error {
	db, err := drivers.Open(sqldb.Options{DSN: t.server.DSN("postgres"), Writable: true})
	if err != nil {
		return err
	}
	defer db.Close()
	store := fixture.Store{DB: db}
	for ctx.Err() == nil {
		t.tickCount++
		newInstance := t.newLiveInstance(t.tickCount)
		time.Sleep(newInstance.Started.Sub(t.now()))
		var storedRows []fixture.Row
		desiredRows := t.layout.InstanceRows(newInstance)
		if t.tickCount%failureInterval == 1 {
			desiredRows = append(desiredRows, newItemRows(t.layout, newInstance)...)
		}
		if endingInstance, ok := t.selectEndingInstance(t.tickCount); ok {
			storedRows = t.layout.InstanceRows(endingInstance)
			endingInstance.Class, endingInstance.Ended = datasource.Completed, newInstance.Started
			desiredRows = append(desiredRows, t.layout.InstanceRows(endingInstance)...)
		}
		for _, row := range desiredRows {
			store.MarkIfUnseen(row) // the shared rows are already in the database
		}
		if err := store.ApplyDiff(context.WithoutCancel(ctx), storedRows, desiredRows); err != nil {
			return err
		}
	}
	return nil
}

// buildBaselineQueries returns the manual queries that count the instances started at or after since. Unlike the
// overview, they omit the counts by process, the older open instances and the recovery queue.
func buildBaselineQueries(source *sqlsource.Source, since time.Time) []string {
	instances := source.Mapping.Instances[0]
	fromClause := fmt.Sprintf("FROM %s WHERE %s >= '%s' GROUP BY 1", instances.From,
		instances.Started.Expr, since.Format(time.DateTime))
	return []string{
		fmt.Sprintf("SELECT %s, count(*) %s", instances.State.Expr, fromClause),
		fmt.Sprintf("SELECT date_bin('15 minutes', %s, '2000-01-01'), count(*) %s", instances.Started.Expr, fromClause),
	}
}
