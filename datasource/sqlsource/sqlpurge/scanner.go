package sqlpurge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// dependencyScanner builds a purgeLayout by following foreign keys from the task table.
type dependencyScanner struct {
	*purger
	layout        purgeLayout
	catalogs      map[string]*sqldb.Catalog     // by schema
	foreignKeys   map[string][]sqldb.ForeignKey // by the schema of the parent
	stack         []*sqldb.Table
	visitedTables map[*sqldb.Table]*taskTable
	childrenKeys  map[*taskTable][]childKey
}

type childKey struct {
	key   sqldb.ForeignKey
	child *taskTable
}

// scanLayout reads the layout from the catalogue. A row belongs to a task if its table is the engine's own or in
// Settings.TaskTables, or if its foreign key cascades. A restore passes the archive's tables as archivedTables, which
// then count as task tables too.
func (p *purger) scanLayout(ctx context.Context, archivedTables []string) (*purgeLayout, error) {
	scanner := dependencyScanner{
		purger: p, layout: purgeLayout{readAt: time.Now(), archivedTables: archivedTables},
		catalogs: map[string]*sqldb.Catalog{}, foreignKeys: map[string][]sqldb.ForeignKey{},
		visitedTables: map[*sqldb.Table]*taskTable{}, childrenKeys: map[*taskTable][]childKey{},
	}
	if err := scanner.visitKeyedTables(ctx); err != nil {
		return nil, err
	}
	layout := &scanner.layout
	for _, parent := range slices.Backward(layout.tables) {
		for _, edge := range scanner.childrenKeys[parent] {
			edge.child.addKeyPath(edge.key, parent)
		}
	}
	for _, name := range p.TaskTables {
		if !slices.ContainsFunc(layout.tables, func(t *taskTable) bool { return strings.EqualFold(t.label, name) }) {
			return nil, newLayoutError("task_tables names %s, which is missing, or has neither a column %s "+
				"nor a foreign key to a task table", name, p.purgeMapping.Key)
		}
	}
	tables := layout.listDeleteTables()
	for _, reference := range layout.references {
		tables = append(tables, reference.child)
	}
	filteredTables, err := p.db.ListFilteredTables(ctx, tables)
	if err == nil && len(filteredTables) > 0 {
		err = newLayoutError("%s", sqlsource.DescribeRowPolicy(filteredTables))
	}
	if err != nil {
		return nil, err
	}
	return layout, nil
}

func newLayoutError(format string, args ...any) error {
	return datasource.UnsupportedError("cannot purge or restore safely: " + fmt.Sprintf(format, args...))
}

// visitKeyedTables visits each table that holds the task's id in Purge.Key, the task table last.
func (s *dependencyScanner) visitKeyedTables(ctx context.Context) error {
	catalog, err := s.loadCatalog(ctx, s.Schema.Schema)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(s.purgeMapping.DependentTables, s.TaskTables, []string{s.purgeMapping.Table}) {
		if catalog.UngrantedTable(name).HasColumns(s.purgeMapping.Key) {
			return newLayoutError("%s holds rows of tasks, and this login cannot read it", name)
		}
		column, found := catalog.Table(name).Column(s.purgeMapping.Key)
		if !found {
			continue
		}
		table, err := s.visitTable(ctx, catalog.Table(name))
		if err != nil {
			return err
		}
		table.addJoinPath(joinPath{columns: []string{column.Name}})
	}
	if !catalog.Table(s.purgeMapping.Table).HasColumns(s.purgeMapping.Key) {
		return fmt.Errorf("the table %s no longer exists", s.purgeMapping.Table)
	}
	return nil
}

func (s *dependencyScanner) loadCatalog(ctx context.Context, schema string) (catalog *sqldb.Catalog, err error) {
	if s.catalogs[schema] != nil {
		return s.catalogs[schema], nil
	}
	if s.foreignKeys[schema], err = s.db.ListForeignKeys(ctx, schema); err != nil {
		return nil, err
	}
	if catalog, err = s.db.LoadCatalog(ctx, sqldb.Location{Schema: schema}); err != nil {
		return nil, err
	}
	s.catalogs[schema] = catalog
	return catalog, s.db.LoadGeneratedColumns(ctx, catalog)
}

func (s *dependencyScanner) getLabel(table *sqldb.Table) string {
	if table.Schema == s.Schema.Schema {
		return table.Name
	}
	return table.Schema + "." + table.Name
}

// visitTable adds table to the layout, after the tables that refer to it.
func (s *dependencyScanner) visitTable(ctx context.Context, table *sqldb.Table) (*taskTable, error) {
	if s.visitedTables[table] != nil {
		return s.visitedTables[table], nil
	}
	isProtected := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(table.Name), prefix) }
	if slices.ContainsFunc(s.purgeMapping.ProtectedPrefixes, isProtected) {
		return nil, newLayoutError("%s holds configuration, and would lose rows with their task", table.Name)
	}
	parent := &taskTable{Table: table, label: s.getLabel(table), newKey: s.purgeMapping.NewKey}
	s.stack = append(s.stack, table)
	for _, key := range s.foreignKeys[table.Schema] {
		if !strings.EqualFold(key.Parent, table.Name) {
			continue
		}
		if err := s.followKey(ctx, parent, key); err != nil {
			return nil, err
		}
	}
	s.stack = s.stack[:len(s.stack)-1]
	s.visitedTables[table] = parent
	s.layout.tables = append(s.layout.tables, parent)
	return parent, nil
}

// followKey records key, which refers to parent, as the path to a child table or as an externalReference.
func (s *dependencyScanner) followKey(ctx context.Context, parent *taskTable, key sqldb.ForeignKey) error {
	catalog, err := s.loadCatalog(ctx, key.ChildSchema)
	if err != nil {
		return err
	}
	table := catalog.Table(key.Child)
	if table == nil {
		return newLayoutError("%s refers to %s, and this login cannot read it", key.Child, key.Parent)
	}
	label := s.getLabel(table)
	isTaskTable := strings.EqualFold(label, s.purgeMapping.Table)
	isCycle := isTaskTable || slices.Contains(s.stack, table)
	switch {
	case isTaskTable && table == parent.Table && s.isGroupColumn(key.ChildColumns[0]):
		return nil
	case isCycle && key.Cascades:
		return newLayoutError("the key from %s to %s could cascade to the rows of other tasks", key.Child, key.Parent)
	case isCycle || !s.isOwnershipKey(key, label):
		reference := externalReference{key: key, child: table, label: label, parent: parent}
		s.layout.references = append(s.layout.references, reference)
		return nil
	}
	child, err := s.visitTable(ctx, table)
	s.childrenKeys[parent] = append(s.childrenKeys[parent], childKey{key: key, child: child})
	return err
}

// isOwnershipKey reports whether the rows of the table named label belong to the parent row that key references.
func (s *dependencyScanner) isOwnershipKey(key sqldb.ForeignKey, label string) bool {
	containsFold := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(otherName string) bool { return strings.EqualFold(otherName, name) })
	}
	isEngineKey := containsFold(s.purgeMapping.DependentTables, label) &&
		containsFold(key.ChildColumns, s.purgeMapping.Key)
	isListed := containsFold(s.TaskTables, label) || containsFold(s.layout.archivedTables, label)
	return key.Cascades || isEngineKey || isListed
}

func (s *dependencyScanner) isGroupColumn(column string) bool {
	suffix := "." + strings.ToLower(column)
	hasSuffix := func(expr sqldb.SQL) bool { return strings.HasSuffix(string(expr), suffix) }
	return slices.ContainsFunc(s.purgeMapping.GroupColumns, hasSuffix)
}
