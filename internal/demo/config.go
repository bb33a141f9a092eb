package demo

import (
	"bpmtop/datasource/engines/oraclebpel"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/config"
)

const targetName = "demo"

// EngineName is the name of the simulated engine.
var EngineName = oraclebpel.Engine.Name

// Config returns a config for the running demo. recoverCommand must call Recover with its last argument.
func (d *Demo) Config(recoverCommand ...string) config.Config {
	t := newTarget(sqlite.BuildDSN(d.DatabasePath()))
	t.StateDir = d.Dir
	t.RecoverCommand = append(recoverCommand, d.URL)
	t.Scenarios = d.buildScenarios()
	t.Budget.Fraction = .25 // the database is not shared, and with the default indexes each refresh is a full scan
	return config.NewSingleTarget(t)
}

// NewPopulatedConfig returns a config for a schema written by PopulatePostgres. passwordEnv may be empty.
func NewPopulatedConfig(dsn, schema, passwordEnv string) config.Config {
	t := newTarget(dsn)
	t.Schema, t.PasswordEnv = schema, passwordEnv
	return config.NewSingleTarget(t)
}

func newTarget(dsn string) config.Target {
	return config.Target{
		Name: targetName, DSN: dsn, Engine: EngineName, EngineZone: config.Zone{Location: engineZone.Location},
		Demo: true, Writable: true, Production: new(false),
	}
}
