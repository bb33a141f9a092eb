//go:build !race

package oraclesql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// allowedFunctions lists the permitted SQL functions, all of which exist in Oracle Database 10.2.
var allowedFunctions = strings.Fields(`ABS CAST CEIL COALESCE COUNT EMPTY_BLOB EMPTY_CLOB FLOOR GREATEST HEXTORAW INSTR
	LAG LEAD LEAST LENGTH LOWER LTRIM MAX MIN MOD NULLIF NUMERIC NUMTODSINTERVAL NVARCHAR2 RAWTOHEX REGEXP_LIKE
	REGEXP_REPLACE REPLACE ROUND ROW_NUMBER ROWIDTOCHAR SUBSTR SUM SYS_CONTEXT SYS_EXTRACT_UTC TO_CHAR TO_DATE
	TO_NUMBER TO_TIMESTAMP TRIM TRUNC UPPER VARCHAR2`)

var (
	literalPattern          = regexp.MustCompile(`'[^']*'`)
	callPattern             = regexp.MustCompile(`(\w+)\(`)
	forbiddenKeywordPattern = regexp.MustCompile(`(?i)\b(TRUE|FALSE|FETCH|OFFSET|LIMIT|INTERVAL|LATERAL|APPLY|` +
		`RECURSIVE|EXCEPT|AS (TEXT|BIGINT|BOOLEAN|UUID))\b`)
	sortedBranchPattern = regexp.MustCompile(`ORDER BY [^()]*UNION`)
	longNamePattern     = regexp.MustCompile(`\w{31,}`)
	placeholderPattern  = regexp.MustCompile(`:\d+`)
	valueListPattern    = regexp.MustCompile(`:\d+(, :\d+)+`)
	numberPattern       = regexp.MustCompile(`(<=|/) \d+`)
)

// findViolation describes the first rule that statement violates, among those that the grammar does not check.
func findViolation(statement string) string {
	strippedSQL := literalPattern.ReplaceAllString(statement, "''")
	for _, match := range callPattern.FindAllStringSubmatch(strippedSQL, -1) {
		if !slices.Contains(allowedFunctions, strings.ToUpper(match[1])) {
			return "the function " + match[1] + " is not allowed"
		}
	}
	for placeholderIndex, name := range placeholderPattern.FindAllString(strippedSQL, -1) {
		if name != ":"+strconv.Itoa(placeholderIndex+1) {
			return "go-ora binds by position, and " + name + " is out of order"
		}
	}
	isTooLong := func(inList string) bool { return strings.Count(inList, ":") > 1000 }
	switch {
	case forbiddenKeywordPattern.MatchString(strippedSQL):
		return forbiddenKeywordPattern.FindString(strippedSQL) + " is not allowed"
	case sortedBranchPattern.MatchString(strippedSQL):
		return "a branch of a union has an ORDER BY"
	case longNamePattern.MatchString(strippedSQL):
		return longNamePattern.FindString(strippedSQL) + " is longer than 30 characters"
	case slices.ContainsFunc(valueListPattern.FindAllString(strippedSQL, -1), isTooLong):
		return "a list has more than 1000 items"
	default:
		return ""
	}
}

// normalizeStatement removes the parts of statement that vary between executions.
func normalizeStatement(statement string) string {
	statement = placeholderPattern.ReplaceAllString(valueListPattern.ReplaceAllString(statement, ":1, :1"), ":1")
	return strings.Join(strings.Fields(numberPattern.ReplaceAllString(statement, "$1 1")), " ")
}

func TestRulesRejectWhatGrammarAccepts(t *testing.T) {
	placeholderList := ":1"
	for n := 2; n <= 1001; n++ {
		placeholderList += fmt.Sprintf(", :%d", n)
	}
	for statement, expected := range map[string]string{
		"SELECT a FROM t ORDER BY 1 UNION SELECT 1 FROM t":     "ORDER BY",
		"SELECT now() FROM t":                                  "now",
		"SELECT CAST(a AS text) FROM t":                        "AS text",
		"SELECT a FROM t WHERE b = true":                       "true",
		"SELECT a FROM t FETCH FIRST 5 ROWS ONLY":              "FETCH",
		"SELECT a FROM t WHERE a = :2 AND b = :1":              "out of order",
		"SELECT a_name_of_thirty_one_characters FROM t":        "longer than 30",
		"SELECT a FROM t WHERE a IN (" + placeholderList + ")": "more than 1000",
	} {
		assert.Contains(t, findViolation(statement), expected)
	}
	assert.Empty(t, findViolation("SELECT TO_CHAR(a, 'now() :7 limit') FROM t WHERE a = :1"))
}
