// Package oraclebpel maps Oracle BPEL 10g and SOA Suite 11g, 12c and later. Only the 10g layout is
// known from the vendor's DDL, so every table and column beyond a few is optional.
package oraclebpel

import (
	"context"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlsource"
	"bpmtop/datasource/sqlsource/sqlpurge"
)

// Engine is the registry entry for "oracle-bpel", which is detected by the table CUBE_INSTANCE.
var Engine = sqlsource.Engine{
	Name: "oracle-bpel", SignatureTable: "cube_instance", Map: mapSchema, NewWriter: newWriter,
}

var states = []sqlsource.StateCode{
	sqlsource.NewStateCode("0", "initiated", datasource.Running),
	sqlsource.NewStateCode("1", "open.running", datasource.Running),
	sqlsource.NewStateCode("2", "open.suspended", datasource.Suspended),
	sqlsource.NewStateCode("3", "open.faulted", datasource.Troubled),
	sqlsource.NewStateCode("4", "closed.pending_cancel", datasource.Running), // the vendor's purge counts it as open
	sqlsource.NewStateCode("5", "closed.completed", datasource.Completed),
	sqlsource.NewStateCode("6", "closed.faulted", datasource.Failed),
	sqlsource.NewStateCode("7", "closed.cancelled", datasource.Cancelled),
	sqlsource.NewStateCode("8", "closed.aborted", datasource.Cancelled),
	sqlsource.NewStateCode("9", "closed.stale", datasource.Cancelled),
	sqlsource.NewStateCode("10", "closed.rolled_back", datasource.Failed),
}

func mapSchema(_ context.Context, dbSchema sqlsource.Schema) (sqlsource.Mapping, error) {
	s, ok := readSchema(dbSchema)
	if !ok {
		return sqlsource.Mapping{}, sqlsource.ErrNotThisEngine
	}
	const missingTableSuffix = " is missing or not granted to this user: run bpmtop doctor"
	return sqlsource.Mapping{
		Product: s.schemaVersion.getProductName(), States: states, Running: "1", StaleStates: []string{"closed.stale"},
		Instances: []sqlsource.Instances{s.mapInstances()},
		Queue:     s.mapQueue(), NoQueueReason: "DLV_MESSAGE" + missingTableSuffix,
		IncompleteQueueReason: strings.Join(s.queueLimitations, "; "),
		Tasks:                 s.mapTasks(), Purge: s.mapPurge(), NoTasksReason: "WFTASK" + missingTableSuffix,
		Received: s.mapReceived(), NoReceivedReason: "the table of invoke messages" + missingTableSuffix,
		InstanceDetail: s.buildInstanceDetail, ItemDetail: s.buildItemDetail,
		Tables: s.usedTables, InaccessibleTables: s.inaccessibleTables,
		IndexRecommendations: s.recommendIndexes(), Notes: s.notes,
	}, nil
}

// newWriter returns a Writer that supports only the task purge, because the engine does not detect updated rows.
func newWriter(source *sqlsource.Source, _ datasource.API) datasource.Writer {
	const consoleHint = "use Enterprise Manager, or BPEL Control on 10g"
	describeUnsupported := func(name datasource.OperationName) string {
		switch name {
		case datasource.OperationRecover:
			return "Oracle recovers only through its Java API: set recover_command, or export the list and " +
				consoleHint
		case datasource.OperationPurgeInstances:
			return "Oracle offers no outside call to purge an instance: run Oracle's purge scripts"
		case datasource.OperationPurgeAudit:
			return ""
		case datasource.OperationPurgeTasks:
			return source.Mapping.NoTasksReason
		}
		return "Oracle offers no outside call to " + string(name) + " an instance: " + consoleHint
	}
	return datasource.Writer{DescribeUnsupported: describeUnsupported, Tasks: sqlpurge.NewTaskPurger(source)}
}
