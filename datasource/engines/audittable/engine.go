package audittable

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Name is the engine's name in the configuration.
const Name = "audit-table"

// New returns the engine for the table that layout describes.
func New(layout Layout) sqlsource.Engine {
	mapSchema := func(_ context.Context, schema sqlsource.Schema) (sqlsource.Mapping, error) {
		tableMapper := &mapper{Layout: layout, db: schema.DB, table: schema.Table(layout.Table)}
		if tableMapper.table == nil {
			return sqlsource.Mapping{}, sqlsource.ErrNotThisEngine
		}
		mapping := tableMapper.buildMapping()
		return mapping, tableMapper.err
	}
	return sqlsource.Engine{Name: Name, SignatureTable: layout.Table, Map: mapSchema}
}

var states = []sqlsource.StateCode{
	sqlsource.NewStateCode("uncommitted", "uncommitted", datasource.Running),
	sqlsource.NewStateCode("committed", "committed", datasource.Completed),
	sqlsource.NewStateCode("cancelled", "cancelled", datasource.Cancelled),
}

func (m *mapper) buildMapping() sqlsource.Mapping {
	instances := sqlsource.Instances{
		Relation: sqlsource.Relation{From: m.table.Ref() + " a"}, ID: m.mapID(),
		State:   sqlsource.Key{Expr: m.buildStateExpr()},
		Process: sqlsource.NewProcess(m.buildWorkflowExpr()),
	}
	var isAbsolute bool
	instances.Started, isAbsolute = m.mapTime("time", m.Time)
	if m.EndTime != "" {
		endTime, isEndAbsolute := m.mapTime("end_time", m.EndTime)
		instances.Ended = endTime
		if (endTime.Kind == sqldb.Epoch) != (instances.Started.Kind == sqldb.Epoch) || isAbsolute != isEndAbsolute {
			m.setErrorf("time and end_time must have the same type")
		}
	}
	batches := m.mapBatches()
	instances.Title = m.db.CastText(batches.Keys[0].Expr)
	for i, key := range batches.Keys {
		name := strings.ToLower(m.Keys[i])
		instances.Keys = append(instances.Keys, sqlsource.BusinessKey{Name: name, Values: []sqlsource.Key{key}})
	}
	return sqlsource.Mapping{
		Product: "Audit table " + m.table.Name, UTC: isAbsolute, States: states, Running: "uncommitted",
		Instances: []sqlsource.Instances{instances}, Batches: batches, InstanceDetail: m.newDetailFunc(instances),
		NoQueueReason: "an audit table has no recovery queue", NoTasksReason: "an audit table has no human tasks",
		NoReceivedReason:     "an audit table records batches, not incoming requests",
		AuditTrailLimitation: "an audit table has no steps: follow a batch with the report trace, in Stats",
		Tables:               []*sqldb.Table{m.table}, IndexRecommendations: m.recommendIndexes(),
		Notes: m.buildNotes(batches.Layout),
	}
}

func (m *mapper) mapBatches() *sqlsource.Batches {
	inputColumns, outputColumns := m.getRecordColumns()
	batches := &sqlsource.Batches{
		Layout: datasource.BatchLayout{
			Keys: m.Keys, Counters: m.Counters, Values: m.Values, HasRecordCounts: len(inputColumns) > 0,
			Chain: m.Chain,
		},
		In: m.buildSum("records_in", inputColumns...), Out: m.buildSum("records_out", outputColumns...),
	}
	for _, name := range m.Keys {
		batches.Keys = append(batches.Keys, m.mapKey("keys", name))
	}
	for _, name := range m.Counters {
		batches.Counters = append(batches.Counters, m.buildSum("counters", name))
	}
	for _, name := range m.Values {
		batches.Values = append(batches.Values, m.findColumn("values", name).expr)
	}
	return batches
}

func (m *mapper) buildWorkflowExpr() sqldb.SQL {
	if m.Workflow == "" {
		return m.db.CastText(m.db.Literal(m.table.Name))
	}
	return m.mapKey("workflow", m.Workflow).Expr
}

// buildStateExpr returns the SQL for a row's state. It tests Transaction first, since uncommitted values can change.
func (m *mapper) buildStateExpr() sqldb.SQL {
	isCommitted, isCancelled := sqlsource.Always, sqlsource.Never
	if m.Transaction != "" {
		isCommitted = m.mapKey("transaction", m.Transaction).MatchAny(m.db, strconv.Itoa(*cmp.Or(m.Committed, new(-1))))
	}
	if m.Cancelled != "" {
		flagText := m.db.CastText(m.findColumn("cancelled", m.Cancelled).expr)
		flagKey := sqlsource.Key{Expr: "LOWER(TRIM(" + flagText + "))"}
		isCancelled = "LENGTH(" + flagKey.Expr + ") > 0 AND " + flagKey.Expr + " NOT IN ('0', 'n', 'no', 'f', 'false')"
		if len(m.CancelledWhen) > 0 {
			var values []string
			for _, cancelledValue := range m.CancelledWhen {
				values = append(values, strings.ToLower(cancelledValue))
			}
			isCancelled = flagKey.MatchAny(m.db, values...)
		}
	}
	return "CASE WHEN " + sqlsource.Not(isCommitted) + " THEN 'uncommitted' WHEN " + isCancelled +
		" THEN 'cancelled' ELSE 'committed' END"
}

func (m *mapper) newDetailFunc(instances sqlsource.Instances) func(id string) []sqlsource.Section {
	var fields []sqlsource.Field
	for _, name := range slices.Concat(m.Keys, m.Counters, m.Values, []string{m.Transaction, m.Cancelled}) {
		if name != "" {
			fields = append(fields,
				sqlsource.TextField(strings.ToLower(name), m.db.CastText(m.findColumn("", name).expr)))
		}
	}
	return func(id string) []sqlsource.Section {
		row := sqlsource.Relation{From: instances.From, Where: instances.ID.MatchAny(m.db, id)}
		return []sqlsource.Section{{Title: "Row", Relation: row, Fields: fields}}
	}
}

func (m *mapper) recommendIndexes() (recommendations []sqlsource.IndexRecommendation) {
	recommendIndex := func(columnName, suffix, reason string) {
		if !m.table.IsIndexed(columnName) {
			index := sqldb.Index{Name: "bpmtop_audit_" + suffix, Columns: []string{columnName}}
			recommendations = append(recommendations,
				sqlsource.IndexRecommendation{Table: m.table, Index: index, Reason: reason})
		}
	}
	recommendIndex(strings.ToLower(m.Time), "time", "totals and lists read only their window")
	recommendIndex(strings.ToLower(m.Keys[0]), "key", "a trace reads only its batch")
	return recommendations
}

func (m *mapper) buildNotes(layout datasource.BatchLayout) (notes []string) {
	if !layout.HasRecordCounts {
		notes = append(notes, "a trace shows missing records only once records_in or records_out is set")
	}
	if m.Transaction == "" {
		notes = append(notes, "no transaction column is mapped, so every row counts as committed")
	}
	return notes
}
