package doctor_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/doctor"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/fixture/flowablefixture"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/fixture/stambiafixture"
	"bpmtop/internal/test/testenv"
)

func TestUngrantedTableInOracleCopyIsReported(t *testing.T) {
	for optionalTable, f := range map[string]fixture.Fixture{
		"WI_EXCEPTION": oraclefixture.New(tables.V10g), "COMPOSITE_INSTANCE": oraclefixture.New(tables.V11g),
		"WORK_ITEM":       soaFixture,
		"ACT_HI_TASKINST": camundafixture.Fixture, "ACT_HI_ACTINST": flowablefixture.Fixture,
		"STB_LOG_ACTION_ACT": stambiafixture.Fixture,
	} {
		t.Run(f.Name, func(t *testing.T) {
			dsn, role := testenv.NewPostgresDatabase(t), "without_"+strings.ToLower(optionalTable)
			insertInstance(t, dsn, f)
			conformance.ConvertToOracleCopy(t, dsn)
			require.NoError(t, testenv.Exec(t.Context(), dsn,
				"CREATE ROLE "+role+" LOGIN PASSWORD 'secret'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO "+role+
					`; REVOKE ALL ON "`+optionalTable+`" FROM `+role))
			readerDSN := testenv.WithUser(dsn, role, "secret")
			mentionsTable := func(doctorReport report) bool {
				return slices.ContainsFunc(doctorReport.findingsByCheck["tables"], func(f doctor.Finding) bool {
					return strings.Contains(strings.ToUpper(f.Detail), optionalTable)
				})
			}

			ungrantedReport := newEngineTestEnv(t, f.Engine, readerDSN).runDoctor(t)
			require.Empty(t, ungrantedReport.failedChecks, ungrantedReport.outputText)
			require.True(t, mentionsTable(ungrantedReport), ungrantedReport.outputText)

			ungrantedReport.applyAdvice(t, dsn, role)
			env := newEngineTestEnv(t, f.Engine, readerDSN)
			grantedReport := env.runDoctor(t)
			require.Empty(t, grantedReport.failedChecks, grantedReport.outputText)
			require.False(t, mentionsTable(grantedReport), grantedReport.outputText)
			tree, err := env.source.ReadTree(t.Context(), "7")
			require.NoError(t, err)
			require.Equal(t, "7", tree.Nodes[0].ID)
			require.NotEqual(t, datasource.Unknown, tree.Nodes[0].State.Class)
		})
	}
}

func insertInstance(t *testing.T, dsn string, f fixture.Fixture) {
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Writable: true})
	require.NoError(t, err)
	defer db.Close()
	store, now := &fixture.Store{DB: db}, time.Now().UTC()
	require.NoError(t, store.Exec(t.Context(), slices.Concat(f.TableDDL(db.Name()), f.IndexDDL(db.Name()))...))
	owner := fixture.Instance{ID: 7, Root: 7, Process: fixture.Process{Name: "Order"}, Class: datasource.Running,
		Started: now}
	rows := f.InstanceRows(owner)
	if f.ItemRows != nil {
		rows = append(rows, f.ItemRows(fixture.Item{ID: 8, Owner: owner, Since: now, State: fixture.Exhausted})...)
	}
	require.NoError(t, store.ApplyDiff(t.Context(), nil, rows))
}
