package sqlsource

import (
	"cmp"
	"context"
	"sync"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// nameCache caches the lookup tables for ListChanges, where a lookup per row would add 50% to the database cost.
// CountInstances clears it, so that both return the same names after a rename.
type nameCache struct {
	mu     sync.Mutex
	tables map[Lookup]map[string]string
}

func (c *nameCache) clearEntries() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tables = nil
}

// resolveNames replaces the process codes in changes with names.
func (s *Source) resolveNames(ctx context.Context, processMapping Process, changes []datasource.Change) error {
	for partIndex, nameExpr := range processMapping.listParts() {
		if nameExpr.Lookup == nil {
			continue
		}
		codes := make([]*string, len(changes))
		for i := range changes {
			process := &changes[i].Process
			codes[i] = [...]*string{&process.Domain, &process.Composite, &process.Name}[partIndex]
		}
		if err := s.cache.resolveCodes(ctx, s.db, *nameExpr.Lookup, codes); err != nil {
			return err
		}
	}
	return nil
}

// resolveCodes replaces each code with its name, and reloads the table at the first cache miss. A code that is not
// in the table is left unchanged.
func (c *nameCache) resolveCodes(ctx context.Context, db *sqldb.DB, lookup Lookup, codes []*string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables == nil {
		c.tables = map[Lookup]map[string]string{}
	}
	if c.tables[lookup] == nil {
		c.tables[lookup] = map[string]string{}
	}
	names, isReloaded := c.tables[lookup], false
	for _, nameCode := range codes {
		if _, isCached := names[*nameCode]; !isCached && !isReloaded {
			if err := lookup.readNames(ctx, db, names); err != nil {
				return err
			}
			isReloaded = true
		}
		names[*nameCode] = cmp.Or(names[*nameCode], *nameCode)
		*nameCode = names[*nameCode]
	}
	return nil
}

func (lookup Lookup) readNames(ctx context.Context, db *sqldb.DB, names map[string]string) error {
	columns := []sqldb.SQL{db.CastText("bp_l." + lookup.Code), db.CastText("bp_l." + lookup.Name)}
	query := Relation{From: lookup.Table.FromClause() + " bp_l"}.BuildSelect(columns)
	return db.Read(ctx, query, func(row sqldb.Row) error {
		var nameCode, name string
		err := row.Scan(sqldb.ScanText(&nameCode), sqldb.ScanText(&name))
		names[nameCode] = name
		return err
	})
}
