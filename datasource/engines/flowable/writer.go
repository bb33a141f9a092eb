package flowable

import (
	"context"
	"net/http"
	"net/url"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqlsource"
)

const (
	runtimePath = "/runtime/process-instances"
	historyPath = "/history/historic-process-instances"
)

type actionRequest struct {
	Action string `json:"action"`
}

func newWriter(source *sqlsource.Source, api datasource.API) datasource.Writer {
	reader := runtimeReader{activiti.Runtime{Schema: source.Schema}}
	writer := activiti.NewWriter(api, "/process-api", func(client *activiti.Client) datasource.Writer {
		instanceAPI := activiti.InstanceAPI{
			Client: client, RuntimePath: runtimePath, HistoryPath: historyPath,
			BuildSuspensionRequest: buildSuspensionRequest,
		}
		return datasource.Writer{
			Check: activiti.NewIdentityCheck(source, client, newIdentityProbes(source.Schema)...),
			Recover: datasource.Operation[datasource.RecoveryItem]{
				Effects: "Each dead letter becomes a job again, with the engine's usual number of attempts " +
					"(3 by default). The first is due now.",
				Apply: activiti.NewBatchApplier(func(item datasource.RecoveryItem) activiti.Change {
					return newRetryChange(client, item)
				}),
			},
			Cancel: datasource.Operation[datasource.Instance]{
				Effects: "Each instance ends, with the instances that it called, and keeps its history. " +
					"The caller of a cancelled instance treats the call as COMPLETED.",
				Apply: instanceAPI.NewCancelFunc(url.Values{"deleteReason": {"cancelled with bpmtop"}}.Encode()),
			},
			Suspend: instanceAPI.NewSuspendOperation(),
			Resume:  instanceAPI.NewResumeOperation(),
			PurgeInstances: datasource.Operation[datasource.Instance]{
				Effects: "The whole history of each instance, and of those that it called, is erased, with tasks, " +
					"activities and variables. It cannot be restored.",
				Apply: activiti.NewBatchApplier(instanceAPI.NewPurgeChange),
			},
		}
	})
	writer.Recover.ReadSkipReasons = reader.readRecoverySkipReasons
	writer.Cancel.PredictSideEffects = reader.predictCancelEffects
	writer.PurgeInstances.ReadSkipReasons = reader.ReadPurgeSkipReasons
	return writer
}

// runtimeReader adds Flowable's queries to activiti.Runtime.
type runtimeReader struct{ activiti.Runtime }

// readRecoverySkipReasons returns a skip reason for each of items that is suspended through its process definition.
func (r runtimeReader) readRecoverySkipReasons(
	ctx context.Context, items []datasource.RecoveryItem,
) (map[string]string, error) {
	const requestFormat = `PUT /repository/process-definitions/%s ` +
		`{"action":"activate","includeProcessInstances":true}`
	return r.ReadDefinitionSkipReasons(ctx, items, requestFormat)
}

func buildSuspensionRequest(shouldSuspend bool) (suffix string, body any) {
	if shouldSuspend {
		return "", actionRequest{"suspend"}
	}
	return "", actionRequest{"activate"}
}

// newRetryChange returns the change that moves the dead letter item to the job table. It is blocked if the instance
// is suspended, because the engine would run the job regardless.
func newRetryChange(client *activiti.Client, item datasource.RecoveryItem) activiti.Change {
	path := activiti.JoinPath("/management/deadletter-jobs", item.ID)
	readJobStatus := activiti.NewStatusReader(client, path, activiti.NewAppliedStatus("it is not a dead letter now"),
		activiti.AlwaysPending)
	evaluateInstance := func(instance struct{ Suspended bool }) activiti.ChangeStatus {
		if instance.Suspended {
			return activiti.NewBlockedStatus("its instance was suspended after the recheck: " +
				"plan the recovery again to see the cause")
		}
		return activiti.ChangeStatus{}
	}
	instancePath := activiti.JoinPath(runtimePath, item.InstanceID)
	readInstanceStatus := activiti.NewStatusReader(client, instancePath, activiti.ChangeStatus{}, evaluateInstance)
	return activiti.Change{
		ID: item.ID, Success: datasource.OutcomeQueued,
		Send: client.NewSender(http.MethodPost, path, actionRequest{"move"}),
		Read: func(ctx context.Context) (activiti.ChangeStatus, error) {
			status, err := readJobStatus(ctx)
			if err != nil || status != (activiti.ChangeStatus{}) || item.InstanceID == "" {
				return status, err
			}
			return readInstanceStatus(ctx)
		},
	}
}

// newIdentityProbes returns a runtime and a history probe. The latter sorts by END_TIME_, as START_TIME_ has no index.
func newIdentityProbes(dbSchema sqlsource.Schema) []activiti.IdentityProbe {
	const descendingLimitOne = "&order=desc&size=1"
	probes := []activiti.IdentityProbe{{
		Rows:           activiti.NewRelation(dbSchema.Table("act_ru_execution"), "w", "w.PARENT_ID_ IS NULL"),
		SortColumn:     "START_TIME_",
		CollectionPath: runtimePath, NewestQuery: "sort=startTime" + descendingLimitOne, GetTime: activiti.GetStartTime,
	}}
	historyTable := dbSchema.Table("act_hi_procinst")
	if historyTable != nil {
		probes = append(probes, activiti.IdentityProbe{
			Rows: activiti.NewRelation(historyTable, "w"), SortColumn: "END_TIME_",
			CollectionPath: historyPath, NewestQuery: "finished=true&sort=endTime" + descendingLimitOne,
			GetTime: activiti.GetEndTime, SinceParameter: "finishedAfter",
		})
	}
	return probes
}
