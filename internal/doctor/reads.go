package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlsource"
)

const (
	sampleWindowDuration = 5 * time.Minute
	// placeholderID is used as the id or key when the source has no sample row.
	placeholderID = "0"
)

var samplePage = datasource.Page{Limit: 10}

// listReadChecks returns a check for every read method of datasource.Source, as TestEveryReadMethodIsChecked verifies.
func (v *diagnosticRun) listReadChecks() []check {
	s, now := v.source, v.now()
	window := datasource.Window{Since: now.Add(-sampleWindowDuration), Until: now}
	countQuery := datasource.CountQuery{Window: window, IncludeOlderOpen: true, BucketWidth: time.Minute, AsOf: now}
	eventFilter := datasource.EventFilter{Since: window.Since}
	readTimings := func(ctx context.Context, timingKind datasource.TimingKind) ([]datasource.Timing, error) {
		return s.AggregateTimings(ctx, timingKind, datasource.Scope{}, window)
	}
	return []check{
		{"health", v.checkHealth},
		newReadCheck("clock lag", func(ctx context.Context, evidence datasource.ClockEvidence) (time.Duration, error) {
			return s.ReadMaxClockLag(ctx, evidence, 0)
		}, datasource.EvidenceIndexed),
		newReadCheck("counts", s.CountInstances, countQuery),
		newReadCheck("outline of the counts", s.SummarizeCounts, countQuery),
		newReadCheck("latest changes", func(ctx context.Context, q datasource.CountQuery) ([]datasource.Change, error) {
			return s.ListChanges(ctx, q, window.Since)
		}, countQuery),
		newReadCheck("suspended counts", s.CountNonRunning, countQuery),
		newReadCheck("troubled counts", s.CountWithStuckItems, countQuery),
		newReadCheck("received counts", s.CountReceived, countQuery),
		newReadCheck("queue counts", s.CountBacklog, datasource.Scope{}),
		{"instances", v.sampleInstance},
		newListCheck("older instances", s.ListInstances,
			datasource.InstanceFilter{Window: window, OnlyOlderOpen: true}),
		newListCheck("running roots", s.ListInstances, datasource.InstanceFilter{Window: window, OnlyRoots: true,
			Classes: []datasource.Class{datasource.Running}}),
		newListCheck("troubled instances", s.ListInstances,
			datasource.InstanceFilter{Window: window, Classes: []datasource.Class{datasource.Troubled}}),
		newListCheck("search", s.ListInstances,
			datasource.InstanceFilter{Window: window, Search: placeholderID, ExactMatchIgnoresWindow: true}),
		{"keys", func(ctx context.Context) (Finding, error) { return Finding{}, v.readKeys(ctx, window) }},
		{"instance detail", func(ctx context.Context) (Finding, error) {
			return Finding{}, findSectionError(s.ReadInstanceDetail(ctx, v.getSampleID()))
		}},
		newSampleCheck(v, "tree", s.ReadTree),
		newSampleCheck(v, "forest", func(ctx context.Context, id string) ([]datasource.Instance, error) {
			return s.ListTreeMembers(ctx, []string{id})
		}),
		newSampleCheck(v, "trail", s.ReadAuditTrail),
		{"recovery queue", v.sampleItems},
		{"item detail", v.readItemDetails},
		newListCheck("tasks", s.ListTasks, datasource.TaskFilter{}),
		newListCheck("orphaned tasks", s.ListTasks, datasource.TaskFilter{Window: window, Orphaned: true}),
		newReadCheck("ended counts", s.CountEnded, datasource.CountQuery{Window: window, BucketWidth: time.Minute}),
		newReadCheck("starters", func(ctx context.Context, w datasource.Window) ([]datasource.UserStartCount, error) {
			return s.CountStartsByUser(ctx, datasource.Scope{}, w)
		}, window),
		newReadCheck("instance timings", readTimings, datasource.TimingInstances),
		newReadCheck("task timings", readTimings, datasource.TimingTasks),
		newReadCheck("activity timings", readTimings, datasource.TimingActivities),
		newReadCheck("open ages", readTimings, datasource.TimingOpenAge),
		newReadCheck("batch sums", func(ctx context.Context, w datasource.Window) ([]datasource.BatchSum, error) {
			return s.SumBatches(ctx, datasource.Scope{}, w)
		}, window),
		newReadCheck("batch rows", func(ctx context.Context, key string) ([]datasource.BatchRow, error) {
			return s.ListBatchRows(ctx, key, window)
		}, placeholderID),
		newListCheck("start events", s.ListStarted, eventFilter),
		newListCheck("end events", s.ListEnded, eventFilter),
		newListCheck("suspension events", s.ListNonRunning, datasource.Scope{}),
		newReadCheck("announced events", func(ctx context.Context, afterID int64) ([]datasource.LoggedEvent, error) {
			return s.ListLoggedEvents(ctx, afterID, samplePage.Limit)
		}, 0),
	}
}

// checkHealth returns a Warning if the source reports a health problem, since the executor then rejects writes.
func (v *diagnosticRun) checkHealth(ctx context.Context) (Finding, error) {
	health, err := v.source.ReadHealth(ctx)
	if len(health) == 0 {
		return Finding{}, err
	}
	return Finding{Status: Warning, Detail: health.String()}, err
}

func newReadCheck[A, R any](name string, readValue func(context.Context, A) (R, error), argument A) check {
	return check{name, func(ctx context.Context) (Finding, error) {
		_, err := readValue(ctx, argument)
		return Finding{}, err
	}}
}

func newListCheck[F, R any](
	name string, readValue func(context.Context, F, datasource.Page) (R, error), filter F,
) check {
	return newReadCheck(name, func(ctx context.Context, filter F) (R,
		error) {
		return readValue(ctx, filter, samplePage)
	}, filter)
}

func newSampleCheck[R any](run *diagnosticRun, name string, readValue func(context.Context, string) (R, error)) check {
	return check{name, func(ctx context.Context) (Finding, error) {
		_, err := readValue(ctx, run.getSampleID())
		if errors.Is(err, datasource.ErrNotFound) {
			return Finding{Status: Skipped, Detail: "there is no instance to try it on"}, nil
		}
		return Finding{}, err
	}}
}

func (v *diagnosticRun) getSampleID() string { return cmp.Or(v.sampledInstance.ID, placeholderID) }

func (v *diagnosticRun) sampleInstance(ctx context.Context) (Finding, error) {
	instances, err := v.source.ListInstances(ctx, datasource.InstanceFilter{}, samplePage)
	if len(instances.Rows) > 0 {
		v.sampledInstance = instances.Rows[0]
	}
	return Finding{}, err
}

func (v *diagnosticRun) readKeys(ctx context.Context, window datasource.Window) error {
	keys := []sqlsource.BusinessKey{{}} // an empty name selects the default key
	if v.sqlSource != nil {
		keys = v.sqlSource.Mapping.Instances[0].Keys
	}
	for _, key := range keys {
		if _, err := v.source.FindInstancesByKey(ctx,
			datasource.KeyMatch{Field: key.Name, Values: []string{placeholderID}}, window); err != nil {
			return err
		}
	}
	return nil
}

// sampleItems stores one recovery item of each kind, since each kind has its own detail query.
func (v *diagnosticRun) sampleItems(ctx context.Context) (Finding, error) {
	itemPage, err := v.source.ListRecoveryItems(ctx, datasource.RecoveryItemFilter{}, datasource.Page{Limit: 100})
	for _, item := range itemPage.Rows {
		if !slices.ContainsFunc(v.sampledItems, func(sampledItem datasource.RecoveryItem) bool {
			return sampledItem.Kind == item.Kind && sampledItem.Relation == item.Relation
		}) {
			v.sampledItems = append(v.sampledItems, item)
		}
	}
	return Finding{}, err
}

func (v *diagnosticRun) readItemDetails(ctx context.Context) (Finding, error) {
	if len(v.sampledItems) == 0 {
		return Finding{Status: Skipped, Detail: "there is no item to try it on"}, nil
	}
	for _, item := range v.sampledItems {
		if err := findSectionError(v.source.ReadRecoveryItemDetail(ctx, item)); err != nil {
			return Finding{}, err
		}
	}
	return Finding{}, nil
}

func findSectionError(sections []datasource.Section, err error) error {
	for _, section := range sections {
		err = cmp.Or(err, section.Err)
	}
	return err
}
