package oraclebpel

import (
	"cmp"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

func (s *schema) mapTasks() []sqlsource.Tasks {
	tasks := s.tasks
	if !tasks.exists() {
		return nil
	}
	endTime := cmp.Or(tasks.newTime("updateddate"), tasks.newTime("enddate"))
	endTime.Expr = buildCoalesce(tasks.getColumn("updateddate"), tasks.getColumn("enddate"))
	// The BPMN engine also stores rows in WFTASK.
	isHumanTask := wrapIfPresent(tasks.getColumn("componenttype"),
		func(kindExpr sqldb.SQL) sqldb.SQL { return kindExpr + " = 'Workflow'" })
	castColumn := func(name sqldb.SQL) sqldb.SQL { return wrapIfPresent(tasks.getColumn(name), s.CastText) }
	return []sqlsource.Tasks{{
		Relation: tasks.newRelation(isHumanTask), ID: "t.taskid",
		Instance: sqlsource.Key{Expr: tasks.getColumn("instanceid")},
		Process: sqlsource.Process{
			Domain: tasks.newNameExpr("domainid"), Composite: tasks.newNameExpr("compositename"),
			Name: sqlsource.NameExpr{Expr: buildCoalesce(castColumn("processname"), castColumn("processid"))},
		},
		Created: tasks.newTime("createddate"), Ended: endTime, InstanceMissing: s.buildInstanceMissingCondition(),
		Finished: "(t.state IS NULL OR t.state IN " +
			"('COMPLETED', 'DELETED', 'ERRORED', 'EXPIRED', 'STALE', 'WITHDRAWN'))",
		Title: tasks.getColumn("title"), State: "COALESCE(" + s.CastText("t.state") + ", 'COMPLETED')",
		Assignees: s.buildAssigneesExpr(),
		Name:      buildCoalesce(castColumn("taskdefinitionname"), castColumn("title")),
	}}
}

// buildInstanceMissingCondition returns the SQL condition that INSTANCEID is a positive CIKEY with no CUBE_INSTANCE
// row. In 11g and later, where a task belongs to a flow, that flow must also have no instance.
func (s *schema) buildInstanceMissingCondition() sqldb.SQL {
	tasks, instances := s.tasks, s.instances
	if !tasks.HasColumns("instanceid") {
		return ""
	}
	id, isFlowMissing := sqldb.SQL("t.instanceid"), sqldb.SQL("")
	if s.schemaVersion > v10g {
		id = s.stripEnginePrefix(id)
		if instances.HasColumns(s.getFlowColumn()) && tasks.HasColumns(s.getFlowColumn()) {
			isFlowMissing = instances.buildNotExists(instances.matchColumns(tasks, s.getFlowColumn()))
		}
	}
	return sqlsource.And(s.CastInteger(id)+" > 0", instances.buildNotExists("ci.cikey = "+s.CastInteger(id)),
		isFlowMissing)
}

func (s *schema) buildAssigneesExpr() sqldb.SQL {
	// Oracle rejects a concatenation longer than 4000 bytes.
	truncateColumn := func(column sqldb.SQL) sqldb.SQL {
		return wrapIfPresent(s.tasks.getColumn(column), func(names sqldb.SQL) sqldb.SQL {
			return s.TruncateText(names, 450)
		})
	}
	users, groups := truncateColumn("assigneeusers"), truncateColumn("assigneegroups")
	if users == "" || groups == "" {
		return buildCoalesce(users, groups, truncateColumn("assignees"))
	}
	combinedExpr := buildCaseWhen(users+" IS NOT NULL AND "+groups+" IS NOT NULL", s.Concat(users, "', '", groups))
	return buildCoalesce(combinedExpr, users, groups, truncateColumn("assignees"))
}
