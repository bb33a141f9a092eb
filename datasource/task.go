package datasource

import (
	"context"
	"time"
)

// Task is a human task: a work item that a process instance assigns to users.
type Task struct {
	ID         string
	Title      string
	State      string // engine-specific state name
	Finished   bool
	Orphaned   bool // its instance does not exist, and it is older than the minimum age
	InstanceID string
	Process    Process
	Assignees  string
	Created    time.Time
	Ended      time.Time // last modification time of a finished task
}

// TaskFilter selects the tasks that match all of its non-zero fields.
type TaskFilter struct {
	Scope
	Window      Window // filters on Task.Created
	Open        bool
	Finished    bool
	Orphaned    bool
	EndedBefore time.Time
	Search      string // a task id or instance id, or a substring of the title or assignees
	IDs         []string
	InstanceIDs []string
}

// TaskReader queries the human tasks of an engine.
type TaskReader interface {
	// ListTasks returns a page of the tasks that match filter, ordered by descending creation time.
	ListTasks(ctx context.Context, filter TaskFilter, page Page) (List[Task], error)
}
