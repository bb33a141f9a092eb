package actions_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/journal"
	"bpmtop/actions/verbs"
	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/conformance"
)

// readLastOutcomes returns the last journaled outcome of each id of runID, and the number of final outcomes.
func (e *testEnv) readLastOutcomes(runID string) (outcomeByID map[string]datasource.Outcome, finalCount int) {
	outcomeByID = map[string]datasource.Outcome{}
	_, err := journal.New(e.target.StateDir).Read(runID, func(record journal.Record) error {
		for _, id := range record.IDs {
			outcomeByID[id] = record.Outcome
			if record.Outcome == datasource.OutcomeDone || record.Outcome == datasource.OutcomeSkipped {
				finalCount++
			}
		}
		return nil
	})
	e.NoError(err)
	return outcomeByID, finalCount
}

func (e *testEnv) resumeRun(runID string, options actions.RunOptions) actions.Report {
	e.t.Helper()
	remainingPlan, err := e.newExecutor().LoadUnfinishedRun(runID, verbs.Decode)
	e.NoError(err)
	report := e.runPlan(remainingPlan, options)
	e.Equal(remainingPlan.Count+remainingPlan.SkippedCount, report.Sum(), "the plan must count the remaining ids")
	return report
}

// requireSingleOutcomePerID requires exactly one final outcome per id of runID, and the given totals.
func (e *testEnv) requireSingleOutcomePerID(runID string, doneCount, skippedCount int) {
	e.t.Helper()
	outcomeByID, finalCount := e.readLastOutcomes(runID)
	countsByOutcome := map[datasource.Outcome]int{}
	for _, outcome := range outcomeByID {
		countsByOutcome[outcome]++
	}
	e.Equal(doneCount, countsByOutcome[datasource.OutcomeDone])
	e.Equal(skippedCount, countsByOutcome[datasource.OutcomeSkipped])
	e.Equal(doneCount+skippedCount, finalCount)
	runs := e.listRuns()
	e.Equal(doneCount, runs[len(runs)-1].Counts[datasource.OutcomeDone])
	e.Equal(skippedCount, runs[len(runs)-1].Counts[datasource.OutcomeSkipped])
}

// failingPurger forces batches of one task group, and fails to archive the group that contains failingID.
type failingPurger struct {
	datasource.Purger
	failingID string
}

func (f failingPurger) Purge(
	ctx context.Context, selection datasource.PurgeSelection, ids []string, archiveBatch datasource.ArchiveFunc,
) ([]datasource.Result, error) {
	switch {
	case len(ids) > 3:
		return nil, datasource.ErrRowLocked
	case slices.Contains(ids, f.failingID):
		archiveBatch = func(datasource.ArchiveBatch) error { return errors.New("disk full") }
	}
	return f.Purger.Purge(ctx, selection, ids, archiveBatch)
}

func TestResumeSkipsCommittedPartOfFailedBatch(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(30)
	realPurger := env.target.Writer.Tasks
	env.target.Writer.Tasks = failingPurger{realPurger, "t00012"}
	firstReport := env.runPlan(env.createPlan(orphanPurge), noRateLimit)
	env.Equal(12, firstReport.Done, firstReport.StopReason)
	env.target.Writer.Tasks = failingPurger{realPurger, "t00021"}
	env.Equal(9, env.resumeRun(firstReport.Run, noRateLimit).Done)

	env.target.Writer.Tasks = realPurger
	lastReport := env.resumeRun(firstReport.Run, noRateLimit)
	env.Equal(actions.Totals{Done: 9}, lastReport.Totals)
	env.False(lastReport.Resumable)
	env.Empty(env.listRowKeys())
	env.requireSingleOutcomePerID(firstReport.Run, 30, 0)
}

// simulateCrash runs plan, then restores its plan file and removes the last lostLineCount lines of the journal.
func (e *testEnv) simulateCrash(plan *actions.Plan, lostLineCount int) {
	e.runPlan(plan, noRateLimit)
	e.NoError(plan.Save(filepath.Join(e.target.StateDir, "runs", plan.ID+".plan")))
	path := journal.New(e.target.StateDir).Path
	journalBytes, err := os.ReadFile(path)
	e.NoError(err)
	lines := slices.Collect(strings.Lines(string(journalBytes)))
	e.NoError(os.WriteFile(path, []byte(strings.Join(lines[:len(lines)-lostLineCount], "")), 0o600))
}

func TestResumeAfterCommitCountsTasksAsDone(t *testing.T) {
	for lostLineCount := 1; lostLineCount <= 3; lostLineCount++ { // the records End, Outcome skipped and Outcome done
		env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
		env.insertOrphans(3)
		purgePlan := env.createPlan(verbs.PurgeTasks{IDs: []string{"t00000", "t00001", "t00002", "nonexistent"}})
		env.simulateCrash(purgePlan, lostLineCount)
		env.False(env.resumeRun(purgePlan.ID, noRateLimit).Resumable)
		env.requireSingleOutcomePerID(purgePlan.ID, 3, 1)

		restorePlan := env.createPlan(verbs.Restore{Archive: purgePlan.ID})
		env.simulateCrash(restorePlan, min(lostLineCount, 2))
		env.resumeRun(restorePlan.ID, noRateLimit)
		env.requireSingleOutcomePerID(restorePlan.ID, 3, 0)
	}
}

func TestCancelledRunReportsEveryIDAndIsResumable(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(30)
	ctx, cancel := context.WithCancel(t.Context())
	var estimatedRemaining time.Duration
	plan := env.createPlan(orphanPurge)
	onProgress := func(progress actions.Progress) {
		if progress.Done == 0 || ctx.Err() != nil {
			return
		}
		estimatedRemaining = progress.Remaining
		activePlan, err := env.newExecutor().LoadUnfinishedRun(plan.ID, verbs.Decode)
		env.NoError(err)
		_, err = env.newExecutor().Run(ctx, activePlan, actions.Confirmation{}, noRateLimit)
		env.ErrorContains(err, "is still in progress")
		cancel()
	}
	options := actions.RunOptions{Rate: 2, OnProgress: onProgress}
	report, err := env.newExecutor().Run(ctx, plan, actions.Confirmation{}, options)
	env.NoError(err)
	env.Equal(actions.Totals{Done: 3, Skipped: 27}, report.Totals, "Rate must not split a task group")
	env.GreaterOrEqual(estimatedRemaining, 27*time.Second/2)
	env.True(report.Resumable)

	remainingPlan, err := env.newExecutor().LoadUnfinishedRun(report.Run, verbs.Decode)
	env.NoError(err)
	report = env.runPlan(remainingPlan, noRateLimit)
	env.Equal(actions.Totals{Done: 27}, report.Totals)
	env.False(report.Resumable)
	env.Equal(30, env.listRuns()[0].Counts[datasource.OutcomeDone])
	env.Equal(30, env.restoreArchive(report.Run).Done)
}
