package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/testenv"
)

// isPurgeableSQL is the SQL equivalent of --finished --older-than 30d.
const isPurgeableSQL = "state IS NULL AND updateddate < now() - interval '30 days'"

// childTables adds about thirteen rows to each task, and an incompressible attachment to every tenth.
var childTables = []struct{ table, values, fromClause string }{
	{"wftaskhistory", "v, 'ASSIGNED', 'user' || tasknumber % 500, createddate", ", generate_series(1, 3) v"},
	{"wfassignee", "v, 'user' || (tasknumber + v) % 500", ", generate_series(1, 2) v"},
	{
		"wfattachment",
		"1, 'scan.pdf', (SELECT string_agg(sha256((taskid || k)::bytea), '') FROM generate_series(1, 48) k)",
		" WHERE tasknumber % 20 < 2",
	},
	{"wfcomments", "1, 'user' || tasknumber % 500, createddate, 'Checked against order ' || tasknumber", ""},
	{"wfmessageattribute", "'field' || v, md5(taskid || v), NULL", ", generate_series(1, 2) v"},
	{
		"wfnotification",
		"'ASSIGN', 'Task ' || tasknumber || ' waits for your approval. Open the worklist to act on it.'", "",
	},
	{
		"wfroutingslip",
		`convert_to('<routingSlip><participant name="user' || tasknumber % 500 || '"/></routingSlip>', 'UTF8')`, "",
	},
	{"wftasktimer", "'expire', createddate + interval '7 days'", ""},
	{"wfnotificationmessages", "1, 'Action required: approve order ' || tasknumber", ""},
}

// populateTasks inserts taskCount tasks with random ids. Half of them match isPurgeable, and a tenth are subtasks.
func populateTasks(ctx context.Context, dsn string, taskCount int) error {
	statements := append(tables.V10g.BuildTableDDL("postgres"), fmt.Sprintf(`
		INSERT INTO wftask (taskid, tasknumber, version, state, title, instanceid, taskgroupid, assigneeusers,
			createddate, updateddate, domainid, processname)
		SELECT md5(n::text), n, 3, CASE WHEN n %% 2 = 1 THEN 'ASSIGNED' END, 'Approve order ' || n, n::text,
			CASE WHEN n %% 20 >= 18 THEN md5((n - 2)::text) END, 'user' || n %% 500,
			date_trunc('second', now()) - interval '90 days' + n * interval '1 second',
			date_trunc('second', now()) - interval '60 days',
			'default', 'Approval' || n %% 8
		FROM generate_series(1, %d) n`, taskCount),
		"SET session_replication_role = replica") // skips the foreign key checks
	for _, child := range childTables {
		statements = append(statements,
			"INSERT INTO "+child.table+" SELECT taskid, "+child.values+" FROM wftask"+child.fromClause)
	}
	if err := testenv.Exec(ctx, dsn,
		strings.Join(slices.Concat(statements, tables.V10g.BuildIndexDDL()), ";")); err != nil {
		return err
	}
	return testenv.Exec(ctx, dsn, "VACUUM (FREEZE, ANALYZE)")
}

// runBaseline runs one DELETE for each table, children first, in one transaction.
func runBaseline(ctx context.Context, dsn string) error {
	var statements []string
	for _, child := range childTables {
		statements = append(statements,
			"DELETE FROM "+child.table+" WHERE taskid IN (SELECT taskid FROM wftask WHERE "+isPurgeableSQL+")")
	}
	return testenv.Exec(ctx, dsn, strings.Join(append(statements, "DELETE FROM wftask WHERE "+isPurgeableSQL), ";"))
}

func buildCountQuery() string {
	query := "SELECT (SELECT count(*) FROM wftask)"
	for _, child := range childTables {
		query += " + (SELECT count(*) FROM " + child.table + ")"
	}
	return query
}
