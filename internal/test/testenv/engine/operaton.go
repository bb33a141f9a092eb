package engine

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Operaton is the open-source fork of Camunda 7, at history level full.
var Operaton = Product{
	Name: "operaton", Engine: "camunda7", apiPath: "/engine-rest", readinessPath: "/version",
	properties: []string{
		"operaton.bpm.generic-properties.properties.historyTimeToLive=P30D",
		"operaton.bpm.job-execution.wait-time-in-millis=100",
		"operaton.bpm.job-execution.max-wait=200",
	},
	newClient: func(r REST) Client { return operaton{r} },
}

type operaton struct{ restClient REST }

func (o operaton) Deploy(ctx context.Context, tenant, bpmn string) error {
	return o.restClient.uploadModels(ctx, "/deployment/create", "tenant-id", tenant, bpmn)
}

func (o operaton) StartInstance(ctx context.Context, request StartRequest) (string, error) {
	variables := Body{}
	for name, variableValue := range request.Variables {
		variables[name] = Body{"value": variableValue, "type": "String"}
	}
	path := "/process-definition/key/" + request.Process
	if request.Tenant != "" {
		path += "/tenant-id/" + request.Tenant
	}
	var startedInstance struct{ ID string }
	err := o.restClient.Do(ctx, http.MethodPost, path+"/start",
		Body{"businessKey": request.BusinessKey, "variables": variables}, &startedInstance)
	return startedInstance.ID, err
}

func (o operaton) CompleteTask(t testing.TB, id string) {
	o.restClient.MustDo(t, http.MethodPost, "/task/"+id+"/complete", Body{}, nil)
}

func (o operaton) CorrelatePayment(t testing.TB, id string) {
	o.restClient.MustDo(t, http.MethodPost, "/message", Body{"messageName": "paid", "processInstanceId": id}, nil)
}

func (o operaton) FailShipment(t testing.TB, id string, retryCount int) {
	tasks := MustGet[[]struct{ ID string }](t, o.restClient, "/external-task?processInstanceId="+id)
	require.Len(t, tasks, 1)
	path := "/external-task/" + tasks[0].ID
	o.restClient.MustDo(t, http.MethodPost, path+"/lock",
		Body{"workerId": "lab", "lockDuration": time.Minute.Milliseconds()},
		nil)
	o.restClient.MustDo(t, http.MethodPost, path+"/failure", Body{
		"workerId": "lab", "retries": retryCount, "retryTimeout": time.Hour.Milliseconds(),
		"errorMessage": "carrier is closed", "errorDetails": "no van before Monday",
	}, nil)
}

func (o operaton) CountDueJobs(t testing.TB) int {
	return MustGet[struct{ Count int }](t, o.restClient, "/job/count?executable=true&active=true").Count
}

func (o operaton) ListInstances(t testing.TB) (instances []Instance) {
	for _, i := range MustGet[[]struct {
		ID, ProcessDefinitionKey, TenantID, BusinessKey, SuperProcessInstanceID, State string
		StartTime, EndTime                                                             timestamp
	}](t, o.restClient, "/history/process-instance") {
		instances = append(instances, Instance{
			ID: i.ID, Process: i.ProcessDefinitionKey, Tenant: i.TenantID, BusinessKey: i.BusinessKey,
			ParentID:  i.SuperProcessInstanceID,
			Suspended: i.State == "SUSPENDED", Cancelled: strings.HasSuffix(i.State, "TERMINATED"),
			Started: i.StartTime.Time, Ended: i.EndTime.Time,
		})
	}
	return instances
}

func (o operaton) ListFailures(t testing.TB) (failures []Failure) {
	for _, path := range []string{"/job?withException=true", "/external-task"} {
		for _, f := range MustGet[[]struct {
			ID, ProcessInstanceID, ExceptionMessage, ErrorMessage string
			Retries                                               int
		}](t, o.restClient, path) {
			message := f.ExceptionMessage + f.ErrorMessage
			if message != "" {
				failures = append(failures,
					Failure{ID: f.ID, InstanceID: f.ProcessInstanceID, Message: message, IsExhausted: f.Retries == 0})
			}
		}
	}
	return failures
}

func (o operaton) ListTasks(t testing.TB) []Task {
	return convertTasks(MustGet[[]apiTask](t, o.restClient, "/task"),
		MustGet[[]apiTask](t, o.restClient, "/history/task?finished=true"))
}
