package bpel

import (
	"slices"
	"sort"
	"time"
)

// History configures the history that GenerateHistory produces.
type History struct {
	Instances int
	Duration  time.Duration
	// Live retains the state required to continue after Engine.currentTime. If false, memory use is constant.
	Live bool
}

// detailRetention is how long the messages and work items of an ended flow are retained.
const detailRetention = 25 * time.Hour

// GenerateHistory creates exactly h.Instances instances, and calls saveRecord once per record with its final state.
func (e *Engine) GenerateHistory(h History, saveRecord func(Record) error) error {
	r := &historyGenerator{Engine: e, History: h, saveRecord: saveRecord}
	if err := r.generateAnomalies(); err != nil {
		return err
	}
	arrivalRates, anomalyCount := e.newCumulativeRate(h.Duration), r.instanceCount
	for r.instanceCount < h.Instances {
		position := float64(r.instanceCount-anomalyCount) + e.random.Float64()
		e.now = arrivalRates.computeQuantile(position / float64(h.Instances-anomalyCount))
		process := e.pickProcess()
		if !r.hasCapacity() {
			process = syncCustomer // creates exactly one instance
		}
		if err := r.saveFlow(r.simulateFlow(process, &flow{})); err != nil {
			return err
		}
	}
	e.now = e.currentTime
	if h.Live {
		e.scheduleArrivals(time.Duration(arrivalRates.getTotal() * float64(time.Minute) / float64(max(h.Instances, 1))))
	}
	return nil
}

type historyGenerator struct {
	*Engine
	History
	saveRecord    func(Record) error
	instanceCount int
}

func (r *historyGenerator) hasCapacity() bool { return r.Instances-r.instanceCount >= maxFlowInstances }

// simulateFlow runs f until r.currentTime. Pending events of previous flows are all scheduled after that time.
func (r *historyGenerator) simulateFlow(process *Process, f *flow) *flow {
	r.startFlow(process, f)
	r.RunUntil(r.currentTime)
	return f
}

// saveFlow saves the records of f, except messages and work items older than detailRetention.
func (r *historyGenerator) saveFlow(f *flow) error {
	if f.root.State >= Completed && r.currentTime.Sub(f.root.Modified) > detailRetention {
		r.changedRecords = slices.DeleteFunc(r.changedRecords, func(record Record) bool {
			return !isType[*Instance](record) && !isType[*Task](record)
		})
	}
	return r.flushRecords()
}

func (r *historyGenerator) flushRecords() error {
	if !r.Live {
		r.events = nil
		clear(r.retryFuncs)
	}
	return r.Drain(func(record Record) error {
		if isType[*Instance](record) {
			r.instanceCount++
		}
		return r.saveRecord(record)
	})
}

func isType[T Record](record Record) bool {
	_, ok := record.(T)
	return ok
}

// cumulativeRate holds the prefix sums of the arrival rate, per minute.
type cumulativeRate struct {
	start      time.Time
	prefixSums []float64
}

func (e *Engine) newCumulativeRate(duration time.Duration) cumulativeRate {
	minutes := max(duration/time.Minute, 1)
	c := cumulativeRate{start: e.currentTime.Add(-minutes * time.Minute), prefixSums: []float64{0}}
	for minute := range minutes {
		c.prefixSums = append(c.prefixSums,
			c.getTotal()+e.computeRate(c.start.Add(minute*time.Minute))*(.4+1.2*e.random.Float64()))
	}
	return c
}

func (c cumulativeRate) getTotal() float64 { return c.prefixSums[len(c.prefixSums)-1] }

// computeQuantile returns the time by which fraction of all instances have started.
func (c cumulativeRate) computeQuantile(fraction float64) time.Time {
	sum := fraction * c.getTotal()
	endIndex := max(sort.SearchFloat64s(c.prefixSums, sum), 1)
	minutes := float64(endIndex-1) + (sum-c.prefixSums[endIndex-1])/(c.prefixSums[endIndex]-c.prefixSums[endIndex-1])
	return c.start.Add(time.Duration(minutes * float64(time.Minute)))
}
