package bpel

import (
	"slices"
	"time"
)

// anomaly generates records that are common in production but that regular traffic does not produce.
type anomaly struct {
	instanceCount  int
	maxAge, minAge time.Duration // the range of the records' age at Engine.currentTime
	generateData   func(*historyGenerator) error
}

const day = 24 * time.Hour

var anomalies = []anomaly{
	{30, 40 * day, 9 * day, newOrphanedTasksFunc(refundOrder)},
	{8, 40 * day, 9 * day, newOrphanedTasksFunc(reviewCredit)},
	{9, 7 * day, 5 * day, newOpenTaskFunc(reviewCredit, Running)},
	{4, 6 * day, 2 * day, newOpenTaskFunc(reviewCredit, Suspended)},
	{3, 20 * time.Hour, 3 * time.Hour, newOpenTaskFunc(refundOrder, Suspended)},
	{12, 22 * time.Hour, 16 * time.Hour, newOpenTaskFunc(refundOrder, Stale)},
	{5, 3 * day, 2 * time.Hour, newOpenTaskFunc(refundOrder, Cancelled)},
	{14, 9 * time.Hour, 8 * time.Hour, generateClosedAccountInvoice},
	{7, 5*time.Hour + 2*time.Minute, 5 * time.Hour, generateUndeliveredRequest},
	{4, 2 * day, 3 * time.Hour, generateUnmatchedCallback},
}

// generateAnomalies generates each anomaly count times, within the limit of History.Instances.
func (r *historyGenerator) generateAnomalies() error {
	for _, s := range anomalies {
		for i := 0; i < s.instanceCount && r.hasCapacity(); i++ {
			r.now = r.currentTime.Add(-s.minAge - time.Duration(r.random.Int64N(int64(s.maxAge-s.minAge))))
			if err := s.generateData(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// newOrphanedTasksFunc simulates an instance purge, which deletes the instances but not their open or closed tasks.
func newOrphanedTasksFunc(process *Process) func(*historyGenerator) error {
	return func(generator *historyGenerator) error {
		generator.simulateFlow(process, &flow{tasksNeverComplete: pickRandom(generator.Engine, true, true, false)})
		generator.changedRecords = slices.DeleteFunc(generator.changedRecords,
			func(record Record) bool { return !isType[*Task](record) })
		return generator.flushRecords()
	}
}

// newOpenTaskFunc generates an instance whose task is never completed, and sets the instance to state.
func newOpenTaskFunc(process *Process, state InstanceState) func(*historyGenerator) error {
	return func(generator *historyGenerator) error {
		processFlow := generator.simulateFlow(process, &flow{tasksNeverComplete: true})
		processFlow.root.State = state
		if state != Running {
			processFlow.root.Modified = processFlow.root.Modified.Add(time.Hour)
		}
		if state >= Completed {
			for _, record := range generator.changedRecords {
				abortRecord(record, processFlow.root.Instance)
			}
		}
		return generator.saveFlow(processFlow)
	}
}

func abortRecord(record Record, instance *Instance) {
	switch record := record.(type) {
	case *Subscription:
		record.State, record.Activity.State = Withdrawn, Aborted
	case *Task:
		record.State, record.Ended = TaskWithdrawn, instance.Modified
		if instance.State == Stale {
			record.State = TaskStale
		}
	}
}

func generateClosedAccountInvoice(generator *historyGenerator) error {
	return generator.saveFlow(generator.simulateFlow(issueInvoice, &flow{hasClosedAccount: true}))
}

// generateUndeliveredRequest simulates a message that was stored but not dispatched before an engine restart.
func generateUndeliveredRequest(generator *historyGenerator) error {
	runningEngine := generator.Engine
	runningEngine.lastID++ // reserves a business key
	processFlow := &flow{key: runningEngine.newBusinessKey(syncCustomer)}
	request := runningEngine.createRequest(syncCustomer, "LocalGUID:"+runningEngine.newGUID(), processFlow.key)
	runningEngine.retryFuncs[request.GUID] = func() error {
		runningEngine.deliverRequest(request, processFlow, nil).runNextStep()
		return nil
	}
	return generator.flushRecords()
}

// generateUnmatchedCallback stores a callback whose key matches no subscription.
func generateUnmatchedCallback(generator *historyGenerator) error {
	generator.lastID++ // reserves a business key
	callback := generator.storeMessage(&Message{
		Callback: true, Process: shipOrder, Operation: "onDelivered", Conversation: "MD5{" + generator.newGUID() + "}",
	}, generator.newBusinessKey(fulfilOrder))
	generator.retryFuncs[callback.GUID] = func() error { return ErrNoReceiver }
	return generator.flushRecords()
}
