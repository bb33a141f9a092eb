package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/test/fixture"
)

const historyDuration = 30 * 24 * time.Hour

// epoch is the end of the generated history, and the start of the benchmark's clock.
var epoch = time.Date(2026, time.June, 17, 14, 5, 0, 0, time.UTC)

// datasetSpec determines every row, so any row can be regenerated without being stored.
type datasetSpec struct {
	Instances, Processes, OpenEvery, Items, Tree int
}

func (s datasetSpec) openCount() int { return s.Instances / s.OpenEvery }

// hasRecoveryItem reports whether instance id has a recovery item. Items are spread evenly over the open instances.
func (s datasetSpec) hasRecoveryItem(id int) bool {
	openIndex := id / s.OpenEvery
	return id%s.OpenEvery == 0 && id <= s.Instances &&
		openIndex*s.Items/s.openCount() != (openIndex-1)*s.Items/s.openCount()
}

func (s datasetSpec) newInstance(id int, class datasource.Class, startTime time.Time) fixture.Instance {
	random := rand.New(rand.NewPCG(uint64(id), 0))
	instance := fixture.Instance{
		ID: id, Root: id, Class: class, Started: startTime.Truncate(time.Millisecond),
		Title:   fmt.Sprintf("order-%d", id),
		Process: fixture.Process{Name: fmt.Sprintf("Process%02d", random.IntN(s.Processes))},
	}
	if id <= s.Tree {
		instance.Root, instance.Parent = 1, (id+8)/10
	}
	randomPercent := random.IntN(100)
	switch {
	case class == datasource.Running && randomPercent == 0 && !s.hasRecoveryItem(id):
		instance.Class = datasource.Suspended
	case class == datasource.Completed && randomPercent < 2:
		instance.Class = datasource.Cancelled
	}
	if !class.IsOpen() {
		instance.Ended = instance.Started.Add(min(time.Duration(random.IntN(60_000))*time.Millisecond,
			epoch.Sub(instance.Started)))
	}
	return instance
}

// newHistoricInstance returns instance id of the initial dataset.
func (s datasetSpec) newHistoricInstance(id int) fixture.Instance {
	class := datasource.Completed
	if id%s.OpenEvery == 0 {
		class = datasource.Running
	}
	return s.newInstance(id, class,
		epoch.Add(-historyDuration/time.Duration(s.Instances)*time.Duration(s.Instances-id)))
}

func (s datasetSpec) generateRows(engineFixture fixture.Fixture) iter.Seq[[]fixture.Row] {
	return func(yield func([]fixture.Row) bool) {
		for id := 1; id <= s.Instances; id++ {
			instance := s.newHistoricInstance(id)
			rows := engineFixture.InstanceRows(instance)
			if s.hasRecoveryItem(id) {
				rows = append(rows, newItemRows(engineFixture, instance)...)
			}
			if !yield(rows) {
				return
			}
		}
	}
}

func newItemRows(engineFixture fixture.Fixture, owner fixture.Instance) []fixture.Row {
	item := fixture.Item{
		ID: owner.ID, Owner: owner, State: fixture.Exhausted, Since: owner.Started,
		Cause: fmt.Sprintf("no answer for order %d", owner.ID),
	}
	rows := engineFixture.ItemRows(item)
	if len(rows) > 0 {
		return rows
	}
	item.State = fixture.Waiting
	return engineFixture.ItemRows(item)
}

// tickInterval is the period of the simulated traffic. In each tick one instance starts and one ends.
const tickInterval = 50 * time.Millisecond

func (s datasetSpec) newLiveInstance(tickNumber int) fixture.Instance {
	return s.newInstance(s.Instances+tickNumber, datasource.Running, epoch.Add(time.Duration(tickNumber)*tickInterval))
}

// selectEndingInstance returns the instance that ends in tickNumber, alternately a recent one and one of any age.
// It returns false if that instance must remain open.
func (s datasetSpec) selectEndingInstance(tickNumber int) (fixture.Instance, bool) {
	const stride = 7919 // a prime, so that each open instance is selected once
	if tickNumber%2 == 0 || tickNumber/2 >= s.openCount() {
		return s.newLiveInstance(tickNumber - 100), tickNumber > 100
	}
	id := (1 + tickNumber/2*stride%s.openCount()) * s.OpenEvery
	return s.newHistoricInstance(id), !s.hasRecoveryItem(id)
}
