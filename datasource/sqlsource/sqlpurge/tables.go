package sqlpurge

import (
	"slices"
	"strings"
	"time"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// purgeLayout holds the task table and its dependent tables, as read from the catalog at readAt.
type purgeLayout struct {
	tables         []*taskTable // children before their parents; the task table is last
	references     []externalReference
	readAt         time.Time
	archivedTables []string // as passed to scanLayout
}

func (l *purgeLayout) listDeleteTables() []*sqldb.Table {
	tables := make([]*sqldb.Table, len(l.tables))
	for i, table := range l.tables {
		tables[i] = table.Table
	}
	return tables
}

// taskTable is a table whose rows belong to tasks, and are deleted with them.
type taskTable struct {
	*sqldb.Table
	label     string // the table name used in plans and archives
	joinPaths []joinPath
	newKey    func(column sqldb.SQL) sqlsource.Key
}

// joinPath relates a row to its task. If parent is nil, columns[0] holds the task id. Otherwise columns is a
// foreign key to parentColumns of parent.
type joinPath struct {
	columns       []string
	parent        *taskTable
	parentColumns []string
}

func qualifyColumns(dialect sqldb.Dialect, table sqldb.SQL, columns []string) []sqldb.SQL {
	qualifiedColumns := make([]sqldb.SQL, len(columns))
	for i, column := range columns {
		qualifiedColumns[i] = table + "." + dialect.Quote(column)
	}
	return qualifiedColumns
}

func buildJoinCondition(left, right []sqldb.SQL) sqldb.SQL {
	conditions := make([]sqldb.SQL, len(left))
	for i := range left {
		conditions[i] = left[i] + " = " + right[i]
	}
	return sqlsource.And(conditions...)
}

// selectRows selects the rows of t that belong to the tasks with these ids, each tagged with its task's id.
func (t *taskTable) selectRows(dialect sqldb.Dialect, ids []string) sqldb.RowSet {
	var conditions, tags []sqldb.SQL
	for _, path := range t.joinPaths {
		columns := qualifyColumns(dialect, t.Ref(), path.columns)
		if path.parent == nil {
			key := sqlsource.Key{Expr: columns[0]}
			if t.newKey != nil {
				key = t.newKey(columns[0])
			}
			conditions = append(conditions, key.MatchAny(dialect, ids...))
			tags = append(tags, key.Expr)
			continue
		}
		parentRows := path.parent.selectRows(dialect, ids)
		parentColumns := qualifyColumns(dialect, path.parent.Ref(), path.parentColumns)
		fromClause := " FROM " + path.parent.Ref() + " WHERE "
		parentKeys := "SELECT " + sqldb.Join(parentColumns, ", ") + fromClause + parentRows.Where
		conditions = append(conditions, "("+sqldb.Join(columns, ", ")+") IN ("+parentKeys+")")
		tags = append(tags, "(SELECT "+parentRows.Tag+fromClause+buildJoinCondition(parentColumns, columns)+")")
	}
	tag := tags[0]
	for i := 1; i < len(tags); i++ {
		tag = "CASE WHEN " + conditions[i] + " THEN " + tags[i] + " ELSE " + tag + " END"
	}
	return sqldb.RowSet{Table: t.Table, Where: sqlsource.Or(conditions...), Tag: tag}
}

func (p joinPath) isEqual(other joinPath) bool {
	return p.parent == other.parent && slices.Equal(p.columns, other.columns)
}

func (t *taskTable) addJoinPath(path joinPath) {
	if !slices.ContainsFunc(t.joinPaths, path.isEqual) {
		t.joinPaths = append(t.joinPaths, path)
	}
}

// addKeyPath adds the joinPath through key to parent. No join is required if key consists of the task id alone.
// A composite key may require the join, because a row with a null key column references no parent row.
func (t *taskTable) addKeyPath(key sqldb.ForeignKey, parent *taskTable) {
	path := joinPath{columns: key.ChildColumns, parent: parent, parentColumns: key.ParentColumns}
	idIndex := -1
	if len(parent.joinPaths) == 1 && parent.joinPaths[0].parent == nil {
		idColumn := parent.joinPaths[0].columns[0]
		idIndex = slices.IndexFunc(key.ParentColumns,
			func(column string) bool { return strings.EqualFold(column, idColumn) })
	}
	if idIndex >= 0 {
		directPath := joinPath{columns: key.ChildColumns[idIndex : idIndex+1]}
		if len(key.ChildColumns) == 1 || slices.ContainsFunc(t.joinPaths, directPath.isEqual) {
			path = directPath
		}
	}
	t.addJoinPath(path)
}

// externalReference is a foreign key to a taskTable whose referring rows do not belong to the task.
type externalReference struct {
	key    sqldb.ForeignKey
	child  *sqldb.Table
	label  string
	parent *taskTable
}

// buildQuery selects those of ids that own a referenced row.
func (r externalReference) buildQuery(dialect sqldb.Dialect, ids []string) sqldb.SQL {
	rows := r.parent.selectRows(dialect, ids)
	join := buildJoinCondition(
		qualifyColumns(dialect, "bp_child", r.key.ChildColumns),
		qualifyColumns(dialect, r.parent.Ref(), r.key.ParentColumns))
	isReferenced := "EXISTS (SELECT 1 FROM " + r.child.Ref() + " bp_child WHERE " + join + ")"
	return "SELECT " + rows.Tag + " FROM " + r.parent.Ref() + " WHERE " + sqlsource.And(rows.Where, isReferenced)
}
