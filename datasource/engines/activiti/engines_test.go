package activiti_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

const (
	outcomeDone    = datasource.OutcomeDone
	outcomeQueued  = datasource.OutcomeQueued
	outcomeSkipped = datasource.OutcomeSkipped
)

func TestRealEngines(t *testing.T) {
	for _, product := range []engine.Product{engine.Operaton, engine.Flowable} {
		t.Run(product.Name, func(t *testing.T) {
			env := newTestEnv(t, engine.Run(t, product))
			t.Run("a failure three calls deep is retried", env.testRetry)
			t.Run("a job with retries left is in flight", env.testRetrying)
			t.Run("an external task is retried", env.testExternalTask)
			t.Run("suspend and resume", env.testSuspension)
			t.Run("cancel", env.testCancel)
			t.Run("purge", env.testPurge)
			t.Run("plan: effect of a cancel on the parent", env.testCancelPlan)
			t.Run("plan: purge skips a tree that is in the runtime", env.testPurgePlan)
			t.Run("plan: recover skips a suspended job", env.testSuspendedRecoveryPlan)
			t.Run("details and trail", env.testDetails)
			t.Run("tenants and long keys", env.testTenantsAndLongKeys)
			t.Run("a truncated trail has the latest steps", env.testLongTrail)
			t.Run("the trail and cancel commands", env.testCommands)
			t.Run("the trail pane shows new steps", env.testTrailPane)
			t.Run("history rows of a running tree are deleted", env.testCleanedHistory)
			t.Run("the fixture schema is a subset of the real schema", env.testFixtureSchema)
			if env.isOperaton() {
				t.Run("cancel with skips", env.testCancelSkipOptions)
				t.Run("custom incident", env.testCustomIncident)
			}
			t.Run("random workload", env.testWorkload)
			t.Run("a copy of the database is rejected", env.testIdentityCheck)
			t.Run("reads with the engine stopped", env.testStoppedEngine)
		})
	}
}

func (env testEnv) testRetry(t *testing.T) {
	order, payment, charge := env.startFailedOrder(t, "retry")
	tree := env.readTree(t, payment.ID)
	require.Len(t, tree.Nodes, 4)
	require.Equal(t, charge.ID, tree.Nodes[tree.BlockingIndex].ID)
	require.Equal(t, datasource.Troubled, charge.State.Class)
	require.Equal(t, datasource.Running, order.State.Class)
	require.True(t, order.HasFailedDescendant)
	require.Empty(t, append(order.Items, payment.Items...))
	require.Len(t, charge.Items, 1)
	item := charge.Items[0]
	require.Equal(t, datasource.Exhausted, item.Verdict)
	require.Equal(t, "chargeCard", item.Activity)
	require.Contains(t, env.readItemDetail(t, item, "Stack trace"), "card gateway refused the connection (retry)")
	require.Equal(t, "outage|string|retry|", env.readItemDetail(t, item, "Variables"))

	// The job is due in an hour, so it runs only if the retry resets the due date.
	env.EndOutage(t, "retry")
	requireOutcome(t, env.writer.Recover, item, outcomeQueued)
	env.WaitUntilIdle(t)
	require.Equal(t, datasource.Completed, env.readInstance(t, order.ID).State.Class)
	require.Empty(t, env.listItems(t, charge.ID))
	requireOutcome(t, env.writer.Recover, item, outcomeSkipped)
}

func (env testEnv) testRetrying(t *testing.T) {
	id := env.MustStartInstance(t, "refund", "", "outage", "retrying")
	env.WaitUntilIdle(t)
	items := env.listItems(t, id)
	require.Len(t, items, 1)
	require.Equal(t, datasource.InFlight, items[0].Verdict)
	require.Equal(t, datasource.Running, env.readInstance(t, id).State.Class)
	requireOutcome(t, env.writer.Recover, items[0], outcomeSkipped)

	_, _, charge := env.startFailedOrder(t, "lasting")
	requireOutcome(t, env.writer.Recover, charge.Items[0], outcomeQueued)
	env.WaitUntilIdle(t)
	itemsAfterRetry := env.listItems(t, charge.ID)
	require.Len(t, itemsAfterRetry, 1)
	require.Equal(t, charge.Items[0].ID, itemsAfterRetry[0].ID, "an item that fails again keeps its id")
	require.True(t, itemsAfterRetry[0].Since.After(charge.Items[0].Since))
}

func (env testEnv) testExternalTask(t *testing.T) {
	id := env.MustStartInstance(t, "shipment", "")
	require.Empty(t, env.listItems(t, id))
	env.FailShipment(t, id, 0)
	items := env.listItems(t, id)
	require.Len(t, items, 1)
	require.Equal(t, datasource.Exhausted, items[0].Verdict)
	require.Equal(t, "carrier is closed", items[0].Cause)
	require.Contains(t, env.readItemDetail(t, items[0], "Stack trace"), "no van before Monday")

	requireOutcome(t, env.writer.Recover, items[0], outcomeQueued)
	require.Equal(t, datasource.InFlight, env.listItems(t, id)[0].Verdict)
	env.FailShipment(t, id, 2) // a worker can acquire the task only if the retry released its lock
}

func (env testEnv) testSuspension(t *testing.T) {
	_, _, charge := env.startFailedOrder(t, "suspension")
	requireOutcome(t, env.writer.Resume, charge.Instance, outcomeSkipped)
	requireOutcome(t, env.writer.Suspend, charge.Instance, outcomeDone)
	requireOutcome(t, env.writer.Suspend, charge.Instance, outcomeSkipped)
	require.Equal(t, datasource.Suspended, env.readInstance(t, charge.ID).State.Class)
	require.Contains(t, requireOutcome(t, env.writer.Recover, charge.Items[0], outcomeSkipped),
		"suspended after the recheck")
	requireOutcome(t, env.writer.Resume, charge.Instance, outcomeDone)
	require.Equal(t, datasource.Troubled, env.readInstance(t, charge.ID).State.Class)

	requireOutcome(t, env.writer.Suspend, env.readInstance(t, env.MustStartInstance(t, "ping", "")), outcomeSkipped)
}

func (env testEnv) testCancel(t *testing.T) {
	order, payment, charge := env.startFailedOrder(t, "cancel-tree")
	requireOutcome(t, env.writer.Cancel, order.Instance, outcomeDone)
	for _, id := range []string{order.ID, payment.ID, charge.ID} {
		require.Equal(t, datasource.Cancelled, env.readInstance(t, id).State.Class)
	}
	requireOutcome(t, env.writer.Cancel, order.Instance, outcomeSkipped)

	// The effect on the parent instance differs between the engines.
	order, _, charge = env.startFailedOrder(t, "cancel-child")
	requireOutcome(t, env.writer.Cancel, charge.Instance, outcomeDone)
	expected := datasource.Completed
	if env.isOperaton() {
		expected = datasource.Cancelled
	}
	require.Equal(t, expected, env.readInstance(t, order.ID).State.Class)
}

func (env testEnv) testCancelSkipOptions(t *testing.T) {
	order, payment, _ := env.startFailedOrder(t, "skips")
	requireOutcome(t, env.writer.Cancel.WithOptions([]string{"subprocesses"}), order.Instance, outcomeDone)
	require.Equal(t, datasource.Running, env.readInstance(t, payment.ID).State.Class)

	modelsWithListeners := strings.NewReplacer(`"approval"`, `"guarded"`, `flowable:assignee="clerk"/>`,
		`><extensionElements>
		<camunda:executionListener event="end" expression="${lab.callGateway('listener')}"/>
<camunda:inputOutput>
<camunda:outputParameter name="o">${lab.callGateway('mapping')}</camunda:outputParameter>
</camunda:inputOutput>
		</extensionElements></userTask>`).Replace(engine.Models)
	require.NoError(t, env.Deploy(t.Context(), "", modelsWithListeners))
	instance := env.readInstance(t, env.MustStartInstance(t, "guarded", ""))
	require.Contains(t, requireOutcome(t, env.writer.Cancel, instance, datasource.OutcomeFailed), "(listener)")
	require.Contains(t, requireOutcome(t, env.writer.Cancel.WithOptions([]string{"listeners"}), instance,
		datasource.OutcomeFailed), "(mapping)")
	requireOutcome(t, env.writer.Cancel.WithOptions([]string{"listeners", "io-mappings"}), instance, outcomeDone)
}

func (env testEnv) testCustomIncident(t *testing.T) {
	createIncident := func(body engine.Body) datasource.RecoveryItem {
		id := env.MustStartInstance(t, "approval", "")
		body["incidentType"], body["message"] = "fraud", "check the address"
		env.REST.MustDo(t, http.MethodPost, "/execution/"+id+"/create-incident", body, nil)
		t.Cleanup(func() {
			require.NoError(t, env.REST.Do(context.Background(), http.MethodDelete, "/process-instance/"+id, nil, nil))
		})
		items := listAll(t, env.source.ListRecoveryItems,
			datasource.RecoveryItemFilter{InstanceIDs: []string{id}, MinAge: &datasource.MinAge{}})
		require.Len(t, items, 1)
		return items[0]
	}
	item := createIncident(engine.Body{"configuration": "case 1"})
	require.Equal(t, "fraud", item.Kind)
	require.Equal(t, datasource.Stuck, item.Verdict)
	require.Contains(t, env.readItemDetail(t, item, "Incident"), "check the address")
	requireOutcome(t, env.writer.Recover, item, outcomeDone)
	require.Empty(t, env.listItems(t, item.InstanceID))

	require.Contains(t, requireOutcome(t, env.writer.Recover, createIncident(engine.Body{}), outcomeSkipped),
		"no configuration")
	otherItem := createIncident(engine.Body{"configuration": "case 2"})
	require.Contains(t, requireOutcome(t, env.writer.Recover, createIncident(engine.Body{"configuration": "case 2"}),
		outcomeSkipped), "other incidents")
	require.Len(t, env.listItems(t, otherItem.InstanceID), 1)
}

func (env testEnv) testPurge(t *testing.T) {
	instance := env.readInstance(t, env.MustStartInstance(t, "approval", ""))
	require.Equal(t, "it has not ended", requireOutcome(t, env.writer.PurgeInstances, instance, outcomeSkipped))
	filter := datasource.TaskFilter{InstanceIDs: []string{instance.ID}}
	env.CompleteTask(t, listAll(t, env.source.ListTasks, filter)[0].ID)
	require.Equal(t, "completed", listAll(t, env.source.ListTasks, filter)[0].State)

	requireOutcome(t, env.writer.PurgeInstances, instance, outcomeDone)
	require.Empty(t, listAll(t, env.source.ListTasks, filter))
	_, err := env.source.ReadAuditTrail(t.Context(), instance.ID)
	require.ErrorIs(t, err, datasource.ErrNotFound)
	requireOutcome(t, env.writer.PurgeInstances, instance, outcomeSkipped)
}

func (env testEnv) testDetails(t *testing.T) {
	invoiceID := env.MustStartInstance(t, "invoice", "", "amount", "12.50")
	require.Contains(t, env.readInstanceDetail(t, invoiceID, "Waiting for events"), "message|paid|awaitPayment")
	require.Equal(t, "amount|string|12.50|", env.readInstanceDetail(t, invoiceID, "Variables"))
	require.Empty(t, env.readInstanceDetail(t, invoiceID, "Final variables"))
	require.Equal(t, []string{"variable set:amount:12.50"}, env.formatSteps(t, invoiceID, datasource.StepVariable))
	env.CorrelatePayment(t, invoiceID)
	require.Equal(t, "amount|string|12.50|", env.readInstanceDetail(t, invoiceID, "Final variables"))
	require.Contains(t, env.readInstanceDetail(t, env.MustStartInstance(t, "approval", ""), "User tasks"),
		"Approve order|clerk")

	_, payment, charge := env.startFailedOrder(t, "trail")
	require.Equal(t, []string{"startEvent:paymentStart:", "callActivity:Pay by card:" + charge.ID + "…"},
		env.formatSteps(t, payment.ID, datasource.StepActivity))
	failures := env.formatSteps(t, charge.ID, datasource.StepFailure)
	require.Regexp(t, "^(incident|deadletter):.*…$", failures[len(failures)-1])
	env.EndOutage(t, "trail")
	requireOutcome(t, env.writer.Recover, charge.Items[0], outcomeQueued)
	env.WaitUntilIdle(t)
	require.Regexp(t, `^startEvent:chargeStart: serviceTask:Charge card: \w+:chargeEnd:$`,
		strings.Join(env.formatSteps(t, charge.ID, datasource.StepActivity), " "))
	require.NotContains(t, strings.Join(env.formatSteps(t, charge.ID, datasource.StepFailure), ""), "…")
}

func (env testEnv) testLongTrail(t *testing.T) {
	id := env.MustStartInstance(t, "ping", "")
	require.NoError(t, testenv.Exec(t.Context(), env.DSN, fmt.Sprintf(`INSERT INTO act_hi_actinst
		(id_, proc_def_id_, proc_inst_id_, execution_id_, act_id_, act_type_, start_time_)
		SELECT 'loop-' || n, 'd', '%s', 'e', 'again', 'task', timestamp '2020-01-01' + n * interval '1 s'
		FROM generate_series(1, %d) n`, id, datasource.MaxAuditTrailSteps)))
	trail, err := env.source.ReadAuditTrail(t.Context(), id)
	require.NoError(t, err)
	require.True(t, trail.Truncated)
	require.Len(t, trail.Steps, datasource.MaxAuditTrailSteps)
	require.Equal(t, "pingEnd", trail.Steps[datasource.MaxAuditTrailSteps-1].Activity)
	require.NoError(t, testenv.Exec(t.Context(), env.DSN, "DELETE FROM act_hi_actinst WHERE id_ LIKE 'loop-%'"))
}

func (env testEnv) testTenantsAndLongKeys(t *testing.T) {
	longKey := "refund" + strings.Repeat("AndMore", 10)
	require.NoError(t, env.Deploy(t.Context(), "north", strings.ReplaceAll(engine.Models, `"refund"`, `"`+longKey+`"`)))
	id, err := env.StartInstance(t.Context(),
		engine.StartRequest{Process: longKey, Tenant: "north", Variables: map[string]string{"outage": "names"}})
	require.NoError(t, err)
	env.WaitUntilIdle(t)
	expected := datasource.Process{Domain: "north", Name: longKey}
	require.Equal(t, expected, env.readInstance(t, id).Process)
	require.Equal(t, expected, env.listItems(t, id)[0].Process)
	require.Len(t, listAll(t, env.source.ListInstances,
		datasource.InstanceFilter{Scope: datasource.Scope{Domains: []string{"north"}}}), 1)
}

func (env testEnv) testCleanedHistory(t *testing.T) {
	order, payment, charge := env.startFailedOrder(t, "cleaned")
	fromClause := " FROM act_hi_procinst WHERE id_ IN ('" + order.ID + "', '" + charge.ID + "');"
	require.NoError(t,
		testenv.Exec(t.Context(), env.DSN, "CREATE TABLE cleaned AS SELECT *"+fromClause+"DELETE"+fromClause))
	require.Len(t, env.readTree(t, payment.ID).Nodes, 4)
	olderOpenInstances := listAll(t, env.source.ListInstances,
		datasource.InstanceFilter{OnlyOlderOpen: true, Classes: []datasource.Class{datasource.Troubled}})
	require.Len(t, olderOpenInstances, 1)
	require.Equal(t, payment.ID, olderOpenInstances[0].ParentID)
	require.Equal(t, charge.Process, olderOpenInstances[0].Process)

	// Restore the rows, since other subtests compare with the engine's history.
	require.NoError(t,
		testenv.Exec(t.Context(), env.DSN, "INSERT INTO act_hi_procinst SELECT * FROM cleaned; DROP TABLE cleaned"))
}

// copyDatabase returns the DSN of a copy of the engine's database, as if restored from a backup.
func (env testEnv) copyDatabase(t *testing.T) (dsn string) {
	dsn = testenv.NewPostgresDatabase(t)
	require.NoError(t, testenv.GetSharedPostgres(t).CopyDatabase(t.Context(), env.DSN, dsn))
	return dsn
}

func (env testEnv) testIdentityCheck(t *testing.T) {
	checkIdentity := func(dsn, zone, apiURL string) error {
		source := openSource(t, dsn, zone)
		return source.Engine.NewWriter(source, datasource.API{URL: apiURL}).Check(t.Context())
	}
	require.NoError(t, checkIdentity(env.DSN, engine.Zone, env.REST.URL+"/"))
	require.ErrorContains(t, checkIdentity(env.DSN, "UTC", env.REST.URL), "engine_zone UTC is wrong")
	wrongPath, err := url.JoinPath(env.REST.URL, "..")
	require.NoError(t, err)
	require.ErrorContains(t, checkIdentity(env.DSN, engine.Zone, wrongPath), "path")

	copyDSN := env.copyDatabase(t)
	id := env.MustStartInstance(t, "approval", "")
	require.ErrorContains(t, checkIdentity(copyDSN, engine.Zone, env.REST.URL),
		"not the same installation: the API has instance "+id)
}

func (env testEnv) testStoppedEngine(t *testing.T) {
	expected := env.readAPISnapshot(t)
	env.Stop()
	expected.assertSource(t, env.source)
	require.ErrorContains(t, env.writer.Check(t.Context()), "API")
	require.NoError(t, testenv.Exec(t.Context(), env.DSN, `DO $$ DECLARE t text; BEGIN
		FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
			EXECUTE format('ALTER TABLE %I RENAME TO %I', t, 'site_' || t);
		END LOOP; END $$`))
	prefixedSource := openSource(t, env.DSN, engine.Zone)
	require.Equal(t, "public.site_", prefixedSource.Info().Schema)
	expected.assertSource(t, prefixedSource)

	// Drop the mapped columns that Camunda 7.5 and Flowable 6.8 do not have. Without a state column, only the
	// delete reason identifies a cancellation.
	if env.isOperaton() {
		require.NoError(t, testenv.Exec(t.Context(), env.DSN,
			"UPDATE site_act_hi_procinst SET delete_reason_ = 'why' WHERE state_ LIKE '%TERMINATED'"))
	}
	require.NoError(t, testenv.Exec(t.Context(), env.DSN, `DO $$ DECLARE c record; BEGIN
		FOR c IN SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' AND (
		column_name IN ('state_', 'task_state_', 'failed_act_id_', 'failed_activity_id_', 'completed_by_')
				AND table_name <> 'site_act_hi_ext_task_log'
			OR to_regclass('site_act_ru_incident') IS NOT NULL AND (
				column_name IN ('root_proc_inst_id_', 'error_details_id_')
				OR column_name = 'create_time_' AND table_name ~ 'ru_job$|ext_task$|varinst$'))
		LOOP EXECUTE format('ALTER TABLE %I DROP COLUMN %I', c.table_name, c.column_name); END LOOP; END $$;
		DROP TABLE IF EXISTS site_act_hi_ext_task_log`))
	env.source = openSource(t, env.DSN, engine.Zone)
	expected.assertSource(t, env.source)
	for _, item := range listAll(t, env.source.ListRecoveryItems, datasource.RecoveryItemFilter{}) {
		env.readItemDetail(t, item, "")
		env.readInstanceDetail(t, item.InstanceID, "")
		require.NotEmpty(t, env.formatSteps(t, item.InstanceID, datasource.StepActivity))
	}
}
