package camunda

import (
	"net/url"
	"slices"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqlsource"
)

const (
	runtimePath = "/process-instance"
	historyPath = "/history/process-instance"
)

type operation = datasource.Operation[datasource.Instance]

func newWriter(source *sqlsource.Source, api datasource.API) datasource.Writer {
	reader := runtimeReader{activiti.Runtime{Schema: source.Schema}}
	writer := activiti.NewWriter(api, "/engine-rest", func(client *activiti.Client) datasource.Writer {
		instanceAPI := activiti.InstanceAPI{
			Client: client, RuntimePath: runtimePath, HistoryPath: historyPath,
			BuildSuspensionRequest: buildSuspensionRequest,
		}
		return datasource.Writer{
			Check: activiti.NewIdentityCheck(source, client, newIdentityProbe(source)),
			Recover: datasource.Operation[datasource.RecoveryItem]{
				Effects: "Each failed job or external task gets one more attempt, due now. " +
					"Its incident clears at once, before anything has run. " +
					"An application's own incident is only marked as resolved.",
				Apply: activiti.NewBatchApplier(retrier{client: client, now: source.Now}.newChange),
			},
			Cancel:  newCancelOperation(instanceAPI, reader, nil),
			Suspend: instanceAPI.NewSuspendOperation(),
			Resume:  instanceAPI.NewResumeOperation(),
			PurgeInstances: operation{
				Effects: "The whole history of each instance is erased, with its tasks, activities, variables and " +
					"incidents. It cannot be restored.",
				Apply: activiti.NewBatchApplier(instanceAPI.NewPurgeChange),
			},
		}
	})
	writer.Recover.ReadSkipReasons = reader.readRecoverySkipReasons
	writer.PurgeInstances.ReadSkipReasons = reader.ReadPurgeSkipReasons
	return writer
}

func buildSuspensionRequest(shouldSuspend bool) (suffix string, body any) {
	return "/suspended", struct {
		Suspended bool `json:"suspended"`
	}{shouldSuspend}
}

// skipOptions maps the values of cancel --skip to query parameters, for example to bypass a failing listener.
var skipOptions = []struct{ name, parameter, effect string }{
	{"listeners", "skipCustomListeners", "Custom listeners do not run."},
	{"io-mappings", "skipIoMappings", "Output mappings do not run."},
	{"subprocesses", "skipSubprocesses", "The instances that it called run on, with no caller."},
}

func newCancelOperation(instanceAPI activiti.InstanceAPI, reader runtimeReader, skipNames []string) operation {
	cancelOperation := operation{
		WithOptions:        func(names []string) operation { return newCancelOperation(instanceAPI, reader, names) },
		PredictSideEffects: reader.predictCancelEffects,
	}
	effects := []string{"Each instance ends and keeps its history. " +
		"Cancelling a called instance also cancels its caller's call activity."}
	query := url.Values{}
	for _, option := range skipOptions {
		cancelOperation.Options = append(cancelOperation.Options, option.name)
		if slices.Contains(skipNames, option.name) {
			query.Set(option.parameter, "true")
			effects = append(effects, option.effect)
		}
	}
	if !query.Has("skipSubprocesses") {
		effects = append(effects, "The instances that it called end with it.")
	}
	cancelOperation.Effects = strings.Join(effects, " ")
	cancelOperation.Apply = instanceAPI.NewCancelFunc(query.Encode())
	return cancelOperation
}

func newIdentityProbe(source *sqlsource.Source) activiti.IdentityProbe {
	const descendingLimitOne = "&sortOrder=desc&maxResults=1"
	if source.Mapping.NoArrivalsReason != "" { // with history disabled, an instance has no timestamp
		return activiti.IdentityProbe{
			Rows:           activiti.NewRelation(source.Schema.Table("act_ru_execution"), "w", "w.PARENT_ID_ IS NULL"),
			SortColumn:     "ID_",
			CollectionPath: runtimePath, NewestQuery: "sortBy=instanceId" + descendingLimitOne,
		}
	}
	return activiti.IdentityProbe{
		Rows: activiti.NewRelation(source.Schema.Table("act_hi_procinst"), "w"), SortColumn: "START_TIME_",
		CollectionPath: historyPath, NewestQuery: "sortBy=startTime" + descendingLimitOne,
		GetTime:        activiti.GetStartTime,
		SinceParameter: "startedAfter",
	}
}
