package ibmbpc_test

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/report"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/doctor"
	"bpmtop/internal/target"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/testenv"
)

func TestStateIsDerivedFromLatestEvent(t *testing.T) {
	testCases := []struct {
		state  string
		events []int
	}{
		{"finished", []int{21000, 0, 21004, 0, 21020, 0}},
		{"failed", []int{21000, 0, 42010, 1, 42001, 1}},
		{"running", []int{21000, 0, 42001, 1, 21019, 2}},
		{"running", []int{21000, 0, 42010, 1, 42001, 1, 21019, 1}},
		{"finished", []int{21000, 0, 42001, 1, 21019, 2, 21004, 2}},
		{"running", []int{21000, 0, 21001, 1, 21002, 1}},
		{"suspended", []int{21000, 0, 21001, 1, 21002, 2, 21001, 2}},
		{"terminated", []int{21000, 0, 21001, 1, 21005, 2}},
		{"indoubt", []int{21000, 0, 42003, 1, 42030, 1}},
		{"compensation_failed", []int{21000, 0, 42003, 1, 42046, 2}},
		{"unknown(null)", []int{21000, 0, 21020, 1}},
		{"finished", []int{21004, 1}},
		{"suspended", []int{21001, 1}},
		{"unknown(null)", []int{21007, 1, 21011, 2}},
	}
	runOnEachSchema(t, func(env *testEnv) {
		env.logEvents(0, 0, []int{42006, 0})
		for caseIndex, testCase := range testCases {
			env.logEvents(caseIndex+1, 0, testCase.events)
		}
		instances := env.listInstances()
		env.Len(instances, len(testCases))
		for caseIndex, testCase := range testCases {
			instance := instances[formatPIID(caseIndex+1)]
			env.Equal(testCase.state, instance.State.Name, "%v", testCase.events)
			env.Equal(testCase.events[0] == 21000, instance.Started.Equal(baseTime), "%v started %s", testCase.events,
				instance.Started)
			env.Equal(testCase.events[0] != 21000, instance.Started.IsZero())
		}
		rows, _, err := monitor.CountStates(t.Context(), env.openConnection().Source, datasource.Scope{},
			datasource.Window{Since: baseTime, Until: addSeconds(9)})
		env.NoError(err)
		var windowCounts, olderOpenCounts datasource.ClassCounts
		for _, row := range rows {
			windowCounts.Add(row.State.Class, row.Count)
			olderOpenCounts.Add(row.State.Class, row.OlderOpen)
		}
		env.Equal(11, windowCounts.Total(), "a restart is not counted as a start")
		env.Equal(1, olderOpenCounts.Suspended)
		olderOpenFilter := datasource.InstanceFilter{Window: datasource.Window{Since: baseTime}, OnlyOlderOpen: true}
		env.Len(listAll(t, env.openConnection().Source.ListInstances, olderOpenFilter), 2,
			"possibly open instances without a start event")
	})
}

func TestQueueContainsOnlyStoppedActivities(t *testing.T) {
	testCases := []struct {
		isStopped bool
		events    []int
	}{
		{true, []int{21007, 0, 42015, 0}},
		{true, []int{42015, 0, 42031, 5, 21007, 5, 42015, 5}},
		{false, []int{21007, 0, 42015, 1, 42031, 1, 21007, 1}},
		{false, []int{42015, 1, 42031, 2}},
		{false, []int{42015, 1, 42032, 1}},
		{false, []int{42015, 1, 21007, 2}},
		{true, []int{21007, 0, 21011, 1, 21007, 1, 42015, 2}},
	}
	runOnEachSchema(t, func(env *testEnv) {
		expected := []string{"compensation " + formatPIID(21)}
		for caseIndex, testCase := range testCases {
			env.logEvents(caseIndex+1, 0, []int{21000, 0})
			env.logEvents(caseIndex+1, caseIndex+1, testCase.events, "activity_name", "Pay", "exception_text",
				"refused")
			env.logEvents(caseIndex+1, caseIndex+100, []int{21007, 8, 21011, 9}, "activity_name", "Parallel")
			if testCase.isStopped {
				expected = append(expected, "activity "+formatPIID(caseIndex+1))
			}
		}
		env.logEvents(20, 20, []int{42015, 1})
		env.logEvents(20, 0, []int{21000, 0, 21005, 2})
		env.logEvents(21, 0, []int{21000, 0, 42030, 2})
		var actual []string
		for _, item := range listAll(t, env.openConnection().Source.ListRecoveryItems,
			datasource.RecoveryItemFilter{}) {
			actual = append(actual, item.Kind+" "+item.InstanceID)
			env.Equal(datasource.Exhausted, item.Verdict)
			env.Equal(item.Kind == "activity", item.Cause == "refused" && item.Activity == "Pay")
		}
		env.ElementsMatch(expected, actual)
	})
}

func TestReadyEventsArePairedWithEndEvents(t *testing.T) {
	runOnEachSchema(t, func(env *testEnv) {
		task := []any{"activity_name", "Review", "activity_kind", 43}
		env.logEvents(1, 1, []int{
			21011, 0, // an end whose ready event was purged
			21006, 5, 21022, 6, 21011, 15, 21006, 15, 21011, 15, 21006, 15, 21011, 35, // runs of 10, 0 and 20 seconds
			21006, 40, 21081, 90, // expired
			21006, 90, // open
		}, task...)
		env.logEvents(2, 1, []int{21006, 1, 21011, 51}, task...)
		env.logEvents(2, 2, []int{21007, 0, 42015, 1, 42031, 50, 21007, 50, 21011, 53},
			"activity_name", "Pay", "activity_kind", 21)
		source := env.openConnection().Source
		timings, err := source.AggregateTimings(t.Context(), datasource.TimingTasks,
			datasource.Scope{}, datasource.Window{})
		env.NoError(err)
		env.Len(timings, 1)
		env.Equal(4, timings[0].Count)
		env.Equal([]time.Duration{20 * time.Second, 10 * time.Second, 50 * time.Second},
			[]time.Duration{timings[0].Mean, timings[0].P50, timings[0].Max})

		states, ids := []string{}, map[string]bool{}
		for _, task := range listAll(t, source.ListTasks, datasource.TaskFilter{InstanceIDs: []string{formatPIID(1)}}) {
			states = append(states, task.State)
			ids[task.ID] = true
		}
		env.Equal([]string{"open", "expired", "completed", "completed", "completed"}, states)
		env.Len(ids, 5)

		timings, err = report.NewTimingReport(datasource.TimingActivities)(t.Context(), source, report.Query{})
		env.NoError(err)
		env.Equal(3*time.Second, timings[1].Mean, "the duration excludes the time spent stopped")
	})
}

func TestTrailAndCorrelationSets(t *testing.T) {
	const message = "QName = urn:x;--\n[partName = q, type = java.lang.String, value    = a=[1]];"
	runOnEachSchema(t, func(env *testEnv) {
		env.logEvents(1, 0, []int{21000, 0, 21004, 3, 49999, 1})
		env.logEvents(1, 1, []int{21007, 0, 21011, 0}, "activity_name", "Check")
		serializedMessage := "\xac\xed\x00\x05\x74\x00" + string([]byte{byte(len(message))}) + message
		env.logEvents(1, 0, []int{21090, 2}, "variable_name", "order",
			"variable_data", fixture.Hex(hex.EncodeToString([]byte(serializedMessage))))
		env.logEvents(1, 0, []int{42027, 3}, "corr_set_info", `<?xml version="1.0" encoding="UTF-16"?>`+
			`<correlationSet name="Order"><property name="id" value="A&amp;B_1"/>`+
			`<property name="shop" value="north"/></correlationSet>`)
		env.logEvents(2, 0, []int{21000, 0, 42027, 0}, "corr_set_info",
			`<correlationSet name="Order"><property name="id" value="A&amp;B_12"/></correlationSet>`)
		source := env.openConnection().Source
		trail, err := source.ReadAuditTrail(t.Context(), "90030000000000000000000000000001")
		env.NoError(err)
		var steps []string
		for _, step := range trail.Steps {
			steps = append(steps, strings.Join(strings.Fields(step.Event+" "+step.Activity+" "+step.Detail), " "))
			env.False(step.Open)
		}
		env.Equal([]string{
			"process started", "activity started Check", "activity completed Check",
			"49999", "variable updated order q=a=[1]",
			"correlation set initialised Order: id=A&B_1, shop=north", "process completed",
		}, steps)

		matches := listAll(t, source.ListInstances, datasource.InstanceFilter{Search: "A&B_1"})
		env.Len(matches, 1)
		match := datasource.KeyMatch{Field: "correlation", Values: []string{"north", "A&B"}}
		instancesByKey, err := source.FindInstancesByKey(t.Context(), match, datasource.Window{})
		env.NoError(err)
		env.Equal(map[string][]datasource.Instance{"north": matches}, instancesByKey)
		sections, err := source.ReadInstanceDetail(t.Context(), formatPIID(1))
		env.NoError(err)
		env.Equal("Order: id=A&B_1, shop=north", sections[0].Rows[0][1].Text)
		env.Equal("q=a=[1]", sections[1].Rows[0][3].Text)
		tree, err := source.ReadTree(t.Context(), "_PI:90030000.0.0.1")
		env.NoError(err)
		env.Equal(formatPIID(1), tree.Nodes[0].ID)
	})
}

func TestLiveViewsOverrideAuditLog(t *testing.T) {
	runOnEachSchema(t, func(env *testEnv) {
		env.NoError(env.target.EngineZone.Set("Europe/Berlin"))
		for index, state := range []int{11, 2, 3} {
			env.insertRows(fixture.NewRow("process_instance", "piid",
				ibmfixture.NewIDValue(ibmfixture.InstanceKind, index+1),
				"state", state, "started", baseTime, "template_name", "Claim"))
		}
		env.logEvents(1, 0, []int{21000, 0})
		env.logEvents(1, 1, []int{42015, 1}, "activity_name", "Repaired")
		env.logEvents(2, 2, []int{42015, 1}, "activity_name", "Pay", "exception_text", "refused")
		for index, name := range []string{"Pay", "Unaudited"} {
			env.insertRows(fixture.NewRow("activity", "aiid", ibmfixture.NewIDValue(ibmfixture.ActivityKind, index+2),
				"piid", ibmfixture.NewIDValue(ibmfixture.InstanceKind, 2),
				"state", 13, "started", addSeconds(5), "template_name", name))
		}
		instances := env.listInstances()
		env.Len(instances, 3)
		for index, class := range []datasource.Class{datasource.Suspended, datasource.Troubled, datasource.Completed} {
			env.Equal(class, instances[formatPIID(index+1)].State.Class)
		}
		env.True(instances[formatPIID(3)].Started.Equal(baseTime), "the views are in UTC: %s",
			instances[formatPIID(3)].Started)
		causes := map[string]string{}
		for _, item := range listAll(t, env.openConnection().Source.ListRecoveryItems,
			datasource.RecoveryItemFilter{}) {
			causes[item.Activity] = item.Cause
		}
		env.Equal(map[string]string{"Pay": "refused", "Unaudited": ""}, causes)
	})
}

func TestRowsWithoutUTCTimeRequireEngineZone(t *testing.T) {
	for name, createDatabase := range databases {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t, createDatabase, ibmfixture.V85)
			env.logEvents(1, 0, []int{21000, 0, 21004, 60})
			localTime := env.store.DB.BindTime(addSeconds(2*3600).Add(250*time.Millisecond), sqldb.Timestamp)
			env.execStatements("UPDATE audit_log_t SET event_time_utc = NULL, event_time = " + localTime +
				" WHERE audit_event = 21000")
			_, err := target.Open(t.Context(), env.target, target.Options{})
			env.ErrorContains(err, "--engine-zone")
			env.NoError(env.target.EngineZone.Set("Europe/Berlin"))
			instance := env.listInstances()[formatPIID(1)]
			env.True(instance.Started.Equal(baseTime.Add(250*time.Millisecond)) && instance.Ended.Equal(addSeconds(60)),
				"%s to %s", instance.Started, instance.Ended)
		})
	}
}

func TestIDColumnsOfTypeUUIDOrText(t *testing.T) {
	for _, columnType := range []string{"uuid", "varchar(32)"} {
		env := newTestEnv(t, conformance.CreatePostgres, ibmfixture.V51)
		env.logEvents(10, 1, []int{21000, 0, 42015, 1})
		for column := range strings.FieldsSeq("alid piid parent_piid top_level_piid atid") {
			env.execStatements("ALTER TABLE audit_log_b ALTER " + column + " TYPE " + columnType +
				" USING CAST(upper(encode(" + column + ", 'hex')) AS " + columnType + ")")
		}
		env.execStatements("DROP TABLE process_instance")
		trail, err := env.openConnection().Source.ReadAuditTrail(t.Context(), formatPIID(10))
		env.NoError(err)
		env.Len(trail.Steps, 2)
		env.Equal(datasource.Troubled, trail.Instance.State.Class)
	}
}

func TestFailedCompensationIsQueuedUntilRestartOrDeletion(t *testing.T) {
	runOnEachSchema(t, func(env *testEnv) {
		env.logEvents(1, 0, []int{21000, 0, 42030, 2, 42046, 5})
		env.logEvents(2, 0, []int{21000, 0, 42046, 5, 21019, 6})
		env.logEvents(3, 0, []int{21000, 0, 42046, 5, 21020, 6})
		items := listAll(t, env.openConnection().Source.ListRecoveryItems, datasource.RecoveryItemFilter{})
		env.Len(items, 1)
		env.Equal([]string{formatPIID(1), "compensation", "compensation failed"},
			[]string{items[0].ID, items[0].Kind, items[0].Cause})
		env.True(items[0].Since.Equal(addSeconds(5)), items[0].Since)
		env.Equal(datasource.Failed, env.listInstances()[formatPIID(1)].State.Class)
	})
}

func TestDoctorRecommendsGrantsOnLiveViews(t *testing.T) {
	env := newTestEnv(t, conformance.CreatePostgres, ibmfixture.V85)
	env.execStatements("CREATE ROLE auditor LOGIN PASSWORD 'secret'", "GRANT SELECT ON audit_log_b TO auditor")
	env.target.DSN = testenv.WithUser(env.target.DSN, "auditor", "secret")
	findings, err := new(doctor.Doctor).Examine(t.Context(), env.openConnection().Source)
	env.NoError(err)
	env.Contains(findings,
		doctor.Finding{
			Check: doctor.GrantCheck, Status: doctor.Advice, SQL: `GRANT SELECT ON "public"."activity" TO bpmtop`,
		})
}
