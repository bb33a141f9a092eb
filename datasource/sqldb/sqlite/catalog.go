package sqlite

import "bpmtop/datasource/sqldb"

func (d dialect) LocateSQL(suffix string) sqldb.SQL {
	return `SELECT 'main', name FROM sqlite_schema WHERE type IN ('table', 'view') AND ` +
		d.MatchSubstring("name", suffix) + ` ORDER BY 2`
}

func (dialect) ColumnsSQL(string) sqldb.SQL {
	return `SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
	WHERE t.type IN ('table', 'view') ORDER BY t.name, c.cid`
}

// IndexesSQL takes primary keys from the table, since an integer one has no index of its own.
func (dialect) IndexesSQL(string) sqldb.SQL {
	return `SELECT tab, idx, col, kind FROM (
		SELECT t.name tab, i.name idx, c.name col, CASE WHEN i.partial THEN 'partial' ELSE 'plain' END kind,
			c.seqno ordinal
		FROM sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
		WHERE t.type = 'table' AND i.origin <> 'pk'
		UNION ALL
		SELECT t.name, 'primary key', c.name, 'primary', c.pk
		FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.pk > 0
	) ORDER BY tab, idx, ordinal`
}

func (dialect) ForeignKeysSQL(string) sqldb.SQL {
	return `SELECT 'main', t.name, CAST(f.id AS text), f."from", f."table",
		COALESCE(f."to", (SELECT p.name FROM pragma_table_info(f."table") p WHERE p.pk = f.seq + 1)), f.on_delete
	FROM sqlite_schema t, pragma_foreign_key_list(t.name) f WHERE t.type = 'table' ORDER BY t.name, f.id, f.seq`
}
