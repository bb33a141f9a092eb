package datasource

import (
	"context"
	"time"
)

// Counter counts instances. The monitor derives all live counts from it.
type Counter interface {
	// CountInstances counts instances by bucket, process and state.
	CountInstances(ctx context.Context, query CountQuery) ([]InstanceCount, error)
	// CountNonRunning counts the open instances in any other state than CountCapabilities.RunningState.
	CountNonRunning(ctx context.Context, query CountQuery) ([]InstanceCount, error)
	// ReadStartTimeRange returns the start times of the oldest and the newest instance, zero if there is none.
	ReadStartTimeRange(ctx context.Context) (oldest, newest time.Time, err error)
	// CountCapabilities returns the index support of this installation. It does no I/O.
	CountCapabilities() CountCapabilities
}

// IncrementalCounter is required if CountCapabilities.Indexed is true.
type IncrementalCounter interface {
	// SummarizeCounts returns the subset of CountInstances, as of query.AsOf, that indexes alone can provide.
	SummarizeCounts(ctx context.Context, query CountQuery) (CountSummary, error)
	// ListChanges returns the instance starts and ends that match query and have a timestamp at or after since.
	ListChanges(ctx context.Context, query CountQuery, since time.Time) ([]Change, error)
}

// QueueCounter counts recovery items. It is required of a QueueReader.
type QueueCounter interface {
	// CountWithStuckItems counts the open instances that own a stuck or exhausted item.
	CountWithStuckItems(ctx context.Context, query CountQuery) ([]InstanceCount, error)
	// CountBacklog counts the recovery items by process and verdict.
	CountBacklog(ctx context.Context, scope Scope) ([]BacklogCount, error)
}

// ReceivedCounter counts inbound requests.
type ReceivedCounter interface {
	// CountReceived counts the messages that requested an instance start, by time of receipt.
	CountReceived(ctx context.Context, query CountQuery) ([]InstanceCount, error)
}

// CountCapabilities determines the monitor's polling strategy.
type CountCapabilities struct {
	// Indexed is true if indexes support ListChanges, ReadStartTimeRange and CountInstances of a time range.
	Indexed bool
	// StartIndexed is true if an index supports CountInstances without IncludeOlderOpen.
	StartIndexed bool
	// RunningState is the default state of an open instance.
	RunningState State
}

// CountQuery holds the parameters of the Counter methods.
type CountQuery struct {
	Scope
	Window Window
	// IncludeOlderOpen adds the open instances that started before the window, or at an unknown time.
	IncludeOlderOpen bool
	// BucketWidth is the width of a time bucket in the engine's zone. Zero puts the window in one bucket.
	BucketWidth time.Duration
	// MergeProcesses disables grouping by process, so InstanceCount.Process is zero.
	MergeProcesses bool
	// AsOf, if non-zero, counts the instances as of that time: later starts are excluded, and an instance that ended
	// later counts as Running. Any open instance may also be counted as Running.
	AsOf time.Time
	// AllHaveStartTime is true if the last CountInstances found no null start time. CountNonRunning and
	// CountWithStuckItems then skip an expensive search for such rows.
	AllHaveStartTime bool
	// ItemScope restricts the recovery items that CountWithStuckItems considers.
	ItemScope Scope
	// InstanceCache, if non-nil, caches the lookups of CountWithStuckItems by instance id.
	InstanceCache map[string]InstanceCount
}

// InstanceCount is the number of instances of one process and state that started in one bucket.
type InstanceCount struct {
	BucketStart time.Time // zero for instances that started before the window
	Process     Process
	State       State
	Count       int
	Newest      time.Time // maximum start time
}

// CountSummary is a cheap aggregate for detecting that the engine modified a window. It relies on the engine migrating
// only open instances.
type CountSummary struct {
	Total int
	// Mutable counts the open instances, as Running, and those in a state that can be assigned after the end.
	Mutable []InstanceCount
}

// ChangeResolution is the resolution of Change.Time.
const ChangeResolution = 250 * time.Millisecond

// Change is a number of instances that started in State or, if Ended is true, ended in State.
type Change struct {
	InstanceCount
	Time  time.Time
	Ended bool
}

// BacklogCount is the number of recovery items of one process with one verdict.
type BacklogCount struct {
	Process        Process
	Verdict        Verdict
	Count          int
	Oldest, Newest time.Time
}
