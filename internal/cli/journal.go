package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/actions/journal"
	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

func (a *app) newJournalCommand() *cobra.Command {
	return &cobra.Command{
		Use: "journal [RUN]", GroupID: groupRead, Args: cobra.MaximumNArgs(1),
		Short: "List the journal's runs, or the outcome of each id in one run",
		RunE: func(_ *cobra.Command, args []string) error {
			t, err := a.loadJournalTarget()
			if err != nil {
				return err
			}
			output := a.newOutput(cmp.Or(t.EngineZone.Location, time.Local))
			defer a.printZoneNote(output)
			if len(args) == 1 {
				return writeRun(output, journal.New(t.EffectiveStateDir()), args[0])
			}
			return a.writeRuns(output, journal.New(t.EffectiveStateDir()))
		},
	}
}

// loadJournalTarget returns the zero Target if none is selected, because the journal requires no target.
func (a *app) loadJournalTarget() (config.Target, error) {
	loadedConfig, err := a.loadConfig()
	if err != nil {
		return config.Target{}, err
	}
	t, err := loadedConfig.Target(a.flags.targetName)
	if a.flags.targetName == "" {
		return t, nil
	}
	return t, wrapUsageError(err)
}

func (a *app) writeRuns(output view.Output, runJournal journal.Journal) error {
	runs, damagedCount, err := runJournal.SummarizeRuns("")
	if err != nil {
		return err
	}
	if damagedCount > 0 {
		a.printNote("%s has %s truncated by a crash or a full disk.", runJournal.Path,
			format.Plural(damagedCount, "line"))
	}
	if a.flags.targetName != "" {
		runs = slices.DeleteFunc(runs, func(r *journal.Run) bool { return r.BeginRecord.Target != a.flags.targetName })
	}
	return view.Write(output, journalColumns, view.IterateRows(runs))
}

var journalColumns = slices.Concat(
	[]view.Column[*journal.Run]{
		newRunTextColumn("run", view.Always, func(r *journal.Run) string { return r.BeginRecord.Run }),
		{Name: "time", Value: func(r *journal.Run) view.Value {
			return view.Time(r.BeginRecord.Time.Truncate(time.Millisecond))
		}},
		newRunTextColumn("user", view.Always, func(r *journal.Run) string { return r.BeginRecord.User }),
		newRunTextColumn("host", view.OnlyInExports, func(r *journal.Run) string { return r.BeginRecord.Host }),
		newRunTextColumn("target", view.Always, func(r *journal.Run) string { return r.BeginRecord.Target }),
		newRunTextColumn("action", view.Always, func(r *journal.Run) string { return r.BeginRecord.Action }),
		newRunTextColumn("status", view.Always, getRunStatus),
	},
	newOutcomeColumns(datasource.OutcomeDone, datasource.OutcomeQueued, datasource.OutcomeSkipped,
		datasource.OutcomeFailed, datasource.OutcomeUnknown),
	[]view.Column[*journal.Run]{
		newRunTextColumn("what", view.Always, func(r *journal.Run) string { return r.BeginRecord.Selection }),
		newRunTextColumn("reason", view.IfPresent, func(r *journal.Run) string { return r.BeginRecord.Reason }),
		newRunTextColumn("min_age", view.IfPresent, func(r *journal.Run) string { return r.BeginRecord.MinAge }),
		newRunTextColumn("stopped", view.OnlyInExports, func(r *journal.Run) string { return r.EndRecord.Reason }),
		newRunTextColumn("archive", view.OnlyInExports, func(r *journal.Run) string { return r.BeginRecord.Archive }),
	})

func newRunTextColumn(
	name string, visibility view.Visibility, getText func(*journal.Run) string,
) view.Column[*journal.Run] {
	getValue := func(r *journal.Run) view.Value { return view.Text(getText(r)) }
	return view.Column[*journal.Run]{Name: name, Visibility: visibility, Value: getValue}
}

func getRunStatus(r *journal.Run) string {
	switch {
	case r.EndRecord.Event == "":
		return "unfinished"
	case r.EndRecord.Reason != "":
		return "stopped"
	}
	return "finished"
}

func newOutcomeColumns(outcomes ...datasource.Outcome) (columns []view.Column[*journal.Run]) {
	for _, outcome := range outcomes {
		getCount := func(r *journal.Run) view.Value { return view.Int(getOutcomeCounts(r)[outcome]) }
		columns = append(columns, view.Column[*journal.Run]{Name: string(outcome), Value: getCount})
	}
	return columns
}

// getOutcomeCounts reads a load run's counts from its summary, because its requests have no journal records.
func getOutcomeCounts(r *journal.Run) map[datasource.Outcome]int {
	var loadSummary actions.LoadSummary
	if r.BeginRecord.Action != string(actions.Inject) || json.Unmarshal(r.EndRecord.Summary, &loadSummary) != nil {
		return r.Counts
	}
	return map[datasource.Outcome]int{
		datasource.OutcomeDone: loadSummary.OK, datasource.OutcomeFailed: loadSummary.Failed,
		datasource.OutcomeUnknown: loadSummary.Unknown,
	}
}

// outcomeEntry is one id of an Outcome record.
type outcomeEntry struct {
	id string
	*journal.Record
}

var entryColumns = []view.Column[outcomeEntry]{
	{Name: "id", Value: func(e outcomeEntry) view.Value { return view.Text(e.id) }},
	{Name: "action", Value: func(e outcomeEntry) view.Value { return view.Text(e.Action) }},
	{Name: "outcome", Value: func(e outcomeEntry) view.Value { return view.Text(e.Outcome) }},
	{Name: "reason", Value: func(e outcomeEntry) view.Value { return view.Text(e.Reason) }},
	{Name: "time", Value: func(e outcomeEntry) view.Value { return view.Time(e.Time.Truncate(time.Millisecond)) }},
}

var errStopIteration = errors.New("iteration stopped by the consumer")

// writeRun lists the outcomes of run id in journal order, followed by the ids that have no outcome.
func writeRun(output view.Output, runJournal journal.Journal, id string) error {
	runs, _, err := runJournal.SummarizeRuns(id)
	if err != nil {
		return err
	}
	if len(runs) == 0 || id == "" {
		return usageErrorf("%s has no run %q", runJournal.Path, id)
	}
	pendingRecord := runs[0].LastPosition
	pendingRecord.Event, pendingRecord.IDs = journal.Outcome, runs[0].PendingIDs
	pendingRecord.Outcome, pendingRecord.Reason = datasource.OutcomeUnknown, "it is under way, or the run was cut off"
	return view.Write(output, entryColumns, func(yield func(outcomeEntry, error) bool) {
		visitRecord := func(record journal.Record) error {
			for _, id := range record.IDs {
				if record.Event == journal.Outcome && !yield(outcomeEntry{id: id, Record: &record}, nil) {
					return errStopIteration
				}
			}
			return nil
		}
		if _, err := runJournal.Read(id, visitRecord); err == nil {
			_ = visitRecord(pendingRecord) // its only error is errStopIteration
		} else if !errors.Is(err, errStopIteration) {
			yield(outcomeEntry{}, err)
		}
	})
}
