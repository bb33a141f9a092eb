package stambia_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/stambia/tables"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/stambiafixture"
)

func TestConformance(t *testing.T) {
	conformance.RunOnPostgresAndSQLite(t, func(t *testing.T, createDatabase conformance.DatabaseFactory) {
		conformance.Run(t, stambiafixture.Fixture, createDatabase)
	})
}

var baseTime = time.Now().Add(-time.Hour).Truncate(time.Millisecond)

func addSeconds(seconds int) time.Time { return baseTime.Add(time.Duration(seconds) * time.Second) }

func newSessionRow(id string, iteration int, returnCode any, extraColumns ...any) fixture.Row {
	return fixture.NewRow("stb_log_session_sess", append([]any{
		"sess_id", id, "sess_iter", iteration, "sess_name", id, "sess_ret_code", returnCode, "sess_begin_date",
		tables.FormatDate(baseTime), "sess_begin_tstamp", int(baseTime.UnixMilli()),
	}, extraColumns...)...)
}

func newActionRow(runID, id, parentID string, offsetSeconds, returnCode int) fixture.Row {
	return fixture.NewRow("stb_log_action_act", "sess_id", runID, "sess_iter", 1, "act_id", id, "act_iter", 1,
		"act_father_engine_id", parentID, "act_parent_iter", 1,
		"act_name", id, "act_type", "Code", "act_ret_code", returnCode,
		"act_begin_date", tables.FormatDate(addSeconds(offsetSeconds)),
		"act_end_date", tables.FormatDate(addSeconds(offsetSeconds+1)))
}

// openSource inserts rows, executes statements and opens the database without an engine zone.
func openSource(t *testing.T, createDatabase conformance.DatabaseFactory, rows []fixture.Row,
	statements ...string) datasource.Source {
	targetConfig := config.Target{
		DSN: createDatabase(t), MinAgeByProcess: map[string]config.DurationValue{"exempt": {Duration: 2 * time.Hour}},
	}
	store := conformance.OpenStore(t, targetConfig.DSN)
	require.NoError(t, store.Exec(t.Context(), tables.TableDDL...))
	require.NoError(t, store.ApplyDiff(t.Context(), nil, rows))
	require.NoError(t, store.Exec(t.Context(), statements...))
	connection, err := target.Open(t.Context(), targetConfig, target.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, connection.Close()) })
	return connection.Source
}

func TestSessionStateMapping(t *testing.T) {
	conformance.RunOnPostgresAndSQLite(t, func(t *testing.T, createDatabase conformance.DatabaseFactory) {
		staleHeartbeat := []any{"sess_last_tstamp", int(baseTime.UnixMilli())}
		source := openSource(t, createDatabase, []fixture.Row{
			newSessionRow("alive", 1, 0, "sess_last_tstamp", int(time.Now().UnixMilli())),
			newSessionRow("silent", 1, nil, staleHeartbeat...), newSessionRow("exempt", 1, nil, staleHeartbeat...),
			newSessionRow("flawed", 1, 1), newActionRow("flawed", "a", "", 0, -1), newSessionRow("failed", 1, -1),
			newSessionRow("stopped", 1, -2), newSessionRow("killed", 1, -3),
			newSessionRow("restarted", 1, -1), newActionRow("restarted", "a", "", 0, -1),
			newSessionRow("restarted", 2, 1, staleHeartbeat...),
		})
		instanceList, err := source.ListInstances(t.Context(), datasource.InstanceFilter{}, datasource.Page{Limit: 99})
		require.NoError(t, err)
		var actual []string
		for _, instance := range instanceList.Rows {
			actual = append(actual, fmt.Sprint(instance.ID, instance.State))
			require.True(t, instance.Started.Equal(baseTime))
		}
		require.ElementsMatch(t, []string{
			"alive{running running}", "silent{dead troubled}", "exempt{running running}",
			"flawed{done with failed steps completed}",
			"failed{error failed}", "stopped{stopped cancelled}", "killed{killed failed}", "restarted{done completed}",
		}, actual)
		nonRunningList, err := source.ListNonRunning(t.Context(), datasource.Scope{}, datasource.Page{Limit: 99})
		require.NoError(t, err)
		require.Len(t, nonRunningList.Rows, 1)
	})
}

func TestTreeTrailAndDetail(t *testing.T) {
	conformance.RunOnPostgresAndSQLite(t, func(t *testing.T, createDatabase conformance.DatabaseFactory) {
		rows := []fixture.Row{
			newSessionRow("p", 1, 1), newActionRow("p", "main", "", 0, 1), newActionRow("p", "call", "main", 2, 1),
			newActionRow("p", "stray", "dropped", 5, -1),
			newSessionRow("c", 1, 1, "sess_parent_id", "p"),
			fixture.NewRow("stb_log_session_childs_cses", "sess_id", "p", "cses_id", "c",
				"act_id", "call", "act_iter", 1),
			fixture.NewRow("stb_log_user_action_log_ual", "sess_id", "p", "ual_num", 1,
				"ual_tstamp", int(addSeconds(3).UnixMilli()), "ual_path", "Count", "ual_var", "12 rows"),
		}
		formatTree := func(source datasource.Source) (nodes []string) {
			tree, err := source.ReadTree(t.Context(), "c")
			require.NoError(t, err)
			for _, node := range tree.Nodes {
				nodes = append(nodes, fmt.Sprintf("%d %s %s", node.Depth, node.Process.Name, node.StepOwnerID))
			}
			return nodes
		}
		source := openSource(t, createDatabase, rows)
		require.Equal(t, []string{"0 p ", "1 main p", "2 call p", "3 c ", "1 stray p"}, formatTree(source))

		trail, err := source.ReadAuditTrail(t.Context(), "p")
		require.NoError(t, err)
		var steps []string
		for _, step := range trail.Steps {
			steps = append(steps, fmt.Sprintf("%s %s %s %s %s", step.Time.Sub(baseTime), step.Kind, step.Activity,
				step.Duration(baseTime), step.Detail))
		}
		require.Equal(t, []string{
			"0s activity main 1s ", "2s activity call 1s ", "3s message Count 0s 12 rows", "5s failure stray 1s ",
		}, steps)
		sections, err := source.ReadInstanceDetail(t.Context(), "p")
		require.NoError(t, err)
		require.Equal(t, "stray", sections[1].Rows[0][1].Text)

		sourceWithoutSteps := openSource(t, createDatabase, rows, "DROP TABLE stb_log_action_act",
			"DROP TABLE stb_log_delivery_dlv")
		require.Equal(t, []string{"0 p ", "1 c "}, formatTree(sourceWithoutSteps))
	})
}
