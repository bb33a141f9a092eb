package sqldb

import (
	"context"
	"slices"
)

// ReplicaDetector is the optional interface of a Dialect whose server can be a replica.
type ReplicaDetector interface {
	// DescribeReplica returns the kind of replica that holds tables, or "" for a primary.
	DescribeReplica(ctx context.Context, db *DB, tables []*Table) (string, error)
}

// RowPolicyDetector is the optional interface of a Dialect whose server has row-level security.
type RowPolicyDetector interface {
	// RowPoliciesSQL selects the name of each table of schema whose rows a policy filters for this login.
	RowPoliciesSQL(schema string) SQL
}

// WithCompleteView returns a DB on the same pools for reads that a write depends on. On PostgreSQL each of its
// transactions fails with KindStandby or KindRowPolicy instead of returning stale or filtered rows. The check runs
// per transaction, because pooled connections may be connected to different servers.
func (db *DB) WithCompleteView() *DB {
	strictDB := *db
	strictDB.requiresCompleteView = true
	return &strictDB
}

// DescribeReplica returns the kind of replica that holds tables, such as "physical standby", or "" for a primary.
func (db *DB) DescribeReplica(ctx context.Context, tables []*Table) (string, error) {
	detector, ok := db.Dialect.(ReplicaDetector)
	if !ok {
		return "", nil
	}
	uncheckedDB := *db
	uncheckedDB.requiresCompleteView = false
	return detector.DescribeReplica(ctx, &uncheckedDB, tables)
}

// ListFilteredTables returns the names of those tables whose rows a row policy filters for this login.
func (db *DB) ListFilteredTables(ctx context.Context, tables []*Table) ([]string, error) {
	detector, ok := db.Dialect.(RowPolicyDetector)
	if !ok {
		return nil, nil
	}
	return SelectTableNames(ctx, db.Read, tables, detector.RowPoliciesSQL)
}

// QueryFunc executes query and calls scanRow for each result row. DB.Read and Tx.Query have this type.
type QueryFunc func(ctx context.Context, query SQL, scanRow func(Row) error) error

// SelectTableNames runs buildSQL once for each schema of tables, and returns the selected names that are in tables.
func SelectTableNames(
	ctx context.Context, runQuery QueryFunc, tables []*Table, buildSQL func(schema string) SQL,
) ([]string, error) {
	namesBySchema := map[string][]string{}
	for _, table := range tables {
		namesBySchema[table.Schema] = append(namesBySchema[table.Schema], table.Name)
	}
	var selectedNames []string
	for schema, names := range namesBySchema {
		err := runQuery(ctx, buildSQL(schema), func(row Row) error {
			var name string
			err := row.Scan(&name)
			if slices.Contains(names, name) {
				selectedNames = append(selectedNames, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(selectedNames)
	return slices.Compact(selectedNames), nil
}
