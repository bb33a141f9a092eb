//go:build unix

package actions_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/actions"
	"bpmtop/internal/test/property"
)

// generatedTable has one row for each task, whose id is the task's id. Its column parent refers to the same id in
// its parent table.
type generatedTable struct {
	name, keyColumn string
	isOwned         bool // true if a chain of cascading foreign keys references WFTASK
	isPartitioned   bool
}

// drawTable returns a child table of one of parents, and the statements that create and populate it.
func drawTable(t *rapid.T, name string, parents []generatedTable) (generatedTable, []string) {
	parent := rapid.SampledFrom(parents).Draw(t, "parent")
	deleteRules := []string{"CASCADE", "CASCADE", "CASCADE", "SET NULL", "RESTRICT", "NO ACTION", ""}
	deleteRule := rapid.SampledFrom(deleteRules).Draw(t, "rule")
	storageKinds := []string{"plain", "plain", "partitioned", "partitioned", "inherited"}
	storageKind := rapid.SampledFrom(storageKinds).Draw(t, "storage")
	table := generatedTable{
		name: name, keyColumn: "id",
		isOwned: parent.isOwned && deleteRule == "CASCADE", isPartitioned: storageKind == "partitioned",
	}

	referencedTable, selectQuery := parent.name, "SELECT "+parent.keyColumn+" id FROM ONLY "+parent.name
	if parent.isPartitioned {
		referencedTable += rapid.SampledFrom([]string{"", "", "_low"}).Draw(t, "partition")
		selectQuery = "SELECT id FROM " + referencedTable
	}
	createStatement := "CREATE TABLE " + name + " (id text PRIMARY KEY, parent text, amount numeric DEFAULT 1.2345)"
	statements := []string{createStatement}
	switch storageKind {
	case "partitioned":
		statements = []string{createStatement + " PARTITION BY RANGE (id)",
			fmt.Sprintf("CREATE TABLE %[1]s_low PARTITION OF %[1]s FOR VALUES FROM ('') TO ('b')", name),
			fmt.Sprintf("CREATE TABLE %[1]s_high PARTITION OF %[1]s DEFAULT", name)}
	case "inherited":
		statements = append(statements, fmt.Sprintf("CREATE TABLE %[1]s_child (extra text) INHERITS (%[1]s)", name),
			fmt.Sprintf("INSERT INTO %s_child VALUES ('x', 'a', 1, 'extra')", name))
	}
	if deleteRule != "" {
		statements = append(statements,
			"ALTER TABLE "+name+" ADD FOREIGN KEY (parent) REFERENCES "+referencedTable+" ON DELETE "+deleteRule)
	}
	excludedID := rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "excluded")
	return table,
		append(statements, "INSERT INTO "+name+" SELECT id, id FROM ("+selectQuery+") p WHERE id <> '"+excludedID+"'")
}

// drawSideEffect returns the statements for a trigger, a row policy, or nothing.
func drawSideEffect(t *rapid.T, allTables []generatedTable) []string {
	sourceTable := rapid.SampledFrom(allTables).Draw(t, "source")
	affectedTable := rapid.SampledFrom(allTables[1:]).Draw(t, "affected")
	triggerDeclaration := "TRIGGER t AFTER DELETE ON " + sourceTable.name
	return rapid.SampledFrom([][]string{
		nil, nil, nil,
		formatPolicyDDL(affectedTable.name, "id <> 'a'"),
		formatTriggerDDL(triggerDeclaration,
			"DELETE FROM "+affectedTable.name+" WHERE id = old."+sourceTable.keyColumn+"; RETURN old"),
		formatTriggerDDL(triggerDeclaration, "UPDATE "+affectedTable.name+" SET amount = 0; RETURN old"),
		formatTriggerDDL("CONSTRAINT "+triggerDeclaration+" INITIALLY DEFERRED",
			"DELETE FROM "+affectedTable.name+"; RETURN old"),
		formatTriggerDDL("TRIGGER t BEFORE DELETE ON "+affectedTable.name, "RETURN NULL"),
	}).Draw(t, "hazard")
}

func TestPurgeAndRestoreLoseNoRowInAnySchema(t *testing.T) {
	adminEnv := newPurgeEnv(t)
	loginEnv := *adminEnv
	loginEnv.dsn = adminEnv.createLogin()
	loginEnv.openDatabase()
	defer loginEnv.db.Close()
	var purgedCount, rejectedCount, skippedCount int
	property.Check(t, 80, func(t *rapid.T) {
		adminEnv.execSQL("DROP FUNCTION IF EXISTS side_effect CASCADE",
			"DROP TABLE IF EXISTS custom1, custom2, custom3, custom4 CASCADE")
		allTables := []generatedTable{{name: "wftask", keyColumn: "taskid", isOwned: true}}
		for i := range rapid.IntRange(1, 4).Draw(t, "tableCount") {
			table, statements := drawTable(t, fmt.Sprint("custom", i+1), allTables)
			allTables = append(allTables, table)
			adminEnv.execSQL(statements...)
		}
		adminEnv.execSQL(drawSideEffect(t, allTables)...)
		initialChecksums := adminEnv.readChecksums()

		loginEnv.detectEngine()
		plan, err := loginEnv.newExecutor().Plan(t.Context(), orphanPurge)
		if err != nil {
			rejectedCount++
			require.ErrorContains(t, err, "a row policy hides rows")
			return
		}
		report := loginEnv.runPlan(plan, noRateLimit)
		purgedCount += report.Done
		skippedCount += plan.SkippedCount
		if report.StopReason != "" {
			rejectedCount++
		}
		expected, actual := maps.Clone(initialChecksums), adminEnv.readChecksums()
		for name := range initialChecksums {
			isOwned := strings.HasPrefix(name, "wf")
			for _, table := range allTables {
				isOwned = isOwned || table.isOwned && strings.HasPrefix(name, table.name)
			}
			if isOwned {
				expected[name] = actual[name]
			}
		}
		require.Equal(t, expected, actual, "a table without a cascading key to wftask has changed")
		if report.Done > 0 {
			require.Equal(t, actions.Totals{Done: report.Done}, loginEnv.restoreArchive(report.Run).Totals)
		}
		require.Equal(t, initialChecksums, adminEnv.readChecksums())
	})
	require.Greater(t, min(purgedCount, rejectedCount, skippedCount), 5, "the generator must cover each outcome")
}
