// Package activebpel reads and operates ActiveBPEL through its admin SOAP service. The service can
// neither count nor group, so its instances are mirrored in a private database.
package activebpel

import (
	"context"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Engine is the definition of the engine "activebpel". Its Writer needs the mirror, so loadMirror sets it.
var Engine = sqlsource.Engine{
	Name: "activebpel", SignatureTable: "activebpel_instance", Map: buildMapping,
	Importer: &sqlsource.Importer{Load: loadMirror},
}

var (
	tableDDL = []sqldb.SQL{
		"CREATE TABLE activebpel_instance (pid INTEGER PRIMARY KEY, namespace TEXT, name TEXT, state TEXT, " +
			"started TIMESTAMP, ended TIMESTAMP)",
		"CREATE TABLE activebpel_fault (id TEXT PRIMARY KEY, pid INTEGER, namespace TEXT, name TEXT, " +
			"since TIMESTAMP, path TEXT, activity TEXT, cause TEXT)",
		"CREATE TABLE activebpel_event (number INTEGER PRIMARY KEY, at TIMESTAMP, kind TEXT, " +
			"namespace TEXT, name TEXT, pid INTEGER, detail TEXT)",
	}
	indexDDL = []sqldb.SQL{
		"CREATE INDEX instance_started ON activebpel_instance (started)",
		"CREATE INDEX instance_ended ON activebpel_instance (ended)",
		"CREATE INDEX fault_pid ON activebpel_fault (pid)",
	}
)

// These are the engine's state codes. codeFaulting is synthetic: it combines codeSuspended and reasonFault.
const (
	codeLoaded        = "0"
	codeRunning       = "1"
	codeSuspended     = "2"
	codeCompleted     = "3"
	codeFaulted       = "4"
	codeCompensatable = "5"
	codeFaulting      = "2/1"
)

// These are the values of stateReason, which resumeProcess does not reset.
const (
	reasonNone   = "-1"
	reasonManual = "0"
	reasonFault  = "1"
)

var stateCodes = []sqlsource.StateCode{
	sqlsource.NewStateCode(codeLoaded, "loaded", datasource.Running),
	sqlsource.NewStateCode(codeRunning, "running", datasource.Running),
	sqlsource.NewStateCode(codeSuspended, "suspended", datasource.Suspended),
	sqlsource.NewStateCode(codeFaulting, "faulting", datasource.Troubled),
	sqlsource.NewStateCode(codeCompleted, "completed", datasource.Completed),
	sqlsource.NewStateCode(codeCompensatable, "compensatable", datasource.Completed),
	sqlsource.NewStateCode(codeFaulted, "faulted", datasource.Failed),
}

const noTasksReason = "the admin service does not support human tasks"

func mapProcessColumns(alias sqldb.SQL) sqlsource.Process {
	return sqlsource.Process{
		Domain: sqlsource.NameExpr{Expr: alias + ".namespace"}, Name: sqlsource.NameExpr{Expr: alias + ".name"},
	}
}

func buildMapping(_ context.Context, schema sqlsource.Schema) (sqlsource.Mapping, error) {
	instances := schema.Table("activebpel_instance")
	return sqlsource.Mapping{
		Product: "ActiveBPEL", States: stateCodes, Running: codeRunning,
		Instances: []sqlsource.Instances{{
			Relation: sqlsource.Relation{From: "activebpel_instance i"}, Process: mapProcessColumns("i"),
			ID: sqlsource.Key{Expr: "i.pid", Numeric: true}, State: sqlsource.Key{Expr: "i.state"},
			Started: sqlsource.NewTimeColumn(instances, "i", "started"),
			Ended:   sqlsource.NewTimeColumn(instances, "i", "ended"),
		}},
		Queue: []sqlsource.RecoveryItems{{
			Relation: sqlsource.Relation{From: "activebpel_fault f"}, Process: mapProcessColumns("f"),
			ID: "f.id", Kind: "'activity'", Since: sqlsource.Time{Expr: "f.since"}, Owner: "f.pid",
			Exhausted: "1 = 1", Cause: "f.cause", Activity: "f.activity", Ref: "f.path",
		}},
		NoTasksReason:    noTasksReason,
		NoReceivedReason: "the admin service lists instances but not inbound requests",
	}, nil
}

var eventLog = &sqlsource.EventLog{
	Relation: sqlsource.Relation{From: "activebpel_event e"}, Process: mapProcessColumns("e"),
	Sequence: "e.number", Timestamp: sqlsource.Time{Expr: "e.at"}, Kind: "e.kind", Instance: "e.pid",
	Detail: "e.detail",
}
