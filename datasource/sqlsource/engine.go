package sqlsource

import (
	"context"
	"errors"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
)

// Engine defines how one engine is detected, mapped and changed. Package sqlengine makes it a datasource.Engine.
type Engine struct {
	Name string
	// SignatureTable is the name of a table that exists in every installation, which Detect searches for.
	SignatureTable string
	// AllowsPrefix is true if an installation's table names can have a prefix.
	AllowsPrefix bool
	// Map returns the Mapping of the tables in schema, or ErrNotThisEngine.
	Map func(ctx context.Context, schema Schema) (Mapping, error)
	// NewWriter returns the write operations. It does no I/O, and api may be empty. It is nil for a read-only engine.
	NewWriter func(source *Source, api datasource.API) datasource.Writer
	// Importer is non-nil if the engine can be read from a file or a service.
	Importer *Importer
}

// ErrNotThisEngine is returned by Engine.Map if the table named SignatureTable belongs to another product.
var ErrNotThisEngine = errors.New("the schema does not match this engine")

// Schema combines a database connection with the catalog of one schema.
type Schema struct {
	*sqldb.DB
	*sqldb.Catalog
}

// Installation holds the engine, schema and mapping that Detect found.
type Installation struct {
	Engine  Engine
	Schema  Schema
	Mapping Mapping
}

// Importer copies a file or a service into a SQLite mirror, which is then passed to Engine.Map.
type Importer struct {
	// MatchesFile reports whether fileHead is in this engine's file format. It is nil if Load reads the target's API.
	MatchesFile func(fileHead string) bool
	// Load creates the tables, including Engine.SignatureTable, and imports the current data of origin.
	Load func(ctx context.Context, store *mirror.Store, origin mirror.Origin) (MirrorSession, error)
}

// MirrorSession holds the callbacks that run after Importer.Load. Every field may be nil.
type MirrorSession struct {
	// Follow updates the store until ctx is done, typically with Store.Poll. Only long-running commands call it.
	Follow func(ctx context.Context)
	// BeforeRead is called before every statement. It may update the store, for example after a write.
	BeforeRead func(ctx context.Context) error
	// Adapt modifies the detected Installation, for example to add notes or a writer that shares the session's client.
	Adapt func(*Installation)
	// Close releases the resources of Load. It is called after Follow has returned.
	Close func()
}

// Service reads on demand, from an engine's API, the per-instance data that is too large to import.
type Service interface {
	ReadInstanceDetail(ctx context.Context, id string) ([]datasource.Section, error)
	ReadRecoveryItemDetail(ctx context.Context, item datasource.RecoveryItem) ([]datasource.Section, error)
	ReadAuditTrail(ctx context.Context, instance datasource.Instance) (datasource.AuditTrail, error)
}
