package doctor

import (
	"context"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource/sqlpurge"
)

// listPurgeChecks returns a check of the read queries of each SQL purge that the engine supports.
func (v *diagnosticRun) listPurgeChecks() (checks []check) {
	if v.sqlSource == nil {
		return nil
	}
	taskPurger := sqlpurge.NewTaskPurger(v.sqlSource)
	if taskPurger != nil {
		checks = append(checks, v.newPurgeCheck("task purge", taskPurger))
	}
	auditPurger := sqlpurge.NewAuditPurger(v.sqlSource)
	if auditPurger != nil {
		checks = append(checks, v.newPurgeCheck("audit purge", auditPurger))
	}
	return checks
}

// newPurgeCheck returns a check of the read queries of purger. It selects a nonexistent process, since the candidate
// query has no row limit.
func (v *diagnosticRun) newPurgeCheck(name string, purger datasource.Purger) check {
	selection := datasource.PurgeSelection{Scope: datasource.Scope{Processes: []string{placeholderID}},
		Orphaned: true, EndedBefore: v.now()}
	ids := []string{placeholderID}
	return check{name, func(ctx context.Context) (Finding, error) {
		err := purger.ListCandidates(ctx, selection, func(string) error { return nil })
		if err == nil {
			_, err = purger.ListTaskGroups(ctx, selection, ids)
		}
		if err == nil {
			_, err = purger.FindExisting(ctx, ids)
		}
		if err == nil {
			_, err = purger.CountRows(ctx, ids)
		}
		if sqldb.GetErrorKind(err) == sqldb.KindPrivilege {
			return Finding{Status: Skipped, Detail: "this account may not read all that a purge does"}, nil
		}
		return Finding{}, err
	}}
}
