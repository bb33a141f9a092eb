package doctor_test

import (
	"bytes"
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/doctor"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/view"
)

var soaFixture = oraclefixture.New(tables.V12c)

// seedDatabase inserts an instance that starts now in UTC, with a recovery item and a task.
func seedDatabase(t *testing.T, dsn string) *fixture.Store {
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Writable: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	store, now := &fixture.Store{DB: db}, time.Now().UTC()
	require.NoError(t, store.Exec(t.Context(), tables.V12c.DDL(db.Name())...))
	owner := fixture.Instance{ID: 987654, Root: 987654, Process: fixture.Process{Name: "SecretProcess"},
		Class: datasource.Running, Started: now, Title: "secret"}
	require.NoError(t, store.ApplyDiff(t.Context(), nil, slices.Concat(soaFixture.InstanceRows(owner),
		soaFixture.ItemRows(fixture.Item{ID: 987654, Owner: owner, Since: now}),
		soaFixture.TaskRows(fixture.Task{ID: 987654, Owner: owner, Title: "secret", Created: now}))))
	return store
}

type testEnv struct {
	*doctor.Doctor
	source      *sqlsource.Source
	stackTraces []string
}

func newTestEnv(t *testing.T, dsn string) *testEnv {
	return newEngineTestEnv(t, soaFixture.Engine, dsn)
}

func newEngineTestEnv(t *testing.T, engine sqlsource.Engine, dsn string) *testEnv {
	env := &testEnv{Doctor: &doctor.Doctor{ReadTimeout: time.Minute}}
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Observe: func(s datasource.Statement) {
		env.Observe(s)
		stack := make([]byte, 1<<16)
		env.stackTraces = append(env.stackTraces, string(stack[:runtime.Stack(stack, false)]))
	}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	installation, err := sqlsource.Detect(t.Context(), db, []sqlsource.Engine{engine}, "")
	require.NoError(t, err)
	env.source = sqlsource.New(installation, sqlsource.Settings{Zone: datasource.Zone{Location: time.UTC}})
	return env
}

// report holds the findings by check name, and the output in the table format.
type report struct {
	findingsByCheck map[string][]doctor.Finding
	failedChecks    []string
	outputText      string
}

func (env *testEnv) runDoctor(t *testing.T) report {
	findings, err := env.Examine(t.Context(), env.source)
	require.NoError(t, err)
	r := report{findingsByCheck: map[string][]doctor.Finding{}}
	for _, f := range findings {
		r.findingsByCheck[f.Check] = append(r.findingsByCheck[f.Check], f)
		if f.Status == doctor.Failed {
			r.failedChecks = append(r.failedChecks, f.Check)
		}
	}
	for _, format := range []view.Format{view.JSON, view.CSV, view.Table} {
		var output bytes.Buffer
		require.NoError(t, doctor.Write(view.Output{Writer: &output, Format: format, Zone: time.UTC}, findings))
		r.outputText = output.String()
		assert.NotRegexp(t, `(?i)secret|987654`, r.outputText)
	}
	return r
}

// applyAdvice executes the printed statements, with role as the grantee.
func (r report) applyAdvice(t *testing.T, dsn, role string) {
	for line := range strings.Lines(r.outputText) {
		if strings.HasPrefix(line, "GRANT") || strings.HasPrefix(line, "CREATE") {
			require.NoError(t, testenv.Exec(t.Context(), dsn,
				strings.Replace(line, " TO "+doctor.Grantee, " TO "+role, 1)), line)
		}
	}
}

func TestEveryReadMethodIsChecked(t *testing.T) {
	dsn := conformance.CreateSQLite(t)
	seedDatabase(t, dsn)
	env := newTestEnv(t, dsn)
	doctorReport := env.runDoctor(t)
	require.Empty(t, doctorReport.failedChecks)
	require.Equal(t, doctor.OK, doctorReport.findingsByCheck["time zone"][0].Status)
	require.Positive(t, doctorReport.findingsByCheck["tree"][0].Duration)

	stacks := strings.Join(env.stackTraces, "")
	require.Contains(t, stacks, ").ListCandidates(")
	checksWithoutSQL := map[string]string{"ReadAuditTrail": "trail", "ListLoggedEvents": "announced events",
		"CountStartsByUser": "starters", "SumBatches": "batch sums", "ListBatchRows": "batch rows",
		"ReadHealth": "health"}
	for method := range reflect.TypeFor[datasource.Source]().Methods() {
		check := checksWithoutSQL[method.Name]
		if check != "" {
			assert.NotEmpty(t, doctorReport.findingsByCheck[check])
		} else if method.Type.NumIn() > 0 { // a method without a context parameter performs no I/O
			assert.True(t, strings.Contains(stacks, "sqlsource.(*Source)."+method.Name+"("),
				"add %s to the reads in reads.go", method.Name)
		}
	}
}

type replicaSource struct{ datasource.Source }

func (replicaSource) ReadHealth(context.Context) (datasource.Health, error) {
	return datasource.Health{{Cause: datasource.CauseReplica, Message: "db1 is a replica"}}, nil
}

func TestHealthProblemIsAWarning(t *testing.T) {
	dsn := conformance.CreateSQLite(t)
	seedDatabase(t, dsn)
	env := newTestEnv(t, dsn)
	findings, err := env.Examine(t.Context(), replicaSource{env.source})
	require.NoError(t, err)
	health := findings[slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Check == "health" })]
	require.Equal(t, doctor.Warning, health.Status)
	require.Equal(t, "db1 is a replica", health.Detail)
}

func TestPrintedGrantsAndIndexesAreSufficient(t *testing.T) {
	dsn := testenv.NewPostgresDatabase(t)
	seedDatabase(t, dsn)
	ownerEnv := newTestEnv(t, dsn)
	ownerReport := ownerEnv.runDoctor(t)
	require.Contains(t, ownerReport.findingsByCheck["privileges"][0].Detail, "can change")
	require.False(t, ownerEnv.source.CountCapabilities().Indexed)

	require.NoError(t, testenv.Exec(t.Context(), dsn, "CREATE ROLE "+doctor.Grantee+" LOGIN PASSWORD 'secret'"))
	readerDSN := testenv.WithUser(dsn, doctor.Grantee, "secret")
	ungrantedReport := newTestEnv(t, readerDSN).runDoctor(t)
	require.Subset(t, ungrantedReport.failedChecks, []string{"privileges", "counts"})
	require.Contains(t, ungrantedReport.outputText, "may not read cube_instance")

	ownerReport.applyAdvice(t, dsn, doctor.Grantee)
	env := newTestEnv(t, readerDSN)
	grantedReport := env.runDoctor(t)
	require.Empty(t, grantedReport.failedChecks)
	require.Equal(t, doctor.OK, grantedReport.findingsByCheck["privileges"][0].Status)
	require.Equal(t, []doctor.Status{doctor.OK, doctor.Skipped},
		[]doctor.Status{ownerReport.findingsByCheck["task purge"][0].Status,
			grantedReport.findingsByCheck["task purge"][0].Status})
	require.Empty(t, doctor.MissingIndexes(env.source))
	require.True(t, env.source.CountCapabilities().Indexed)
}

func TestEquivalentIndexIsNotRecommendedAgain(t *testing.T) {
	dsn := conformance.CreateSQLite(t)
	require.NoError(t, seedDatabase(t, dsn).Exec(t.Context(), "CREATE INDEX theirs ON cube_instance (title, state)",
		"CREATE INDEX second ON cube_instance (state, conversation_id)"))
	missingIndexSQL := strings.Join(doctor.MissingIndexes(newTestEnv(t, dsn).source), "\n")
	require.NotContains(t, missingIndexSQL, "bpmtop_ci_title")
	require.NotContains(t, missingIndexSQL, "bpmtop_ci_flow", "a stock index")
	require.Contains(t, missingIndexSQL, "bpmtop_ci_conversation")
	require.Contains(t, missingIndexSQL, "bpmtop_ci_state",
		"an index with only the same first column does not cover the counts")
}

func TestWrongZoneIsDetected(t *testing.T) {
	dsn := conformance.CreateSQLite(t)
	seedDatabase(t, dsn)
	for offsetHours, expected := range map[int]doctor.Status{-3: doctor.Failed, 3: doctor.Warning} {
		env := newTestEnv(t, dsn)
		env.source.Zone.Location = time.FixedZone("Elsewhere", offsetHours*3600)
		finding := env.runDoctor(t).findingsByCheck["time zone"][0]
		require.Equal(t, expected, finding.Status)
		require.Contains(t, finding.Detail, "about now in UTC")
	}
}

func TestFailureIncludesStatementAndRedactsValues(t *testing.T) {
	dsn := testenv.NewPostgresDatabase(t)
	seedDatabase(t, dsn)
	env := newTestEnv(t, dsn)
	env.source.Mapping.Tasks[0].Assignees = "CAST(t.title AS integer)"
	env.source.Mapping.Received.Where = "m.no_such_column = 1"
	env.source.Mapping.Purge.GroupColumns = []sqldb.SQL{"t.no_such_parent"}
	doctorReport := env.runDoctor(t)
	require.Equal(t, []string{"received counts", "tasks", "task purge"}, doctorReport.failedChecks)
	require.Contains(t, doctorReport.findingsByCheck["tasks"][0].Detail,
		"invalid input syntax for type integer: (value)")
	require.Contains(t, doctorReport.findingsByCheck["received counts"][0].Detail, "no_such_column")
	require.Regexp(t, `\n-- SELECT .*CAST\(t.title AS integer\)`, doctorReport.outputText)
}

func TestOracleReportUsesOnlyReadStatements(t *testing.T) {
	server := fakeoracle.Start(t, nil)
	seedDatabase(t, server.DSN())
	server.ExecSQLite(t, "DROP TABLE work_item", "INSERT INTO session_roles VALUES ('PURGERS')",
		"INSERT INTO all_tab_privs VALUES ('PURGERS', 'MAIN', 'WFTASK', 'DELETE'), "+
			"('OTHERS', 'MAIN', 'CUBE_INSTANCE', 'DELETE')")
	env, initialCount := newTestEnv(t, server.DSN()), len(server.Stats().Statements)
	env.source.Now = func() time.Time { return time.Now().Add(10 * time.Minute) }
	doctorReport := env.runDoctor(t)
	require.Empty(t, doctorReport.failedChecks)
	for _, expected := range []string{
		"WORK_ITEM is missing or not granted", "can change 1 of", "away from this machine's",
		"GRANT CREATE SESSION TO bpmtop;",
		`GRANT SELECT ON "MAIN".work_item TO bpmtop;`,
		`CREATE INDEX "MAIN".bpmtop_ci_title ON "MAIN"."CUBE_INSTANCE" (title) ONLINE;`,
	} {
		assert.Contains(t, doctorReport.outputText, expected)
	}
	for _, statement := range server.Stats().Statements[initialCount:] {
		require.Regexp(t, "^(SELECT|SET TRANSACTION READ ONLY)", statement)
	}

	server.InjectFault(fakeoracle.Stall)
	env.ReadTimeout = 2 * time.Second
	doctorReport = env.runDoctor(t)
	require.Equal(t, "stopped after 2s", doctorReport.findingsByCheck["database"][0].Detail)
	require.Empty(t, doctorReport.failedChecks)
}
