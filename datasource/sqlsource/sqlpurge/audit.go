package sqlpurge

import (
	"context"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// NewAuditPurger returns the Purger of audit log rows, or nil if the mapping of source has no Audit.
func NewAuditPurger(source *sqlsource.Source) datasource.Purger {
	auditLog := source.Mapping.Audit
	if auditLog == nil {
		return nil
	}
	a := &auditPurger{log: auditLog}
	a.purger = &purger{
		Source: source, db: source.Schema.DB, purgeMapping: &auditLog.Purge, buildSelection: a.buildAuditSelection,
		tasks: sqlsource.Tasks{Relation: auditLog.Relation, ID: auditLog.ID.Expr}, key: auditLog.ID,
	}
	return a
}

type auditPurger struct {
	*purger
	log *sqlsource.AuditLog

	restartMu    sync.Mutex
	restartedIDs []string // the instances restarted since cutoff
	cutoff       time.Time
	nextScanAt   time.Time
}

// buildAuditSelection returns the condition that each transaction rechecks. It requires no scan of the log.
func (a *auditPurger) buildAuditSelection(selection datasource.PurgeSelection) sqldb.SQL {
	inScope := sqlsource.And(a.log.Where, a.log.Process.MatchScope(a.db, selection.Scope))
	switch {
	case selection.All:
		return inScope
	case !selection.LoggedBefore.IsZero():
		return sqlsource.And(inScope, a.MatchBefore(a.log.Timestamp, selection.LoggedBefore))
	case !selection.EndedBefore.IsZero():
		a.restartMu.Lock()
		defer a.restartMu.Unlock()
		return sqlsource.And(inScope, sqlsource.Not(a.log.Instance.MatchAny(a.db, a.restartedIDs...)))
	default:
		return sqlsource.Never
	}
}

// ListCandidates visits the oldest rows first, so that an interrupted run preserves each instance's end event.
func (a *auditPurger) ListCandidates(
	ctx context.Context, selection datasource.PurgeSelection, visitID func(string) error,
) error {
	where := a.buildAuditSelection(selection)
	if !selection.EndedBefore.IsZero() {
		relation := a.Mapping.Instances[0]
		endedQuery := relation.BuildSelect([]sqldb.SQL{relation.ID.Expr},
			a.MatchEndedBefore(relation, selection.EndedBefore)...)
		where = sqlsource.And(where, a.log.Instance.Expr+" IN ("+endedQuery+")")
	}
	query := a.log.BuildSelect([]sqldb.SQL{a.log.ID.Expr}, where) + " ORDER BY " + a.log.Timestamp.Expr + ", 1"
	return a.db.Read(ctx, query, scanText(visitID))
}

func (a *auditPurger) Purge(
	ctx context.Context, selection datasource.PurgeSelection, ids []string, archiveBatch datasource.ArchiveFunc,
) ([]datasource.Result, error) {
	if err := a.scanRestarts(ctx, selection.EndedBefore); err != nil {
		return buildResults(ids, nil, err), err
	}
	return a.purger.Purge(ctx, selection, ids, archiveBatch)
}

// scanIntervalFactor is the interval between the unindexed scans for restarts, as a multiple of a scan's duration.
const scanIntervalFactor = 4

// scanRestarts refreshes restartedIDs, the instances whose rows must not be deleted.
func (a *auditPurger) scanRestarts(ctx context.Context, cutoff time.Time) error {
	a.restartMu.Lock()
	defer a.restartMu.Unlock()
	startedAt := time.Now()
	if cutoff.IsZero() || cutoff.Equal(a.cutoff) && startedAt.Before(a.nextScanAt) {
		return nil
	}
	var restartedIDs []string
	query := a.log.BuildSelect([]sqldb.SQL{a.log.Instance.Expr}, a.log.Restart, a.MatchSince(a.log.Timestamp, cutoff))
	collectID := func(id string) error { restartedIDs = append(restartedIDs, id); return nil }
	if err := a.db.Read(ctx, query, scanText(collectID)); err != nil {
		return err
	}
	slices.Sort(restartedIDs)
	a.restartedIDs, a.cutoff = slices.Compact(restartedIDs), cutoff
	a.nextScanAt = time.Now().Add(scanIntervalFactor * time.Since(startedAt))
	return nil
}
