//go:build unix

package recovery_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/recovery"
	"bpmtop/datasource"
)

func TestCommandDefaultOutcomeDependsOnExitStatus(t *testing.T) {
	const scriptPrefix = `echo 'log4j: WARN'; echo '{"id":"a","outcome":"done"}';
echo '{"id":"b","outcome":"invalid"}'; echo '{"id":"z","outcome":"done"}'; `
	doneResult := datasource.Result{ID: "a", Outcome: datasource.OutcomeDone}
	newUnknownResult := func(reason string) datasource.Result {
		return datasource.Result{ID: "b", Outcome: datasource.OutcomeUnknown, Reason: reason}
	}
	for lastStatement, expected := range map[string]datasource.Result{
		"exit 0":                         {ID: "b"},
		"echo 'no t3 login' >&2; exit 3": newUnknownResult("recover_command: exit status 3: no t3 login"),
		"sleep 60; true":                 newUnknownResult("recover_command: timeout after 2s"),
	} {
		command := recovery.Command{Argv: []string{"sh", "-c", scriptPrefix + lastStatement}, Timeout: 2 * time.Second}
		results := command.NewOperation().Apply(t.Context(), []datasource.RecoveryItem{{ID: "a"}, {ID: "b"}})
		assert.Equal(t, []datasource.Result{doneResult, expected}, results)
	}
}

func TestCommandReceivesJSONLinesWithoutShell(t *testing.T) {
	outputPath := filepath.Join(t.TempDir(), "$(x); *")
	items := []datasource.RecoveryItem{{ID: "`id`\n", Process: datasource.Process{Domain: "sales", Name: "Order"}}}
	recovery.Command{Argv: []string{"tee", outputPath}}.NewOperation().Apply(t.Context(), items)
	line, err := os.ReadFile(outputPath)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"`+"`id`"+`\n","kind":"","process":"Order","instance_id":null,"since":null,"verdict":"",
"cause":null,"domain":"sales","composite":null,"revision":null,"conversation_id":null,"activity":null}`,
		string(line))

	results := recovery.Command{Argv: []string{outputPath + "-missing"}}.NewOperation().Apply(t.Context(), items)
	assert.Equal(t, datasource.OutcomeFailed, results[0].Outcome)
}

func TestAnswerIsParsedAfterOversizedOutput(t *testing.T) {
	script := `head -c 6000000 /dev/zero; printf '\n{"id":"1","outcome":"skipped"}\n'`
	command := recovery.Command{Argv: []string{"sh", "-c", script}}
	results := command.NewOperation().Apply(t.Context(), []datasource.RecoveryItem{{ID: "1"}})
	require.Equal(t, []datasource.Result{{ID: "1", Outcome: datasource.OutcomeSkipped}}, results)
}
