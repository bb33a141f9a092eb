package sqlpurge

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

func (p *purger) ReadIdentity(ctx context.Context) (string, error) {
	return p.db.ReadIdentity(ctx, p.Schema.Schema)
}

func (p *purger) IsAborted(ctx context.Context, transactionID int64) (bool, error) {
	return p.db.IsAborted(ctx, transactionID)
}

func (p *purger) FindExisting(ctx context.Context, ids []string) (map[string]bool, error) {
	return p.findExisting(ctx, p.db.Read, ids)
}

func (p *purger) findExisting(ctx context.Context, runQuery sqldb.QueryFunc, ids []string) (map[string]bool, error) {
	existingIDs := map[string]bool{}
	for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
		err := p.readIDs(ctx, runQuery, p.matchIDs(chunk), func(id string) error { existingIDs[id] = true; return nil })
		if err != nil {
			return nil, err
		}
	}
	return existingIDs, nil
}

func (p *purger) Restore(
	ctx context.Context, batch datasource.ArchiveBatch, ids []string,
) ([]datasource.Result, error) {
	var archivedTables []string
	for _, rows := range batch.Tables {
		archivedTables = append(archivedTables, rows.Table)
	}
	layout, err := p.getLayout(ctx, archivedTables...)
	if err == nil && batch.Encoding != p.db.RowEncoding() {
		err = fmt.Errorf("the archive's encoding is %s, and this database requires %s",
			batch.Encoding, p.db.RowEncoding())
	}
	if err != nil {
		return buildResults(ids, nil, err), err
	}
	skipReasons := map[string]string{}
	err = p.runWriteTx(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		existingIDs, err := p.findExisting(ctx, tx.Query, ids)
		if err != nil {
			return err
		}
		for id := range existingIDs {
			skipReasons[id] = datasource.ReasonAlreadyExists
		}
		missingIDs := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return existingIDs[id] })
		return p.insertTasks(ctx, tx, layout, batch, missingIDs)
	})
	return buildResults(ids, skipReasons, err), err
}

// insertTasks inserts the archived rows of ids, and verifies them. It writes only to the tables in layout, and
// returns an error if batch has rows of any other table.
func (p *purger) insertTasks(
	ctx context.Context, tx *sqldb.Tx, layout *purgeLayout, batch datasource.ArchiveBatch, ids []string,
) error {
	if len(ids) == 0 {
		return nil
	}
	verifyChanges, err := tx.TrackChanges(ctx, nil)
	if err != nil {
		return err
	}
	tags := make(map[string]bool, len(ids))
	for _, id := range ids {
		tags[id] = true
	}
	var imports []sqldb.Import
	var changes []sqldb.TableChange
	for _, rows := range slices.Backward(batch.Tables) {
		tableIndex := slices.IndexFunc(layout.tables, func(t *taskTable) bool { return t.label == rows.Table })
		switch {
		case tableIndex < 0 && rows.Rows > 0:
			return fmt.Errorf("the archive has rows of %s, which is not a task table of this engine", rows.Table)
		case tableIndex < 0:
			continue
		case rows.Rows == 0: // its archived columns may no longer exist, and no trigger may insert into it
			changes = append(changes, sqldb.TableChange{Table: layout.tables[tableIndex].Table})
			continue
		}
		imported, err := tx.ImportRows(ctx,
			layout.tables[tableIndex].selectRows(p.db, ids), rows.Columns, rows.Data, tags)
		if err != nil {
			return err
		}
		imports = append(imports, imported)
		changes = append(changes, imported.TableChange)
	}
	for _, imported := range imports {
		if err := tx.VerifyImport(ctx, imported); err != nil {
			return err
		}
	}
	return verifyChanges(ctx, changes)
}
