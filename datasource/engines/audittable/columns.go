package audittable

import (
	"fmt"
	"regexp"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// mapper resolves a Layout against the catalog, so that only catalog names appear in SQL. err is the first error.
type mapper struct {
	Layout
	db    *sqldb.DB
	table *sqldb.Table
	err   error
}

func (m *mapper) setErrorf(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf("audit_table: "+format, args...)
	}
}

type column struct {
	expr     sqldb.SQL
	dataType string
}

var (
	numberTypePattern = regexp.MustCompile(`^((small|big)?int(eger)?$|numeric|number|decimal|real|double|float)`)
	textTypePattern   = regexp.MustCompile(`char|text`)
)

func (m *mapper) findColumn(settingKey, columnName string) column {
	catalogColumn, ok := m.table.Column(columnName)
	if !ok {
		var columnNames []string
		for _, catalogColumn := range m.table.Columns {
			columnNames = append(columnNames, catalogColumn.Name)
		}
		m.setErrorf("%s: column %s does not exist; %s has the columns %s", settingKey,
			columnName, m.table.Name, strings.Join(columnNames, ", "))
	}
	return column{expr: "a." + m.db.Quote(catalogColumn.Name), dataType: catalogColumn.Type}
}

func (m *mapper) mapKey(settingKey, columnName string) sqlsource.Key {
	keyColumn := m.findColumn(settingKey, columnName)
	switch {
	case textTypePattern.MatchString(keyColumn.dataType):
		return sqlsource.Key{Expr: keyColumn.expr}
	case numberTypePattern.MatchString(keyColumn.dataType) && settingKey != "workflow":
		return sqlsource.Key{Expr: keyColumn.expr, Numeric: true}
	default:
		return sqlsource.Key{Expr: m.db.CastText(keyColumn.expr)}
	}
}

// buildSum returns the SQL sum of columnNames, with NULL as 0. settingKey is the config key for error messages.
func (m *mapper) buildSum(settingKey string, columnNames ...string) sqldb.SQL {
	terms := []sqldb.SQL{"0"}
	for _, columnName := range columnNames {
		termColumn := m.findColumn(settingKey, columnName)
		if !numberTypePattern.MatchString(termColumn.dataType) {
			m.setErrorf("%s: column %s has type %s; expected a numeric type", settingKey, columnName,
				termColumn.dataType)
		}
		terms = append(terms, "COALESCE("+termColumn.expr+", 0)")
	}
	return "(" + sqldb.Join(terms, " + ") + ")"
}

// mapTime maps columnName. isAbsolute is true if it stores instants, and false for timestamps without a time zone.
func (m *mapper) mapTime(settingKey, columnName string) (timestamp sqlsource.Time, isAbsolute bool) {
	timeColumn := m.findColumn(settingKey, columnName)
	timestamp = sqlsource.DescribeTimeColumn(m.table, strings.ToLower(columnName))
	timestamp.Expr = timeColumn.expr
	switch {
	case numberTypePattern.MatchString(timeColumn.dataType):
		timestamp.Kind = sqldb.Epoch
		return timestamp, true
	case strings.HasPrefix(timeColumn.dataType, "timestamp") && strings.Contains(timeColumn.dataType, " with "):
		return sqlsource.Time{Expr: m.db.ToUTC(timeColumn.expr)}, true
	case !strings.HasPrefix(timeColumn.dataType, "timestamp") && timeColumn.dataType != "date" &&
		!m.db.HasDynamicTyping():
		m.setErrorf("%s: column %s has type %s; expected a timestamp, date or numeric type", settingKey, columnName,
			timeColumn.dataType)
	}
	return timestamp, false
}

func (m *mapper) mapID() sqlsource.Key {
	if m.ID != "" {
		return m.mapKey("id", m.ID)
	}
	for _, index := range m.table.Indexes {
		if index.Primary && len(index.Columns) == 1 {
			return m.mapKey("id", index.Columns[0])
		}
	}
	var key sqlsource.Key
	if locator, ok := m.db.Dialect.(sqldb.RowLocator); ok { // distinguishes rows that are equal in every column
		key.Expr, key.Numeric = locator.RowID("a")
	}
	return key
}
