//go:build unix

package actions_test

import (
	"slices"
	"strings"
	"testing"

	"bpmtop/actions"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

func TestCLIRejectsEveryActionOnReadOnlyTarget(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(3)
	cli := env.configureCLI(env.dsn, "api = 'http://127.0.0.1:1'")
	argsByAction := map[actions.Action][]string{
		"purge tasks": {"--orphaned"}, "purge audit": {"--all"}, actions.Inject: {"--url", "http://127.0.0.1:1/"},
	}
	for _, action := range listActions() {
		args, found := argsByAction[action]
		if !found {
			args = []string{"1"}
		}
		args = slices.Concat(strings.Fields(string(action)), args, []string{"--yes", "--confirm", "test"})
		env.Contains(cli.runCommand(2, args...).stderr, "test is read-only", action)
	}
	env.Len(cli.runCommand(0, "purge", "tasks", "--orphaned").filterIDs("planned"), 3, "a preview changes nothing")
	env.Len(env.listRowKeys(), 3)
	env.Empty(env.listRuns())
}

func TestCLIPlansByDefaultAndRequiresConfirmation(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(1)
	cli, planPath := env.configureCLI(env.dsn, "writable = true\nproduction = true"), env.writeTempFile("plan", "")
	for _, args := range []string{
		"recover", "recover --cause=", "cancel", "cancel 1", "purge", "purge tasks", "purge tasks --finished",
		"purge tasks --older-than 1d", "purge tasks --all --confirm test", "purge tasks --orphaned",
		"purge tasks --orphaned --confirm prod", "purge tasks --orphaned --confirm test --rate -1",
		"restore nonexistent --confirm test", "apply nonexistent --confirm test",
	} {
		env.Empty(cli.runCommand(2, append(strings.Fields(args), "--yes")...).rows, args)
	}
	cli.runCommand(2, "recover", "", "--yes")
	planResult := cli.runCommand(0, "purge", "tasks", "--orphaned", "--save-plan", planPath)
	env.Equal([]resultRow{{ID: "t00000", Action: "purge tasks", Outcome: "planned"}}, planResult.rows)
	env.Regexp(`2 +wftaskhistory`, planResult.stderr)
	env.Len(env.listRowKeys(), 1)

	doneRows := []resultRow{{ID: "t00000", Action: "purge tasks", Outcome: "done"}}
	env.Equal(doneRows, cli.runCommand(0, "apply", planPath, "--yes", "--confirm", "test", "--reason", "cleanup").rows)
	env.Empty(env.listRowKeys())
	env.Equal([]resultRow{{Action: "purge tasks", Reason: "cleanup"}}, cli.runCommand(0, "journal").rows)
	runID := env.getLastRun().BeginRecord.Run
	env.Equal(doneRows, cli.runCommand(0, "journal", runID).rows)
	cli.runCommand(0, "restore", runID, "--yes", "--confirm", "test")
	env.Len(env.listRowKeys(), 1)
}
