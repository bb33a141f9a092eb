package fakeoracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
)

const storedTimeLayout = "2006-01-02 15:04:05.999999"

// rewriteRules translate the Oracle syntax that SQLite does not support.
var rewriteRules = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`:(\d+)`), "?$1"},
	{regexp.MustCompile(`WHERE ROWNUM <=`), "LIMIT"},
	{regexp.MustCompile(`DATE '1970-01-01'`), "0"},
	{regexp.MustCompile(`SYS_EXTRACT_UTC\(SYSTIMESTAMP\)`), "datetime()"},
	{regexp.MustCompile(`SYS_CONTEXT\('USERENV', 'DATABASE_ROLE'\)`), "(SELECT database_role FROM v$$database)"},
	{regexp.MustCompile(`\bUSER\b`), "'" + strings.ToUpper(User) + "'"},
	{regexp.MustCompile(`\(([\w.]+) \+ NUMTODSINTERVAL\(`), "(add_minutes($1, "},
	{regexp.MustCompile(`ROWIDTOCHAR\(`), "hex("},
	{regexp.MustCompile(`EMPTY_BLOB\(\)`), "x''"},
	{regexp.MustCompile(`EMPTY_CLOB\(\)`), "''"},
	{regexp.MustCompile(` FOR UPDATE.*$`), ""},
	{regexp.MustCompile(`^(CREATE INDEX .* ON )"\w+"\.(.*) ONLINE$`), "$1$2"},
}

func translateSQL(statement string) string {
	for _, r := range rewriteRules {
		statement = r.pattern.ReplaceAllString(statement, r.replacement)
	}
	return statement
}

// sqlFunctions implements Oracle functions on text arguments, as the Oracle SQL reference specifies. A function
// returns NULL if any argument is NULL.
var sqlFunctions = map[string]func(args []string) (driver.Value, error){
	"to_timestamp": func(args []string) (driver.Value, error) { return parseTime(args[0], args[1]) },
	"to_date":      func(args []string) (driver.Value, error) { return parseTime(args[0], args[1]) },
	"to_number":    func(args []string) (driver.Value, error) { return strconv.ParseInt(args[0], 10, 64) },
	"ltrim": func(args []string) (driver.Value, error) {
		return nullIfEmpty(strings.TrimLeft(args[0], args[1])), nil
	},
	"rawtohex": func(args []string) (driver.Value, error) { return fmt.Sprintf("%X", args[0]), nil },
	"hextoraw": func(args []string) (driver.Value, error) { return hex.DecodeString(args[0]) },
	"trunc": func(args []string) (driver.Value, error) { // returns the number of days since 1970-01-01
		t, err := time.Parse(storedTimeLayout, args[0])
		return t.Unix() / 86400, err
	},
	"to_char": func(args []string) (driver.Value, error) {
		if len(args) == 1 || args[1] == "TM9" {
			return nullIfEmpty(args[0]), nil
		}
		t, err := time.Parse(storedTimeLayout, args[0])
		if args[1] == "SSSSS" {
			return fmt.Sprintf("%05d", t.Unix()%86400), err
		}
		if args[1] == "FF3" {
			return t.Format(".000")[1:], err
		}
		return t.Format(layoutReplacer.Replace(args[1])), err
	},
	"add_minutes": func(args []string) (driver.Value, error) {
		t, err := time.Parse(storedTimeLayout, args[0])
		offset, _ := time.ParseDuration(args[1] + "m")
		return t.Add(offset).Format(storedTimeLayout), err
	},
	"regexp_like": func(args []string) (driver.Value, error) { return regexp.MatchString(args[1], args[0]) },
	"regexp_replace": func(args []string) (driver.Value, error) {
		replacement := strings.ReplaceAll(args[2], `\1`, "${1}")
		return regexp.MustCompilePOSIX(args[1]).ReplaceAllString(args[0], replacement), nil
	},
}

var layoutReplacer = strings.NewReplacer(
	"SYYYY", " 2006", "YYYY", "2006", "MM", "01", "DD", "02",
	"HH24", "15", "MI", "04", "SS", "05", "FF6", "000000", "FF9", "000000000")

// parseTime parses timeText with the Oracle datetime format. Like Oracle, it returns an error if timeText is too long.
func parseTime(timeText, format string) (driver.Value, error) {
	layout := layoutReplacer.Replace(format)
	secondsLayout, _, _ := strings.Cut(layout, ".") // a fraction may be shorter than its format
	t, err := time.Parse(secondsLayout, timeText)
	if err != nil || len(timeText) > len(layout) {
		return nil, fmt.Errorf("%q does not match the format %s", timeText, format)
	}
	return t.Format(storedTimeLayout), nil
}

func nullIfEmpty(text string) driver.Value {
	if text == "" {
		return nil
	}
	return text
}

// catalogDDL defines the views of the Oracle data dictionary that bpmtop reads.
const catalogDDL = `
CREATE TABLE IF NOT EXISTS all_synonyms (owner, synonym_name, table_owner, table_name, db_link);
CREATE TABLE IF NOT EXISTS all_tab_privs (grantee, table_schema, table_name, privilege);
CREATE TABLE IF NOT EXISTS session_privs AS SELECT 'SELECT ANY TABLE' privilege;
CREATE TABLE IF NOT EXISTS session_roles (role);
CREATE TABLE IF NOT EXISTS all_policies (object_owner, object_name, enable, sel, del);
CREATE TABLE IF NOT EXISTS all_triggers (table_owner, table_name, status, triggering_event);
CREATE TABLE IF NOT EXISTS v$database AS SELECT 'PRIMARY' database_role;
CREATE TABLE IF NOT EXISTS product_component_version AS SELECT 'Oracle Database' product, '11.2.0.4.0' version;
CREATE TEMP VIEW global_name AS SELECT 'ORCL' global_name;
CREATE TEMP VIEW all_users AS SELECT 'MAIN' username, '2020-01-02 03:04:05' created;
CREATE TEMP VIEW dual AS SELECT 'X' dummy;
CREATE TEMP VIEW all_tables AS
	SELECT 'MAIN' owner, upper(name) table_name FROM main.sqlite_schema WHERE type = 'table';
CREATE TEMP VIEW all_views AS SELECT 'MAIN' owner, upper(name) view_name FROM main.sqlite_schema WHERE type = 'view';
CREATE TEMP VIEW all_tab_columns AS
	SELECT 'MAIN' owner, upper(t.name) table_name, upper(c.name) column_name,
		replace(upper(c.type), 'INTEGER', 'NUMBER') data_type, c.cid column_id, c.pk, c.hidden
	FROM main.sqlite_schema t, pragma_table_xinfo(t.name) c WHERE t.type IN ('table', 'view');
CREATE TEMP VIEW all_tab_cols AS
	SELECT *, CASE WHEN hidden > 1 THEN 'YES' ELSE 'NO' END virtual_column FROM all_tab_columns;
CREATE TEMP VIEW all_ind_columns AS
	SELECT owner index_owner, upper(i.name) index_name, table_name, upper(c.name) column_name, c.seqno column_position
	FROM all_tables, pragma_index_list(table_name) i, pragma_index_info(i.name) c WHERE i.origin <> 'pk'
	UNION ALL SELECT owner, table_name || '_PK', table_name, column_name, pk FROM all_tab_columns WHERE pk > 0;
CREATE TEMP VIEW all_indexes AS
	SELECT DISTINCT index_owner owner, index_name, index_owner table_owner, table_name,
		'NORMAL' index_type, 'VALID' status FROM all_ind_columns;
CREATE TEMP VIEW all_constraints AS
	SELECT owner, table_name || '_PK' constraint_name, 'P' constraint_type, table_name, table_name || '_PK' index_name,
		NULL r_owner, NULL r_constraint_name, NULL delete_rule FROM all_tables
	UNION SELECT owner, table_name || '_FK' || f.id, 'R', table_name, NULL,
		owner, upper(f."table") || '_PK', f.on_delete
		FROM all_tables, pragma_foreign_key_list(table_name) f;
CREATE TEMP VIEW all_cons_columns AS
	SELECT owner, table_name || '_PK' constraint_name, table_name, column_name, pk position
	FROM all_tab_columns WHERE pk > 0
	UNION ALL SELECT owner, table_name || '_FK' || f.id, table_name, upper(f."from"), f.seq + 1
	FROM all_tables, pragma_foreign_key_list(table_name) f;`

var getStoreDriver = sync.OnceValue(func() *sqlite.Driver {
	d := &sqlite.Driver{}
	for name, function := range sqlFunctions {
		callFunc := func(_ *sqlite.FunctionContext, values []driver.Value) (driver.Value, error) {
			args := make([]string, len(values))
			for i, argumentValue := range values {
				if argumentValue == nil {
					return nil, nil
				}
				if rawBytes, isRaw := argumentValue.([]byte); isRaw {
					argumentValue = string(rawBytes)
				}
				args[i] = fmt.Sprint(argumentValue)
			}
			return function(args)
		}
		d.MustRegisterDeterministicScalarFunction(name, -1, callFunc)
	}
	return d
})

type storeConnector string

func (storeConnector) Driver() driver.Driver { return getStoreDriver() }

func (c storeConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(string(c))
	if err == nil {
		_, err = conn.(driver.ExecerContext).ExecContext(ctx, catalogDDL, nil)
	}
	return conn, err
}

func openStore(path string) *sql.DB {
	return sql.OpenDB(storeConnector("file:" + path +
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)" +
		"&_pragma=foreign_keys(1)&_pragma=case_sensitive_like(1)"))
}

func queryRows(store *sql.Conn, query string, args []any) (columnNames []string, resultRows [][]any, err error) {
	rows, err := store.QueryContext(context.Background(), query, args...)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	columnNames, err = rows.Columns()
	for err == nil && rows.Next() {
		row, destinations := make([]any, len(columnNames)), make([]any, len(columnNames))
		for i := range row {
			destinations[i] = &row[i]
		}
		err = rows.Scan(destinations...)
		resultRows = append(resultRows, row)
	}
	if err == nil {
		err = rows.Err()
	}
	return columnNames, resultRows, err
}

func getErrorCode(err error) int {
	if strings.Contains(err.Error(), "no such table") {
		return 942
	}
	return 900
}
