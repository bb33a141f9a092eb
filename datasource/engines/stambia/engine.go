// Package stambia reads Stambia DI and Semarchy xDI, from the runtime's log database or from its
// console log. A session, which is one run of a delivery, is an instance.
package stambia

import (
	"context"
	"fmt"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

const sessionTable = "stb_log_session_sess"

// Engine is the registry entry for "stambia".
var Engine = sqlsource.Engine{
	Name: "stambia", SignatureTable: sessionTable, Map: mapSchema,
	Importer: &sqlsource.Importer{MatchesFile: isConsoleLog, Load: importConsoleLog},
}

func mapSchema(_ context.Context, dbSchema sqlsource.Schema) (sqlsource.Mapping, error) {
	if dbSchema.Table(messageTable) != nil {
		return mapConsoleLog(), nil
	}
	s := schema{db: dbSchema.DB, sessions: dbSchema.Table(sessionTable)}
	for _, name := range []string{
		"sess_id", "sess_iter", "sess_name", "sess_ret_code", "sess_parent_id", "sess_begin_date", "sess_begin_tstamp",
		"sess_last_tstamp", "sess_duration",
	} {
		if !s.sessions.HasColumns(name) {
			return sqlsource.Mapping{}, fmt.Errorf("%s.%s is missing or not granted to this user", sessionTable, name)
		}
	}
	s.findOptionalTables(dbSchema)
	mapping := s.buildMapping(datasource.MinAge{Default: datasource.DefaultMinAge})
	mapping.WithSettings = func(settings sqlsource.Settings) sqlsource.Mapping {
		return s.buildMapping(settings.MinAge)
	}
	return mapping, nil
}

// newBaseMapping returns the fields common to the database and console log mappings.
func newBaseMapping(product string) sqlsource.Mapping {
	return sqlsource.Mapping{
		Product: product, Running: "running",
		NoQueueReason:    "Stambia has no recovery queue: restart a failed run with the runtime's startcommand",
		NoTasksReason:    "Stambia has no human tasks",
		NoReceivedReason: "Stambia records runs, not incoming requests",
	}
}

func newEpochTime(expr sqldb.SQL) sqlsource.Time {
	return sqlsource.Time{Expr: expr, Kind: sqldb.Epoch}
}
