package oracle

import (
	"context"
	"fmt"
	"strings"

	"bpmtop/datasource/sqldb"
)

func (dialect) DescribeReplica(ctx context.Context, db *sqldb.DB, _ []*sqldb.Table) (string, error) {
	version, _, err := db.ReadServerInfo(ctx)
	if err != nil {
		return "", err
	}
	query := sqldb.SQL("SELECT SYS_CONTEXT('USERENV', 'DATABASE_ROLE') FROM dual")
	lacksRoleContext := strings.HasPrefix(version, "10.") // DATABASE_ROLE exists from 11.1
	if lacksRoleContext {
		query = "SELECT database_role FROM v$database"
	}
	var role string
	err = db.Read(ctx, query, func(row sqldb.Row) error { return row.Scan(sqldb.ScanText(&role)) })
	switch {
	case lacksRoleContext && sqldb.GetErrorKind(err) == sqldb.KindPrivilege:
		return "", fmt.Errorf("on Oracle %s the user requires the select privilege on v_$database "+
			"to read the column database_role", version)
	case err != nil || role == "PRIMARY":
		return "", err
	}
	return strings.ToLower(role), nil
}

func (dialect) RowPoliciesSQL(schema string) sqldb.SQL {
	return `SELECT n.known_as FROM ` + buildTableNamesSQL(schema) + `
	JOIN all_policies p ON p.object_owner = n.owner AND p.object_name = n.table_name
	WHERE p.enable = 'YES' AND (p.sel = 'YES' OR p.del = 'YES')
	AND NOT EXISTS (SELECT 1 FROM session_privs WHERE privilege = 'EXEMPT ACCESS POLICY')`
}
