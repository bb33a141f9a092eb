package engine

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Flowable is the Product for the Flowable process engine, at history level "full".
var Flowable = Product{
	Name: "flowable", Engine: "flowable", apiPath: "/process-api", readinessPath: "/management/engine",
	properties: []string{
		"flowable.history-level=full",
		"flowable.idm.enabled=false",
		"flowable.eventregistry.enabled=false",
		"flowable.process.async.executor.default-async-job-acquire-wait-time=PT0.1S",
	},
	newClient: func(r REST) Client {
		workerURL := strings.TrimSuffix(r.URL, "/process-api") + "/external-job-api"
		return flowable{restClient: r, workerAPI: REST{URL: workerURL}}
	},
}

type flowable struct{ restClient, workerAPI REST }

// listCollection returns every element of the collection at path, which must end in "?" or "&".
func listCollection[T any](t testing.TB, r REST, path string) []T {
	t.Helper()
	return MustGet[struct{ Data []T }](t, r, path+"size=1000000").Data
}

func (f flowable) Deploy(ctx context.Context, tenant, bpmn string) error {
	return f.restClient.uploadModels(ctx, "/repository/deployments", "tenantId", tenant, bpmn)
}

func (f flowable) StartInstance(ctx context.Context, request StartRequest) (string, error) {
	variables := []Body{}
	for name, variableValue := range request.Variables {
		variables = append(variables, Body{"name": name, "value": variableValue})
	}
	body := Body{"processDefinitionKey": request.Process, "businessKey": request.BusinessKey, "variables": variables}
	if request.Tenant != "" {
		body["tenantId"] = request.Tenant
	}
	var startedInstance struct{ ID string }
	err := f.restClient.Do(ctx, http.MethodPost, "/runtime/process-instances", body, &startedInstance)
	return startedInstance.ID, err
}

func (f flowable) CompleteTask(t testing.TB, id string) {
	f.restClient.MustDo(t, http.MethodPost, "/runtime/tasks/"+id, Body{"action": "complete"}, nil)
}

func (f flowable) CorrelatePayment(t testing.TB, id string) {
	executions := listCollection[struct{ ID string }](t, f.restClient,
		"/runtime/executions?messageEventSubscriptionName=paid&processInstanceId="+id+"&")
	require.Len(t, executions, 1)
	f.restClient.MustDo(t, http.MethodPut, "/runtime/executions/"+executions[0].ID,
		Body{"action": "messageEventReceived", "messageName": "paid"}, nil)
}

// FailShipment acquires every unlocked job of the topic, since Flowable cannot lock by id, and releases the others.
func (f flowable) FailShipment(t testing.TB, id string, retryCount int) {
	var jobs []struct{ ID, ProcessInstanceID string }
	f.workerAPI.MustDo(t, http.MethodPost, "/acquire/jobs",
		Body{"workerId": "lab", "topic": "ship", "lockDuration": "PT1M", "numberOfTasks": 1000}, &jobs)
	failedCount := 0
	for _, job := range jobs {
		if job.ProcessInstanceID != id {
			f.workerAPI.MustDo(t, http.MethodPost, "/unacquire/jobs/"+job.ID, Body{"workerId": "lab"}, nil)
			continue
		}
		failedCount++
		f.workerAPI.MustDo(t, http.MethodPost, "/acquire/jobs/"+job.ID+"/fail", Body{
			"workerId": "lab", "retries": retryCount, "retryTimeout": "PT1H",
			"errorMessage": "carrier is closed", "errorDetails": "no van before Monday",
		}, nil)
	}
	require.Equal(t, 1, failedCount)
}

func (f flowable) CountDueJobs(t testing.TB) int {
	return MustGet[struct{ Total int }](t, f.restClient, "/management/jobs").Total
}

func (f flowable) ListInstances(t testing.TB) (instances []Instance) {
	keysByDefinitionID, suspendedIDs := map[string]string{}, map[string]bool{}
	for _, d := range listCollection[struct{ ID, Key string }](t, f.restClient, "/repository/process-definitions?") {
		keysByDefinitionID[d.ID] = d.Key
	}
	const suspendedPath = "/runtime/process-instances?suspended=true&"
	for _, i := range listCollection[struct{ ID string }](t, f.restClient, suspendedPath) {
		suspendedIDs[i.ID] = true
	}
	for _, i := range listCollection[struct {
		ID, ProcessDefinitionID, TenantID, BusinessKey, SuperProcessInstanceID, DeleteReason string
		StartTime, EndTime                                                                   timestamp
	}](t, f.restClient, "/history/historic-process-instances?") {
		instances = append(instances, Instance{
			ID: i.ID, Process: keysByDefinitionID[i.ProcessDefinitionID], Tenant: i.TenantID,
			BusinessKey: i.BusinessKey, ParentID: i.SuperProcessInstanceID,
			Suspended: suspendedIDs[i.ID], Cancelled: i.DeleteReason != "", Started: i.StartTime.Time,
			Ended: i.EndTime.Time,
		})
	}
	return instances
}

func (f flowable) ListFailures(t testing.TB) (failures []Failure) {
	addFailures := func(r REST, path string, isExhausted bool) {
		type apiJob struct{ ID, ProcessInstanceID, ExceptionMessage string }
		for _, job := range listCollection[apiJob](t, r, path+"?withException=true&") {
			failures = append(failures, Failure{ID: job.ID, InstanceID: job.ProcessInstanceID,
				Message: job.ExceptionMessage, IsExhausted: isExhausted})
		}
	}
	addFailures(f.restClient, "/management/deadletter-jobs", true)
	addFailures(f.restClient, "/management/jobs", false)
	addFailures(f.restClient, "/management/timer-jobs", false)
	addFailures(f.restClient, "/management/suspended-jobs", false)
	addFailures(f.workerAPI, "/jobs", false)
	return failures
}

func (f flowable) ListTasks(t testing.TB) []Task {
	return convertTasks(listCollection[apiTask](t, f.restClient, "/runtime/tasks?"),
		listCollection[apiTask](t, f.restClient, "/history/historic-task-instances?finished=true&"))
}
