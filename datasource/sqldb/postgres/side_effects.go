package postgres

import (
	"context"
	"maps"
	"slices"

	"bpmtop/datasource/sqldb"
)

// changesSQL selects the counters of pg_stat_xact_all_tables, and the column count, of each table that this
// session has changed. A partition's counters are added to its nearest ancestor whose OID is in the list %[1]s,
// or else to its root table. Unlike that view, the query joins no indexes.
const changesSQL = `WITH RECURSIVE changed AS (
	SELECT * FROM (
		SELECT oid, relispartition, pg_stat_get_xact_tuples_inserted(oid) inserted,
			pg_stat_get_xact_tuples_updated(oid) updated, pg_stat_get_xact_tuples_deleted(oid) deleted
		FROM pg_catalog.pg_class WHERE relkind = 'r') counters WHERE inserted + updated + deleted > 0
	UNION ALL SELECT parent.oid, parent.relispartition, inserted, updated, deleted FROM changed
	JOIN pg_catalog.pg_inherits i ON i.inhrelid = changed.oid AND changed.relispartition AND changed.oid NOT IN (%[1]s)
	JOIN pg_catalog.pg_class parent ON parent.oid = i.inhparent)
SELECT n.nspname, c.relname, CAST(sum(inserted) AS bigint), CAST(sum(updated) AS bigint), CAST(sum(deleted) AS bigint),
	(SELECT count(*) FROM pg_catalog.pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped)
FROM changed JOIN pg_catalog.pg_class c ON c.oid = changed.oid AND (NOT c.relispartition OR c.oid IN (%[1]s))
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace GROUP BY c.oid, n.nspname, c.relname`

// uncountedChangesSQL finds, by their locks, the changes that have no counter: TRUNCATE, DDL, and writes to a
// foreign table. A dropped table has no row in pg_class.
const uncountedChangesSQL = `SELECT COALESCE(c.relname, 'a dropped table')
FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND COALESCE(c.relkind, 'r') IN ('r', 'p', 'f')
AND (l.mode = 'AccessExclusiveLock' OR l.mode = 'RowExclusiveLock' AND c.relkind = 'f')`

// tableCounters is one row of changesSQL.
type tableCounters struct {
	tableName                                 string
	insertedCount, updatedCount, deletedCount int64
	columnCount                               int
}

// readCounters returns the counters by Table.Ref. They include previous transactions until the server flushes them,
// which it does only between transactions.
func (d dialect) readCounters(
	ctx context.Context, tx *sqldb.Tx, deleteTables []*sqldb.Table,
) (map[sqldb.SQL]tableCounters, error) {
	oids := []sqldb.SQL{"0"}
	for _, table := range deleteTables {
		oids = append(oids, "CAST(CAST("+sqldb.Bind(string(table.Ref()))+" AS regclass) AS oid)")
	}
	counters := map[sqldb.SQL]tableCounters{}
	err := tx.Query(ctx, sqldb.Format(changesSQL, sqldb.Join(oids, ", ")), func(row sqldb.Row) error {
		var schema string
		var counter tableCounters
		err := row.Scan(&schema, &counter.tableName, &counter.insertedCount, &counter.updatedCount,
			&counter.deletedCount, &counter.columnCount)
		counters[d.Quote(schema)+"."+d.Quote(counter.tableName)] = counter
		return err
	})
	return counters, err
}

func (d dialect) TrackChanges(
	ctx context.Context, tx *sqldb.Tx, deleteTables []*sqldb.Table,
) (sqldb.VerifyFunc, error) {
	baselineCounters, err := d.readCounters(ctx, tx, deleteTables)
	return func(ctx context.Context, expected []sqldb.TableChange) error {
		// Deferred triggers would otherwise run at the commit, after the counters were read.
		if _, err := tx.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
			return err
		}
		if err := checkUncountedChanges(ctx, tx); err != nil {
			return err
		}
		counters, err := d.readCounters(ctx, tx, deleteTables)
		if err != nil {
			return err
		}
		for ref, counter := range counters {
			counter.insertedCount -= baselineCounters[ref].insertedCount
			counter.updatedCount -= baselineCounters[ref].updatedCount
			counter.deletedCount -= baselineCounters[ref].deletedCount
			counters[ref] = counter
		}
		return compareCounters(counters, expected)
	}, err
}

func checkUncountedChanges(ctx context.Context, tx *sqldb.Tx) error {
	var isCounting bool
	err := tx.Query(ctx, "SELECT CAST(current_setting('track_counts') AS boolean)", func(row sqldb.Row) error {
		return row.Scan(&isCounting)
	})
	if err != nil {
		return err
	}
	if !isCounting {
		return sqldb.NewSideEffectError(
			"track_counts is off, so changes by triggers and foreign keys cannot be detected")
	}
	return tx.Query(ctx, uncountedChangesSQL, func(row sqldb.Row) error {
		var name string
		if err := row.Scan(&name); err != nil {
			return err
		}
		return sqldb.NewSideEffectError("a trigger would truncate or alter %s, or write to it as a foreign table", name)
	})
}

// compareCounters returns an error if counters differ from expected. It allows audit trigger inserts into other tables.
func compareCounters(counters map[sqldb.SQL]tableCounters, expected []sqldb.TableChange) error {
	const causeHint = "check for a trigger, an inheriting table, or a foreign key to a single partition"
	expectedByRef := map[sqldb.SQL]sqldb.TableChange{}
	for _, change := range expected {
		expectedByRef[change.Table.Ref()] = change
	}
	for _, ref := range slices.Sorted(maps.Keys(counters)) {
		actual, change := counters[ref], expectedByRef[ref]
		switch {
		case actual.deletedCount > change.Deleted:
			return sqldb.NewSideEffectError("a side effect would delete rows of %s that bpmtop did not select (%d): %s",
				actual.tableName, actual.deletedCount-change.Deleted, causeHint)
		case actual.updatedCount > 0:
			return sqldb.NewSideEffectError("a side effect would update rows of %s (%d): %s",
				actual.tableName, actual.updatedCount, causeHint)
		case change.Table != nil && actual.insertedCount > change.Inserted:
			return sqldb.NewSideEffectError("a trigger would insert rows into %s", actual.tableName)
		case change.Deleted > 0 && actual.columnCount != len(change.Table.Columns):
			return sqldb.NewSideEffectError("the columns of %s changed during the run", actual.tableName)
		}
	}
	for ref, change := range expectedByRef {
		if counters[ref].deletedCount < change.Deleted {
			return sqldb.NewSideEffectError(
				"the deleted rows of %s are stored in another table, e.g. through a view or a rule", change.Table.Name)
		}
	}
	return nil
}
