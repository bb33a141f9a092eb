package postgres

import "bpmtop/datasource/sqldb"

const relationsSQL = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`

func (d dialect) LocateSQL(suffix string) sqldb.SQL {
	return `SELECT n.nspname, c.relname FROM ` + relationsSQL + ` WHERE ` +
		d.MatchSubstring("c.relname", suffix) + ` ORDER BY 1, 2`
}

func (dialect) ColumnsSQL(schema string) sqldb.SQL {
	return `SELECT c.relname, a.attname,
		format_type(a.atttypid, CASE WHEN a.atttypid = CAST('numeric' AS regtype) THEN a.atttypmod END)
	FROM ` + relationsSQL + `
	JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	WHERE n.nspname = ` + sqldb.Bind(schema) + ` ORDER BY c.relname, a.attnum`
}

func (dialect) UngrantedSQL(schema string) sqldb.SQL {
	return `SELECT c.relname FROM ` + relationsSQL + ` WHERE n.nspname = ` + sqldb.Bind(schema) + `
	AND NOT has_any_column_privilege(c.oid, 'SELECT')`
}

func (dialect) IndexesSQL(schema string) sqldb.SQL {
	return `SELECT c.relname, ic.relname, a.attname,
		CASE WHEN i.indisprimary THEN 'primary' WHEN i.indpred IS NOT NULL THEN 'partial' ELSE 'plain' END
	FROM ` + relationsSQL + `
	JOIN pg_catalog.pg_index i ON i.indrelid = c.oid AND i.indisvalid
	JOIN pg_catalog.pg_class ic ON ic.oid = i.indexrelid
	JOIN pg_catalog.pg_am am ON am.oid = ic.relam AND am.amname = 'btree'
	CROSS JOIN unnest(i.indkey) WITH ORDINALITY k(attnum, ordinal)
	LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.attnum
	WHERE n.nspname = ` + sqldb.Bind(schema) + ` ORDER BY c.relname, ic.relname, k.ordinal`
}

func (dialect) ForeignKeysSQL(schema string) sqldb.SQL {
	return `SELECT cn.nspname, child.relname, f.conname, ca.attname, c.relname, pa.attname,
		CASE f.confdeltype WHEN 'c' THEN 'CASCADE' ELSE 'other' END
	FROM ` + relationsSQL + `
	JOIN pg_catalog.pg_constraint f ON f.confrelid = c.oid AND f.contype = 'f' AND f.conparentid = 0
	JOIN pg_catalog.pg_class child ON child.oid = f.conrelid
	JOIN pg_catalog.pg_namespace cn ON cn.oid = child.relnamespace
	CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY k(child, parent, ordinal)
	JOIN pg_catalog.pg_attribute ca ON ca.attrelid = f.conrelid AND ca.attnum = k.child
	JOIN pg_catalog.pg_attribute pa ON pa.attrelid = f.confrelid AND pa.attnum = k.parent
	WHERE n.nspname = ` + sqldb.Bind(schema) + ` ORDER BY 1, 2, 3, k.ordinal`
}

func (dialect) ServerInfoSQL() sqldb.SQL {
	return "SELECT current_setting('server_version'), now() AT TIME ZONE 'UTC'"
}

func (dialect) CanModifySQL(_ string, table *sqldb.Table) sqldb.SQL {
	return "SELECT 1 WHERE has_table_privilege(CAST(" + sqldb.Bind(string(table.Ref())) +
		" AS text), 'INSERT, UPDATE, DELETE, TRUNCATE')"
}

func (d dialect) GrantAccessSQL(schema, user string) string {
	return "GRANT USAGE ON SCHEMA " + string(d.Quote(schema)) + " TO " + user
}
