package sqlsource

import (
	"cmp"
	"context"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// ListChanges implements datasource.IncrementalCounter. It aggregates in Go: a refresh returns so few rows that
// planning and running a GROUP BY would double the database cost.
func (s *Source) ListChanges(
	ctx context.Context, query datasource.CountQuery, since time.Time,
) ([]datasource.Change, error) {
	relation, err := s.getTimedInstances(true)
	if err != nil {
		return nil, err
	}
	where := And(Or(s.MatchSince(relation.Started, since), s.MatchSince(relation.Ended, since)),
		relation.Process.MatchScope(s.db, query.Scope))
	if !query.Window.Until.IsZero() {
		where = And(where, s.matchStartedBefore(relation, query.Window.Until))
	}
	var sums changeSums
	columns := []sqldb.SQL{
		relation.Started.Expr, relation.Ended.Expr, cmp.Or(relation.MergedState, relation.State.Expr),
		relation.Process.Domain.Expr, relation.Process.Composite.Expr, relation.Process.Name.Expr,
	}
	var startTime, endTime sqldb.LocalTimestamp
	var stateCode string
	var process datasource.Process
	dests := appendTexts([]any{&startTime, &endTime}, &stateCode, &process.Domain, &process.Composite, &process.Name)
	err = s.db.Read(ctx, relation.BuildSelect(columns, where), func(row sqldb.Row) error {
		err := row.Scan(dests...)
		instanceCount := datasource.InstanceCount{Process: process, State: s.states.getState(stateCode),
			Newest: s.ToInstant(startTime)}
		s.clock.observeTimestamp(instanceCount.Newest, s.Now())
		if !instanceCount.Newest.Before(query.Window.Since) {
			instanceCount.BucketStart = s.ToInstant(sqldb.LocalTimestamp{Time: startTime.Truncate(query.BucketWidth)})
		}
		// An end time before the start time, as after a clock change, produces no end change: the start is counted in
		// the final state.
		if !instanceCount.State.Class.IsOpen() && !endTime.IsZero() && !endTime.Before(startTime.Time) {
			sums.addChange(datasource.Change{InstanceCount: instanceCount, Time: s.ToInstant(endTime), Ended: true},
				since)
			instanceCount.State = s.states.getState(s.Mapping.Running)
		}
		sums.addChange(datasource.Change{InstanceCount: instanceCount, Time: instanceCount.Newest}, since)
		return err
	})
	if err != nil {
		return nil, err
	}
	return sums.changes, s.resolveNames(ctx, relation.Process, sums.changes)
}

type changeSums struct {
	changes    []datasource.Change
	indexByKey map[datasource.Change]int
}

// addChange adds the change of one instance to the sums, unless change.Time is before since.
func (c *changeSums) addChange(change datasource.Change, since time.Time) {
	if change.Time.Before(since) {
		return
	}
	startTime := change.Newest
	change.Time, change.Newest = change.Time.Truncate(datasource.ChangeResolution), time.Time{}
	changeIndex, found := c.indexByKey[change]
	if !found {
		if c.indexByKey == nil {
			c.indexByKey = map[datasource.Change]int{}
		}
		changeIndex = len(c.changes)
		c.indexByKey[change] = changeIndex
		c.changes = append(c.changes, change)
	}
	mergedChange := &c.changes[changeIndex]
	mergedChange.Count++
	if startTime.After(mergedChange.Newest) {
		mergedChange.Newest = startTime
	}
}
