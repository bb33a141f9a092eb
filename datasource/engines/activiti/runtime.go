package activiti

import (
	"context"
	"fmt"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Runtime reads the runtime tables for plans and rechecks. Polling does not use it.
type Runtime struct{ sqlsource.Schema }

// ReadByID selects columns from the rows of relation whose idColumn is in ids, and calls scanRow for each row. It runs
// one query per sqldb.MaxIn ids.
func (r Runtime) ReadByID(
	ctx context.Context, relation sqlsource.Relation, columns []sqldb.SQL, idColumn sqldb.SQL, ids []string,
	scanRow func(sqldb.Row) error,
) error {
	for chunk := range slices.Chunk(ids, sqldb.MaxIn) {
		query := relation.BuildSelect(columns, sqlsource.Key{Expr: idColumn}.MatchAny(r.DB, chunk...))
		if err := r.Read(ctx, query, scanRow); err != nil {
			return err
		}
	}
	return nil
}

// ReadPurgeSkipReasons returns a skip reason for each of instances that has a runtime execution, regardless of its
// history row. Both engines check only the history row's end time before they delete history.
func (r Runtime) ReadPurgeSkipReasons(ctx context.Context, instances []datasource.Instance) (map[string]string, error) {
	reasons := map[string]string{}
	executions := NewRelation(r.Table("act_ru_execution"), "e")
	err := r.ReadByID(ctx, executions, []sqldb.SQL{"e.ID_"}, "e.ID_", listIDs(instances), func(row sqldb.Row) error {
		var id string
		err := row.Scan(&id)
		reasons[id] = "instance " + id + " is still in the engine's runtime, although its history has an end time"
		return err
	})
	return reasons, err
}

// ReadDefinitionSkipReasons returns a skip reason for each of items whose instance and process definition are both
// suspended. requestFormat is the REST request that activates a definition, with %s for the definition's id. A
// definition that was suspended without its instances only prevents new starts, so its items are not skipped.
func (r Runtime) ReadDefinitionSkipReasons(
	ctx context.Context, items []datasource.RecoveryItem, requestFormat string,
) (map[string]string, error) {
	instanceIDs := make([]string, len(items))
	for itemIndex, item := range items {
		instanceIDs[itemIndex] = item.InstanceID
	}
	suspendedInstances := sqlsource.Relation{
		From: r.Table("act_ru_execution").FromClause() + " e JOIN " + r.Table("act_re_procdef").FromClause() +
			" d ON d.ID_ = e.PROC_DEF_ID_",
		Where: sqlsource.And("e.SUSPENSION_STATE_ = "+Suspended, "d.SUSPENSION_STATE_ = "+Suspended),
	}
	reasonsByInstance := map[string]string{}
	columns := []sqldb.SQL{"e.ID_", "d.ID_", "d.KEY_"}
	err := r.ReadByID(ctx, suspendedInstances, columns, "e.ID_", instanceIDs, func(row sqldb.Row) error {
		var instanceID, definitionID, key string
		err := row.Scan(&instanceID, &definitionID, &key)
		reasonsByInstance[instanceID] = FormatDefinitionSuspended(key, definitionID, requestFormat)
		return err
	})
	reasons := map[string]string{}
	for _, item := range items {
		if reason, ok := reasonsByInstance[item.InstanceID]; ok {
			reasons[item.ID] = reason
		}
	}
	return reasons, err
}

// FormatDefinitionSuspended returns the skip reason for the suspended process definition with key and id. requestFormat
// is the REST request that activates it, with %s for id.
func FormatDefinitionSuspended(key, id, requestFormat string) string {
	return "process definition " + key + " is suspended: activate it and its instances first, with " +
		fmt.Sprintf(requestFormat, id)
}

func listIDs(instances []datasource.Instance) []string {
	ids := make([]string, len(instances))
	for instanceIndex, instance := range instances {
		ids[instanceIndex] = instance.ID
	}
	return ids
}
