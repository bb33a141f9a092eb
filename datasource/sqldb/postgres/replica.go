package postgres

import (
	"context"
	"time"

	"bpmtop/datasource/sqldb"
)

const (
	// requirePrimary fails during recovery. It must precede SET TRANSACTION READ ONLY.
	requirePrimary = "SET TRANSACTION READ WRITE"
	// rejectRowPolicies makes a statement fail if a row policy would filter its result, including through a view.
	rejectRowPolicies = "SET LOCAL row_security = off"

	// stalledClientTimeout limits how long a write transaction holds its row locks after its client stops responding.
	stalledClientTimeout = 10 * time.Second
)

// limitStalledClient ends the transaction of a client that sends no statement, or that stops reading a result.
// tcp_user_timeout exists from version 12.
var limitStalledClient = sqldb.Format(`SET LOCAL idle_in_transaction_session_timeout = %[1]s;
	SELECT set_config('tcp_user_timeout', '%[1]s', true) WHERE current_setting('tcp_user_timeout', true) IS NOT NULL`,
	sqldb.Int(stalledClientTimeout.Milliseconds()))

func (dialect) KeepAliveSQL() (statement sqldb.SQL, interval time.Duration) {
	return "SELECT 1", stalledClientTimeout / 5
}

func (dialect) DescribeReplica(
	ctx context.Context, db *sqldb.DB, tables []*sqldb.Table,
) (replicaKind string, err error) {
	tableConditions := []sqldb.SQL{"false"}
	for _, table := range tables {
		tableConditions = append(tableConditions, "n.nspname = "+sqldb.Bind(table.Schema)+
			" AND c.relname = "+sqldb.Bind(table.Name))
	}
	query := `SELECT CASE WHEN pg_is_in_recovery() THEN 'standby' WHEN EXISTS (SELECT 1 FROM ` + relationsSQL + `
		JOIN pg_catalog.pg_subscription_rel s ON s.srrelid = c.oid WHERE ` + sqldb.Join(tableConditions, " OR ") + `)
		THEN 'logical replica' END`
	err = db.Read(ctx, query, func(row sqldb.Row) error { return row.Scan(sqldb.ScanText(&replicaKind)) })
	return replicaKind, err
}

func (dialect) RowPoliciesSQL(schema string) sqldb.SQL {
	return `SELECT c.relname FROM ` + relationsSQL + `
	WHERE n.nspname = ` + sqldb.Bind(schema) + ` AND c.relrowsecurity AND row_security_active(c.oid)`
}
