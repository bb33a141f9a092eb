package camunda

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
)

// maxClockSkew is subtracted from a retry's due date, in case the engine's clock is behind the local one.
const maxClockSkew = 5 * time.Minute

// These types are the JSON bodies of the PUT requests /duedate and /retries.
type (
	dueDateRequest struct {
		DueDate string `json:"duedate"`
	}
	retriesRequest struct {
		Count int `json:"retries"`
	}
)

type retrier struct {
	client *activiti.Client
	now    func() time.Time
}

func (r retrier) newChange(item datasource.RecoveryItem) activiti.Change {
	switch item.Kind {
	case kindJob:
		// A retry cycle sets a future due date, and PUT /retries accepts a due date only from version 7.19.
		requestBody := dueDateRequest{DueDate: r.now().Add(-maxClockSkew).Format(activiti.DateLayout)}
		path := activiti.JoinPath("/job", item.ID)
		return r.newRetryChange(item.ID, path, r.client.NewSender(http.MethodPut, path+"/duedate", requestBody))
	case kindExternalTask:
		// The retry timeout of the last failure is stored as a lock, which must be released.
		path := activiti.JoinPath("/external-task", item.ID)
		return r.newRetryChange(item.ID, path, r.client.NewSender(http.MethodPost, path+"/unlock", nil))
	default:
		path := activiti.JoinPath("/incident", item.ID)
		return activiti.Change{
			ID: item.ID, Success: datasource.OutcomeDone,
			Read: func(ctx context.Context) (activiti.ChangeStatus, error) { return r.readIncidentStatus(ctx, path) },
			Send: r.client.NewSender(http.MethodDelete, path, nil),
		}
	}
}

// newRetryChange returns the change that sets the retries of the resource at path to 1, so that a persistent error
// fails again immediately. It calls resetDueDate first, which triggers no execution while the retries are 0.
func (r retrier) newRetryChange(id, path string, resetDueDate func(context.Context) error) activiti.Change {
	return activiti.Change{
		ID: id, Success: datasource.OutcomeQueued,
		Read: activiti.NewStatusReader(r.client, path, activiti.NewAppliedStatus("it no longer exists"), evaluateRetry),
		Send: func(ctx context.Context) error {
			if err := resetDueDate(ctx); err != nil {
				return err
			}
			return r.client.Send(ctx, http.MethodPut, path+"/retries", retriesRequest{Count: 1})
		},
	}
}

func evaluateRetry(resource struct {
	Retries   *int // null on an external task that has never failed
	Suspended bool
}) activiti.ChangeStatus {
	switch {
	case resource.Retries == nil || *resource.Retries > 0:
		return activiti.NewAppliedStatus("it has retries left")
	case resource.Suspended:
		return activiti.NewBlockedStatus("it was suspended after the recheck: plan the recovery again to see the cause")
	}
	return activiti.ChangeStatus{}
}

// readIncidentStatus checks that DELETE on path would resolve exactly that incident. The engine resolves every
// incident with the same configuration, in any instance, and returns 204 without effect if there is none.
func (r retrier) readIncidentStatus(ctx context.Context, path string) (activiti.ChangeStatus, error) {
	var incident struct{ Configuration string }
	found, err := r.client.Get(ctx, path, &incident)
	switch {
	case err != nil:
		return activiti.ChangeStatus{}, err
	case !found:
		return activiti.NewAppliedStatus("it is resolved"), nil
	case incident.Configuration == "":
		return activiti.NewBlockedStatus("the engine cannot resolve an incident that has no configuration"), nil
	}
	countPath := "/incident/count?configuration=" + url.QueryEscape(incident.Configuration)
	getStatus := func(response struct{ Count int }) activiti.ChangeStatus {
		if response.Count > 1 {
			return activiti.NewBlockedStatus("the engine would also resolve other incidents with its configuration")
		}
		return activiti.ChangeStatus{}
	}
	notFoundStatus := activiti.NewBlockedStatus("GET /incident/count returned HTTP 404")
	return activiti.NewStatusReader(r.client, countPath, notFoundStatus, getStatus)(ctx)
}
