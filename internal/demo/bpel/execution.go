package bpel

import (
	"cmp"
	"fmt"
	"html"
	"time"
)

// flow is the state shared by the instances of one call tree.
type flow struct {
	key  string
	root *execution
	// If tasksNeverComplete is true, the flow's human tasks remain open.
	tasksNeverComplete bool
	// If hasClosedAccount is true, the PostToLedger process raises a fault.
	hasClosedAccount bool
	// onEnd, if non-nil, is called when the root instance ends.
	onEnd func()
}

// execution is a running instance and its position in the process's steps.
type execution struct {
	*Instance
	engine    *Engine
	flow      *flow
	stepIndex int // index of the next step
	nodeCount int
	// notifyCaller, if non-nil, is called when the instance ends.
	notifyCaller func()
	// correlatedReceive is the open subscription for the flow's key, or nil.
	correlatedReceive *Subscription
}

// createRequest stores the message that initiates an instance of process.
func (e *Engine) createRequest(process *Process, conversationID, key string) *Message {
	return e.storeMessage(&Message{Process: process, Operation: "initiate", Conversation: conversationID}, key)
}

func (e *Engine) storeMessage(message *Message, key string) *Message {
	message.GUID, message.Received = e.newGUID(), e.now
	const payloadFormat = `<%s xmlns="urn:bpmtop:demo"><key>%s</key><amount currency="EUR">%d.%02d</amount></%[1]s>`
	message.Payload = fmt.Sprintf(payloadFormat, message.Operation, html.EscapeString(key), 5+e.random.IntN(400),
		e.random.IntN(100))
	e.markChanged(message)
	return message
}

// deliverRequest creates the instance for request, without running its first step.
func (e *Engine) deliverRequest(request *Message, f *flow, caller *execution) *execution {
	request.State = Handled
	e.markChanged(request)
	e.lastID++
	r := &execution{engine: e, flow: f, Instance: &Instance{
		ID: e.lastID, Process: request.Process, State: Running, Conversation: request.Conversation, Created: e.now,
	}}
	if caller == nil {
		f.root = r
		r.Key, r.Title = f.key, request.Process.titlePrefix+f.key
	} else {
		r.ParentID, r.Title = caller.ID, caller.Title
	}
	r.RootID = f.root.ID
	return r
}

// startFlow starts a root instance of process. It generates a business key if f.key is empty.
func (e *Engine) startFlow(process *Process, f *flow) {
	conversationID := cmp.Or(f.key, "LocalGUID:"+e.newGUID())
	f.key = cmp.Or(f.key, e.newBusinessKey(process))
	e.deliverRequest(e.createRequest(process, conversationID, f.key), f, nil).runNextStep()
}

func (e *Engine) newBusinessKey(process *Process) string {
	return fmt.Sprintf("%s-%d", process.keyPrefix, e.lastID-firstID+100_000)
}

func (r *execution) runNextStep() {
	if r.stepIndex == len(r.Process.steps) {
		r.endInstance(Completed)
		return
	}
	r.stepIndex++
	r.Process.steps[r.stepIndex-1](r)
}

func (r *execution) setStage(stage string) {
	r.Stage, r.Modified = stage, r.engine.now
	r.engine.markChanged(r.Instance)
}

func (r *execution) endInstance(state InstanceState) {
	r.State = state
	r.setStage(r.Stage)
	if r.notifyCaller != nil {
		r.notifyCaller()
	}
	if r == r.flow.root && r.flow.onEnd != nil {
		r.flow.onEnd()
	}
}

// createActivity creates a work item. kind is the engine's node ID prefix, such as BpInv.
func (r *execution) createActivity(kind, label string, state ActivityState) *Activity {
	a := &Activity{Instance: r.Instance, Node: fmt.Sprint(kind, r.nodeCount), Label: label, Created: r.engine.now}
	r.nodeCount++
	r.setStage(label)
	r.engine.setActivityState(a, state)
	return a
}

func (e *Engine) setActivityState(a *Activity, state ActivityState) {
	a.State, a.Modified = state, e.now
	e.markChanged(a)
}

func (r *execution) addSubscription(operation, conversationID string) *Subscription {
	s := &Subscription{Activity: r.createActivity("BpRcv", operation, Awaiting), Conversation: conversationID}
	r.engine.markChanged(s)
	return s
}

// deliverCallback stores the callback message for s and marks s as handled.
func (r *execution) deliverCallback(s *Subscription) {
	runningEngine := r.engine
	runningEngine.storeMessage(&Message{
		Callback: true, Process: r.Process, Operation: s.Activity.Label, Conversation: s.Conversation,
		Subscriber: s.Activity.Key(), State: Handled,
	}, r.flow.key)
	s.State = Handled
	runningEngine.markChanged(s)
	runningEngine.setActivityState(s.Activity, Finalized)
}

const medianDeliveryDelay = 15 * time.Millisecond

// invokeProcess sends a one-way request to process and returns its conversation ID. onResult may be nil.
func (r *execution) invokeProcess(process *Process, onResult func(callee *execution)) (conversationID string) {
	runningEngine := r.engine
	invokeActivity := r.createActivity("BpInv", "invoke"+process.Name, Finalized)
	conversationID = fmt.Sprintf("bpel://localhost/%s/%s~%s/%s",
		r.Process.Domain.Name, r.Process.Name, r.Process.Revision, invokeActivity.Key())
	request := runningEngine.createRequest(process, conversationID, r.flow.key)
	runningEngine.scheduleAfter(runningEngine.sampleDuration(medianDeliveryDelay), func() {
		callee := runningEngine.deliverRequest(request, r.flow, r)
		if onResult != nil {
			callee.notifyCaller = func() { onResult(callee) }
		}
		callee.runNextStep()
	})
	return conversationID
}
