// Package sqlengine implements datasource.Engine for the engines that package sqlsource reads, either from their
// database or from a SQLite mirror of their file or service.
package sqlengine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
)

// Engine opens the installation that matches one of its candidates.
type Engine struct {
	name       string // empty for a detector
	candidates []sqlsource.Engine
}

// New returns the datasource.Engine of definition.
func New(definition sqlsource.Engine) Engine {
	return Engine{name: definition.Name, candidates: []sqlsource.Engine{definition}}
}

// NewDetector returns an unnamed Engine that detects, with one connection pool, which of engines a database or a file
// belongs to. It ignores the engines that New did not return.
func NewDetector(engines []datasource.Engine) Engine {
	var detector Engine
	for _, engine := range engines {
		if sqlEngine, ok := engine.(Engine); ok {
			detector.candidates = append(detector.candidates, sqlEngine.candidates...)
		}
	}
	return detector
}

// Name implements datasource.Engine.
func (e Engine) Name() string { return e.name }

// HasImporter reports whether the engine can be read from a file or a service.
func (e Engine) HasImporter() bool { return e.name != "" && e.candidates[0].Importer != nil }

// Open implements datasource.Engine. The connection's Reader is a *sqlsource.Source.
func (e Engine) Open(ctx context.Context, options datasource.OpenOptions) (*datasource.Connection, error) {
	if options.DSN == "" {
		return e.openMirror(ctx, options)
	}
	password, err := options.ReadPassword(ctx)
	if err != nil {
		return nil, datasource.SetupError{Err: err}
	}
	dbOptions := sqldb.Options{DSN: options.DSN, Password: password, Writable: options.Writable}
	installation, err := detectInstallation(ctx, e.candidates, dbOptions, options)
	if err != nil {
		return nil, err
	}
	return newConnection(installation, options), nil
}

// detectInstallation opens the database and detects one of candidates. The caller must close Installation.Schema.
func detectInstallation(
	ctx context.Context, candidates []sqlsource.Engine, dbOptions sqldb.Options, options datasource.OpenOptions,
) (sqlsource.Installation, error) {
	dbOptions.Timeout = options.QueryTimeout
	dbOptions.Observe = options.Observe
	db, err := drivers.Open(dbOptions)
	if err != nil {
		return sqlsource.Installation{}, datasource.SetupError{Err: err}
	}
	installation, err := sqlsource.Detect(ctx, db, candidates, options.Schema)
	if err != nil {
		_ = db.Close() // err takes precedence
	}
	if errors.Is(err, sqlsource.ErrDetectionFailed) {
		err = datasource.SetupError{Err: err}
	}
	return installation, err
}

func newConnection(installation sqlsource.Installation, options datasource.OpenOptions) *datasource.Connection {
	source := sqlsource.New(installation, sqlsource.Settings{
		Zone:   datasource.Zone{Location: cmp.Or(options.Zone, time.UTC)},
		MinAge: options.MinAge, TaskTables: options.TaskTables,
	})
	db, schemaName := source.Schema.DB, source.Info().Schema
	completeView := source.WithCompleteView()
	connection := &datasource.Connection{
		Reader: source, CompleteView: completeView, Address: db.Address() + ", schema " + schemaName,
		LoginError: db.LoginError, Close: db.Close,
		TryLock: func(ctx context.Context, name string) (datasource.Lock, bool, error) {
			return db.TryLock(ctx, "bpmtop "+name+" in "+schemaName)
		},
	}
	newWriter := installation.Engine.NewWriter
	if newWriter != nil {
		connection.NewWriter = func(api datasource.API) datasource.Writer { return newWriter(completeView, api) }
	}
	return connection
}
