// Package target opens the connection to the engine of a configured target.
package target

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/webapi"
	"bpmtop/internal/config"
)

// Connection holds the data source and the polling budget of a connected target.
type Connection struct {
	Target config.Target
	Source datasource.Source
	Budget *poll.Budget
	engine *datasource.Connection
}

// Options configures Open. The zero value is valid.
type Options struct {
	// Password, if non-empty, overrides the configured database password.
	Password string
	// Observe, if non-nil, is called after each statement.
	Observe func(datasource.Statement)
	// Progress, if non-nil, is called from any goroutine during the import of a file or a service.
	Progress func(datasource.Progress)
	// Follow, if true, continues to import changes from a file or a service until Close is called.
	Follow bool
}

// Open connects to t. An error in the config or the flags is a datasource.SetupError, which wraps a *ZoneError if the
// engine requires engine_zone and t has none.
func Open(ctx context.Context, t config.Target, options Options) (*Connection, error) {
	engine, err := engines.SelectEngines(t.Engine, t.EngineSection)
	if err != nil {
		return nil, datasource.SetupError{Err: err}
	}
	connection := &Connection{Target: t, Budget: poll.NewBudget(cmp.Or(t.Budget.Fraction, poll.DefaultBudget))}
	if connection.engine, err = engine.Open(ctx, connection.buildOpenOptions(options)); err != nil {
		return nil, err
	}
	connection.Source = datasource.NewSource(connection.engine.Reader)
	if t.EngineZone.Location == nil && !connection.Source.Info().StoresAbsoluteTimes {
		defer connection.Close()
		return nil, datasource.SetupError{Err: newZoneError(ctx, connection.Source)}
	}
	return connection, nil
}

func (c *Connection) buildOpenOptions(options Options) datasource.OpenOptions {
	t := c.Target
	openOptions := datasource.OpenOptions{
		DSN: t.DSN, File: t.File, Schema: t.Schema, Section: t.EngineSection,
		API:          datasource.API{URL: t.API, User: t.APIUser, CAFile: t.APICAFile},
		ReadPassword: t.Password().Read, ReadAPIPassword: t.APIPassword().Read,
		Writable: t.Writable, Zone: t.EngineZone.Location, MinAge: t.MinAges(), TaskTables: t.TaskTables,
		QueryTimeout: t.QueryTimeout.Duration, Refresh: cmp.Or(t.Refresh.Duration, monitor.DefaultRefresh),
		Budget: t.Budget.Fraction, Follow: options.Follow, ReportProgress: options.Progress,
		Observe: func(statement datasource.Statement) {
			c.Budget.RecordCost(poll.ComputeCost(statement.Duration, statement.Err))
			if options.Observe != nil {
				options.Observe(statement)
			}
		},
	}
	if options.Password != "" {
		openOptions.ReadPassword = func(context.Context) (string, error) { return options.Password, nil }
	}
	if options.Progress == nil {
		openOptions.ReportProgress = func(datasource.Progress) {}
	}
	if options.Follow {
		openOptions.Listen, openOptions.ListenURL = t.ListenAddress(), t.ListenURL
		openOptions.BeginListening = NewLoadExecutor(t).BeginListening
	}
	return openOptions
}

// Close closes the connection, and removes the mirror of a file or a service.
func (c *Connection) Close() error {
	if c.engine.Close == nil {
		return nil
	}
	return c.engine.Close()
}

// IsLoginError reports whether the database or the service rejected the user or password. The caller must not retry
// automatically, since that could lock the account.
func IsLoginError(err error) bool {
	return sqldb.GetErrorKind(err) == sqldb.KindLogin || errors.Is(err, webapi.ErrLogin)
}

// LoginError returns the error of a login that was rejected after Open, or nil.
func (c *Connection) LoginError() error {
	if c.engine.LoginError == nil {
		return nil
	}
	return c.engine.LoginError()
}

// IsUnavailable reports whether err is a connection failure or a timeout, which may be transient.
func IsUnavailable(err error) bool {
	errorKind := sqldb.GetErrorKind(err)
	return errorKind == sqldb.KindConnection || errorKind == sqldb.KindTimeout ||
		errors.Is(err, webapi.ErrUnreachable) || errors.Is(err, webapi.ErrNoResponse)
}

// NeedsPassword reports whether err is a rejected database login and t configures no password.
func NeedsPassword(t config.Target, err error) bool {
	return sqldb.GetErrorKind(err) == sqldb.KindLogin && !t.Password().IsSet() && !drivers.HasPassword(t.DSN)
}

// Zone returns the default display zone: engine_zone, even if the engine stores UTC, or else UTC.
func (c *Connection) Zone() *time.Location { return cmp.Or(c.Target.EngineZone.Location, time.UTC) }

// NewMonitor returns a monitor with the target's refresh interval and budget. The caller runs it.
func (c *Connection) NewMonitor(selection monitor.Selection) *monitor.Monitor {
	options := monitor.Options{Selection: selection, Refresh: c.Target.Refresh.Duration, Budget: c.Budget}
	return monitor.New(c.Source, options)
}

// NewWriter returns the engine's write operations. Only the executor may apply them.
func (c *Connection) NewWriter(ctx context.Context) (datasource.Writer, error) {
	if c.engine.NewWriter == nil {
		return datasource.Writer{}, nil
	}
	api, err := c.Target.ResolveAPI(ctx)
	if err != nil {
		return datasource.Writer{}, datasource.SetupError{Err: err}
	}
	return c.engine.NewWriter(api), nil
}
