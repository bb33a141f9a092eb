package bpel

import (
	"fmt"
	"time"
)

// step runs one activity, and calls execution.runNextStep when the activity completes.
type step func(*execution)

func newWorkStep(stage string, medianDuration time.Duration) step {
	return func(r *execution) {
		r.setStage(stage)
		r.engine.scheduleAfter(r.engine.sampleDuration(medianDuration), r.runNextStep)
	}
}

// newFaultStep ends the instance with a fault with the given probability.
func newFaultStep(probability float64) step {
	return func(r *execution) {
		if r.engine.random.Float64() < probability {
			r.endInstance(Faulted)
			return
		}
		r.runNextStep()
	}
}

// newCallStep invokes processes in parallel and waits for all of them. A child's fault propagates to the caller.
func newCallStep(processes ...*Process) step {
	return func(r *execution) {
		pendingCount, hasFaulted := len(processes), false
		for _, process := range processes {
			var resultSubscription *Subscription
			conversationID := r.invokeProcess(process, func(callee *execution) {
				r.deliverCallback(resultSubscription)
				pendingCount--
				hasFaulted = hasFaulted || callee.State == Faulted
				switch {
				case pendingCount > 0:
				case hasFaulted:
					r.endInstance(Faulted)
				default:
					r.runNextStep()
				}
			})
			resultSubscription = r.addSubscription("onResult", conversationID)
		}
	}
}

// newSendStep invokes process without waiting for its result.
func newSendStep(process *Process) step {
	return func(r *execution) {
		r.invokeProcess(process, nil)
		r.runNextStep()
	}
}

// newPartnerStep invokes an external service. If getFault returns a message, the activity waits for recovery.
func newPartnerStep(label string, medianDuration time.Duration, getFault func(*execution, *Activity) string) step {
	return func(r *execution) {
		runningEngine, activity := r.engine, r.createActivity("BpInv", label, Active)
		var attemptCall func()
		attemptCall = func() {
			faultText := getFault(r, activity)
			if faultText == "" {
				runningEngine.setActivityState(activity, Finalized)
				r.runNextStep()
				return
			}
			activity.Fault, activity.Attempts = faultText, activity.Attempts+1
			runningEngine.setActivityState(activity, Active)
			runningEngine.retryFuncs[activity.Key()] = func() error {
				runningEngine.scheduleAfter(runningEngine.sampleDuration(medianDuration), attemptCall)
				return nil
			}
		}
		runningEngine.scheduleAfter(runningEngine.sampleDuration(medianDuration), attemptCall)
	}
}

// getGatewayFault simulates the gateway outage, which ends when any affected activity is recovered.
func getGatewayFault(r *execution, a *Activity) string {
	e := r.engine
	if a.Attempts > 0 {
		e.outageStart = time.Time{}
	}
	if e.outageStart.IsZero() || e.now.Before(e.outageStart) {
		return ""
	}
	return fmt.Sprintf("remoteFault: card gateway gave no answer to request %08x-%04x after %d ms (order %s)",
		e.random.Uint32(), e.random.IntN(1<<16), 30_000+e.random.IntN(90), r.flow.key)
}

// getLedgerFault simulates a data error, which recurs on every retry.
func getLedgerFault(r *execution, _ *Activity) string {
	if !r.flow.hasClosedAccount {
		return ""
	}
	return fmt.Sprintf("bindingFault: ledger account %d is closed, so %s cannot be posted", 7000+r.ID%90, r.flow.key)
}

// newReviewStep creates a human task and waits for it. With several groups it adds one subtask per group.
func newReviewStep(title string, medianDuration time.Duration, groups ...string) step {
	return func(r *execution) {
		runningEngine := r.engine
		tasks := []*Task{r.createTask(title, groups[0], nil)}
		if len(groups) > 1 {
			for _, group := range groups {
				tasks = append(tasks, r.createTask(title+" ("+group+")", group, tasks[0]))
			}
		}
		outcomeSubscription := r.addSubscription("onTaskCompleted", tasks[0].ID)
		delay := runningEngine.sampleDuration(medianDuration)
		if r.flow.tasksNeverComplete || runningEngine.now.Add(delay).After(runningEngine.currentTime) {
			return
		}
		runningEngine.scheduleAfter(delay, func() {
			for _, task := range tasks {
				task.State = TaskCompleted
				task.Outcome = "APPROVE"
				task.Ended = runningEngine.now
			}
			r.deliverCallback(outcomeSubscription)
			r.runNextStep()
		})
	}
}

func (r *execution) createTask(title, group string, parent *Task) *Task {
	runningEngine := r.engine
	runningEngine.taskCount++
	task := &Task{
		ID: runningEngine.newGUID(), Number: 10_000 + runningEngine.taskCount, Instance: r.Instance, Parent: parent,
		Title: title + " " + r.flow.key, Group: group, State: TaskAssigned, Created: runningEngine.now,
	}
	runningEngine.markChanged(task)
	return task
}

// receiveCallback subscribes to the callback with the flow's key.
func receiveCallback(r *execution) {
	r.correlatedReceive = r.addSubscription(r.Process.Callback, r.flow.key)
}

// newCallbackStep sends a callback to the instance of process that is subscribed to the flow's key.
func newCallbackStep(process string) step {
	return func(r *execution) {
		if _, err := r.engine.Correlate(process, r.flow.key); err != nil {
			r.endInstance(Faulted)
			return
		}
		r.runNextStep()
	}
}
