package doctor

import (
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Grantee is the name of the read-only account in the printed GRANT statements.
const Grantee = "bpmtop"

// These constants are the names of the checks whose findings have the status Advice.
const (
	GrantCheck = "grant"
	IndexCheck = "index"
)

func recommendGrants(source *sqlsource.Source) []Finding {
	schema := source.Schema
	var tableNames []string
	for _, table := range source.Mapping.Tables {
		tableNames = append(tableNames, string(table.Ref()))
	}
	for _, name := range source.Mapping.InaccessibleTables {
		ungrantedTable := schema.UngrantedTable(name)
		if ungrantedTable != nil {
			tableNames = append(tableNames, string(ungrantedTable.Ref()))
		} else if schema.CatalogFiltersByPrivilege() {
			tableNames = append(tableNames, string(schema.Quote(schema.Schema))+"."+schema.Prefix+name)
		}
	}
	slices.Sort(tableNames)
	var findings []Finding
	for _, grant := range schema.BuildGrants(Grantee, schema.Schema, slices.Compact(tableNames)) {
		findings = append(findings, Finding{Check: GrantCheck, Status: Advice, SQL: grant})
	}
	return findings
}

func recommendIndexes(source *sqlsource.Source) []Finding {
	var findings []Finding
	for _, recommendation := range source.Mapping.IndexRecommendations {
		coversRecommendation := func(index sqldb.Index) bool { return coversIndex(index, recommendation.Index) }
		if recommendation.Table != nil && !slices.ContainsFunc(recommendation.Table.Indexes, coversRecommendation) {
			findings = append(findings, Finding{Check: IndexCheck, Status: Advice, Detail: recommendation.Reason,
				SQL: string(source.Schema.CreateIndex(recommendation.Table, recommendation.Index))})
		}
	}
	return findings
}

// coversIndex reports whether existingIndex makes recommendedIndex redundant. A partial index matches only by name,
// since the catalog omits its predicate.
func coversIndex(existingIndex, recommendedIndex sqldb.Index) bool {
	isMissing := func(column string) bool { return !slices.Contains(existingIndex.Columns, column) }
	return strings.EqualFold(existingIndex.Name, recommendedIndex.Name) ||
		!existingIndex.Partial && existingIndex.Columns[0] == recommendedIndex.Columns[0] &&
			!slices.ContainsFunc(recommendedIndex.Columns, isMissing)
}

// MissingIndexes returns a CREATE INDEX statement for each recommended index that the schema does not have.
// On PostgreSQL, each statement must be executed separately, outside a transaction.
func MissingIndexes(source *sqlsource.Source) []string {
	var statements []string
	for _, indexFinding := range recommendIndexes(source) {
		statements = append(statements, indexFinding.SQL)
	}
	return statements
}
