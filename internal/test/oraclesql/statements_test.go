//go:build !race

package oraclesql

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/datasource/engines"
	"bpmtop/datasource/sqlengine"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/auditfixture"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/fixture/flowablefixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/fixture/stambiafixture"
	"bpmtop/internal/test/testenv"
)

// fixtures contains one fixture for each schema layout of each database-backed engine.
var fixtures = slices.Concat(oraclefixture.All, ibmfixture.All, []fixture.Fixture{
	camundafixture.Fixture, flowablefixture.Fixture, stambiafixture.Fixture, auditfixture.Fixture,
})

func TestEveryEngineIsChecked(t *testing.T) {
	for _, engine := range engines.All {
		isListed := slices.ContainsFunc(fixtures,
			func(f fixture.Fixture) bool { return f.Engine.Name == engine.Name() })
		sqlEngine, isSQL := engine.(sqlengine.Engine)
		assert.True(t, isListed || !isSQL || sqlEngine.HasImporter(),
			"add the fixture of %s to the list in this file", engine.Name())
	}
}

func TestEveryStatement(t *testing.T) {
	testenv.SkipIfShort(t)
	var mu sync.Mutex
	var statements []string
	var fragments []fragment
	t.Run("workloads", func(t *testing.T) {
		for _, f := range fixtures {
			t.Run(f.Name, func(t *testing.T) {
				t.Parallel()
				sentStatements, mappingSQL := runWorkload(t, f)
				mu.Lock()
				defer mu.Unlock()
				statements = append(statements, sentStatements...)
				fragments = append(fragments, mappingSQL...)
			})
		}
	})
	slices.Sort(statements)
	var normalizedStatements []string
	for _, statement := range slices.Compact(statements) {
		assert.Empty(t, findViolation(statement), statement)
		normalizedStatements = append(normalizedStatements, normalizeStatement(statement))
	}
	slices.Sort(normalizedStatements)
	normalizedStatements = slices.Compact(normalizedStatements)

	t.Run("covers all SQL", func(t *testing.T) {
		joinedSQL := strings.Join(normalizedStatements, "\n")
		for _, fragment := range append(fragments, listSourceSQL(t)...) {
			assert.True(t, strings.Contains(joinedSQL, normalizeStatement(fragment.sqlText)),
				"%s: %q is in no statement: extend runWorkload to execute it", fragment.origin, fragment.sqlText)
		}
	})
	t.Run("parses", func(t *testing.T) {
		assert.Empty(t, slices.Compact(slices.Sorted(maps.Values(findSyntaxErrors(t, normalizedStatements)))))
	})
}
