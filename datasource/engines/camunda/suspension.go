package camunda

import (
	"context"
	"fmt"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activiti"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// These format strings are the REST requests that activate each kind of suspended resource, with %s for its id.
const (
	activateProcessFormat = `PUT /process-definition/%s/suspended ` +
		`{"suspended":false,"includeProcessInstances":true}`
	activateJobDefFormat = `PUT /job-definition/%s/suspended {"suspended":false,"includeJobs":true}`
	activateJobFormat    = `PUT /job/%s/suspended {"suspended":false}`
)

// runtimeReader adds Camunda's queries to activiti.Runtime.
type runtimeReader struct{ activiti.Runtime }

// readRecoverySkipReasons returns a skip reason for each of items that is suspended through its process definition,
// through its job definition, or as a single job. The caller reports a suspended instance. The job executor tests only
// the job's own state, so an active job of a suspended definition is not skipped.
func (r runtimeReader) readRecoverySkipReasons(
	ctx context.Context, items []datasource.RecoveryItem,
) (map[string]string, error) {
	reasons, err := r.ReadDefinitionSkipReasons(ctx, items, activateProcessFormat)
	if err != nil {
		return nil, err
	}
	var jobIDs []string
	for _, item := range items {
		if item.Kind == kindJob {
			jobIDs = append(jobIDs, item.ID)
		}
	}
	suspendedInstance := activiti.NewRelation(r.Table("act_ru_execution"), "e",
		"e.ID_ = j.PROCESS_INSTANCE_ID_", "e.SUSPENSION_STATE_ = "+activiti.Suspended)
	jobs := sqlsource.Relation{
		From: r.Table("act_ru_job").FromClause() + " j LEFT JOIN " + r.Table("act_re_procdef").FromClause() +
			" d ON d.ID_ = j.PROCESS_DEF_ID_ AND d.SUSPENSION_STATE_ = " + activiti.Suspended,
		Where: sqlsource.And("j.SUSPENSION_STATE_ = "+activiti.Suspended,
			"NOT "+activiti.BuildExists(suspendedInstance)),
	}
	columns := []sqldb.SQL{"j.ID_", "d.ID_", "d.KEY_", "j.JOB_DEF_ID_", "", ""}
	jobDefinitions := r.Table("act_ru_jobdef")
	if jobDefinitions != nil {
		jobs.From += " LEFT JOIN " + jobDefinitions.FromClause() + " jd ON jd.ID_ = j.JOB_DEF_ID_"
		columns = append(columns[:4], r.CastText("jd.SUSPENSION_STATE_"), "jd.ACT_ID_")
	}
	err = r.ReadByID(ctx, jobs, columns, "j.ID_", jobIDs, func(row sqldb.Row) error {
		var jobID, definitionID, key, jobDefinitionID, jobDefinitionState, activityID string
		err := row.Scan(&jobID, sqldb.ScanText(&definitionID), sqldb.ScanText(&key),
			sqldb.ScanText(&jobDefinitionID), sqldb.ScanText(&jobDefinitionState), sqldb.ScanText(&activityID))
		switch {
		case definitionID != "":
			reasons[jobID] = activiti.FormatDefinitionSuspended(key, definitionID, activateProcessFormat)
		case jobDefinitionState == activiti.Suspended:
			reasons[jobID] = fmt.Sprintf("job definition %s of activity %s is suspended: activate it and its jobs "+
				"first, with "+activateJobDefFormat, jobDefinitionID, activityID, jobDefinitionID)
		case jobDefinitions == nil && jobDefinitionID != "":
			reasons[jobID] = fmt.Sprintf("the job or its job definition is suspended (ACT_RU_JOBDEF is not granted): "+
				"activate both first, with "+activateJobDefFormat, jobDefinitionID)
		default:
			reasons[jobID] = fmt.Sprintf("the job is suspended: activate it first, with "+activateJobFormat, jobID)
		}
		return err
	})
	return reasons, err
}
