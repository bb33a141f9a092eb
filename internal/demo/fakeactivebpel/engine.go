// Package fakeactivebpel is a mock ActiveBPEL admin service for the tests and the demo. It shares no code with the
// client.
// Like the real engine, it counts at most 500 rows after a page, removes a listener after one failed callback, suspends
// an instance if a listener returns "true", ignores a call in the wrong state, and does not record a fault that
// occurs during a suspension.
package fakeactivebpel

import (
	"slices"
	"sync"
	"time"
)

// These constants are the values of Instance.State.
const (
	Running   = 1
	Suspended = 2
	Completed = 3
	Faulted   = 4
)

// These constants are the values of Instance.Reason, the cause of a suspension.
const (
	ReasonNone   = -1
	ReasonManual = 0
	ReasonFault  = 1
)

// Process is a BPEL sequence of one receive activity, followed by one activity for each element of Steps.
type Process struct {
	Namespace, Name string
	Steps           []string
	// Kinds maps a step to its activity type, such as "receive", if that is not "invoke".
	Kinds map[string]string
}

// Instance is one execution of Process. Step is the index of its current step.
type Instance struct {
	ID             int64
	Process        *Process
	State, Reason  int
	Started, Ended time.Time
	Step           int
	// Fault is the text of the current step's uncaught fault, or empty.
	Fault string
	// IsFaultUnrecorded is set if Fault occurred during a suspension, and is therefore not in faultingActivity.
	IsFaultUnrecorded bool
	// RetryCount is the number of accepted retryActivity calls.
	RetryCount int
}

// Options configures an Engine. The zero value is valid.
type Options struct {
	// User and Password, if set, enable HTTP Basic authentication.
	User, Password string
	// DeleteEnded deletes an instance when it ends, as an engine without a database does after a delay.
	DeleteEnded bool
	// Zone is the time zone of the process log. Nil means UTC.
	Zone *time.Location
	// OnRetry returns the fault text of a retried invoke, or "" for success. If it is nil, every retry succeeds.
	OnRetry func(Instance) (fault string)
	// InvokeDuration is how long a retried invoke runs. It ends asynchronously, also during a suspension.
	InvokeDuration time.Duration
	// DeferListWrites omits changes to existing instances from the process list until FlushList is called. It
	// simulates the engine's 10-second ReleaseLag. getProcessDetail always returns the current state.
	DeferListWrites bool
	// OnRequest, if non-nil, is called with the name of each operation before it is executed.
	OnRequest func(operation string)
}

// Engine is the mock server. It is safe for concurrent use.
type Engine struct {
	options Options
	// pendingChanged guards pendingCount. A sync.WaitGroup would not allow a request to start an operation during Wait.
	pendingChanged *sync.Cond
	pendingCount   int

	mu        sync.Mutex
	instances map[int64]*Instance
	staleRows map[int64]*Instance // the rows that getProcessList returns until FlushList
	lastID    int64
	listeners map[registration]bool
}

// New returns an Engine with the given options and no instances. Engine implements http.Handler.
func New(options Options) *Engine {
	if options.Zone == nil {
		options.Zone = time.UTC
	}
	return &Engine{
		options: options, pendingChanged: sync.NewCond(&sync.Mutex{}),
		instances: map[int64]*Instance{}, staleRows: map[int64]*Instance{},
		listeners: map[registration]bool{},
	}
}

// Wait blocks until all asynchronous operations have finished.
func (e *Engine) Wait() {
	e.pendingChanged.L.Lock()
	defer e.pendingChanged.L.Unlock()
	for e.pendingCount > 0 {
		e.pendingChanged.Wait()
	}
}

func (e *Engine) addPending(delta int) {
	e.pendingChanged.L.Lock()
	defer e.pendingChanged.L.Unlock()
	e.pendingCount += delta
	e.pendingChanged.Broadcast()
}

// FlushList writes the deferred changes to the process list.
func (e *Engine) FlushList() {
	e.mu.Lock()
	defer e.mu.Unlock()
	clear(e.staleRows)
}

// Add stores i without sending an event, and returns its ID.
func (e *Engine) Add(i Instance) int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lastID++
	i.ID = e.lastID
	i.Started, i.Ended = i.Started.Truncate(time.Millisecond), i.Ended.Truncate(time.Millisecond)
	e.instances[i.ID] = &i
	return i.ID
}

// Get returns a copy of instance id, or the zero Instance if it does not exist.
func (e *Engine) Get(id int64) Instance {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := e.instances[id]
	if i != nil {
		return *i
	}
	return Instance{}
}

// Remove deletes the instances ids without sending events, like the engine's console.
func (e *Engine) Remove(ids ...int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, id := range ids {
		delete(e.instances, id)
	}
}

// Start creates a running instance of process at stepIndex, and returns its ID. The step does not advance
// automatically.
func (e *Engine) Start(process *Process, stepIndex int) int64 {
	id := e.Add(Instance{Process: process, State: Running, Reason: ReasonNone, Started: time.Now(), Step: stepIndex})
	e.publishEvents(e.Get(id), eventCreated, eventStarted)
	return id
}

// updateInstance calls applyUpdate on instance id if its state is in allowedStates, and publishes the returned events.
func (e *Engine) updateInstance(id int64, applyUpdate func(*Instance) []int, allowedStates ...int) {
	e.mu.Lock()
	i := e.instances[id]
	if i == nil || !slices.Contains(allowedStates, i.State) {
		e.mu.Unlock()
		return
	}
	if e.options.DeferListWrites && e.staleRows[id] == nil {
		e.staleRows[id] = new(*i)
	}
	events := applyUpdate(i)
	updatedInstance := *i
	if e.options.DeleteEnded && !i.Ended.IsZero() {
		delete(e.instances, id)
	}
	e.mu.Unlock()
	e.publishEvents(updatedInstance, events...)
}

func (i *Instance) markEnded(state int) []int {
	i.State, i.Ended = state, time.Now().Truncate(time.Millisecond)
	return []int{eventEnded}
}

// End ends the running instance id with state, which is Completed or Faulted.
func (e *Engine) End(id int64, state int) {
	e.updateInstance(id, func(i *Instance) []int { return i.markEnded(state) }, Running)
}

// RaiseFault raises an uncaught fault with faultText in the current step of instance id, and suspends the instance.
// If it is already suspended, the fault is not recorded in faultingActivity, the state reason or an event.
func (e *Engine) RaiseFault(id int64, faultText string) {
	e.updateInstance(id, func(i *Instance) []int {
		i.Fault, i.IsFaultUnrecorded = faultText, i.State == Suspended
		if i.IsFaultUnrecorded {
			return nil
		}
		i.State, i.Reason = Suspended, ReasonFault
		return []int{eventSuspended}
	}, Running, Suspended)
}

// Suspend suspends the running instance id with the reason ReasonManual.
func (e *Engine) Suspend(id int64) {
	e.updateInstance(id, func(i *Instance) []int {
		i.State, i.Reason = Suspended, ReasonManual
		return []int{eventSuspended}
	}, Running)
}

// Resume resumes the suspended instance id without resetting its Reason. With a recorded fault, the instance ends as
// Faulted. With an unrecorded fault, it remains in the state Running indefinitely.
func (e *Engine) Resume(id int64) {
	e.updateInstance(id, func(i *Instance) []int {
		i.State = Running
		switch {
		case i.Fault != "" && !i.IsFaultUnrecorded:
			return append([]int{eventResumed}, i.markEnded(Faulted)...)
		case i.Step == len(i.Process.Steps):
			return append([]int{eventResumed}, i.markEnded(Completed)...)
		}
		return []int{eventResumed}
	}, Suspended)
}

func (e *Engine) runAfter(delay time.Duration, runTask func()) {
	e.addPending(1)
	time.AfterFunc(delay, func() {
		defer e.addPending(-1)
		runTask()
	})
}

func (e *Engine) getRetryFault(i Instance) string {
	if e.options.OnRetry == nil {
		return ""
	}
	return e.options.OnRetry(i)
}

func (e *Engine) finishRetry(id int64) {
	fault := e.getRetryFault(e.Get(id))
	if fault != "" {
		e.RaiseFault(id, fault)
		return
	}
	e.updateInstance(id, func(i *Instance) []int {
		i.Step = len(i.Process.Steps)
		if i.State == Suspended {
			return nil
		}
		return i.markEnded(Completed)
	}, Running, Suspended)
}

// stepActivity retries or completes the faulting activity at path and leaves the instance suspended. It returns
// false if that activity is not faulting. If the instance is not suspended, it does nothing and returns true.
func (e *Engine) stepActivity(id int64, path string, isRetry bool) (ok bool) {
	ok = true
	e.updateInstance(id, func(i *Instance) []int {
		ok = i.Fault != "" && path == i.Process.formatPath(i.Step)
		if !ok {
			return nil
		}
		i.Fault, i.IsFaultUnrecorded = "", false
		if !isRetry {
			i.Step = len(i.Process.Steps)
			return nil
		}
		i.RetryCount++
		if i.Process.getActivityKind(i.Step) == "invoke" {
			e.runAfter(e.options.InvokeDuration, func() { e.finishRetry(id) })
		}
		return nil
	}, Suspended)
	return ok
}

func (e *Engine) terminateInstance(id int64) {
	e.updateInstance(id, func(i *Instance) []int {
		i.Fault = ""
		return i.markEnded(Faulted)
	}, Running, Suspended)
}
