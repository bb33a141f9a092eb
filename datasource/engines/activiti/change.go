package activiti

import (
	"context"
	"errors"

	"bpmtop/datasource"
	"bpmtop/datasource/webapi"
)

// ChangeStatus is the state of a change according to the API. The zero value means that the change is pending.
type ChangeStatus struct {
	reason    string
	isApplied bool
}

// NewAppliedStatus returns the status of a change whose postcondition already holds, as described by reason.
func NewAppliedStatus(reason string) ChangeStatus {
	return ChangeStatus{reason: reason, isApplied: true}
}

// NewBlockedStatus returns the status of a change that must not be sent because of reason.
func NewBlockedStatus(reason string) ChangeStatus { return ChangeStatus{reason: reason} }

// Change is one write request (Send) and its status query (Read). Success is the outcome of an accepted request.
type Change struct {
	ID      string
	Read    func(context.Context) (ChangeStatus, error)
	Send    func(context.Context) error
	Success datasource.Outcome
}

// NewBatchApplier returns an Operation.Apply that applies buildChange(element) for each element of a batch in order.
func NewBatchApplier[T any](buildChange func(T) Change) func(context.Context, []T) []datasource.Result {
	return datasource.ApplyEach(func(ctx context.Context, element T) datasource.Result {
		change := buildChange(element)
		outcome, reason := change.applyChange(ctx)
		return datasource.Result{ID: change.ID, Outcome: outcome, Reason: reason}
	})
}

// applyChange calls c.Send at most once, and returns the outcome and its reason. The HTTP error statuses of both
// engines are unreliable, so after an error it calls c.Read again to determine the outcome.
func (c Change) applyChange(ctx context.Context) (datasource.Outcome, string) {
	initialStatus, err := c.Read(ctx)
	switch {
	case ctx.Err() != nil:
		return datasource.OutcomeSkipped, "the run was stopped before the request was sent"
	case err != nil:
		return datasource.OutcomeFailed, err.Error()
	case initialStatus.reason != "":
		return datasource.OutcomeSkipped, initialStatus.reason
	}
	if err = c.Send(ctx); err == nil {
		return c.Success, ""
	}
	finalStatus, _ := c.Read(ctx) // if this read fails too, the error of Send is reported
	isResponseLost := errors.Is(err, webapi.ErrNoResponse)
	switch {
	case isResponseLost && finalStatus.isApplied:
		return c.Success, "the response was lost, but " + finalStatus.reason
	case isResponseLost:
		return datasource.OutcomeUnknown, err.Error()
	case finalStatus.reason != "":
		return datasource.OutcomeSkipped, finalStatus.reason
	}
	return datasource.OutcomeFailed, err.Error()
}

// NewStatusReader returns a Change.Read that gets the resource at path and returns evaluateStatus(resource), or
// notFoundStatus for HTTP 404.
func NewStatusReader[T any](
	client *Client, path string, notFoundStatus ChangeStatus, evaluateStatus func(T) ChangeStatus,
) func(context.Context) (ChangeStatus, error) {
	return func(ctx context.Context) (ChangeStatus, error) {
		var resource T
		found, err := client.Get(ctx, path, &resource)
		switch {
		case err != nil:
			return ChangeStatus{}, err
		case !found:
			return notFoundStatus, nil
		}
		return evaluateStatus(resource), nil
	}
}

// AlwaysPending returns the pending status for any resource. It is an evaluateStatus argument for NewStatusReader.
func AlwaysPending(struct{}) ChangeStatus { return ChangeStatus{} }

// NewSender returns a Change.Send that calls c.Send with method, path and body.
func (c *Client) NewSender(method, path string, body any) func(context.Context) error {
	return func(ctx context.Context) error { return c.Send(ctx, method, path, body) }
}

const taskPurgeUnsupported = "this engine cannot purge a task without its instance: " +
	"cancel the instance of an open task, and purge the instance of a finished one"

// NewWriter returns buildWriter(client) for a client of api. If api is unset or invalid, every operation of the result
// is unavailable, with a reason that suggests examplePath as the URL's path.
func NewWriter(api datasource.API, examplePath string, buildWriter func(*Client) datasource.Writer) datasource.Writer {
	reason := `write actions require the engine's REST API: set the target's api, such as "https://HOST` +
		examplePath + `"`
	var writer datasource.Writer
	if api.URL != "" {
		client, err := NewClient(api)
		if err != nil {
			reason = err.Error()
		} else {
			writer = buildWriter(client)
		}
	}
	writer.DescribeUnsupported = func(name datasource.OperationName) string {
		switch name {
		case datasource.OperationPurgeTasks:
			return taskPurgeUnsupported
		case datasource.OperationPurgeAudit:
			return ""
		}
		return reason
	}
	return writer
}
