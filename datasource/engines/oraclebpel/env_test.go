package oraclebpel_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
)

// schemaFactory returns the DSN of a database with the empty tables of layout.
type schemaFactory func(t testing.TB, layout tables.Layout) string

var schemaFactories = map[string]schemaFactory{
	"sqlite":     newSchemaFactory(conformance.CreateSQLite),
	"postgres":   newSchemaFactory(conformance.CreatePostgres),
	"fakeoracle": newSchemaFactory(conformance.StartFakeOracle),
}

func newSchemaFactory(createDatabase conformance.DatabaseFactory) schemaFactory {
	return func(t testing.TB, layout tables.Layout) string {
		dsn := createDatabase(t)
		store := conformance.OpenStore(t, dsn)
		require.NoError(t, store.Exec(t.Context(), layout.DDL(store.DB.Name())...))
		return dsn
	}
}

var baseTime = time.Date(2026, time.March, 11, 12, 0, 0, 0, time.UTC)

// testEnv is one installation whose clock is fixed at baseTime.
type testEnv struct {
	*require.Assertions
	*sqlsource.Source
	t      *testing.T
	layout tables.Layout
	store  *fixture.Store
}

func runOnEachDatabase(t *testing.T, runTest func(*testEnv), layouts ...tables.Layout) {
	for name, createDatabase := range schemaFactories {
		for _, layout := range layouts {
			t.Run(name+"/"+string(layout), func(t *testing.T) { runTest(newTestEnv(t, createDatabase, layout)) })
		}
	}
}

func newTestEnv(t *testing.T, createDatabase schemaFactory, layout tables.Layout) *testEnv {
	env := &testEnv{
		Assertions: require.New(t), t: t, layout: layout, store: conformance.OpenStore(t, createDatabase(t, layout)),
	}
	env.detectEngine("")
	return env
}

func (env *testEnv) detectEngine(schema string) {
	installation, err := sqlsource.Detect(env.t.Context(), env.store.DB, []sqlsource.Engine{oraclebpel.Engine}, schema)
	env.NoError(err)
	env.Source = sqlsource.New(installation, sqlsource.Settings{
		Zone: datasource.Zone{Location: time.UTC}, MinAge: datasource.MinAge{Default: datasource.DefaultMinAge},
		Now: func() time.Time { return baseTime },
	})
}

// insertRows inserts rows such as "cikey=1 creation_date=2h process=sales/Order". A timestamp is given as its age,
// and process expands to the layout's process columns.
func (env *testEnv) insertRows(table string, rows ...string) {
	columnTypes := map[string]tables.Type{}
	for _, t := range env.layout.Tables() {
		for _, column := range t.Columns {
			columnTypes[t.Name+"."+column.Name] = column.Type
		}
	}
	for _, rowSpec := range rows {
		row := fixture.Row{Table: table}
		for _, field := range strings.Fields(env.expandProcess(rowSpec)) {
			column, valueText, _ := strings.Cut(field, "=")
			row.Values = append(row.Values,
				fixture.Value{Column: column, Data: env.parseValue(columnTypes[table+"."+column], valueText)})
		}
		env.NoError(env.store.ApplyDiff(env.t.Context(), nil, []fixture.Row{row}))
	}
}

func (env *testEnv) expandProcess(rowSpec string) string {
	format := "domain_name=%[2]s component_name="
	if env.layout == tables.V10g {
		format = "domain_ref=%[1]d process_id="
	}
	for domainIndex, domain := range fixture.Domains {
		rowSpec = strings.ReplaceAll(rowSpec, "process="+domain+"/", fmt.Sprintf(format, domainIndex, domain))
	}
	return rowSpec
}

func (env *testEnv) parseValue(columnType tables.Type, valueText string) any {
	switch columnType {
	case tables.Integer:
		integer, err := strconv.Atoi(valueText)
		env.NoError(err)
		return integer
	case tables.Timestamp, tables.Date:
		age, err := time.ParseDuration(valueText)
		env.NoError(err)
		return baseTime.Add(-age)
	default:
		return strings.ReplaceAll(valueText, "␣", " ")
	}
}

func requireSinglePage[T any](env *testEnv, list datasource.List[T], err error) []T {
	env.NoError(err)
	env.Empty(list.Next)
	return list.Rows
}

var singlePage = datasource.Page{Limit: 100}

func (env *testEnv) listInstanceIDs(filter datasource.InstanceFilter) (ids []string) {
	instanceList, err := env.ListInstances(env.t.Context(), filter, singlePage)
	for _, instance := range requireSinglePage(env, instanceList, err) {
		ids = append(ids, instance.ID)
	}
	return ids
}

// listItems returns the recovery items by id.
func (env *testEnv) listItems(filter datasource.RecoveryItemFilter) map[string]datasource.RecoveryItem {
	itemsByKey := map[string]datasource.RecoveryItem{}
	itemList, err := env.ListRecoveryItems(env.t.Context(), filter, singlePage)
	for _, item := range requireSinglePage(env, itemList, err) {
		env.NotContains(itemsByKey, item.ID, "an item is listed once")
		itemsByKey[item.ID] = item
	}
	return itemsByKey
}

// summarizeItems formats each item as "kind relation instance verdict".
func (env *testEnv) summarizeItems(filter datasource.RecoveryItemFilter) map[string]string {
	summaries := map[string]string{}
	for id, item := range env.listItems(filter) {
		summary := item.Kind + " " + string(item.Relation) + " " + item.InstanceID + " " + string(item.Verdict)
		summaries[id] = strings.Join(strings.Fields(summary), " ")
	}
	return summaries
}

// formatSections returns the text of each section's rows, by title.
func (env *testEnv) formatSections(sections []datasource.Section, err error) map[string][]string {
	env.NoError(err)
	rowsByTitle := map[string][]string{}
	for _, section := range sections {
		env.NoError(section.Err, section.Title)
		for _, row := range section.Rows {
			var texts []string
			for _, cell := range row {
				texts = append(texts, cell.Text)
			}
			rowsByTitle[section.Title] = append(rowsByTitle[section.Title],
				strings.Join(strings.Fields(strings.Join(texts, " ")), " "))
		}
	}
	return rowsByTitle
}
