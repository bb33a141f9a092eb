package activiti

import (
	"context"
	"net/http"

	"bpmtop/datasource"
)

// InstanceAPI cancels, suspends, resumes and purges instances. The two REST APIs differ only in paths and bodies.
type InstanceAPI struct {
	Client *Client
	// RuntimePath and HistoryPath are the paths of the runtime and the historic instance collections.
	RuntimePath, HistoryPath string
	// BuildSuspensionRequest returns the path suffix, relative to a runtime instance, and the body of the PUT that
	// suspends the instance, or resumes it if shouldSuspend is false.
	BuildSuspensionRequest func(shouldSuspend bool) (suffix string, body any)
}

// ApplyFunc is the type of Operation.Apply for instances.
type ApplyFunc = func(context.Context, []datasource.Instance) []datasource.Result

// NewCancelFunc returns a function that deletes runtime instances. query is the URL-encoded options of the DELETE.
func (api InstanceAPI) NewCancelFunc(query string) ApplyFunc {
	return NewBatchApplier(func(instance datasource.Instance) Change {
		path := JoinPath(api.RuntimePath, instance.ID)
		return Change{
			ID: instance.ID, Success: datasource.OutcomeDone,
			Read: NewStatusReader(api.Client, path, NewAppliedStatus("it has ended"), AlwaysPending),
			Send: api.Client.NewSender(http.MethodDelete, path+"?"+query, nil),
		}
	})
}

// NewSuspendOperation returns the operation that suspends instances, without their children.
func (api InstanceAPI) NewSuspendOperation() datasource.Operation[datasource.Instance] {
	return datasource.Operation[datasource.Instance]{
		Effects: "Each instance stops where it is: its jobs, timers and tasks wait until it is resumed. " +
			"The instances that it called run on.",
		Apply: api.newSuspensionFunc(true),
	}
}

// NewResumeOperation returns the operation that resumes instances, without their children.
func (api InstanceAPI) NewResumeOperation() datasource.Operation[datasource.Instance] {
	return datasource.Operation[datasource.Instance]{
		Effects: "Each instance carries on, and its overdue jobs and timers run at once. " +
			"The instances that it called are not changed.",
		Apply: api.newSuspensionFunc(false),
	}
}

func (api InstanceAPI) newSuspensionFunc(shouldSuspend bool) ApplyFunc {
	suffix, body := api.BuildSuspensionRequest(shouldSuspend)
	getStatus := func(resource struct{ Suspended bool }) ChangeStatus {
		switch {
		case resource.Suspended != shouldSuspend:
			return ChangeStatus{}
		case shouldSuspend:
			return NewAppliedStatus("it is suspended")
		}
		return NewAppliedStatus("it is active")
	}
	return NewBatchApplier(func(instance datasource.Instance) Change {
		path := JoinPath(api.RuntimePath, instance.ID)
		return Change{
			ID: instance.ID, Success: datasource.OutcomeDone,
			Read: NewStatusReader(api.Client, path, NewBlockedStatus("it has ended"), getStatus),
			Send: api.Client.NewSender(http.MethodPut, path+suffix, body),
		}
	})
}

// NewPurgeChange returns the change that deletes the history of instance. It is blocked if history has no end time.
func (api InstanceAPI) NewPurgeChange(instance datasource.Instance) Change {
	path := JoinPath(api.HistoryPath, instance.ID)
	getStatus := func(history struct{ EndTime string }) ChangeStatus {
		if history.EndTime == "" {
			return NewBlockedStatus("it has not ended")
		}
		return ChangeStatus{}
	}
	return Change{
		ID: instance.ID, Success: datasource.OutcomeDone,
		Read: NewStatusReader(api.Client, path, NewAppliedStatus("its history is already deleted"), getStatus),
		Send: api.Client.NewSender(http.MethodDelete, path, nil),
	}
}
