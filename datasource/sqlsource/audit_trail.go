package sqlsource

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// Steps maps one relation of audit trail steps.
type Steps struct {
	Relation
	Kind      datasource.StepKind
	ID        sqldb.SQL
	Instance  Key
	Timestamp Time
	// Order is a number that sorts this relation's steps with equal timestamps.
	Order sqldb.SQL
	// Ended and the condition Open are set for steps that have a duration.
	Ended Time
	Open  sqldb.SQL

	Event, Activity, Detail, CalledID sqldb.SQL
	// Decode, if non-nil, completes each step from its untruncated Data, which may be binary.
	Data   sqldb.SQL
	Decode func(step *datasource.Step, stepData string)
	// PostProcess, if non-nil, receives the sorted steps. It may reorder simultaneous steps and set end times.
	PostProcess func([]datasource.Step)
}

// ReadAuditTrail implements datasource.AuditTrailReader. Steps with equal timestamps are ordered as in Mapping.Trail.
func (s *Source) ReadAuditTrail(ctx context.Context, id string) (datasource.AuditTrail, error) {
	if len(s.Mapping.Trail) == 0 && s.Mapping.Service == nil {
		reason := cmp.Or(s.Mapping.AuditTrailLimitation, "this engine stores no audit trail that bpmtop can read")
		return datasource.AuditTrail{}, datasource.UnsupportedError(reason)
	}
	instanceList, err := s.ListInstances(ctx, datasource.InstanceFilter{IDs: []string{id}}, datasource.Page{Limit: 1})
	if err != nil {
		return datasource.AuditTrail{}, err
	}
	if len(instanceList.Rows) == 0 {
		return datasource.AuditTrail{}, fmt.Errorf("instance %s: %w", id, datasource.ErrNotFound)
	}
	if s.Mapping.Service != nil {
		return s.Mapping.Service.ReadAuditTrail(ctx, instanceList.Rows[0])
	}
	var steps []datasource.Step
	for relationIndex, relation := range s.Mapping.Trail {
		relationSteps, err := s.readLatestSteps(ctx, relation, id, strconv.Itoa(relationIndex)+":")
		if err != nil {
			return datasource.AuditTrail{}, err
		}
		steps = append(steps, relationSteps...)
	}
	slices.SortStableFunc(steps, func(a, b datasource.Step) int { return a.Time.Compare(b.Time) })
	droppedCount := max(0, len(steps)-datasource.MaxAuditTrailSteps)
	return datasource.AuditTrail{
		Instance: instanceList.Rows[0], Steps: steps[droppedCount:], Truncated: droppedCount > 0,
		Note: s.Mapping.AuditTrailLimitation,
	}, nil
}

func (s *Source) readLatestSteps(ctx context.Context, relation Steps, id, idPrefix string) ([]datasource.Step, error) {
	columns := append([]sqldb.SQL{relation.Timestamp.Expr, cmp.Or(relation.Order, "0"), relation.ID,
		relation.Ended.Expr, BuildFlag(relation.Open)},
		s.castTexts(relation.Event, relation.Activity, s.truncateText(relation.Detail), relation.CalledID)...)
	query := relation.BuildSelect(append(columns, relation.Data), relation.Instance.MatchAny(s.db, id)) +
		" ORDER BY 1 DESC, 2 DESC, 3 DESC"
	query = s.db.LimitRows(query, datasource.MaxAuditTrailSteps+1)
	steps, err := readRows(ctx, s.db, query, func(row sqldb.Row) (datasource.Step, error) {
		step := datasource.Step{Kind: relation.Kind}
		var timestamp, endTime sqldb.LocalTimestamp
		var order, stepData string
		dests := []any{&timestamp, sqldb.ScanText(&order), sqldb.ScanText(&step.ID), &endTime, &step.Open}
		err := row.Scan(appendTexts(dests, &step.Event, &step.Activity, &step.Detail, &step.CalledID, &stepData)...)
		step.ID, step.Time, step.Ended = idPrefix+step.ID, s.ToInstant(timestamp), s.ToInstant(endTime)
		if relation.Decode != nil {
			relation.Decode(&step, stepData)
		}
		return step, err
	})
	slices.Reverse(steps)
	if relation.PostProcess != nil {
		relation.PostProcess(steps)
	}
	return steps, err
}
