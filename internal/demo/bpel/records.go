package bpel

import (
	"fmt"
	"time"
)

// Record is an *Instance, *Message, *Subscription, *Activity or *Task.
type Record interface {
	// IsSaved reports whether a previous Drain has saved the record.
	IsSaved() bool
	getChangeState() *changeState
}

type changeState struct{ isChanged, isSaved bool }

func (t *changeState) IsSaved() bool                { return t.isSaved }
func (t *changeState) getChangeState() *changeState { return t }

// InstanceState is the engine's code for an instance's state.
type InstanceState int

// These constants are the values of InstanceState that the simulation uses.
const (
	Running   InstanceState = 1
	Suspended InstanceState = 2
	Completed InstanceState = 5
	Faulted   InstanceState = 6
	Cancelled InstanceState = 7
	Stale     InstanceState = 9
)

// Instance is one execution of a process.
type Instance struct {
	changeState
	ID, RootID        int64
	ParentID          int64 // 0 for a root instance
	Process           *Process
	State             InstanceState
	Title             string
	Key               string // business index; set only for root instances
	Conversation      string
	Stage             string
	Created, Modified time.Time
}

// DeliveryState is the engine's code for the state of a message or a subscription.
type DeliveryState int

// These constants are the values of DeliveryState that the simulation uses.
const (
	Unresolved DeliveryState = 0
	Handled    DeliveryState = 2
	Withdrawn  DeliveryState = 3
)

// Message is a one-way request that starts an instance, or a callback.
type Message struct {
	changeState
	GUID         string
	Callback     bool
	Process      *Process // the receiving process
	Operation    string
	Conversation string
	Subscriber   string // ID of the subscription that consumed the callback
	Payload      string
	State        DeliveryState
	Received     time.Time
}

// Subscription is a receive activity that waits for a callback.
type Subscription struct {
	changeState
	Activity     *Activity
	Conversation string
	State        DeliveryState
}

// ActivityState is the engine's code for a work item's state.
type ActivityState int

// These constants are the values of ActivityState that the simulation uses.
const (
	Active    ActivityState = 1
	Awaiting  ActivityState = 3
	Finalized ActivityState = 6
	Aborted   ActivityState = 10
)

// Activity is a work item: a step at which the instance was persisted.
type Activity struct {
	changeState
	Instance          *Instance
	Node, Label       string
	State             ActivityState
	Fault             string // error message of the last attempt
	Attempts          int    // number of failed attempts
	Created, Modified time.Time
}

// Scope and Count are constant: every activity is the first execution of its node, in the main sequence.
const (
	Scope = "BpSeq0.3"
	Count = 1
)

// Key returns the work item key in the format that the engine uses in conversation IDs.
func (a *Activity) Key() string {
	return fmt.Sprintf("%d-%s-%s-%d", a.Instance.ID, a.Node, Scope, Count)
}

// These constants are the values of Task.State. The engine stores an empty state for a completed task.
const (
	TaskAssigned  = "ASSIGNED"
	TaskCompleted = ""
	TaskStale     = "STALE"
	TaskWithdrawn = "WITHDRAWN"
)

// Task is a human task. Live traffic completes no tasks, so a saved Task is never updated.
type Task struct {
	changeState
	ID             string
	Number         int64
	Instance       *Instance
	Parent         *Task
	Title, Group   string
	State, Outcome string
	Created, Ended time.Time
}
