package oraclebpel_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fakeoracle"
)

func TestStateNamesAndClasses(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.Contains(env.Info().Product, string(env.layout))
		env.Empty(env.Mapping.Notes)
		for stateCode := range 12 {
			env.insertRows("cube_instance",
				fmt.Sprintf("cikey=%d state=%d creation_date=%dm", stateCode+1, stateCode, stateCode))
		}
		var actual []string
		instanceList, err := env.ListInstances(env.t.Context(), datasource.InstanceFilter{}, singlePage)
		for _, instance := range requireSinglePage(env, instanceList, err) {
			actual = append(actual, instance.State.Name+" "+string(instance.State.Class))
		}
		env.Equal([]string{
			"initiated running", "open.running running", "open.suspended suspended", "open.faulted troubled",
			"closed.pending_cancel running", "closed.completed completed", "closed.faulted failed",
			"closed.cancelled cancelled", "closed.aborted cancelled", "closed.stale cancelled",
			"closed.rolled_back failed", "unknown(11) unknown",
		}, actual)
	}, tables.Layouts...)
}

func (env *testEnv) formatTree(memberID string) (nodes []string) {
	tree, err := env.ReadTree(env.t.Context(), memberID)
	env.NoError(err)
	for _, node := range tree.Nodes {
		nodes = append(nodes, strings.Repeat(" ", node.Depth)+node.ID)
	}
	return nodes
}

func TestTreesWithPrefixedForeignAndMissingParents(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		flowColumns := " state=5 ecid=e"
		if env.layout == tables.V12c {
			flowColumns = " state=5 flow_id=7"
		}
		env.insertRows("cube_instance",
			"cikey=1 creation_date=9m parent_id=mediator:2"+flowColumns,
			"cikey=2 creation_date=8m parent_id=bpel:1"+flowColumns,
			"cikey=3 creation_date=7m parent_id=bpmn:2"+flowColumns,
			"cikey=4 creation_date=6m parent_id=bpel:99"+flowColumns,
			"cikey=5 creation_date=5m parent_id=reference:1"+flowColumns, "cikey=6 creation_date=4m state=5 root_id=1")
		env.Equal([]string{"mediator:2", " 1", "  2", "   3", "99", " 4", "reference:1", " 5"}, env.formatTree("3"))
		env.Equal([]string{"6", "5", "1"}, env.listInstanceIDs(datasource.InstanceFilter{OnlyRoots: true}))
		if env.layout == tables.V11g {
			env.insertRows("reference_instance", "id=1 parent_id=bpel:2")
			env.Equal([]string{"mediator:2", " 1", "  2", "   3", "   5", "99", " 4"}, env.formatTree("5"))
			env.Equal([]string{"6", "1"}, env.listInstanceIDs(datasource.InstanceFilter{OnlyRoots: true}))
		}
	}, tables.V11g, tables.V12c)
}

func TestSearchByEveryKey(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertRows("cube_instance", "cikey=1 state=5 creation_date=1h title=own conversation_id=urn:1",
			"cikey=2 state=5 creation_date=2h")
		env.insertRows("ci_indexes", "cikey=2 index_1=K index_6=K")
		expected := map[string]string{"title own": "1", "conversation urn:1": "1", "index K": "2"}
		switch env.layout {
		case tables.V11g:
			env.insertRows("cube_instance",
				"cikey=3 state=5 creation_date=3h ecid=e cmpst_id=70 title=Instance␣#3␣of␣Order")
			env.insertRows("composite_instance", "id=70 ecid=e title=Invoice")
			expected["ecid e"], expected["flow_title Invoice"] = "3", "3"
		case tables.V12c:
			env.insertRows("cube_instance", "cikey=3 state=5 creation_date=3h ecid=e flow_id=70")
			env.insertRows("sca_flow_instance", "flow_id=70 title=Invoice")
			expected["ecid e"], expected["flow 70"], expected["flow_title Invoice"] = "3", "3", "3"
		}
		lastMinute := datasource.Window{Since: baseTime.Add(-time.Minute)}
		for key, id := range expected {
			field, keyValue, _ := strings.Cut(key, " ")
			filter := datasource.InstanceFilter{Search: keyValue, Window: lastMinute, ExactMatchIgnoresWindow: true}
			env.Equal([]string{id}, env.listInstanceIDs(filter), key)
			match := datasource.KeyMatch{Field: field, Values: []string{keyValue}}
			matches, err := env.FindInstancesByKey(env.t.Context(), match, datasource.Window{})
			env.NoError(err)
			env.Len(matches[keyValue], 1, key)
		}
		if env.layout != tables.V10g {
			env.Equal([]string{"3"}, env.listInstanceIDs(datasource.InstanceFilter{Search: "voi"}))
		}
	}, tables.Layouts...)
}

func TestTaskStatesAssigneesAndOrphans(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		commonColumns := " createddate=1h"
		flowColumns := map[tables.Layout]string{tables.V11g: " ecid=e", tables.V12c: " flow_id=7"}[env.layout]
		expected := map[string]string{
			"open": "ASSIGNED ann, sales", "done": "COMPLETED finished", "stale": "STALE sales finished",
			"lost": "SUSPENDED ann orphaned", "foreign": "ASSIGNED",
		}
		if env.layout != tables.V10g {
			env.insertRows("wftask", "taskid=shadow componenttype=BPMN instanceid=404"+commonColumns)
			commonColumns += " componenttype=Workflow"
			env.insertRows("wftask", "taskid=flowing state=ASSIGNED instanceid=404"+commonColumns+flowColumns,
				"taskid=prefixed state=ASSIGNED instanceid=bpel:1"+commonColumns)
			expected["flowing"], expected["prefixed"] = "ASSIGNED", "ASSIGNED"
		}
		env.insertRows("cube_instance", "cikey=1 state=1"+flowColumns)
		env.insertRows("wftask",
			"taskid=open state=ASSIGNED instanceid=1 assigneeusers=ann assigneegroups=sales"+commonColumns,
			"taskid=done"+commonColumns, "taskid=stale state=STALE instanceid=1 assigneegroups=sales"+commonColumns,
			"taskid=lost state=SUSPENDED instanceid=404 assigneeusers=ann"+commonColumns,
			"taskid=foreign state=ASSIGNED instanceid=adhoc"+commonColumns)
		actual := map[string]string{}
		taskList, err := env.ListTasks(env.t.Context(), datasource.TaskFilter{}, singlePage)
		for _, task := range requireSinglePage(env, taskList, err) {
			summary := task.State + " " + task.Assignees + map[bool]string{true: " finished"}[task.Finished] +
				map[bool]string{true: " orphaned"}[task.Orphaned]
			actual[task.ID] = strings.Join(strings.Fields(summary), " ")
		}
		env.Equal(expected, actual)
	}, tables.Layouts...)
}

// requireReadsSucceed fails the test with message if the mapping references a missing table or column.
func (env *testEnv) requireReadsSucceed(message string) {
	ctx := env.t.Context()
	_, instancesErr := env.ListInstances(ctx, datasource.InstanceFilter{
		Search: "1", OnlyRoots: true, Classes: []datasource.Class{datasource.Troubled},
	}, singlePage)
	_, itemsErr := env.ListRecoveryItems(ctx, datasource.RecoveryItemFilter{Search: "1"}, singlePage)
	_, tasksErr := env.ListTasks(ctx, datasource.TaskFilter{Search: "1", Orphaned: true}, singlePage)
	_, receivedErr := env.CountReceived(ctx, datasource.CountQuery{})
	_, countErr := env.CountInstances(ctx, datasource.CountQuery{IncludeOlderOpen: true, AsOf: baseTime})
	for _, err := range []error{instancesErr, itemsErr, tasksErr, receivedErr, countErr} {
		if err != nil {
			env.ErrorAs(err, new(datasource.UnsupportedError), message)
		}
	}
	env.formatSections(env.ReadInstanceDetail(ctx, "1"))
	for _, itemKind := range []string{"invoke", "callback", "activity", "fault"} {
		env.formatSections(env.ReadRecoveryItemDetail(ctx,
			datasource.RecoveryItem{ID: "1", InstanceID: "1", Kind: itemKind}))
	}
}

func TestMissingOptionalTableOrColumn(t *testing.T) {
	requiredColumns := []string{"cikey", "state", "creation_date", "process_id", "component_name"}
	queueTables := []string{"invoke_message", "dlv_message", "work_item", "sca_flow_instance", "sca_common_fault"}
	for _, layout := range tables.Layouts {
		t.Run(string(layout), func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, schemaFactories["sqlite"], layout)
			testWithRenamed := func(renameFormat, name string) {
				env.NoError(env.store.Exec(t.Context(), fmt.Sprintf(renameFormat, name, "hidden")))
				env.detectEngine("")
				env.requireReadsSucceed(fmt.Sprintf(renameFormat, name, "hidden"))
				env.NoError(env.store.Exec(t.Context(), fmt.Sprintf(renameFormat, "hidden", name)))
			}
			for _, table := range env.Mapping.Tables {
				isRequired := table.Name == "cube_instance"
				for _, column := range table.Columns {
					if !isRequired || !slices.Contains(requiredColumns, column.Name) {
						testWithRenamed("ALTER TABLE "+table.Name+" RENAME COLUMN %s TO %s", column.Name)
					}
				}
				if !isRequired {
					testWithRenamed("ALTER TABLE %s RENAME TO %s", table.Name)
					env.Contains(strings.Join(env.Mapping.Notes, "\n"),
						strings.ToUpper(table.Name)+" is missing or not granted")
					env.Equal(slices.Contains(queueTables, table.Name), env.Info().IncompleteQueueReason != "",
						"whether the queue needs %s", table.Name)
				}
			}
		})
	}
}

func TestDetectRejectsUnrelatedCubeInstanceTable(t *testing.T) {
	store := conformance.OpenStore(t, conformance.CreateSQLite(t))
	require.NoError(t, store.Exec(t.Context(), "CREATE TABLE cube_instance (id integer, dimension text)"))
	_, err := sqlsource.Detect(t.Context(), store.DB, []sqlsource.Engine{oraclebpel.Engine}, "")
	require.ErrorIs(t, err, sqlsource.ErrDetectionFailed)
}

func TestDetectResolvesSynonyms(t *testing.T) {
	server := fakeoracle.Start(t, nil)
	server.ExecSQLite(t, "INSERT INTO all_synonyms VALUES ('MONITOR', 'CUBE_INSTANCE', 'MAIN', 'CUBE_INSTANCE', NULL)")
	env := newTestEnv(t, newSchemaFactory(func(testing.TB) string { return server.DSN() }), tables.V11g)
	env.detectEngine("monitor")
	env.Equal(fakeoracle.Schema, env.Info().Schema)
}

func TestInstanceOperationsAreUnavailable(t *testing.T) {
	writer := oraclebpel.Engine.NewWriter(newTestEnv(t, schemaFactories["sqlite"], tables.V10g).Source,
		datasource.API{})
	require.Nil(t, writer.Recover.Apply)
	require.Contains(t, writer.DescribeUnsupported(datasource.OperationRecover), "recover_command")
	operations := []datasource.Operation[datasource.Instance]{writer.Cancel, writer.Suspend, writer.Resume,
		writer.PurgeInstances}
	for _, operation := range operations {
		require.Nil(t, operation.Apply)
	}
	require.Contains(t, writer.DescribeUnsupported(datasource.OperationCancel), "no outside call to cancel")
}

func TestTreeIncludesMembersWithNullRootID(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertRows("cube_instance", "cikey=1 creation_date=9m state=5 root_id=1",
			"cikey=2 creation_date=8m state=5 parent_id=1 root_id=1", "cikey=3 creation_date=7m state=5 parent_id=2",
			"cikey=4 creation_date=6m state=5 parent_id=3", "cikey=5 creation_date=5m state=5 parent_id=1",
			"cikey=6 creation_date=4m state=5 root_id=6", "cikey=7 creation_date=3m state=5 parent_id=6",
			"cikey=8 creation_date=2m state=5")
		for _, memberID := range []string{"1", "2", "3", "4", "5"} {
			env.Equal([]string{"1", " 2", "  3", "   4", " 5"}, env.formatTree(memberID), "from %s", memberID)
		}
	}, tables.V10g)
}
