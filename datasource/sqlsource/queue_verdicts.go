package sqlsource

import (
	"maps"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// verdictBuilder builds the SQL for the verdicts of recovery items at the time now.
type verdictBuilder struct {
	*Source
	minAge *datasource.MinAge
	now    time.Time
}

func (s *Source) newVerdictBuilder(minAge *datasource.MinAge) verdictBuilder {
	return verdictBuilder{Source: s, minAge: minAge, now: s.Now()}
}

// matchYoungerThan matches the rows whose since is within age of now. In the repeated hour of a DST change it matches
// ambiguous rows too: a recent timestamp would otherwise resolve to its first occurrence, an hour old, and be replayed.
func (b verdictBuilder) matchYoungerThan(since Time, age time.Duration) sqldb.SQL {
	cutoff := b.now.Add(-age)
	if age == 0 || since.Expr == "" {
		return Never
	}
	localCutoff := b.Zone.ToLocalTime(b.now).Add(-age)
	if localCutoff.Before(b.Zone.LowerBound(cutoff)) {
		cutoff = b.Zone.ToInstant(localCutoff)
	} else if b.Zone.IsSecondOccurrence(cutoff) {
		cutoff = b.Zone.ToInstant(b.Zone.ToLocalTime(cutoff))
	}
	return b.MatchSince(since, cutoff)
}

func (b verdictBuilder) matchInFlight(relation RecoveryItems) sqldb.SQL {
	processNames := slices.Sorted(maps.Keys(b.minAge.ByProcess))
	hasDefaultAge := Not(relation.Process.matchNames(b.db, processNames...))
	conditions := []sqldb.SQL{relation.Retrying,
		And(hasDefaultAge, b.matchYoungerThan(relation.Since, b.minAge.Default))}
	for _, name := range processNames {
		isBelowMinAge := b.matchYoungerThan(relation.Since, b.minAge.ByProcess[name])
		conditions = append(conditions, And(relation.Process.matchNames(b.db, name), isBelowMinAge))
	}
	return Or(conditions...)
}

func (b verdictBuilder) buildVerdict(relation RecoveryItems) sqldb.SQL {
	return "CASE WHEN " + defaultToNever(relation.Exhausted) + " THEN " + b.db.Literal(string(datasource.Exhausted)) +
		" WHEN " + b.matchInFlight(relation) + " THEN " + b.db.Literal(string(datasource.InFlight)) +
		" ELSE " + b.db.Literal(string(datasource.Stuck)) + " END"
}

func (b verdictBuilder) matchStuckOrExhausted(relation RecoveryItems) sqldb.SQL {
	return Or(relation.Exhausted, Not(b.matchInFlight(relation)))
}
