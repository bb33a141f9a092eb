package sqlsource

import (
	"context"
	"strings"

	"bpmtop/datasource"
)

// WithCompleteView returns a copy of s whose reads use sqldb.DB.WithCompleteView, for the executor.
func (s *Source) WithCompleteView() *Source {
	strictSource := *s
	strictSource.db = s.db.WithCompleteView()
	strictSource.Schema.DB = strictSource.db
	return &strictSource
}

// ReadHealth implements datasource.HealthReader.
func (s *Source) ReadHealth(ctx context.Context) (datasource.Health, error) {
	replicaKind, err := s.db.DescribeReplica(ctx, s.Mapping.Tables)
	if err != nil {
		return nil, err
	}
	if replicaKind != "" {
		message := s.db.Address() + " is a " + replicaKind + ", whose rows may be stale: set dsn to the primary"
		return datasource.Health{{Cause: datasource.CauseReplica, Message: message}}, nil
	}
	filteredTables, err := s.db.ListFilteredTables(ctx, s.Mapping.Tables)
	if err != nil || len(filteredTables) == 0 {
		return nil, err
	}
	return datasource.Health{{Cause: datasource.CauseRowPolicy, Message: DescribeRowPolicy(filteredTables)}}, nil
}

// DescribeRowPolicy returns the message for tables whose rows are filtered by row-level security.
func DescribeRowPolicy(tableNames []string) string {
	return "a row policy hides rows of " + strings.Join(tableNames, ", ") + " from this login: " +
		"use a login with BYPASSRLS on PostgreSQL, or EXEMPT ACCESS POLICY on Oracle"
}
