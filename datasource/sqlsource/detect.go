package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
)

// ErrDetectionFailed means that a database has no installation of a known engine, or more than one.
var ErrDetectionFailed = errors.New("no engine detected")

type detectionError string

func (e detectionError) Error() string { return string(e) }

func (detectionError) Unwrap() error { return ErrDetectionFailed }

// Detect returns the only installation of any of engines. An empty schema matches every schema, and SCHEMA.PREFIX
// selects a table name prefix.
func Detect(ctx context.Context, db *sqldb.DB, engines []Engine, schema string) (Installation, error) {
	var installations []Installation
	var otherSchemas, engineNames []string
	for _, engine := range engines {
		engineNames = append(engineNames, engine.Name)
		locations, err := db.LocateTables(ctx, engine.SignatureTable)
		if err != nil {
			return Installation{}, err
		}
		if !engine.AllowsPrefix {
			locations = slices.DeleteFunc(locations,
				func(location sqldb.Location) bool { return location.Prefix != "" })
		}
		for _, location := range locations {
			otherSchemas = append(otherSchemas, formatLocation(location))
		}
		selectedLocations := filterLocations(locations, schema)
		if len(selectedLocations) == 0 && len(locations) > 0 {
			ownerSchema, err := db.ResolveSynonym(ctx, schema, engine.SignatureTable)
			if err != nil {
				return Installation{}, err
			}
			selectedLocations = filterLocations(locations, ownerSchema)
		}
		for _, location := range selectedLocations {
			catalog, err := db.LoadCatalog(ctx, location)
			if err != nil {
				return Installation{}, err
			}
			if catalog.UngrantedTable(engine.SignatureTable) != nil { // for the GRANTs that doctor prints
				catalog.IncludeUngranted()
			}
			dbSchema := Schema{DB: db.WithNumericScaleOf(catalog.Table(engine.SignatureTable)), Catalog: catalog}
			mapping, err := engine.mapSchema(ctx, dbSchema)
			switch {
			case err == nil:
				installations = append(installations, Installation{Engine: engine, Schema: dbSchema, Mapping: mapping})
			case !errors.Is(err, ErrNotThisEngine):
				return Installation{}, fmt.Errorf("%s in schema %s: %w", engine.Name, formatLocation(location), err)
			}
		}
	}
	if len(installations) == 1 {
		return installations[0], nil
	}
	return Installation{}, newDetectionError(db.Address(), schema, installations, engineNames, otherSchemas)
}

// mapSchema calls e.Map, and sets Mapping.UTC if the time columns have a zone, as in a converted copy of the tables.
func (e Engine) mapSchema(ctx context.Context, dbSchema Schema) (Mapping, error) {
	mapping, err := e.Map(ctx, dbSchema)
	if err != nil || mapping.UTC {
		return mapping, err
	}
	timeColumns := mapping.listTimeColumns()
	zonedIndex := slices.IndexFunc(timeColumns, func(t Time) bool { return t.HasZone })
	localIndex := slices.IndexFunc(timeColumns, func(t Time) bool { return !t.HasZone })
	if zonedIndex >= 0 && localIndex >= 0 {
		return mapping, fmt.Errorf("%s has a time zone and %s has none: use the same type for all timestamp columns",
			timeColumns[zonedIndex].Expr, timeColumns[localIndex].Expr)
	}
	mapping.UTC = zonedIndex >= 0
	return mapping, nil
}

// listTimeColumns returns the time columns that are used in window filters and age calculations.
func (m Mapping) listTimeColumns() (timeColumns []Time) {
	for _, relation := range m.Instances {
		timeColumns = append(timeColumns, relation.Started, relation.Ended)
	}
	for _, relation := range m.Queue {
		timeColumns = append(timeColumns, relation.Since)
	}
	for _, relation := range m.Tasks {
		timeColumns = append(timeColumns, relation.Created, relation.Ended)
	}
	return slices.DeleteFunc(timeColumns, func(t Time) bool { return t.Expr == "" })
}

// filterLocations prefers an exact match of schema, then a case-insensitive one, then one that ignores the prefix.
func filterLocations(locations []sqldb.Location, schema string) []sqldb.Location {
	for _, isMatch := range []func(sqldb.Location) bool{
		func(location sqldb.Location) bool { return schema == "" || formatLocation(location) == schema },
		func(location sqldb.Location) bool { return strings.EqualFold(formatLocation(location), schema) },
		func(location sqldb.Location) bool { return strings.EqualFold(location.Schema, schema) },
	} {
		selectedLocations := slices.DeleteFunc(slices.Clone(locations),
			func(location sqldb.Location) bool { return !isMatch(location) })
		if len(selectedLocations) > 0 {
			return selectedLocations
		}
	}
	return nil
}

func formatLocation(location sqldb.Location) string {
	return strings.TrimSuffix(location.Schema+"."+location.Prefix, ".")
}

func newDetectionError(address, schema string, installations []Installation, engineNames, otherSchemas []string) error {
	if len(installations) > 1 {
		var choices []string
		for _, installation := range installations {
			choices = append(choices,
				"--engine "+installation.Engine.Name+" --schema "+formatLocation(installation.Schema.Location))
		}
		return detectionError(fmt.Sprintf("%s holds %d installations: choose one with %s",
			address, len(installations), strings.Join(choices, ", or ")))
	}
	hint := "check the database's name, and that this user may read the engine's tables"
	if schema != "" {
		address = "schema " + schema + " of " + address
		slices.Sort(otherSchemas)
		isRequested := func(s string) bool { return strings.EqualFold(s, schema) }
		otherSchemas = slices.DeleteFunc(slices.Compact(otherSchemas), isRequested)
		if len(otherSchemas) > 0 {
			hint = "try --schema " + strings.Join(otherSchemas, " or ")
		}
	}
	return detectionError(fmt.Sprintf("%s holds no tables of a known engine (%s): %s",
		address, strings.Join(engineNames, ", "), hint))
}
