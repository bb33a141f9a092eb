package ibmbpc

import (
	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

func (s schema) buildInstanceDetail(id string) []sqlsource.Section {
	var sections []sqlsource.Section
	if s.logTable.HasColumns("corr_set_info") {
		sections = append(sections, s.buildSection("Correlation sets", id, matchEvents(correlationSetInitialized),
			sqlsource.Field{Name: "set", Expr: "a.corr_set_info", Decode: describeCorrelation}))
	}
	if s.logTable.HasColumns("variable_name", "variable_data") {
		sections = append(sections, s.buildSection("Variable updates, latest first", id, matchEvents(variableUpdated),
			sqlsource.TextField("variable", "a.variable_name"), sqlsource.TextField("size", s.buildSizeExpr()),
			sqlsource.Field{Name: "value", Expr: s.buildValueExpr(), Decode: describeValue}))
	}
	return append(sections, s.buildFaultSection(id)...)
}

func (s schema) buildItemDetail(item datasource.RecoveryItem) []sqlsource.Section {
	return s.buildFaultSection(item.InstanceID)
}

func (s schema) buildFaultSection(id string) []sqlsource.Section {
	if !s.logTable.HasColumns("exception_text") {
		return nil
	}
	return []sqlsource.Section{s.buildSection("Faults, latest first", id, "a.exception_text IS NOT NULL",
		sqlsource.TextField("activity", s.getColumn("activity_name")),
		sqlsource.TextField("exception", "a.exception_text"))}
}

// buildSection lists the events of instance id that match condition, newest first, each with its timestamp.
func (s schema) buildSection(title, id string, condition sqldb.SQL, fields ...sqlsource.Field) sqlsource.Section {
	return sqlsource.Section{
		Title: title, Relation: s.filterLog(s.newInstanceKey("a.piid").MatchAny(s.Dialect, id), condition),
		Fields:  append([]sqlsource.Field{sqlsource.TimeField("time", s.getEventTime().Expr)}, fields...),
		OrderBy: "1 DESC, a.alid DESC",
	}
}
