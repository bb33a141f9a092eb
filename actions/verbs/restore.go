package verbs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"bpmtop/actions"
	"bpmtop/actions/archive"
	"bpmtop/actions/purge"
	"bpmtop/datasource"
)

const reasonNotCommitted = "the purge that archived this copy was rolled back, so the copy may be out of date"

// Restore is the verb that reinserts the rows of a purge archive.
type Restore struct {
	// Archive is the archive directory, or the id of the run that wrote the archive.
	Archive string `json:"archive,omitempty"`
	// AllowOtherDatabase disables the check that the archive was created from the target's database.
	AllowOtherDatabase bool `json:"other_database,omitempty"`
}

// Name implements actions.Verb.
func (Restore) Name() actions.Action { return "restore" }

// Traits implements actions.Verb.
func (Restore) Traits(target *actions.Target) actions.Traits {
	if target.Writer.Tasks == nil && target.Writer.Audit != nil {
		return PurgeAudit{}.Traits(target)
	}
	return PurgeTasks{}.Traits(target)
}

// Validate implements actions.Verb.
func (v Restore) Validate() error {
	if strings.TrimSpace(v.Archive) == "" {
		return actions.RejectedError("restore requires an archive directory or a run id")
	}
	return nil
}

// Describe implements actions.Verb.
func (v Restore) Describe() string {
	clauses := description{"from " + v.Archive}
	clauses.addPartIf(v.AllowOtherDatabase, "of any database")
	return clauses.String()
}

// restorer reads an archive for one target.
type restorer struct {
	Restore
	purger datasource.Purger
	origin archive.Origin // identifies the target's database
}

// newRestorer returns a restorer with the task Purger or the audit Purger of target. No engine has both.
func (v Restore) newRestorer(ctx context.Context, target *actions.Target) (restorer, error) {
	purger := cmp.Or(target.Writer.Tasks, target.Writer.Audit)
	origin, err := readOrigin(ctx, target, purger)
	return restorer{Restore: v, purger: purger, origin: origin}, err
}

// readPart reads the archive part name. It returns a RejectedError if the part is from another database.
func (r restorer) readPart(name string) (archive.Part, error) {
	part, err := archive.ReadPart(r.Archive, name)
	const remedy = "add --other-database to restore it here"
	switch {
	case err != nil || r.AllowOtherDatabase || part.IsSameDatabase(r.origin):
		return part, err
	case part.Identity == "":
		return part, actions.Rejectf("the archive is of target %s, not %s: %s", part.Target, r.origin.Target, remedy)
	}
	return part, actions.Rejectf("the archive is from another database, at %s (%s), and this is %s: %s",
		part.Address, part.Identity, r.origin.Identity, remedy)
}

// Plan implements actions.Verb.
func (v Restore) Plan(ctx context.Context, target *actions.Target, plan *actions.Plan) (err error) {
	dir := v.Archive
	if _, err := os.Stat(dir); err != nil && actions.IsRunID(dir) {
		dir = filepath.Join(getArchiveRoot(target), dir)
	}
	partNames, err := archive.ListParts(dir)
	if err != nil {
		return actions.Rejectf("archive %q is not an archive directory or the id of a purge run: %v", v.Archive, err)
	}
	if v.Archive, err = filepath.Abs(dir); err != nil {
		return err
	}
	plan.Verb = v
	plan.Effects = "Puts the archived rows back as they were, by SQL. What exists is left as it is."
	if len(partNames) == 0 {
		plan.Warnf("%s holds no archived rows.", dir)
	}
	if v.AllowOtherDatabase {
		plan.Warnf("The archive's database is not checked: its rows may belong to another installation.")
	}
	r, err := v.newRestorer(ctx, target)
	if err != nil {
		return err
	}
	isAborted := func(transactionID int64) (bool, error) { return r.purger.IsAborted(ctx, transactionID) }
	newerRuns, err := archive.FindNewerCopies(v.Archive, getArchiveRoot(target), r.origin, isAborted)
	if err != nil {
		return err
	}
	for _, name := range partNames {
		if err := r.planPart(ctx, plan, name, newerRuns); err != nil {
			return err
		}
	}
	return nil
}

// planPart adds to plan a step for each task of the part name. newerRuns is the result of archive.FindNewerCopies.
func (r restorer) planPart(ctx context.Context, plan *actions.Plan, name string, newerRuns map[string]string) error {
	part, err := r.readPart(name)
	if err != nil {
		return err
	}
	existingIDs, err := r.purger.FindExisting(ctx, part.Tasks)
	isAborted := false
	if err == nil && part.Identity == r.origin.Identity { // a transaction id is valid only in its own database
		isAborted, err = r.purger.IsAborted(ctx, part.TransactionID)
	}
	if err != nil {
		return err
	}
	previousCount := plan.Count
	for _, id := range part.Tasks {
		step := actions.Step{ID: id, GroupID: name}
		switch {
		case existingIDs[id]:
			step.SkipReason = datasource.ReasonAlreadyExists
		case newerRuns[id] != "":
			step.SkipReason = "run " + newerRuns[id] + " archived a newer copy: restore that run"
		case isAborted:
			step.SkipReason = reasonNotCommitted
		}
		if err := plan.AddStep(step); err != nil {
			return err
		}
	}
	if plan.Count > previousCount {
		for _, table := range part.Tables {
			plan.Tables = purge.AddCounts(plan.Tables, table.TableCount)
		}
	}
	return nil
}

type restoreWorker struct {
	*actions.Run
	restorer
}

// NewWorker implements actions.Verb.
func (v Restore) NewWorker(ctx context.Context, run *actions.Run) (actions.Worker, error) {
	r, err := v.newRestorer(ctx, run.Target)
	return restoreWorker{run, r}, err
}

// BatchSize returns 1, so that each batch is one step group, which corresponds to one archive part.
func (restoreWorker) BatchSize() int { return 1 }

func (restoreWorker) Finish(context.Context) error { return nil }

func (w restoreWorker) RunBatch(ctx context.Context, batch []actions.Step) error {
	part, err := w.readPart(batch[0].GroupID)
	if err != nil {
		return err
	}
	ids := actions.ListIDs(batch)
	if err := w.LogIntent(ctx, ids); err != nil {
		return err
	}
	results, err := w.purger.Restore(ctx, part.ArchiveBatch, ids)
	return cmp.Or(err, w.FinalizeResults(results))
}
