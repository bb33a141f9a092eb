package oraclebpel_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
)

const orderConversation = "conv_id=bpel://host:9700/default/Order~1.0/"

func TestInvokesOf10g(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertRows("cube_instance", "cikey=120 state=9 creation_date=9000h process=default/Order",
			"cikey=12 state=1 creation_date=1h process=default/Order")
		env.insertRows("invoke_message",
			"message_guid=called state=0 receive_date=1h process=default/Ship "+
				orderConversation+"120-BpInv0-BpSeq0.3-2",
			"message_guid=short state=1 receive_date=1h process=default/Ship "+orderConversation+"12",
			"message_guid=hashed state=0 receive_date=1m process=default/Ship conv_id=MD5{0123}",
			"message_guid=odd state=0 receive_date=1h process=default/Ship "+orderConversation+"12x",
			"message_guid=handled state=2 receive_date=1h process=default/Ship",
			"message_guid=cancelled state=3 receive_date=2h process=default/Ship")
		env.Equal(map[string]string{
			"called": "invoke caller 120 stuck", "short": "invoke caller 12 stuck",
			"hashed": "invoke none in-flight", "odd": "invoke none stuck",
		}, env.summarizeItems(datasource.RecoveryItemFilter{}))
		env.Empty(env.listInstanceIDs(datasource.InstanceFilter{Classes: []datasource.Class{datasource.Troubled}}),
			"the caller of a stuck invoke is not troubled")

		staleIDs := env.listInstanceIDs(datasource.InstanceFilter{States: []string{"closed.stale"}})
		env.Equal(map[string]string{"called": "invoke caller 120 stuck"},
			env.summarizeItems(datasource.RecoveryItemFilter{InstanceIDs: staleIDs}))
		env.Equal(5, env.countReceived(), "handled messages within the window are counted")
	}, tables.V10g)
}

func (env *testEnv) countReceived() (receivedCount int) {
	window := datasource.Window{Since: baseTime.Add(-90 * time.Minute), Until: baseTime}
	rows, err := env.CountReceived(env.t.Context(), datasource.CountQuery{Window: window})
	env.NoError(err)
	for _, row := range rows {
		receivedCount += row.Count
	}
	return receivedCount
}

func TestMessagesOf11gAnd12c(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertRows("dlv_message",
			"message_guid=new dlv_type=1 state=0 cikey=0 receive_date=1h conv_id=urn:1",
			"message_guid=taken dlv_type=1 state=1 cikey=5 receive_date=1h",
			"message_guid=spent dlv_type=1 state=4 cikey=6 receive_date=1s recover_count=2",
			"message_guid=resolved dlv_type=2 state=1 cikey=7 receive_date=1h",
			"message_guid=handled dlv_type=2 state=2 cikey=7 receive_date=1h")
		env.insertRows("dlv_subscription", "subscriber_id=a cikey=9 state=0 conv_id=urn:1")
		env.Equal(map[string]string{
			"new": "invoke none stuck", "spent": "invoke own 6 exhausted", "resolved": "callback own 7 stuck",
		}, env.summarizeItems(datasource.RecoveryItemFilter{}))
		env.Equal(new(2), env.listItems(datasource.RecoveryItemFilter{Kinds: []string{"invoke"}})["spent"].Attempts)
		env.Equal(3, env.countReceived())
	}, tables.V11g, tables.V12c)
}

func TestCallbackOwnerResolution(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.insertRows("dlv_subscription",
			"subscriber_id=a cikey=1 state=1 conv_id=c1 operation_name=pay process=default/Order",
			"subscriber_id=b cikey=2 state=0 conv_id=c2 operation_name=pay process=default/Order",
			"subscriber_id=c cikey=2 state=0 conv_id=c2 operation_name=pay process=default/Order",
			"subscriber_id=d cikey=3 state=2 conv_id=c2 operation_name=pay process=default/Order",
			"subscriber_id=e cikey=4 state=0 conv_id=c2 operation_name=pay process=sales/Order",
			"subscriber_id=f cikey=5 state=0 conv_id=c3 operation_name=ship process=default/Order",
			"subscriber_id=g cikey=6 state=0 conv_id=c3 operation_name=ship process=default/Order")
		for _, row := range []string{
			"message_guid=resolved res_subscriber=a conv_id=other operation_name=pay process=default/Order",
			"message_guid=awaited conv_id=c2 operation_name=pay process=default/Order",
			"message_guid=contested conv_id=c3 operation_name=ship process=default/Order",
			"message_guid=unmatched conv_id=typo operation_name=pay process=sales/Order",
			"message_guid=reply operation_name=done process=default/Order " + orderConversation + "7-BpInv0-BpSeq0.3-2",
			"message_guid=onward operation_name=more process=default/Ship " + orderConversation + "7-BpInv0-BpSeq0.3-2",
		} {
			if env.layout != tables.V10g {
				row += " dlv_type=2 cikey=0"
			}
			env.insertRows("dlv_message", row+" state=0 receive_date=1h")
		}
		env.Equal(map[string]string{
			"resolved": "callback own 1 stuck", "awaited": "callback own 2 stuck", "contested": "callback none stuck",
			"unmatched": "callback none stuck", "reply": "callback own 7 stuck", "onward": "callback caller 7 stuck",
		}, env.summarizeItems(datasource.RecoveryItemFilter{}))

		unmatchedItem := env.listItems(datasource.RecoveryItemFilter{})["unmatched"]
		env.Equal(map[string][]string{"Waiting on this operation": {"pay c2 4 waiting (0)"}},
			env.formatSections(env.ReadRecoveryItemDetail(env.t.Context(), unmatchedItem)))
		detail := env.formatSections(env.ReadInstanceDetail(env.t.Context(), "2"))
		env.Len(detail["Waiting for"], 2)
		env.Equal([]string{"awaited pay undelivered (0)"}, detail["Messages"])
	}, tables.Layouts...)
}

func TestActiveWorkItemsAreQueued(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		const id, keyColumns = "1-BpInv0-BpSeq0.3-2", "cikey=1 node_id=BpInv0 scope_id=BpSeq0.3 count_id=2 "
		env.insertRows("cube_instance", "cikey=1 state=1 creation_date=2h process=default/Order")
		env.insertRows("work_item", keyColumns+"state=1 execution_type=0 modify_date=1h label=Charge",
			"cikey=1 node_id=timer scope_id=s count_id=1 state=1 execution_type=1 modify_date=2h",
			"cikey=1 node_id=receive scope_id=s count_id=1 state=3 execution_type=0 modify_date=3h",
			"cikey=1 node_id=odd scope_id=s count_id=1 state=77 execution_type=0 modify_date=4h")
		if env.layout == tables.V10g {
			env.insertRows("wi_exception", keyColumns+"retry_count=1 message=zero␣bytes",
				keyColumns+"retry_count=2 message=refused")
		}
		env.Equal(map[string]string{id: "activity own 1 stuck"}, env.summarizeItems(datasource.RecoveryItemFilter{}))
		item := env.listItems(datasource.RecoveryItemFilter{IDs: []string{id}})[id]
		env.Equal("Charge", item.Activity)
		env.Equal([]string{
			"Charge active (1) BpInv0", "timer active (1) timer",
			"receive awaiting completion (3) receive", "odd 77 odd",
		},
			env.formatSections(env.ReadInstanceDetail(env.t.Context(), "1"))["Work items"])
		if env.layout == tables.V10g {
			env.Equal("refused", item.Cause)
			env.Equal(new(2), item.Attempts)
			env.Equal([]string{"BpInv0 2 refused", "BpInv0 1 zero bytes"},
				env.formatSections(env.ReadRecoveryItemDetail(env.t.Context(), item))["Failed attempts"])
		}
	}, tables.Layouts...)
}

func TestFaultsOf12c(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		longMessage := strings.Repeat("x", 3000)
		env.insertRows("cube_instance", "cikey=1 state=1 creation_date=2h flow_id=10 process=default/Order")
		env.insertRows("sca_flow_instance", "flow_id=10 recoverable_faults=2", "flow_id=20 recoverable_faults=0",
			"flow_id=30 recoverable_faults=1 admin_state=2")
		env.insertRows("sca_common_fault",
			"id=1 flow_id=10 owner_cikey=1 creation_date=1h fault_name=first",
			"id=2 flow_id=10 owner_cikey=1 creation_date=1h fault_name=remoteFault retry_count=3 "+
				"exception_trace=trace error_message="+longMessage,
			"id=3 flow_id=10 creation_date=1h fault_name=ofMediator",
			"id=4 flow_id=20 owner_cikey=2 creation_date=1h", "id=5 flow_id=30 owner_cikey=3 creation_date=1h")
		env.Equal(map[string]string{"fault-2": "fault own 1 stuck", "fault-3": "fault none stuck"},
			env.summarizeItems(datasource.RecoveryItemFilter{}))
		item := env.listItems(datasource.RecoveryItemFilter{Search: "XXX"})["fault-2"]
		env.Equal(map[string]datasource.RecoveryItem{item.ID: item},
			env.listItems(datasource.RecoveryItemFilter{IDs: []string{"fault-2", "3", "fault-x"}}))
		env.Equal("default/Order 2", item.Process.String()+" "+item.Ref)
		env.Less(len(item.Cause), len(longMessage))
		env.Equal([]string{"remoteFault " + longMessage + " trace"},
			env.formatSections(env.ReadRecoveryItemDetail(env.t.Context(), item))["Faults"])
		env.Len(env.formatSections(env.ReadInstanceDetail(env.t.Context(), "1"))["Faults"], 2)
	}, tables.V12c)
}

func TestPayloadSectionsBySizeAndEncoding(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		keyColumn := "document_id"
		if env.layout == tables.V10g {
			keyColumn = "dockey"
		}
		bodies := map[string]string{"a": "<order/>", "b": "\x9f\x01\x00\xff", "c": strings.Repeat("x", 1<<20+1)}
		for name, body := range bodies {
			env.insertRows("document_dlv_msg_ref", "message_guid=m part_name="+name+" "+keyColumn+"="+name)
			env.NoError(env.store.DB.Write(env.t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
				db := env.store.DB
				statement := "INSERT INTO xml_document VALUES (" + db.FormatPlaceholder(1) + ", " +
					db.FormatPlaceholder(2) + ")"
				_, err := tx.Exec(ctx, statement, name, []byte(body))
				return err
			}))
		}
		env.Equal(map[string][]string{
			"Payload": {"a <order/>", "b 4 bytes that are not text"}, "Payload too large to show": {"c 1048577"},
		},
			env.formatSections(env.ReadRecoveryItemDetail(env.t.Context(),
				datasource.RecoveryItem{ID: "m", Kind: "invoke"})))
	}, tables.V10g, tables.V12c)
}

func TestLargeTreeItemsWithLargeAndSmallQueue(t *testing.T) {
	const memberCount = sqldb.MaxIn + 500
	for _, itemInterval := range []int{2, 100} {
		env := newTestEnv(t, schemaFactories["sqlite"], tables.V12c)
		env.NoError(env.store.Exec(t.Context(),
			fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
				INSERT INTO cube_instance (cikey, state, flow_id) SELECT n, 1, 7 FROM numbers`, memberCount),
			fmt.Sprintf(`INSERT INTO dlv_message (message_guid, state, dlv_type, cikey)
				SELECT cikey, 4, 2, cikey FROM cube_instance WHERE cikey %% %d = 0`, itemInterval)))
		env.insertRows("dlv_message", "message_guid=unrelated dlv_type=2 state=4 cikey=999999")
		tree, err := env.ReadTree(t.Context(), "1")
		env.NoError(err)
		env.Len(tree.Nodes, memberCount)
		for nodeIndex, node := range tree.Nodes {
			hasItem := (nodeIndex+1)%itemInterval == 0
			env.Equal([]bool{hasItem, hasItem}, []bool{len(node.Items) == 1, node.State.Class == datasource.Troubled},
				node.ID)
		}
	}
}

func TestOwnerLookupWithRecommendedIndex(t *testing.T) {
	runOnEachDatabase(t, func(env *testEnv) {
		env.NoError(env.store.Exec(env.t.Context(), "CREATE INDEX by_instance ON dlv_message (cikey, state)"))
		env.detectEngine("")
		env.NotEmpty(env.Mapping.Queue[0].StoredOwner)
		env.insertRows("cube_instance", "cikey=1 state=1 creation_date=1h", "cikey=2 state=1 creation_date=2h",
			"cikey=3 state=1 creation_date=3h", "cikey=4 state=3 creation_date=4h")
		env.insertRows("dlv_subscription", "subscriber_id=a cikey=1 state=1", "subscriber_id=b cikey=2 state=1")
		env.insertRows("dlv_message",
			"message_guid=stored dlv_type=2 state=0 receive_date=1h cikey=1 res_subscriber=b",
			"message_guid=zero dlv_type=2 state=0 receive_date=1h cikey=0 res_subscriber=a",
			"message_guid=null dlv_type=2 state=0 receive_date=1h res_subscriber=b",
			"message_guid=sent dlv_type=1 state=0 receive_date=1h cikey=0 "+orderConversation+"3")
		env.Equal(map[string]string{
			"stored": "callback own 1 stuck", "zero": "callback own 1 stuck", "sent": "invoke caller 3 stuck",
		},
			env.summarizeItems(datasource.RecoveryItemFilter{InstanceIDs: []string{"1", "3"}}))
		env.Equal([]string{"1", "2", "4"},
			env.listInstanceIDs(datasource.InstanceFilter{Classes: []datasource.Class{datasource.Troubled}}),
			"no duplicates")
		env.Equal([]string{"3"},
			env.listInstanceIDs(datasource.InstanceFilter{
				Classes: []datasource.Class{datasource.Running, datasource.Failed},
			}))
	}, tables.V11g, tables.V12c)
}
