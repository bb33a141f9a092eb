package engine

import (
	"cmp"
	"context"
	"testing"
	"time"
)

// Client controls and queries an engine through its REST API only.
// It shares no code with bpmtop, so that tests can use it as an oracle.
type Client interface {
	// Deploy deploys the BPMN document bpmn for tenant. An empty tenant deploys it without a tenant.
	Deploy(ctx context.Context, tenant, bpmn string) error
	// StartInstance starts an instance with the parameters in request and returns its id.
	StartInstance(ctx context.Context, request StartRequest) (id string, err error)
	CompleteTask(t testing.TB, taskID string)
	// CorrelatePayment delivers the message "paid" to an instance of the process invoice.
	CorrelatePayment(t testing.TB, instanceID string)
	// FailShipment fails the external task of instanceID, and sets retryCount retries and a one-hour retry timeout.
	FailShipment(t testing.TB, instanceID string, retryCount int)

	// CountDueJobs returns the number of jobs that are running or executable.
	CountDueJobs(t testing.TB) int
	ListInstances(t testing.TB) []Instance
	ListFailures(t testing.TB) []Failure
	ListTasks(t testing.TB) []Task
}

// StartRequest holds the parameters of Client.StartInstance.
type StartRequest struct {
	Process, BusinessKey, Tenant string
	Variables                    map[string]string
}

// Instance describes a process instance that is returned by the engine's history API.
type Instance struct {
	ID, Process, Tenant, BusinessKey, ParentID string
	Suspended, Cancelled                       bool
	Started, Ended                             time.Time
}

// Failure is a job or an external task whose last attempt failed.
type Failure struct {
	ID, InstanceID, Message string
	IsExhausted             bool
}

// Task describes a user task. Ended is zero if the task is open.
type Task struct {
	ID, Name, InstanceID, Assignee string
	Created, Ended                 time.Time
}

// apiTask is an open or a historic task of either API. The name of the creation time field differs between them.
type apiTask struct {
	ID, Name, ProcessInstanceID, Assignee   string
	Created, CreateTime, StartTime, EndTime timestamp
}

func convertTasks(openTasks, finishedTasks []apiTask) (tasks []Task) {
	for _, task := range append(openTasks, finishedTasks...) {
		tasks = append(tasks, Task{
			ID: task.ID, Name: task.Name, InstanceID: task.ProcessInstanceID, Assignee: task.Assignee,
			Created: cmp.Or(task.StartTime, task.CreateTime, task.Created).Time, Ended: task.EndTime.Time,
		})
	}
	return tasks
}
