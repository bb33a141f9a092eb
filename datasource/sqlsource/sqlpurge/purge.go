// Package sqlpurge deletes, archives and restores the tasks and audit log rows that a sqlsource.Mapping describes.
package sqlpurge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

const (
	// layoutTTL is the cache lifetime of a purgeLayout. The schema can change while a console is running.
	layoutTTL = time.Minute
	// maxBatchBytes bounds the rows that one transaction holds in memory, unless a single group is larger.
	maxBatchBytes = 64 << 20
)

// NewTaskPurger returns the Purger of human tasks, or nil if the mapping of source has no Purge.
func NewTaskPurger(source *sqlsource.Source) datasource.Purger {
	if source.Mapping.Purge == nil {
		return nil
	}
	tasks := source.Mapping.Tasks[0]
	p := &purger{Source: source, db: source.Schema.DB, purgeMapping: source.Mapping.Purge, tasks: tasks}
	p.key, p.buildSelection = sqlsource.Key{Expr: tasks.ID}, p.buildTaskSelection
	return p
}

type purger struct {
	*sqlsource.Source
	db           *sqldb.DB
	purgeMapping *sqlsource.Purge
	tasks        sqlsource.Tasks
	key          sqlsource.Key
	// buildSelection returns the condition on tasks for a selection.
	buildSelection func(datasource.PurgeSelection) sqldb.SQL

	mu     sync.Mutex
	layout *purgeLayout // nil until read, and after a failed transaction
}

// getLayout returns the cached layout for archivedTables, or reads it again. See scanLayout.
func (p *purger) getLayout(ctx context.Context, archivedTables ...string) (*purgeLayout, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isCacheValid := p.layout != nil && time.Since(p.layout.readAt) < layoutTTL
	if isCacheValid && slices.Equal(p.layout.archivedTables, archivedTables) {
		return p.layout, nil
	}
	layout, err := p.scanLayout(ctx, archivedTables)
	p.layout = layout
	return layout, err
}

// runWriteTx calls runStatements in a write transaction. An error invalidates the cached layout, which may be stale.
func (p *purger) runWriteTx(ctx context.Context, runStatements func(context.Context, *sqldb.Tx) error) error {
	err := p.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if err := tx.PreferIndexes(ctx); err != nil {
			return err
		}
		return runStatements(ctx, tx)
	})
	if err != nil && !errors.Is(err, datasource.ErrRowLocked) && !errors.Is(err, datasource.ErrBatchTooLarge) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.layout = nil
	}
	return err
}

func (p *purger) matchIDs(ids []string) sqldb.SQL { return p.key.MatchAny(p.db, ids...) }

func (p *purger) buildTaskSelection(selection datasource.PurgeSelection) sqldb.SQL {
	var alternatives []sqldb.SQL
	if selection.All {
		alternatives = append(alternatives, sqlsource.Always)
	}
	if selection.Orphaned {
		isBeforeCutoff := p.MatchBefore(p.tasks.Created, selection.OrphanCreatedBefore)
		alternatives = append(alternatives, sqlsource.And(p.MatchOrphaned(p.tasks), isBeforeCutoff))
	}
	if !selection.EndedBefore.IsZero() {
		filter := datasource.TaskFilter{EndedBefore: selection.EndedBefore}
		alternatives = append(alternatives, p.MatchTaskFilter(p.tasks, filter))
	}
	inScope := p.tasks.Process.MatchScope(p.db, selection.Scope)
	return sqlsource.And(p.tasks.Where, inScope, sqlsource.Or(alternatives...))
}

func (p *purger) ListCandidates(
	ctx context.Context, selection datasource.PurgeSelection, visitID func(string) error,
) error {
	return p.readIDs(ctx, p.db.Read, p.buildSelection(selection), visitID)
}

func (p *purger) readIDs(
	ctx context.Context, runQuery sqldb.QueryFunc, where sqldb.SQL, visitID func(string) error,
) error {
	return runQuery(ctx, sqlsource.Relation{From: p.tasks.From}.BuildSelect([]sqldb.SQL{p.tasks.ID}, where),
		scanText(visitID))
}
func scanText(visitID func(string) error) func(sqldb.Row) error {
	return func(row sqldb.Row) error {
		var columnText string
		if err := row.Scan(sqldb.ScanText(&columnText)); err != nil {
			return err
		}
		return visitID(columnText)
	}
}

func (p *purger) ListTaskGroups(
	ctx context.Context, selection datasource.PurgeSelection, ids []string,
) (groups []datasource.TaskGroup, err error) {
	layout, err := p.getLayout(ctx)
	if err != nil {
		return nil, err
	}
	err = p.db.ReadByKey(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
		collector := p.newGroupCollector(tx, layout, selection, len(ids))
		if err = collector.readTasks(ctx, ids, func(query sqldb.SQL) sqldb.SQL { return query }); err == nil {
			groups, err = collector.collectGroups(ctx)
		}
		return err
	})
	return groups, err
}

func (p *purger) CountRows(ctx context.Context, ids []string) (counts []datasource.TableCount, err error) {
	layout, err := p.getLayout(ctx)
	if err != nil {
		return nil, err
	}
	err = p.db.ReadByKey(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		for _, table := range slices.Backward(layout.tables) {
			tableCount := datasource.TableCount{Table: table.label}
			for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
				var rowCount int
				query := "SELECT COUNT(*) FROM " + table.Ref() + " WHERE " + table.selectRows(p.db, chunk).Where
				if err := tx.Query(ctx, query, func(row sqldb.Row) error { return row.Scan(&rowCount) }); err != nil {
					return err
				}
				tableCount.Rows += rowCount
			}
			counts = append(counts, tableCount)
		}
		return nil
	})
	return counts, err
}

func (p *purger) Purge(
	ctx context.Context, selection datasource.PurgeSelection, ids []string, archiveBatch datasource.ArchiveFunc,
) ([]datasource.Result, error) {
	layout, err := p.getLayout(ctx)
	if err != nil {
		return buildResults(ids, nil, err), err
	}
	var skipReasons map[string]string
	isRowLocked := false
	err = p.runWriteTx(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		collector := p.newGroupCollector(tx, layout, selection, len(ids))
		startedAt := time.Now()
		if err := collector.readTasks(ctx, ids, p.db.AddLockNoWait); err != nil {
			// A row lock conflict fails immediately. A failure after LockTimeout is a table lock, at any batch size.
			isRowLocked = time.Since(startedAt) < sqldb.LockTimeout
			return err
		}
		groups, err := collector.collectGroups(ctx)
		if err != nil {
			return err
		}
		var deletableIDs []string
		deletableIDs, skipReasons = recheckGroups(ids, groups)
		return p.deleteTasks(ctx, tx, layout, deletableIDs, archiveBatch, len(groups) > 1)
	})
	switch {
	case isRowLocked && sqldb.GetErrorKind(err) == sqldb.KindLocked:
		return nil, datasource.ErrRowLocked
	case errors.Is(err, datasource.ErrBatchTooLarge):
		return nil, datasource.ErrBatchTooLarge
	}
	return buildResults(ids, skipReasons, err), err
}

// recheckGroups returns the ids to delete, and the skip reason of each other id.
func recheckGroups(ids []string, groups []datasource.TaskGroup) (deletableIDs []string, skipReasons map[string]string) {
	skipReasons = make(map[string]string, len(ids))
	for _, id := range ids {
		skipReasons[id] = datasource.ReasonNotFound
	}
	isRequested := func(id string) bool { _, found := skipReasons[id]; return found }
	for _, group := range groups {
		reason := group.GetSkipReason(isRequested)
		for _, member := range group {
			if isRequested(member.ID) {
				skipReasons[member.ID] = reason
			}
			if reason == "" {
				deletableIDs = append(deletableIDs, member.ID)
			}
		}
	}
	return deletableIDs, skipReasons
}

// deleteTasks deletes the rows of ids from every table, verifies that tx changed nothing else, and archives them.
// If isDivisible, it returns ErrBatchTooLarge when the archived data exceeds maxBatchBytes.
func (p *purger) deleteTasks(
	ctx context.Context, tx *sqldb.Tx, layout *purgeLayout, ids []string, archiveBatch datasource.ArchiveFunc,
	isDivisible bool,
) error {
	if len(ids) == 0 {
		return nil
	}
	verifyChanges, err := tx.TrackChanges(ctx, layout.listDeleteTables())
	if err != nil {
		return err
	}
	var archiveData bytes.Buffer
	var writer io.Writer
	if archiveBatch != nil {
		writer = limitedBuffer{Buffer: &archiveData, isLimited: isDivisible}
	}
	var changes []sqldb.TableChange
	offsets := []int{0}
	for _, table := range layout.tables {
		rowCount, err := tx.DeleteRows(ctx, table.selectRows(p.db, ids), writer)
		if err != nil {
			return err
		}
		changes = append(changes, sqldb.TableChange{Table: table.Table, Deleted: rowCount})
		offsets = append(offsets, archiveData.Len())
	}
	taskCount := int(changes[len(changes)-1].Deleted)
	if taskCount != len(ids) {
		return fmt.Errorf("the transaction was rolled back: DELETE affected %d of %d tasks: check for a trigger",
			taskCount, len(ids))
	}
	if err := verifyChanges(ctx, changes); err != nil || archiveBatch == nil {
		return err
	}
	batch := datasource.ArchiveBatch{Encoding: p.db.RowEncoding(), Tasks: ids}
	for i, table := range layout.tables {
		tableData := archiveData.Bytes()[offsets[i]:offsets[i+1]]
		rows := datasource.TableRows{Table: table.label, Rows: int(changes[i].Deleted), Data: tableData}
		for _, column := range table.Columns {
			rows.Columns = append(rows.Columns, column.Name)
		}
		batch.Tables = append(batch.Tables, rows)
	}
	if batch.TransactionID, err = tx.ReadID(ctx); err != nil {
		return err
	}
	return tx.KeepAliveDuring(ctx, func() error { return archiveBatch(batch) })
}

type limitedBuffer struct {
	*bytes.Buffer
	isLimited bool
}

func (b limitedBuffer) Write(p []byte) (int, error) {
	if b.isLimited && b.Len()+len(p) > maxBatchBytes {
		return 0, datasource.ErrBatchTooLarge
	}
	return b.Buffer.Write(p)
}

// buildResults returns a Result for each of ids: skipped if it is in skipReasons, and otherwise derived from err.
func buildResults(ids []string, skipReasons map[string]string, err error) []datasource.Result {
	outcome := datasource.Result{Outcome: datasource.OutcomeDone}
	if errors.Is(err, sqldb.ErrCommitUnknown) {
		outcome = datasource.Result{Outcome: datasource.OutcomeUnknown, Reason: sqldb.ErrCommitUnknown.Error()}
	} else if err != nil {
		outcome = datasource.Result{Outcome: datasource.OutcomeFailed, Reason: err.Error()}
	}
	results := make([]datasource.Result, len(ids))
	for i, id := range ids {
		results[i] = outcome
		if skipReasons[id] != "" {
			results[i] = datasource.Result{Outcome: datasource.OutcomeSkipped, Reason: skipReasons[id]}
		}
		results[i].ID = id
	}
	return results
}
