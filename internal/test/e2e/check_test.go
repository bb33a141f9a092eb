package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

func TestCheckWithoutRulesUsesTheEngineDefaults(t *testing.T) {
	const nowSQL = "extract(epoch FROM now()) * 1000"
	for name, testCase := range map[string]struct{ settings, setupSQL, faultSQL, expectedWarning string }{
		"stambia": {
			setupSQL: `CREATE TABLE stb_log_session_sess (
					sess_id text, sess_iter int, sess_name text, sess_ret_code int,
					sess_parent_id text, sess_begin_date text, sess_begin_tstamp bigint, sess_last_tstamp bigint,
					sess_duration bigint);
				INSERT INTO stb_log_session_sess
				VALUES ('a', 1, 'Load', 1, NULL, NULL, ` + nowSQL + ` - 7200000, ` + nowSQL + ` - 7200000, 5)`,
			faultSQL: "UPDATE stb_log_session_sess SET sess_ret_code = -1", expectedWarning: "failed=1;@1:",
		},
		"audit-table": {
			settings: "[targets.site.audit_table]\ntable = 'batches'\ntime = 'at'\nkeys = ['file']\n" +
				"counters = ['records']\ncancelled = 'dropped'\n",
			setupSQL: `CREATE TABLE batches (file text, at timestamptz, records int, dropped text);
				INSERT INTO batches VALUES ('a', now() - interval '2 hours', 5, 'N')`,
			faultSQL: "UPDATE batches SET dropped = 'Y'", expectedWarning: "cancelled=1;@1:",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testClient, dsn := newClient(t), createNonUTCDatabase(t, testCase.setupSQL)
			testClient.writeConfig(t, "[targets.site]\nengine = '"+name+"'\ndsn = '"+dsn+"'\n"+testCase.settings)
			require.Contains(t, testClient.runCommand(t, "check"), "BPMTOP OK")
			require.NoError(t, testenv.Exec(t.Context(), dsn, testCase.faultSQL))
			stdout, _, exitCode := testClient.tryCommand(t, "check")
			require.Equal(t, 1, exitCode, stdout)
			require.Contains(t, stdout, testCase.expectedWarning)
		})
	}
}
