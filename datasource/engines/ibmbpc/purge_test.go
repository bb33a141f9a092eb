package ibmbpc_test

import (
	"fmt"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture/ibmfixture"
)

// dumpRows returns the rows of AUDIT_LOG_B as text, ordered by ALID.
func (env *testEnv) dumpRows() (rows []string) {
	db := env.store.DB
	query := "SELECT " + db.EncodeHex("alid") + ", " + db.EncodeHex("piid") + ", audit_event, event_time, " +
		db.EncodeHex("variable_data") + ", exception_text FROM audit_log_b ORDER BY 1"
	env.NoError(db.Read(env.t.Context(), query, func(row sqldb.Row) error {
		var values [6]any
		err := row.Scan(&values[0], &values[1], &values[2], &values[3], &values[4], &values[5])
		rows = append(rows, fmt.Sprint(values))
		return err
	}))
	return rows
}

// runRequest plans request, calls afterPlan, and then runs the plan.
func (env *testEnv) runRequest(request actions.Verb, afterPlan func()) actions.Report {
	executor, err := env.openConnection().NewExecutor(env.t.Context())
	env.NoError(err)
	plan, err := executor.Plan(env.t.Context(), request)
	env.NoError(err)
	env.Contains(plan.Title(), "audit row")
	afterPlan()
	report, err := executor.Run(env.t.Context(), plan, actions.Confirmation{}, actions.RunOptions{})
	env.NoError(err)
	return report
}

func TestPurgeAndRestore(t *testing.T) {
	runOnEachSchema(t, func(env *testEnv) {
		env.logEvents(0, 0, []int{42006, 0})
		lobColumns := []any{"variable_data", ibmfixture.NewIDValue(0xff000a09, 1), "exception_text", "a\tb\n\\"}
		if env.store.DB.Name() == "oracle" { // the fake Oracle server does not accept LOB parameters
			lobColumns = nil
		}
		env.logEvents(1, 0, []int{21000, 0, 21090, 1, 21004, 2, 21020, 70}, lobColumns...)
		env.logEvents(2, 0, []int{21000, 0, 21007, 60})
		env.logEvents(3, 0, []int{21000, 0, 21004, 60})
		env.logEvents(4, 0, []int{21000, 0, 42001, 1, 21019, 2})
		// The purge validates the time zone of its cutoffs against a row with the current time.
		env.logEvents(5, 0, []int{21000, int(time.Since(baseTime).Seconds())})
		initialRows := env.dumpRows()
		rowCounts := map[*verbs.PurgeAudit]int{
			{EndedBefore: addSeconds(59)}: 4, {LoggedBefore: addSeconds(59)}: 9, {All: true}: 13,
		}
		for request, rowCount := range rowCounts {
			purgeReport := env.runRequest(*request, func() {})
			env.Equal(actions.Totals{Done: rowCount}, purgeReport.Totals)
			env.Len(env.dumpRows(), len(initialRows)-rowCount)
			restoreReport := env.runRequest(verbs.Restore{Archive: purgeReport.Run}, func() {})
			env.Equal(actions.Totals{Done: rowCount}, restoreReport.Totals)
			env.Equal(initialRows, env.dumpRows())
		}
		report := env.runRequest(verbs.PurgeAudit{EndedBefore: addSeconds(98)},
			func() { env.logEvents(3, 0, []int{21019, 99}) })
		env.Equal(actions.Totals{Done: 4, Skipped: 2}, report.Totals, "an instance restarted after planning is skipped")
	})
}

func TestPurgeIsUnavailableWithoutBaseTable(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, ibmfixture.V85)
	env.execStatements("ALTER TABLE audit_log_t RENAME TO hidden")
	executor, err := env.openConnection().NewExecutor(t.Context())
	env.NoError(err)
	env.Contains(executor.GetUnavailableReason(verbs.PurgeAudit{}), "AUDIT_LOG_T")
}
