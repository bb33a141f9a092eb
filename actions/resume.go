package actions

import (
	"errors"
	"io/fs"
	"maps"
	"os"

	"bpmtop/actions/journal"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// resumeState is the state of a run's previous attempts, reconstructed from the journal.
type resumeState struct {
	recordCount   int
	position      int // index of the first remaining step
	unansweredIDs []string
	// Of the steps at or after position, finalizedIDs have a final outcome and inDoubtIDs may have been committed.
	finalizedIDs, inDoubtIDs map[string]bool
}

// LoadUnfinishedRun returns a Plan with the remaining steps of the stopped or interrupted run runID.
func (e *Executor) LoadUnfinishedRun(runID string, decodeVerb DecodeVerbFunc) (*Plan, error) {
	run, err := e.findRun(runID)
	if err != nil {
		return nil, err
	}
	if run == nil {
		return nil, Rejectf("the journal has no run %q: bpmtop journal lists them", runID)
	}
	if _, err := os.Stat(e.getPlanPath(runID)); errors.Is(err, fs.ErrNotExist) {
		return nil, Rejectf("run %s has finished, and has no remaining step", runID)
	}
	plan, err := e.readPlanFile(e.getPlanPath(runID), decodeVerb, func(traits Traits) (resumeState, error) {
		return e.readResumeState(run, traits.IsTransactional)
	})
	if err == nil && len(plan.resumeState.unansweredIDs) > 0 {
		plan.Warnf("The run was cut off with %s under way. Their outcome is unknown, and they are not sent again.",
			format.Plural(len(plan.resumeState.unansweredIDs), plan.entityName))
	}
	return plan, err
}

// findRun returns the journal summary of runID, or nil if the journal does not contain it.
func (e *Executor) findRun(runID string) (*journal.Run, error) {
	if !IsRunID(runID) {
		return nil, nil
	}
	runs, _, err := e.journal.SummarizeRuns(runID)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

// readResumeState builds the resumeState of run, including the outcomes of a partly committed batch.
func (e *Executor) readResumeState(run *journal.Run, isTransactional bool) (resumeState, error) {
	state := resumeState{
		recordCount: run.RecordCount, position: run.LastPosition.To,
		finalizedIDs: map[string]bool{}, inDoubtIDs: map[string]bool{},
	}
	if !isTransactional {
		state.unansweredIDs = run.PendingIDs
	} else if run.LastPosition.Event == journal.Sending {
		state.position = run.LastPosition.From
	}
	pendingIDs := map[string]bool{}
	isAtPosition := false
	_, err := e.journal.Read(run.BeginRecord.Run, func(record journal.Record) error {
		isAtPosition = isAtPosition || record.To >= state.position
		if !isAtPosition {
			return nil
		}
		if record.Event == journal.Begin {
			maps.Copy(state.inDoubtIDs, pendingIDs)
		}
		for _, id := range record.IDs {
			delete(pendingIDs, id)
			switch record.Outcome {
			case "":
				pendingIDs[id] = true
			case datasource.OutcomeUnknown:
				state.inDoubtIDs[id] = true
			case datasource.OutcomeDone, datasource.OutcomeSkipped:
				state.finalizedIDs[id] = true
			}
		}
		return nil
	})
	maps.Copy(state.inDoubtIDs, pendingIDs)
	return state, err
}

// resolveInDoubt returns result with OutcomeDone if its id is in inDoubtIDs and the change is already applied.
func (s *resumeState) resolveInDoubt(result Result) Result {
	isApplied := result.Reason == datasource.ReasonNotFound || result.Reason == datasource.ReasonAlreadyExists
	if s.inDoubtIDs[result.ID] && isApplied {
		result.Outcome = datasource.OutcomeDone
		result.Reason = "it was under way when the run was cut off, and " + result.Reason
	}
	return result
}

// addResumedStep appends step. A finalised step is stored but not counted, because the journal uses step indexes.
func (p *Plan) addResumedStep(step Step) error {
	if !p.resumeState.finalizedIDs[step.ID] {
		return p.AddStep(step)
	}
	p.finalizedCount++
	return p.steps.Add(step)
}
