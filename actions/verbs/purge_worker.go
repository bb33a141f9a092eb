package verbs

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"bpmtop/actions"
	"bpmtop/actions/archive"
	"bpmtop/datasource"
)

// The batch size is adjusted after each batch, so that a transaction lasts about targetTransactionTime.
const (
	targetTransactionTime = 200 * time.Millisecond
	initialPurgeBatchSize = 100
	maxPurgeBatchSize     = 2000
)

// describePurge sets plan.Effects to effects, and appends an archive note or, if noArchive is true, a warning.
func describePurge(plan *actions.Plan, effects string, noArchive bool) {
	plan.Effects = effects
	if noArchive {
		plan.Warnf("There is no archive: these rows cannot be restored.")
	} else {
		plan.Effects += " The rows are archived first, and bpmtop restore puts them back."
	}
}

func getArchiveRoot(target *actions.Target) string { return filepath.Join(target.StateDir, "archives") }

// readOrigin returns the archive.Origin of target, with the database identity that purger reads.
func readOrigin(ctx context.Context, target *actions.Target, purger datasource.Purger) (archive.Origin, error) {
	identity, err := purger.ReadIdentity(ctx)
	return archive.Origin{Target: target.Name, Address: target.Address, Identity: identity}, err
}

// purgeWorker deletes and archives tasks or audit rows. Without a rate limit it runs two transactions at a time.
type purgeWorker struct {
	*actions.Run
	purger          datasource.Purger
	selection       datasource.PurgeSelection
	archiveBatch    datasource.ArchiveFunc
	transactionSize int
}

func newPurgeWorker(
	ctx context.Context, run *actions.Run, purger datasource.Purger, selection datasource.PurgeSelection,
	noArchive bool,
) (actions.Worker, error) {
	worker := &purgeWorker{Run: run, purger: purger, selection: selection, transactionSize: initialPurgeBatchSize}
	if noArchive || run.Plan.Count == 0 {
		return worker, nil
	}
	origin, err := readOrigin(ctx, run.Target, purger)
	if err != nil {
		return nil, err
	}
	run.ArchiveDir = filepath.Join(getArchiveRoot(run.Target), run.Plan.ID)
	writer, err := archive.Create(run.ArchiveDir, origin)
	worker.archiveBatch = writer.WritePart
	return worker, err
}

func (w *purgeWorker) BatchSize() int {
	if w.Limiter.IsUnlimited() {
		return 2 * w.transactionSize
	}
	return w.transactionSize
}

func (*purgeWorker) Finish(context.Context) error { return nil }

func (w *purgeWorker) RunBatch(ctx context.Context, batch []actions.Step) error {
	if err := w.LogIntent(ctx, actions.ListIDs(batch)); err != nil {
		return err
	}
	startedAt := time.Now()
	var group errgroup.Group
	var secondResults []actions.Result
	splitIndex := findSplitIndex(batch)
	if w.Limiter.IsUnlimited() && splitIndex >= initialPurgeBatchSize/2 {
		secondHalf := batch[splitIndex:]
		group.Go(func() (err error) { secondResults, err = w.purgeSteps(ctx, secondHalf); return err })
		batch = batch[:splitIndex]
	}
	results, err := w.purgeSteps(ctx, batch)
	err = cmp.Or(err, group.Wait())
	targetBatchSize := int(int64(len(batch)) * int64(targetTransactionTime) / int64(time.Since(startedAt)+1))
	w.transactionSize = max(1, min(targetBatchSize, 2*w.transactionSize, maxPurgeBatchSize))
	return cmp.Or(err, w.FinalizeResults(append(results, secondResults...)))
}

// purgeSteps purges batch. On ErrRowLocked or ErrBatchTooLarge it bisects batch to isolate the failing group.
func (w *purgeWorker) purgeSteps(ctx context.Context, batch []actions.Step) ([]actions.Result, error) {
	results, err := w.purger.Purge(ctx, w.selection, actions.ListIDs(batch), w.archiveBatch)
	if !errors.Is(err, datasource.ErrRowLocked) && !errors.Is(err, datasource.ErrBatchTooLarge) {
		return results, err
	}
	splitIndex := findSplitIndex(batch)
	if splitIndex == 0 {
		return actions.NewResults(actions.ListIDs(batch), datasource.OutcomeFailed, err.Error()), nil
	}
	results, err = w.purgeSteps(ctx, batch[:splitIndex])
	if err != nil {
		untriedResults := actions.NewResults(actions.ListIDs(batch[splitIndex:]), datasource.OutcomeFailed, err.Error())
		return append(results, untriedResults...), err
	}
	secondResults, err := w.purgeSteps(ctx, batch[splitIndex:])
	return append(results, secondResults...), err
}

// findSplitIndex returns the group boundary nearest the middle of batch, or 0 if there is none.
func findSplitIndex(batch []actions.Step) int {
	for offset := 0; offset <= len(batch)/2; offset++ {
		for _, splitIndex := range []int{len(batch)/2 + offset, len(batch)/2 - offset} {
			if splitIndex > 0 && splitIndex < len(batch) && !batch[splitIndex].InSameGroup(batch[splitIndex-1]) {
				return splitIndex
			}
		}
	}
	return 0
}
