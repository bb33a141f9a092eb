package datasource

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Verdict is the status of a recovery item. Stuck and Exhausted items require an operator.
type Verdict string

// These constants are the values of RecoveryItem.Verdict.
const (
	InFlight  Verdict = "in-flight" // younger than its minimum age, or the engine is still retrying
	Stuck     Verdict = "stuck"
	Exhausted Verdict = "exhausted" // the engine has no retries left
)

// InstanceRelation is the relation between a recovery item and its InstanceID.
type InstanceRelation string

// These constants are the values of RecoveryItem.Relation.
const (
	RelationOwner  InstanceRelation = "own"
	RelationCaller InstanceRelation = "caller" // the item requests a new instance, and InstanceID sent it
	RelationNone   InstanceRelation = "none"
)

// RecoveryItem is one entry of the recovery queue.
type RecoveryItem struct {
	ID             string
	Kind           string // engine-specific, such as invoke, callback or job
	Process        Process
	Revision       string
	InstanceID     string
	Relation       InstanceRelation
	Since          time.Time
	Verdict        Verdict
	Cause          string // error text; empty if the engine stores none
	Activity       string // activity or operation name
	Attempts       *int
	Deferred       bool // an attempt failed, and the engine has scheduled the next one
	ConversationID string
	Ref            string // the id that the engine's API retries, if it differs from ID
}

// DefaultMinAge is the default age at which an item becomes Stuck.
const DefaultMinAge = 15 * time.Minute

// MinAge is the age below which an item is InFlight.
type MinAge struct {
	Default   time.Duration
	ByProcess map[string]time.Duration
}

// ForProcess returns the maximum of the ByProcess entries that match process, or Default if none matches.
func (m MinAge) ForProcess(process Process) time.Duration {
	var matchingAges []time.Duration
	for name, age := range m.ByProcess {
		if (Scope{Processes: []string{name}}).Contains(process) {
			matchingAges = append(matchingAges, age)
		}
	}
	if len(matchingAges) == 0 {
		return m.Default
	}
	return slices.Max(matchingAges)
}

// Max returns the highest minimum age of any process.
func (m MinAge) Max() time.Duration {
	return slices.Max(append(slices.Collect(maps.Values(m.ByProcess)), m.Default))
}

// RecoveryItemFilter selects the recovery items that match all of its non-zero fields.
type RecoveryItemFilter struct {
	Scope
	Window      Window // filters on RecoveryItem.Since
	Verdicts    []Verdict
	Kinds       []string
	Search      string // the id of an item or its instance, or a substring of the cause or activity
	IDs         []string
	InstanceIDs []string
	MinAge      *MinAge // overrides the target's MinAge
}

// QueueReader lists the recovery queue.
type QueueReader interface {
	// ListRecoveryItems returns a page of the items that match filter, ordered by ascending Since.
	ListRecoveryItems(ctx context.Context, filter RecoveryItemFilter, page Page) (List[RecoveryItem], error)
	// ReadRecoveryItemDetail reads the data of item that lists omit: the full error, payload and blocked instances.
	ReadRecoveryItemDetail(ctx context.Context, item RecoveryItem) ([]Section, error)
}
