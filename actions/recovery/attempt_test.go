package recovery

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"bpmtop/datasource"
)

func TestAttemptEvaluate(t *testing.T) {
	sentAt := time.Date(2026, time.March, 11, 3, 0, 0, 0, time.UTC)
	newItem := func(id, activity string, verdict datasource.Verdict) datasource.RecoveryItem {
		return datasource.RecoveryItem{
			ID: id, Activity: activity, Verdict: verdict, InstanceID: "1", Relation: datasource.RelationOwner,
		}
	}
	type itemList = []datasource.RecoveryItem
	newSnapshot := func(class datasource.Class, queue itemList) Snapshot {
		owner := datasource.Instance{State: datasource.State{Name: string(class), Class: class}}
		s := Snapshot{
			itemsByID: map[string]datasource.RecoveryItem{}, itemsByOwnerID: map[string]itemList{"1": queue},
			instancesByID: map[string]datasource.Instance{"1": owner},
		}
		for _, entry := range queue {
			s.itemsByID[entry.ID] = entry
		}
		return s
	}
	newOpenSnapshot := func(queue ...datasource.RecoveryItem) Snapshot { return newSnapshot(datasource.Running, queue) }
	job, sibling := newItem("job", "pay", datasource.Exhausted), newItem("sibling", "pay", datasource.Exhausted)
	inFlightJob, retriedJob := newItem("job", "pay", datasource.InFlight), job
	job.Attempts, retriedJob.Attempts = new(1), new(2)
	unchanged, inFlight, retried := newOpenSnapshot(job), newOpenSnapshot(inFlightJob), newOpenSnapshot(retriedJob)
	deferred := newOpenSnapshot(datasource.RecoveryItem{ID: "job", Verdict: datasource.InFlight, Deferred: true})
	changedIDSnapshot := newOpenSnapshot(
		datasource.RecoveryItem{ID: "new", Activity: "pay", Cause: "503", Verdict: datasource.Exhausted})
	nextActivitySnapshot := newOpenSnapshot(newItem("next", "ship", datasource.Exhausted))

	// The snapshots of a case are read at 1 s, 2 s and so on. Only the last must give a final result.
	for expected, snapshots := range map[string][]Snapshot{
		"done: ":                                    {unchanged, inFlight, newOpenSnapshot(sibling)},
		"failed: it failed again":                   {inFlight, unchanged},
		"failed: it failed again: 503":              {changedIDSnapshot},
		"failed: it is still in the queue":          {retried, retried, retried, retried},
		"queued: accepted, and not yet seen to run": {unchanged, inFlight, inFlight, inFlight, inFlight},

		"failed: it failed again, and the engine will retry it later":    {inFlight, deferred},
		"failed: it left the queue, but its instance ended as cancelled": {newSnapshot(datasource.Cancelled, nil)},
		"done: its instance then failed further on, at ship":             {nextActivitySnapshot},
	} {
		queuedResult := datasource.Result{Outcome: datasource.OutcomeQueued}
		attempt := newOpenSnapshot(job, sibling).NewAttempt(job, queuedResult, sentAt)
		for i, snapshot := range snapshots {
			pollTime := sentAt.Add(time.Duration(i+1) * time.Second)
			result, isFinal := attempt.EvaluateSnapshot(snapshot, pollTime, 5*time.Second)
			if assert.Equal(t, i == len(snapshots)-1, isFinal, expected) && isFinal {
				assert.Equal(t, expected, string(result.Outcome)+": "+result.Reason)
			}
		}
	}
}
