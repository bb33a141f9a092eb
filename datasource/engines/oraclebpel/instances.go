package oraclebpel

import (
	"slices"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

func (s *schema) mapInstances() sqlsource.Instances {
	instanceTable := s.instances
	instances := sqlsource.Instances{
		Relation: instanceTable.newRelation(), Process: s.mapProcess(instanceTable),
		ID:      sqlsource.Key{Expr: "ci.cikey", Numeric: true},
		State:   sqlsource.Key{Expr: "ci.state", Numeric: true},
		Started: instanceTable.newTime("creation_date"), Ended: instanceTable.newTime("modify_date"),
		MutableAfterEnd: "ci.state = 9", // undeploying a process makes all its instances stale
		Title:           s.buildTitleExpr(), Revision: s.getRevision(instanceTable),
		Parent:       instanceTable.getColumn("parent_id"),
		StartUser:    wrapIfPresent(instanceTable.getColumn("creator"), s.CastText),
		Flow:         sqlsource.Key{Expr: instanceTable.getColumn(s.getFlowColumn()), Numeric: s.schemaVersion == v12c},
		FlowIsRootID: s.schemaVersion == v10g,
	}
	if s.schemaVersion > v10g && instances.Parent != "" {
		instances.Parent = s.buildParentExpr()
		// A parent id that still has a prefix refers to a component that is not a process.
		instances.Root = "COALESCE(" + instances.Parent + ", ':') LIKE '%:%'"
	}
	if instances.FlowIsRootID && instanceTable.HasColumns("root_id", "parent_id") {
		instances.Flow.Match = s.matchRoots
	}
	instances.Keys = s.mapBusinessKeys(instances.Flow)
	return instances
}

// matchRoots returns the SQL condition that row ci is in a call tree with one of rootIDs. It also matches a row whose
// ROOT_ID is null and whose parent is in one of those trees.
func (s *schema) matchRoots(rootIDs []string) sqldb.SQL {
	matchRootIDs := func(column sqldb.SQL) sqldb.SQL {
		return sqlsource.Key{Expr: column}.MatchAny(s.Dialect, rootIDs...)
	}
	calledFromTree := "EXISTS " + s.instances.withAlias("caller").selectScalar("1",
		"caller.cikey = "+s.CastInteger("ci.parent_id"), matchRootIDs("caller.root_id"))
	hasParentInTree := sqlsource.Or(matchRootIDs("ci.parent_id"), calledFromTree)
	return sqlsource.Or(matchRootIDs("ci.root_id"),
		sqlsource.And("ci.root_id IS NULL", "ci.parent_id IS NOT NULL", hasParentInTree))
}

// buildParentExpr returns the SQL for the parent id. PARENT_ID has a prefix, as in bpel:12, mediator:A1 or reference:7.
// The prefix is stripped only if the parent is a process.
func (s *schema) buildParentExpr() sqldb.SQL {
	parentExpr := s.stripEnginePrefix("ci.parent_id")
	references := s.references
	if references.exists() {
		callerExpr := references.selectScalar("MAX("+s.stripEnginePrefix("ri.parent_id")+")",
			"ri.id = "+s.CastInteger("SUBSTR(ci.parent_id, 11)"))
		return buildCoalesce(buildCaseWhen("ci.parent_id LIKE 'reference:%'", callerExpr), parentExpr)
	}
	return parentExpr
}

// stripEnginePrefix strips "bpel:" or "bpmn:" from the expression id. Both engines use CUBE_INSTANCE.
func (s *schema) stripEnginePrefix(id sqldb.SQL) sqldb.SQL {
	return sqldb.Format("CASE WHEN SUBSTR(%[1]s, 1, 5) IN ('bpel:', 'bpmn:') THEN SUBSTR(%[1]s, 6) ELSE %[1]s END", id)
}

// buildTitleExpr returns the SQL for the first non-null of the custom title, the flow's title and the default title.
func (s *schema) buildTitleExpr() sqldb.SQL {
	instanceTitle := wrapIfPresent(s.instances.getColumn("title"), s.CastText)
	if !s.hasFlowTitles() {
		return instanceTitle
	}
	customTitle := wrapIfPresent(instanceTitle,
		func(title sqldb.SQL) sqldb.SQL { return buildCaseWhen(title+" NOT LIKE 'Instance #%'", title) })
	return buildCoalesce(customTitle, s.flows.selectScalar("MAX("+s.CastText("fl.title")+")", s.joinFlow(s.instances)),
		instanceTitle)
}

func (s *schema) hasFlowTitles() bool {
	return s.flows.HasColumns("title") && (s.schemaVersion == v12c || s.instances.HasColumns("cmpst_id"))
}

// joinFlow returns the join condition of ci and the flow table. On 11g it compares both the ID and the ECID, so that
// an index applies in either join order.
func (s *schema) joinFlow(instanceTable table) sqldb.SQL {
	if s.schemaVersion == v12c {
		return instanceTable.matchColumns(s.flows, "flow_id")
	}
	return sqlsource.And("fl.id = "+s.CastInteger(instanceTable.getColumn("cmpst_id")),
		instanceTable.matchColumns(s.flows, "ecid"))
}

func (s *schema) mapBusinessKeys(flowKey sqlsource.Key) []sqlsource.BusinessKey {
	instances := s.instances
	indexKey := sqlsource.BusinessKey{
		Name:   "index",
		Values: newTextKeys(s.businessIndexes, "index_1", "index_2", "index_3", "index_4", "index_5", "index_6"),
	}
	if s.businessIndexes.exists() {
		indexKey.From, indexKey.Owner = s.businessIndexes.buildFrom(), "ix.cikey"
	}
	keys := []sqlsource.BusinessKey{
		{Name: "title", Values: newTextKeys(instances, "title")},
		indexKey,
		{Name: "conversation", Values: newTextKeys(instances, "conversation_id")},
		{Name: "ecid", Values: newTextKeys(instances, "ecid")},
	}
	if s.schemaVersion == v12c {
		keys = append(keys, sqlsource.BusinessKey{Name: "flow", Values: []sqlsource.Key{flowKey}})
	}
	if s.hasFlowTitles() {
		flowInstances := instances.withAlias("fi")
		joinClause := s.flows.buildFrom() + " JOIN " + flowInstances.buildFrom() + " ON " + s.joinFlow(flowInstances)
		keys = append(keys, sqlsource.BusinessKey{
			Name: "flow_title", Values: []sqlsource.Key{{Expr: "ft.title"}},
			From: "(SELECT fi.cikey, fl.title FROM " + joinClause + ") ft", Owner: "ft.cikey",
		})
	}
	return slices.DeleteFunc(keys, func(key sqlsource.BusinessKey) bool { return len(key.Values) == 0 })
}

func newTextKeys(sourceTable table, columns ...sqldb.SQL) []sqlsource.Key {
	var keys []sqlsource.Key
	for _, column := range columns {
		if sourceTable.HasColumns(column) {
			keys = append(keys, sqlsource.Key{Expr: sourceTable.getColumn(column)})
		}
	}
	return keys
}
