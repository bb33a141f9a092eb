package datasource

import (
	"cmp"
	"context"
	"time"
)

// NewSource wraps reader with a fallback for each optional interface of Source that it does not implement.
// If reader already implements Source, it is returned unchanged.
func NewSource(reader Reader) Source {
	if source, ok := reader.(Source); ok {
		return source
	}
	f := fallback{reader}
	return &partialSource{
		reader,
		selectReader[ClockReader](f), selectReader[HealthReader](f), selectReader[IncrementalCounter](f),
		selectReader[QueueCounter](f), selectReader[ReceivedCounter](f), selectReader[KeyReader](f),
		selectReader[TreeReader](f), selectReader[QueueReader](f), selectReader[TaskReader](f),
		selectReader[AuditTrailReader](f), selectReader[EventReader](f), selectReader[EventLogReader](f),
		selectReader[StatsReader](f), selectReader[BatchReader](f),
	}
}

type partialSource struct {
	Reader
	ClockReader
	HealthReader
	IncrementalCounter
	QueueCounter
	ReceivedCounter
	KeyReader
	TreeReader
	QueueReader
	TaskReader
	AuditTrailReader
	EventReader
	EventLogReader
	StatsReader
	BatchReader
}

// Info sets the default reason for each capability whose reader is missing.
func (s *partialSource) Info() Info {
	sourceInfo := s.Reader.Info()
	_, hasQueue := s.Reader.(QueueReader)
	_, hasTasks := s.Reader.(TaskReader)
	_, hasReceived := s.Reader.(ReceivedCounter)
	sourceInfo.Capabilities = sourceInfo.ResolveReasons(hasQueue, hasTasks, hasReceived)
	return sourceInfo
}

// selectReader returns the engine's implementation of the interface T, or fallbackReader if there is none.
func selectReader[T any](fallbackReader fallback) T {
	if reader, ok := fallbackReader.Reader.(T); ok {
		return reader
	}
	return any(fallbackReader).(T)
}

// fallback implements every optional interface. Its methods return an UnsupportedError unless documented otherwise.
type fallback struct{ Reader }

var _ Source = fallback{}

const (
	errNoIncrementalCounts UnsupportedError = "this engine does not support incremental counts"
	errNoTrees             UnsupportedError = "this engine has no call trees"
	errNoEvents            UnsupportedError = "this engine does not list starts and endings"
	errNoStats             UnsupportedError = "this engine has no statistics"
	errNoBatches           UnsupportedError = "this engine has no batches"
)

func (f fallback) resolveReasons() Capabilities { return f.Info().ResolveReasons(false, false, false) }

// ReadMaxClockLag returns Zone.MaxClockLag for the current time, without running a query.
func (f fallback) ReadMaxClockLag(context.Context, ClockEvidence, time.Duration) (time.Duration, error) {
	sourceInfo := f.Info()
	return sourceInfo.Zone.MaxClockLag(time.Now(), sourceInfo.StoresAbsoluteTimes), nil
}

// ReadHealth returns an empty Health. An engine whose reads can be stale or incomplete must implement HealthReader.
func (fallback) ReadHealth(context.Context) (Health, error) { return nil, nil }

func (fallback) SummarizeCounts(context.Context, CountQuery) (CountSummary, error) {
	return CountSummary{}, errNoIncrementalCounts
}

func (fallback) ListChanges(context.Context, CountQuery, time.Time) ([]Change, error) {
	return nil, errNoIncrementalCounts
}

// CountWithStuckItems returns no counts: without a recovery queue, no instance owns an item.
func (fallback) CountWithStuckItems(context.Context, CountQuery) ([]InstanceCount, error) {
	return nil, nil
}

func (f fallback) CountBacklog(context.Context, Scope) ([]BacklogCount, error) {
	return nil, UnsupportedError(f.resolveReasons().NoQueueReason)
}

func (f fallback) CountReceived(context.Context, CountQuery) ([]InstanceCount, error) {
	return nil, UnsupportedError(f.resolveReasons().NoReceivedReason)
}

func (fallback) FindInstancesByKey(context.Context, KeyMatch, Window) (map[string][]Instance, error) {
	return nil, UnsupportedError("this engine has no business keys")
}

func (fallback) ReadTree(context.Context, string) (Tree, error) { return Tree{}, errNoTrees }

func (fallback) ListTreeMembers(context.Context, []string) ([]Instance, error) {
	return nil, errNoTrees
}

func (f fallback) ListRecoveryItems(context.Context, RecoveryItemFilter, Page) (List[RecoveryItem], error) {
	return List[RecoveryItem]{}, UnsupportedError(f.resolveReasons().NoQueueReason)
}

func (f fallback) ReadRecoveryItemDetail(context.Context, RecoveryItem) ([]Section, error) {
	return nil, UnsupportedError(f.resolveReasons().NoQueueReason)
}

func (f fallback) ListTasks(context.Context, TaskFilter, Page) (List[Task], error) {
	return List[Task]{}, UnsupportedError(f.resolveReasons().NoTasksReason)
}

func (f fallback) ReadAuditTrail(context.Context, string) (AuditTrail, error) {
	return AuditTrail{}, UnsupportedError(cmp.Or(f.Info().AuditTrailLimitation, "this engine has no audit trail"))
}

func (fallback) ListStarted(context.Context, EventFilter, Page) (List[Instance], error) {
	return List[Instance]{}, errNoEvents
}

func (fallback) ListEnded(context.Context, EventFilter, Page) (List[Instance], error) {
	return List[Instance]{}, errNoEvents
}

func (fallback) ListNonRunning(context.Context, Scope, Page) (List[Instance], error) {
	return List[Instance]{}, errNoEvents
}

func (fallback) ListLoggedEvents(context.Context, int64, int) ([]LoggedEvent, error) {
	return nil, UnsupportedError("this engine has no event log")
}

func (fallback) AggregateTimings(context.Context, TimingKind, Scope, Window) ([]Timing, error) {
	return nil, errNoStats
}

func (fallback) CountEnded(context.Context, CountQuery) ([]InstanceCount, error) {
	return nil, errNoStats
}

func (fallback) CountStartsByUser(context.Context, Scope, Window) ([]UserStartCount, error) {
	return nil, errNoStats
}

func (fallback) SumBatches(context.Context, Scope, Window) ([]BatchSum, error) {
	return nil, errNoBatches
}

func (fallback) ListBatchRows(context.Context, string, Window) ([]BatchRow, error) {
	return nil, errNoBatches
}
