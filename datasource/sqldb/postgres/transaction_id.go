package postgres

import "bpmtop/datasource/sqldb"

func (dialect) TransactionIDSQL() sqldb.SQL { return "SELECT txid_current()" }

func (dialect) TransactionStatusSQL(id int64) sqldb.SQL {
	boundID := "CAST(" + sqldb.BindInt(id) + " AS bigint)"
	return "SELECT CASE WHEN " + boundID + " < txid_snapshot_xmax(txid_current_snapshot()) THEN txid_status(" +
		boundID + ") END"
}
