package oracle

import "bpmtop/datasource/sqldb"

// The ALL_ views list the objects granted to the current user, and need no further privilege.

// buildTableNamesSQL selects each table, view and synonym of schema, with the table that it resolves to. It omits
// synonyms over a database link, whose columns are not in the catalog.
func buildTableNamesSQL(schema string) sqldb.SQL {
	owner := sqldb.Bind(schema)
	return `(SELECT table_name known_as, owner, table_name FROM all_tables WHERE owner = ` + owner + `
	UNION ALL SELECT view_name, owner, view_name FROM all_views WHERE owner = ` + owner + `
	UNION ALL SELECT synonym_name, table_owner, table_name FROM all_synonyms
		WHERE db_link IS NULL AND owner = ` + owner + `) n`
}

// LocateSQL includes a synonym only if its name differs from its table's. Otherwise each schema would be found twice.
func (d dialect) LocateSQL(suffix string) sqldb.SQL {
	return `SELECT owner, table_name FROM all_tables WHERE ` + d.MatchSubstring("table_name", suffix) + `
	UNION SELECT owner, view_name FROM all_views WHERE ` + d.MatchSubstring("view_name", suffix) + `
	UNION SELECT owner, synonym_name FROM all_synonyms
		WHERE db_link IS NULL AND owner <> 'PUBLIC' AND synonym_name <> table_name
		AND ` + d.MatchSubstring("synonym_name", suffix) + `
	ORDER BY 1, 2`
}

func (dialect) SynonymSQL(schema, table string) sqldb.SQL {
	return `SELECT table_owner FROM all_synonyms WHERE db_link IS NULL
	AND owner IN (` + sqldb.Bind(schema) + `, UPPER(` + sqldb.Bind(schema) + `))
	AND synonym_name = UPPER(` + sqldb.Bind(table) + `)`
}

func (dialect) ColumnsSQL(schema string) sqldb.SQL {
	return `SELECT n.known_as, c.column_name, c.data_type FROM ` + buildTableNamesSQL(schema) + `
	JOIN all_tab_columns c ON c.owner = n.owner AND c.table_name = n.table_name
	ORDER BY n.known_as, c.column_id`
}

// IndexesSQL reports a reverse-key index as partial, because it supports neither range scans nor ordering.
func (dialect) IndexesSQL(schema string) sqldb.SQL {
	return `SELECT n.known_as, i.index_name, c.column_name,
		CASE WHEN k.constraint_name IS NOT NULL THEN 'primary'
			WHEN i.index_type LIKE '%/REV' THEN 'partial' ELSE 'plain' END
	FROM ` + buildTableNamesSQL(schema) + `
	JOIN all_indexes i ON i.table_owner = n.owner AND i.table_name = n.table_name
	JOIN all_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
	LEFT JOIN all_constraints k ON k.owner = i.table_owner AND k.table_name = i.table_name
		AND k.index_name = i.index_name AND k.constraint_type = 'P'
	WHERE i.status <> 'UNUSABLE' AND i.index_type NOT IN ('LOB', 'DOMAIN')
	ORDER BY n.known_as, i.owner, i.index_name, c.column_position`
}

func (dialect) ForeignKeysSQL(schema string) sqldb.SQL {
	return `SELECT f.owner, f.table_name, f.constraint_name, fc.column_name, n.known_as, pc.column_name, f.delete_rule
	FROM ` + buildTableNamesSQL(schema) + `
	JOIN all_cons_columns pc ON pc.owner = n.owner AND pc.table_name = n.table_name
	JOIN all_constraints f ON f.r_owner = pc.owner AND f.r_constraint_name = pc.constraint_name
		AND f.constraint_type = 'R'
	JOIN all_cons_columns fc ON fc.owner = f.owner AND fc.constraint_name = f.constraint_name
		AND fc.position = pc.position
	ORDER BY f.owner, f.table_name, f.constraint_name, n.known_as, fc.position`
}

func (dialect) ServerInfoSQL() sqldb.SQL {
	return "SELECT (SELECT MAX(version) FROM product_component_version WHERE product LIKE 'Oracle%'), " +
		"SYS_EXTRACT_UTC(SYSTIMESTAMP) FROM dual"
}

func (dialect) CanModifySQL(schema string, table *sqldb.Table) sqldb.SQL {
	return `SELECT 1 FROM dual WHERE USER = ` + sqldb.Bind(schema) + `
	UNION ALL SELECT 1 FROM session_privs
		WHERE privilege IN ('INSERT ANY TABLE', 'UPDATE ANY TABLE', 'DELETE ANY TABLE', 'DROP ANY TABLE')
	UNION ALL SELECT 1 FROM all_tab_privs
		WHERE table_schema = ` + sqldb.Bind(schema) + ` AND table_name = ` + sqldb.Bind(table.Name) + `
		AND privilege IN ('INSERT', 'UPDATE', 'DELETE')
		AND (grantee IN (USER, 'PUBLIC') OR grantee IN (SELECT r.role FROM session_roles r))`
}

func (dialect) CanSeeAllTablesSQL(schema string) sqldb.SQL {
	return `SELECT 1 FROM dual WHERE USER = ` + sqldb.Bind(schema) + `
	UNION ALL SELECT 1 FROM session_privs WHERE privilege IN ('SELECT ANY TABLE', 'READ ANY TABLE')`
}

func (dialect) GrantAccessSQL(_, user string) string { return "GRANT CREATE SESSION TO " + user }
