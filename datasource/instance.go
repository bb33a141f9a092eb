package datasource

import (
	"context"
	"time"
)

// Instance is one execution of a process. Absent values are zero.
type Instance struct {
	ID          string
	Process     Process
	Revision    string
	State       State
	Title       string // instance title or business key
	ParentID    string // id of the caller, which may be a purged instance or an external client
	FlowID      string // id shared by the members of one call tree
	StepOwnerID string // in a tree, non-empty if this node is a step of the instance with that id
	Started     time.Time
	Ended       time.Time
}

// Age returns the duration from Started to Ended, or to now for an open instance. It is zero if unknown.
func (i Instance) Age(now time.Time) time.Duration {
	end := i.Ended
	if i.State.Class.IsOpen() {
		end = now
	}
	if i.Started.IsZero() || end.IsZero() {
		return 0
	}
	return max(0, end.Sub(i.Started))
}

// InstanceFilter selects the instances that match all of its non-zero fields.
type InstanceFilter struct {
	Scope
	Window Window
	// OnlyOlderOpen selects, instead of the window's instances, the open ones that started before it or at an
	// unknown time.
	OnlyOlderOpen bool
	EndedBefore   time.Time
	Ended         Window
	States        []string
	Classes       []Class
	OnlyRoots     bool
	// Search matches an id or an engine key exactly, or a substring of the title case-insensitively.
	Search string
	// ExactMatchIgnoresWindow includes exact matches of Search that are outside Window.
	ExactMatchIgnoresWindow bool
	IDs                     []string
	Keys                    KeyMatch
}

// KeyMatch selects instances by values that the client supplied at start.
type KeyMatch struct {
	// Field names the key, such as "title" or "conversation". If empty, the engine's first key is used.
	Field  string
	Values []string
}

// InstanceReader lists instances.
type InstanceReader interface {
	// ListInstances returns a page of matches by descending start time, nulls last, exact filter.Search matches first.
	ListInstances(ctx context.Context, filter InstanceFilter, page Page) (List[Instance], error)
	// ReadInstanceDetail reads engine-specific details, such as the instance's wait states.
	ReadInstanceDetail(ctx context.Context, id string) ([]Section, error)
}

// KeyReader finds instances by business key.
type KeyReader interface {
	// FindInstancesByKey returns the instances in window for each of keys.Values. Values with no match are omitted.
	FindInstancesByKey(ctx context.Context, keys KeyMatch, window Window) (map[string][]Instance, error)
}

// Section is a table of engine-specific attributes in a detail view.
type Section struct {
	Title     string
	Columns   []string
	Rows      [][]Cell
	Truncated bool  // rows were omitted
	Err       error // read error of this section; other sections are unaffected
}

// Cell is one value of a Section: Time if it is non-zero, and otherwise Text.
type Cell struct {
	Text string
	Time time.Time
}
