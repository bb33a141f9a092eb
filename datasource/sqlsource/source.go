// Package sqlsource implements datasource.Source over an engine's Mapping.
//
// engine.go and mapping.go define what an engine provides. expr.go, names.go and time.go build SQL expressions, and
// pagination.go implements keyset pagination. Each other file implements the reader that it is named after.
package sqlsource

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// Settings are the parameters of a Source that come from the config.
type Settings struct {
	Zone   datasource.Zone
	MinAge datasource.MinAge
	// TaskTables names additional tables whose rows a purge deletes with their task.
	TaskTables []string
	Now        func() time.Time // time.Now if nil
}

// Source implements datasource.Source with SQL queries that are built from the Mapping of one installation.
type Source struct {
	Installation
	Settings
	db     *sqldb.DB
	states stateTable
	cache  *nameCache
	clock  *clockObserver
	// requiresZone is true if a stored time is local, even if Mapping.WithSettings converts it to UTC.
	requiresZone bool
}

var _ datasource.Source = (*Source)(nil)

// New returns a Source of installation. It does no I/O.
func New(installation Installation, settings Settings) *Source {
	if settings.Now == nil {
		settings.Now = time.Now
	}
	requiresZone := !installation.Mapping.UTC
	withSettings := installation.Mapping.WithSettings
	if withSettings != nil {
		installation.Mapping = withSettings(settings)
	}
	if installation.Mapping.UTC {
		settings.Zone = datasource.Zone{Location: time.UTC}
	}
	return &Source{
		Installation: installation, Settings: settings, db: installation.Schema.DB,
		states: newStateTable(installation.Schema.Dialect, installation.Mapping),
		cache:  &nameCache{}, clock: &clockObserver{}, requiresZone: requiresZone,
	}
}

// Info implements datasource.Source.
func (s *Source) Info() datasource.Info {
	return datasource.Info{
		Engine: s.Engine.Name, Product: s.Mapping.Product, Schema: formatLocation(s.Schema.Location),
		Zone: s.Zone, StoresAbsoluteTimes: !s.requiresZone, States: s.states.listStates(),
		Batches: s.getBatchLayout(), Capabilities: s.getCapabilities(),
	}
}

func (s *Source) getCapabilities() datasource.Capabilities {
	mapping := s.Mapping
	return mapping.ResolveReasons(len(mapping.Queue) > 0, len(mapping.Tasks) > 0, mapping.Received != nil)
}
