// Package follow looks up a run's keys in the engine's tables, to report the instance state for each request.
package follow

import (
	"context"
	"maps"
	"slices"
	"sync"

	"bpmtop/actions/inject/result"
	"bpmtop/datasource"
)

const (
	// MaxKeys limits the memory use and query count of a large run. Additional keys are counted but not looked up.
	MaxKeys        = 100_000
	queryBatchSize = 1000
)

// Reader queries the engine instances that match keys and started within window.
type Reader interface {
	FindInstancesByKey(
		ctx context.Context, keys datasource.KeyMatch, window datasource.Window,
	) (map[string][]datasource.Instance, error)
}

// Follower tracks the instances of one run. AddKey is safe for concurrent use; PollInstances is not.
type Follower struct {
	reader Reader
	field  string
	window datasource.Window

	mu            sync.Mutex
	acceptedCount int64
	newKeys       []string

	// pendingKeys contains the keys whose instances may still change state.
	pendingKeys map[string]keyState
	closedKeys  map[string]keyState
}

type keyState struct {
	acceptedCount int
	instances     []datasource.Instance
}

// Snapshot holds the instance counts and the corresponding instance IDs and keys.
type Snapshot struct {
	result.EngineCounts
	CompletedIDs, FailedIDs, OpenIDs []string
	MissingKeys                      []string
}

// New returns a Follower that matches keys against field, among the instances started in window.
func New(reader Reader, field string, window datasource.Window) *Follower {
	return &Follower{
		reader: reader, field: field, window: window, pendingKeys: map[string]keyState{},
		closedKeys: map[string]keyState{},
	}
}

// AddKey registers key, the correlation value of a conversation whose first request succeeded.
func (f *Follower) AddKey(key []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.acceptedCount++
	if f.acceptedCount <= MaxKeys {
		f.newKeys = append(f.newKeys, string(key))
	}
}

// PollInstances queries the pending keys. If a query fails, the snapshot has the previous counts and Error is set.
func (f *Follower) PollInstances(ctx context.Context) Snapshot {
	f.mu.Lock()
	acceptedCount, newKeys := f.acceptedCount, f.newKeys
	f.newKeys = nil
	f.mu.Unlock()
	for _, key := range newKeys {
		state, isPending := f.pendingKeys[key]
		if !isPending {
			state = f.closedKeys[key]
			delete(f.closedKeys, key)
		}
		state.acceptedCount++
		f.pendingKeys[key] = state
	}
	err := f.queryPendingKeys(ctx)
	snapshot := f.buildSnapshot()
	snapshot.Accepted = acceptedCount
	if err != nil {
		snapshot.Error = err.Error()
	}
	return snapshot
}

func (f *Follower) queryPendingKeys(ctx context.Context) error {
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(f.pendingKeys)), queryBatchSize) {
		match := datasource.KeyMatch{Field: f.field, Values: keys}
		instancesByKey, err := f.reader.FindInstancesByKey(ctx, match, f.window)
		if err != nil {
			return err
		}
		for _, key := range keys {
			state := keyState{f.pendingKeys[key].acceptedCount, removeChildInstances(instancesByKey[key])}
			f.pendingKeys[key] = state
			if len(state.instances) >= state.acceptedCount && !slices.ContainsFunc(state.instances, isOpenInstance) {
				f.closedKeys[key] = state
				delete(f.pendingKeys, key)
			}
		}
	}
	return nil
}

func isOpenInstance(instance datasource.Instance) bool {
	return instance.State.Class.IsOpen() || instance.State.Class == datasource.Unknown
}

// removeChildInstances removes the instances that inherited the key from a parent instance.
func removeChildInstances(instances []datasource.Instance) []datasource.Instance {
	instanceIDs, hasRoot := map[string]bool{}, false
	for _, instance := range instances {
		instanceIDs[instance.ID] = true
		hasRoot = hasRoot || instance.ParentID == ""
	}
	return slices.DeleteFunc(instances, func(instance datasource.Instance) bool {
		return instance.ParentID != "" && (hasRoot || instanceIDs[instance.ParentID])
	})
}

func (f *Follower) buildSnapshot() Snapshot {
	snapshot, durations := Snapshot{EngineCounts: result.EngineCounts{Field: f.field}}, result.NewHistogram()
	for _, statesByKey := range []map[string]keyState{f.closedKeys, f.pendingKeys} {
		for key, state := range statesByKey {
			snapshot.Followed += int64(state.acceptedCount)
			missingCount := state.acceptedCount - len(state.instances)
			if missingCount > 0 {
				snapshot.Missing += int64(missingCount)
				snapshot.MissingKeys = append(snapshot.MissingKeys, key)
			}
			for _, instance := range state.instances {
				snapshot.addInstance(instance, durations)
			}
		}
	}
	snapshot.Completed = int64(len(snapshot.CompletedIDs))
	snapshot.Failed = int64(len(snapshot.FailedIDs))
	snapshot.Open = int64(len(snapshot.OpenIDs))
	snapshot.Created = snapshot.Completed + snapshot.Failed + snapshot.Open
	snapshot.Duration = durations.Latency()
	slices.Sort(snapshot.MissingKeys)
	return snapshot
}

func (s *Snapshot) addInstance(instance datasource.Instance, durations result.Histogram) {
	switch {
	case instance.State.Class == datasource.Completed:
		s.CompletedIDs = append(s.CompletedIDs, instance.ID)
		if !instance.Started.IsZero() && !instance.Ended.IsZero() {
			durations.Add(instance.Ended.Sub(instance.Started))
		}
	case isOpenInstance(instance):
		s.OpenIDs = append(s.OpenIDs, instance.ID)
		if instance.State.Class == datasource.Troubled {
			s.Troubled++
		}
	default:
		s.FailedIDs = append(s.FailedIDs, instance.ID)
	}
}

// IsFinal reports whether the counts can change only through operator action.
func (s Snapshot) IsFinal() bool { return s.Error == "" && s.Missing == 0 && s.Open == s.Troubled }
