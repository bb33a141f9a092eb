//go:build !race

package oraclesql

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// findSyntaxErrors maps each statement that does not parse to its syntax error.
func findSyntaxErrors(t *testing.T, statements []string) map[string]string {
	statementsByPart := map[string][]string{}
	for _, statement := range statements {
		for _, sqlFragment := range splitStatement(unsupportedSyntaxPattern.ReplaceAllString(statement, "$1")) {
			sqlFragment = strings.ReplaceAll(sqlFragment, "x OVER (", "SUM(x) OVER (") // only a call can have a window
			statementsByPart[sqlFragment] = append(statementsByPart[sqlFragment], statement)
		}
	}
	allParts, syntaxErrors := slices.Sorted(maps.Keys(statementsByPart)), map[string]string{}
	t.Logf("%d statements have %d distinct parts", len(statements), len(allParts))
	for i, syntaxError := range runParser(t, allParts) {
		if syntaxError != "" {
			for _, statement := range statementsByPart[allParts[i]] {
				syntaxErrors[statement] = syntaxError + " in " + allParts[i]
			}
		}
	}
	return syntaxErrors
}

// unsupportedSyntaxPattern matches valid Oracle syntax that the grammar does not support: the schema in
// schema.table.column, and CREATE INDEX ... ONLINE.
var unsupportedSyntaxPattern = regexp.MustCompile(`"\w+"\.("\w+"\."\w+")| ONLINE$`)

var (
	tokenPattern      = regexp.MustCompile(`'[^']*'|\w+\([\w.]*\) OVER|numeric\(\d+\)|\w*\(|\w+|.`)
	digitsPattern     = regexp.MustCompile(`\b(c?)\d+\b`)
	quotedNamePattern = regexp.MustCompile(`"\w+"`)
	columnNamePattern = regexp.MustCompile(`\b[a-z]\w*\.\w+`)
	columnListPattern = regexp.MustCompile(`(x AS c1, |x, )+`)
	comparisonPattern = regexp.MustCompile(` (=|<|>|<=|>=|<>|IS|IN|LIKE) |EXISTS `)
)

// splitStatement splits a query into one query for each column, subquery, call, CASE and parenthesized condition, and
// one for the enclosing text. Parsing whole queries would take minutes, and they share most of their parts.
func splitStatement(statement string) (allParts []string) {
	if !strings.HasPrefix(statement, "SELECT") {
		return []string{statement}
	}
	statement = literalPattern.ReplaceAllString(statement, "'text'")
	statement = digitsPattern.ReplaceAllString(quotedNamePattern.ReplaceAllString(statement, `"NAME"`), "${1}1")
	statement = columnNamePattern.ReplaceAllStringFunc(statement, func(name string) string {
		allParts = append(allParts, "SELECT "+name+" FROM t")
		return "x"
	})
	stack := []string{""} // the accumulated text at each nesting depth
	for _, token := range tokenPattern.FindAllString(statement, -1) {
		topIndex := len(stack) - 1
		if topIndex > 0 && (token == ")" || token == "END") {
			var sqlFragment string
			sqlFragment, token = extractPart(columnListPattern.ReplaceAllString(stack[topIndex], "$1") + token)
			if sqlFragment != "" {
				allParts = append(allParts, sqlFragment)
			}
			stack = stack[:topIndex]
		} else if strings.HasSuffix(token, "(") || token == "CASE" {
			stack = append(stack, "")
		}
		stack[len(stack)-1] += token
	}
	return append(allParts, columnListPattern.ReplaceAllString(strings.Join(stack, ""), "$1"))
}

// extractPart returns a query that contains sqlText, and an expression of the same kind to substitute for sqlText.
func extractPart(sqlText string) (sqlFragment, substitute string) {
	switch {
	case strings.HasPrefix(sqlText, "(SELECT"):
		return "SELECT * FROM " + sqlText, "(SELECT x FROM t)"
	case strings.HasPrefix(sqlText, "REGEXP_LIKE("), sqlText[0] == '(' && comparisonPattern.MatchString(sqlText):
		return "SELECT x FROM t WHERE " + sqlText, "x = 1"
	case sqlText[0] != '(':
		return "SELECT " + sqlText + " FROM t", "x"
	default:
		return "", sqlText
	}
}

// runParser returns the syntax error of each of statements, or "" if it parses.
func runParser(t *testing.T, statements []string) []string {
	testenv.SkipIfShort(t)
	cacheDir, err := os.UserCacheDir()
	require.NoError(t, err)
	modulesDir := filepath.Join(cacheDir, "bpmtop", "grammar", "node_modules")
	if _, err := os.Stat(filepath.Join(modulesDir, "antlr4ts-sql")); err != nil {
		testenv.Skip(t, "the Oracle grammar is not installed: .ci/run installs it")
	}
	input, err := json.Marshal(statements)
	require.NoError(t, err)
	nodeCommand := exec.CommandContext(t.Context(), testenv.RequireProgram(t, "node"), "testdata/parse.js")
	nodeCommand.Env = append(os.Environ(), "NODE_PATH="+modulesDir)
	nodeCommand.Stdin, nodeCommand.Stderr = bytes.NewReader(input), t.Output()
	output, err := nodeCommand.Output()
	require.NoError(t, err)
	var syntaxErrors []string
	require.NoError(t, json.Unmarshal(output, &syntaxErrors))
	require.Len(t, syntaxErrors, len(statements))
	return syntaxErrors
}

func TestGrammarRejectsOtherDialects(t *testing.T) {
	t.Parallel()
	invalidStatements := []string{
		"SELECT a FROM t ORDER BY a LIMIT 5", "SELECT a FROM t AS x", "SELECT a::text FROM t", "SELECT 1",
		"SELECT a FROM t WHERE a ILIKE :1", "SELECT a FROM t WHERE a = $1", "SELECT a FROM t WHERE (a = 1",
		"SELECT a FROM t WHERE a IN ()", "SELECT CASE WHEN a = 1 THEN 1 FROM t",
		"SELECT a FROM t GROUP BY ", "CREATE INDEX i ON t (a) WHERE a = 1",
		"SELECT * FROM (SELECT a FROM t LIMIT 5)", "SELECT TO_CHAR(LOWER(a::text)) FROM t",
		"SELECT * FROM (SELECT a FROM t) AS x", "SELECT a FROM t WHERE (a IN (SELECT 1)) OR (a = 2)",
	}
	const validStatement = "SELECT * FROM (SELECT TO_CHAR(a, ')') FROM t x ORDER BY 1) WHERE ROWNUM <= 5"
	syntaxErrors := findSyntaxErrors(t, append(invalidStatements, validStatement))
	assert.ElementsMatch(t, invalidStatements, slices.Collect(maps.Keys(syntaxErrors)))
}
