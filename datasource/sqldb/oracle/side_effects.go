package oracle

import (
	"context"
	"strings"

	"bpmtop/datasource/sqldb"
)

// TrackChanges returns an error if any of deleteTables has a delete trigger or a row policy. Oracle has no
// per-transaction counters to verify afterwards, and neither table inheritance nor foreign keys to a partition.
func (d dialect) TrackChanges(
	ctx context.Context, tx *sqldb.Tx, deleteTables []*sqldb.Table,
) (sqldb.VerifyFunc, error) {
	tableNames, err := sqldb.SelectTableNames(ctx, tx.Query, deleteTables, d.buildDeleteTriggersSQL)
	if err != nil {
		return nil, err
	}
	if len(tableNames) > 0 {
		return nil, sqldb.NewSideEffectError("%s has a delete trigger with unarchivable effects: disable the trigger",
			strings.Join(tableNames, ", "))
	}
	tableNames, err = sqldb.SelectTableNames(ctx, tx.Query, deleteTables, d.RowPoliciesSQL)
	if err == nil && len(tableNames) > 0 {
		err = sqldb.NewSideEffectError("a row policy filters %s", strings.Join(tableNames, ", "))
	}
	return func(context.Context, []sqldb.TableChange) error { return nil }, err
}

func (dialect) buildDeleteTriggersSQL(schema string) sqldb.SQL {
	return `SELECT n.known_as FROM ` + buildTableNamesSQL(schema) + `
	JOIN all_triggers t ON t.table_owner = n.owner AND t.table_name = n.table_name
	WHERE t.status = 'ENABLED' AND t.triggering_event LIKE '%DELETE%'`
}
